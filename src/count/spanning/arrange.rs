//! From a graph to a join: each condition and each value goes where it can be had most cheaply.

use std::collections::HashMap;
use std::sync::Arc;

use super::join::{Grouped, Join, Member, Place, Shown, Source, Test, checkpoint};
use super::lookups::{Lookup, truth};
use super::pages::Pages;
use super::parents::without_idle_parents;
use super::tables::{Table, Tables};
use crate::engine::probe::ValueType;
use crate::model::set::Set;
use crate::sql::DialectRef;
use crate::sql::graph::{Column, Graph, Grouping, Rows, Shape, Summary, Term, alias, item};

/// A subquery is expected to take this many pages for each table that it names, and more for each
/// further one, whose rows the others lead to.
const SUBQUERY_PAGES: f64 = 5.0;
/// Conditions with subqueries are tested one after another, in at most this many steps.
const MOST_TESTS: usize = 5;
/// A test that needs more of a row's values than this reads the row again.
const MOST_CARRIED: usize = 3;

pub(super) struct Arranger<'a> {
    pub(super) shape: &'a Shape,
    pub(super) tables: &'a Tables,
    pub(super) dialect: DialectRef,
    /// The position for the next of the pool's own conditions, after the question's.
    pub(super) next_position: usize,
    /// What the outermost join is to show of a row that is drawn.
    pub(super) shown: Vec<Term>,
}

/// What a member is to read, before its source is made.
#[derive(Default)]
struct Draft {
    filters: Vec<Term>,
    flags: Vec<(usize, Term)>,
    values: Vec<Term>,
    optional: Option<(Vec<(usize, Place)>, bool)>,
}

struct Drafts {
    nodes: Vec<usize>,
    each: Vec<Draft>,
    /// Where a term that names no node goes.
    first: usize,
}

impl Drafts {
    /// The one member that a term needs.
    fn home(&self, term: &Term) -> Option<usize> {
        match term.nodes().iter().collect::<Vec<_>>()[..] {
            [] => Some(self.first),
            [node] => self.nodes.iter().position(|own| *own == node),
            _ => None,
        }
    }

    fn value(&mut self, term: &Term) -> Option<Place> {
        let member = self.home(term)?;
        let values = &mut self.each[member].values;
        let known = values.iter().position(|known| known.sql == term.sql);
        values.extend(known.is_none().then(|| term.clone()));
        Some((member, known.unwrap_or(values.len() - 1)))
    }

    fn column(&mut self, column: &Column) -> Option<Place> {
        self.value(&column.clone().into())
    }
}

impl Arranger<'_> {
    /// A condition that can't be tested is left out, unless it is required.
    pub(super) fn join(
        &mut self,
        graph: &Graph,
        conditions: &[(usize, Term)],
        mut required: Set,
        values: &[Term],
    ) -> Option<Join> {
        let asked = conditions.iter().map(|(_, term)| term).chain(values).chain(&self.shown);
        let needed = asked.fold(Set::EMPTY, |all, term| all | term.nodes());
        let is_one_table = graph.nodes.len() == 1;
        let graph = &without_idle_parents(graph, needed, self.shape, self.tables);
        let nodes: Vec<_> = graph.nodes.iter().collect();
        let first = nodes.iter().position(|node| !self.is_optional(*node))?;
        let mut drafts =
            Drafts { each: nodes.iter().map(|_| Draft::default()).collect(), nodes, first };
        let (classes, unmerged) = self.classes(graph, &mut drafts)?;
        self.tie_optional(&mut drafts)?;

        let mut conditions = conditions.to_vec();
        for term in graph.conditions.iter().chain(&unmerged) {
            let is_filter = |member: &usize| {
                self.is_listed(term, drafts.nodes[*member])
                    && !self.is_optional(drafts.nodes[*member])
            };
            match drafts.home(term).filter(is_filter) {
                Some(member) => drafts.each[member].filters.push(term.clone()),
                None => {
                    required = required | Set::of(self.next_position);
                    conditions.push((self.next_position, term.clone()));
                    self.next_position =
                        Some(self.next_position + 1).filter(|next| *next <= Set::CAPACITY)?;
                }
            }
        }
        let mut apart = Vec::new();
        for (position, term) in conditions {
            match drafts.home(&term).filter(|member| self.is_own(&term, drafts.nodes[*member])) {
                Some(member) => drafts.each[member].flags.push((position, term)),
                None if term.nodes().iter().all(|node| self.identity(node).is_some()) => {
                    apart.push((position, term))
                }
                None if required.has(position) => return None,
                None => {}
            }
        }
        let tests = self.tests(apart, required, &mut drafts)?;
        let (shown, later) = self.shown(&mut drafts)?;
        let mut place = |term: &Term| {
            drafts.home(term).filter(|member| self.is_own(term, drafts.nodes[*member]))?;
            drafts.value(term)
        };
        let values = values.iter().map(&mut place).collect();
        let members = drafts
            .nodes
            .into_iter()
            .zip(drafts.each)
            .map(|(node, draft)| self.member(node, draft, required));
        Some(Join {
            members: members.collect::<Option<_>>()?,
            is_one_table,
            classes,
            tests,
            required,
            values,
            shown,
            later,
            profiles: HashMap::new(),
        })
    }

    fn is_optional(&self, node: usize) -> bool {
        self.shape.nodes[node].optional.is_some()
    }

    fn table(&self, node: usize) -> Option<&Arc<Table>> {
        let Rows::Stored(name) = &self.shape.nodes[node].rows else { return None };
        self.tables.get(name).filter(|table| table.is_stored())
    }

    fn identity(&self, node: usize) -> Option<Vec<String>> {
        self.table(node)?.identity()
    }

    /// Whether a term can be had for every row of a table's page.
    fn is_listed(&self, term: &Term, node: usize) -> bool {
        term.reads == 0 && self.table(node).is_some()
    }

    /// Whether a term comes with each of a node's rows.
    fn is_own(&self, term: &Term, node: usize) -> bool {
        term.reads == 0 || self.shape.grouping(node).is_some()
    }

    /// The stored column that a column is, behind any groupings.
    fn stored(&self, column: &Column) -> Option<(&Arc<Table>, String)> {
        match self.shape.grouping(column.node) {
            Some(grouping) => self.stored(&grouping.behind(&column.clone().into())?.column?),
            None => Some((self.table(column.node)?, column.name.clone())),
        }
    }

    /// Whether two columns can be compared here. `None` if a lookup too might compare them otherwise
    /// than the join does.
    fn is_comparable(&self, [a, b]: &[Column; 2]) -> Option<bool> {
        let ((a, a_name), (b, b_name)) = (self.stored(a)?, self.stored(b)?);
        match (a.family(&a_name), b.family(&b_name)) {
            (None, None) => (a.type_of(&a_name) == b.type_of(&b_name)).then_some(false),
            (a, b) => (a == b).then_some(true),
        }
    }

    /// The columns that must be equal, and the equalities that must be tested as conditions.
    #[expect(clippy::type_complexity)]
    fn classes(
        &self,
        graph: &Graph,
        drafts: &mut Drafts,
    ) -> Option<(Vec<(Vec<Place>, bool)>, Vec<Term>)> {
        let equal = |a: &Term, b: &Term| Term::of(&format!("{} = {}", a.sql, b.sql));
        let (mut classes, mut conditions) = (Vec::<(Vec<Place>, bool)>::new(), Vec::new());
        for pair in &graph.equalities {
            if pair.iter().any(|column| self.is_optional(column.node)) {
                conditions.push(equal(&pair[0].clone().into(), &pair[1].clone().into()));
                continue;
            }
            let (is_comparable, mut places) = (
                self.is_comparable(pair)?,
                vec![drafts.column(&pair[0])?, drafts.column(&pair[1])?],
            );
            let ends = places.clone();
            let touching =
                classes.extract_if(.., |(class, _)| ends.iter().any(|end| class.contains(end)));
            places.extend(touching.flat_map(|(class, _)| class));
            places.sort_unstable();
            places.dedup();
            classes.push((places, is_comparable));
        }
        for pair in classes
            .iter()
            .flat_map(|(places, _)| places.windows(2))
            .filter(|pair| pair[0].0 == pair[1].0)
        {
            let values = &drafts.each[pair[0].0].values;
            conditions.push(equal(&values[pair[0].1], &values[pair[1].1]));
        }
        Some((classes, conditions))
    }

    /// The ON of a LEFT JOIN may equate columns, and filter the rows on its right.
    fn tie_optional(&self, drafts: &mut Drafts) -> Option<()> {
        for (member, node) in drafts.nodes.clone().into_iter().enumerate() {
            let Some(on) = &self.shape.nodes[node].optional else { continue };
            let (mut pairs, mut is_comparable) = (Vec::new(), true);
            for pair in &on.equalities {
                let [own, other] =
                    if pair[0].node == node { [0, 1] } else { [1, 0] }.map(|side| &pair[side]);
                (own.node == node).then_some(())?;
                is_comparable &= self.is_comparable(pair)?;
                pairs.push((drafts.column(own)?.1, drafts.column(other)?));
            }
            let is_own =
                |term: &Term| Set::of(node).includes(term.nodes()) && self.is_own(term, node);
            on.conditions.iter().all(is_own).then_some(())?;
            let draft = &mut drafts.each[member];
            (draft.filters, draft.optional) = (on.conditions.clone(), Some((pairs, is_comparable)));
        }
        Some(())
    }

    /// The required ones first, and then the cheapest. Those without subqueries share one step.
    fn tests(
        &self,
        mut conditions: Vec<(usize, Term)>,
        required: Set,
        drafts: &mut Drafts,
    ) -> Option<Vec<Test>> {
        let rank = |(position, term): &(usize, Term)| {
            (term.reads > 0, !required.has(*position), term.reads)
        };
        conditions.sort_by_key(rank);
        let mut steps: Vec<Vec<_>> =
            conditions.chunk_by(|a, b| a.1.reads + b.1.reads == 0).map(<[_]>::to_vec).collect();
        if steps.len() > MOST_TESTS {
            let rest = steps.split_off(MOST_TESTS - 1).concat();
            steps.push(rest);
        }
        steps.into_iter().map(|conditions| self.test(conditions, true, drafts)).collect()
    }

    /// A group's values come with it, and so does a lone value of a stored row. More than that are
    /// read once the row has been drawn.
    fn shown(&mut self, drafts: &mut Drafts) -> Option<(Vec<Shown>, Option<Test>)> {
        let (mut shown, mut later) = (Vec::new(), Vec::new());
        let is_lone = matches!(&self.shown[..], [one] if one.reads == 0 && one.nodes().len() == 1);
        for term in std::mem::take(&mut self.shown) {
            if is_lone || term.nodes().iter().any(|node| self.shape.grouping(node).is_some()) {
                shown.push(Shown::Own(drafts.value(&term)?));
            } else {
                shown.push(Shown::Later(later.len()));
                later.push((0, term));
            }
        }
        match later.is_empty() {
            true => Some((shown, None)),
            false => Some((shown, Some(self.test(later, false, drafts)?))),
        }
    }

    /// Without `as_truth` it gives the terms' own values.
    fn test(
        &self,
        mut conditions: Vec<(usize, Term)>,
        as_truth: bool,
        drafts: &mut Drafts,
    ) -> Option<Test> {
        let nodes = conditions.iter().fold(Set::EMPTY, |all, (_, term)| all | term.nodes());
        let nodes = if nodes.is_empty() { Set::of(drafts.nodes[drafts.first]) } else { nodes };
        let (mut from, mut places, mut types) =
            ("FROM (SELECT 1) AS headcount_one".to_owned(), Vec::new(), Vec::new());
        let mut visits = 0.0;
        for node in nodes.iter() {
            let (table, mut same) = (self.table(node)?, Vec::new());
            let carried = if as_truth {
                self.carried(node, &mut conditions, places.len())
            } else {
                Vec::new()
            };
            for column in &carried {
                types.push(table.type_of(&column.name)?);
                places.push(drafts.column(column)?);
            }
            if !carried.is_empty() {
                continue;
            }
            visits += 1.0;
            for name in self.identity(node)? {
                types.push(table.type_of(&name)?);
                let column: Term = Column { node, name }.into();
                same.push(format!(
                    "{} AND {} = {}",
                    checkpoint(&column),
                    column.sql,
                    item(places.len())
                ));
                places.push(drafts.value(&column)?);
            }
            // Where a LEFT JOIN found no match, the address is NULL, and so is the row.
            let join = if self.is_optional(node) { "LEFT JOIN" } else { "JOIN" };
            from += &format!(
                " {join} {} AS {} ON {}",
                table.name.sql(),
                alias(node),
                same.join(" AND ")
            );
        }
        let column =
            |(_, term): &(usize, Term)| if as_truth { truth(term) } else { term.sql.clone() };
        let lookup = Lookup::new(conditions.iter().map(column).collect(), &from, types);
        let subqueries: f64 =
            conditions.iter().map(|(_, term)| SUBQUERY_PAGES * (term.reads as f64).powf(1.5)).sum();
        Some(Test { conditions, places, lookup, pages: visits + subqueries, passes: None })
    }

    /// The columns of a node that these conditions need, if the items from `first` on can stand in
    /// for them all, as they then do. That spares a page, and rows that agree on them share a test.
    fn carried(
        &self,
        node: usize,
        conditions: &mut Vec<(usize, Term)>,
        first: usize,
    ) -> Vec<Column> {
        let portable = self.table(node).into_iter().flat_map(|table| table.portable());
        let columns = portable.map(|name| Column { node, name: name.clone() });
        let is_named = |column: &Column| {
            let sql = Term::from(column.clone()).sql;
            conditions.iter().any(|(_, term)| term.sql.contains(&sql))
        };
        let columns: Vec<_> = columns.filter(is_named).collect();
        let items = columns.iter().zip(first..);
        let items: Vec<_> =
            items.map(|(own, at)| (own.clone().into(), Term::of(&item(at)))).collect();
        let each = conditions.iter().map(|(at, term)| Some((*at, term.without(node, &items)?)));
        match each.collect::<Option<_>>().filter(|_| columns.len() <= MOST_CARRIED) {
            Some(rewritten) => {
                *conditions = rewritten;
                columns
            }
            None => Vec::new(),
        }
    }

    fn member(&mut self, node: usize, draft: Draft, required: Set) -> Option<Member> {
        let Draft { filters, flags, values, optional } = draft;
        let source = match self.shape.grouping(node) {
            Some(grouping) => Source::Grouped(Box::new(self.grouped(grouping, &flags, required))),
            None => {
                let table = Arc::clone(self.table(node)?);
                Source::Stored(Box::new(Pages::new(
                    table,
                    node,
                    (&filters, &flags, &values),
                    self.dialect,
                )?))
            }
        };
        let type_of = |term: &Term| {
            self.stored(term.column.as_ref()?).and_then(|(table, name)| table.type_of(&name))
        };
        let types = values.iter().map(type_of).collect();
        Some(Member {
            node,
            source,
            filters,
            flags,
            values,
            types,
            optional,
            found: Vec::new(),
            lookups: HashMap::new(),
        })
    }

    fn grouped(&mut self, grouping: &Grouping, flags: &[(usize, Term)], required: Set) -> Grouped {
        let behind = |(position, term): &(usize, Term)| {
            Some((*position, grouping.behind(term).filter(|term| term.reads == 0)?))
        };
        let passed: Vec<_> = flags.iter().filter_map(behind).collect();
        let required = required & passed.iter().map(|(position, _)| *position).collect();
        // Only a summary that a condition needs is read with each row.
        let needed: Vec<_> =
            flags.iter().filter_map(|(_, term)| grouping.of_summaries(term)).collect();
        let summaries = grouping.summaries.iter().enumerate().map(
            |(at, Summary::Sum(term) | Summary::Mean(term))| {
                if needed.iter().any(|one| one.sql.contains(&item(at))) {
                    term.clone()
                } else {
                    Term::of("1")
                }
            },
        );
        let keys = grouping.partition.iter().chain(grouping.keys.iter().flatten());
        let values: Vec<_> = keys.cloned().chain(summaries).collect();
        let indexed =
            (0..grouping.partition.len()).filter_map(|key| self.indexed(grouping, key)).collect();
        let behind = self.join(&grouping.rows, &passed, required, &values);
        Grouped { grouping: grouping.clone(), behind, indexed, is_coarse: false }
    }

    /// How to look a grouping up by a term of its partition, if an index finds the rows of the
    /// term's own table. Each table that has the same column and an index on it says how many.
    fn indexed(&self, grouping: &Grouping, key: usize) -> Option<(usize, ValueType, Vec<String>)> {
        let own =
            grouping.partition[key].column.as_ref().filter(|own| !self.is_optional(own.node))?;
        let table = self.table(own.node).filter(|table| table.finds_by(&own.name))?;
        let outer =
            grouping.rows.nodes.iter().filter_map(|node| self.shape.nodes[node].optional.as_ref());
        let pairs = grouping.rows.equalities.iter().chain(outer.flat_map(|on| &on.equalities));
        let equal = pairs.filter(|pair| pair.contains(own)).flatten().filter(|other| *other != own);
        let counted = equal.chain([own]).filter_map(|column| {
            let table = self.table(column.node).filter(|table| table.finds_by(&column.name))?;
            let (term, name) = (Term::from(column.clone()), table.name.sql());
            let rows = format!(
                "FROM {name} AS {} WHERE {} AND {} = {}",
                alias(column.node),
                checkpoint(&term),
                term.sql,
                item(0)
            );
            (!table.is_unique_by(&[&column.name])).then_some(rows)
        });
        Some((key, table.type_of(&own.name)?, counted.collect()))
    }
}
