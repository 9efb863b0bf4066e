//! One SELECT as sources, the links between them, and filters.

use std::sync::Arc;

use sqlparser::ast::{Expr, OrderByExpr};

use super::aggregates::Aggregate;
use super::binding::{Binding, Output};
use super::catalog::{Table, TableColumn};
use super::filter::{Filter, Stage, Window};
use super::limit::Limit;
use super::tree::*;

/// One SELECT, with the subqueries that were merged into it.
#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct Block {
    pub(in crate::analysis::audit) sources: Vec<Source>,
    /// The conditions that tie the sources of inner joins together.
    pub(in crate::analysis::audit) links: Vec<Expr>,
    pub(in crate::analysis::audit) filters: Vec<Filter>,
    /// The keys of GROUP BY or DISTINCT. An aggregate of all the rows has an empty list.
    pub(in crate::analysis::audit) keys: Option<Vec<Expr>>,
    pub(in crate::analysis::audit) outputs: Vec<Output>,
    /// The expressions in which aggregates may stand.
    pub(in crate::analysis::audit) measures: Vec<Output>,
    /// The ORDER BY as written, when it tells rows apart.
    pub(in crate::analysis::audit) order: Option<String>,
    /// Those of its terms that do so.
    pub(in crate::analysis::audit) sort: Vec<OrderByExpr>,
    pub(in crate::analysis::audit) limit: Option<Limit>,
    /// An outer aggregate reduces these rows to one.
    pub(in crate::analysis::audit) summarised: bool,
    /// The names by which the query knows the sources and their columns.
    pub(in crate::analysis::audit) names: Vec<Binding>,
    /// The sides of a FULL or RIGHT JOIN that may be padded with NULL.
    pub(in crate::analysis::audit) padded: Vec<Binding>,
    /// Each window function, and the rows over which it runs where they can be told apart.
    pub(super) windows: Vec<(Expr, Option<Window>)>,
    /// Those that ran over its rows before they were grouped.
    pub(super) earlier_windows: Vec<(Expr, Option<Window>)>,
    pub(in crate::analysis::audit) role: Role,
    /// The conditions that it lost because they name the rows of an outer query.
    pub(in crate::analysis::audit) correlations: Vec<Expr>,
    /// Its own side of those, once it stands for the subquery of every outer row together.
    pub(in crate::analysis::audit) ties: Vec<Expr>,
    /// It gives the values that a NOT IN excludes.
    pub(in crate::analysis::audit) excludes: bool,
    pub(in crate::analysis::audit) usage: Usage,
    /// The sources that CROSS JOIN brings in, in so many words.
    pub(in crate::analysis::audit) crossed: Aliases,
    /// The subqueries whose groups were undone so as to merge them.
    pub(in crate::analysis::audit) collapsed: Vec<Collapsed>,
}

/// What the SELECT around a subquery takes from it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::analysis::audit) enum Usage {
    #[default]
    Rows,
    Value,
    /// Whether it has a row, as a test of the outer rows.
    Existence,
    /// Whether this value of the outer row is among its own.
    Membership(Box<Expr>),
}

/// Sources of whose joined rows the query sees one for each value of some keys.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Collapsed {
    pub(in crate::analysis::audit) sources: Aliases,
    pub(in crate::analysis::audit) keys: Vec<Expr>,
    /// It has aggregates, and so does more than DISTINCT.
    pub(in crate::analysis::audit) computes: bool,
    /// The groups, for a filter on what they compute.
    pub(super) groups: Option<Window>,
}

/// What is known of a subquery in FROM that stays whole.
#[derive(Debug, Default)]
pub(in crate::analysis::audit) struct Subquery {
    /// Empty unless all of them could be taken apart.
    pub(in crate::analysis::audit) branches: Vec<Block>,
    /// How many of the first branches a UNION makes one set of.
    pub(in crate::analysis::audit) united: usize,
    /// Its rows are all those of several branches, as with UNION ALL.
    pub(super) is_appended: bool,
}

/// What a block is to the query.
#[derive(Debug, Clone, Default, PartialEq)]
pub(in crate::analysis::audit) enum Role {
    #[default]
    Main,
    /// It gives or narrows the rows of the source with this alias.
    Source(String),
    /// It stands in the filter with this text.
    Test(String),
    /// It gives a value, and removes no row.
    Value,
}

/// Something in FROM.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Source {
    /// No other source of the block, or of one around it, has the same.
    pub(in crate::analysis::audit) alias: String,
    pub(in crate::analysis::audit) table: Table,
    /// The sources whose rows a function or a lateral subquery reads.
    pub(in crate::analysis::audit) needs: Aliases,
    pub(in crate::analysis::audit) join: Join,
    pub(in crate::analysis::audit) subquery: Arc<Subquery>,
}

#[derive(Debug, Clone)]
pub(in crate::analysis::audit) enum Join {
    Inner,
    Left(Vec<Expr>),
    /// Written as a left join, but the condition `by` is never true of a padded row.
    Undone {
        on: Vec<Expr>,
        by: Box<Filter>,
    },
}

impl Source {
    pub(in crate::analysis::audit) fn new(alias: &str, table: Table) -> Self {
        let (needs, subquery) = Default::default();
        Self { alias: alias.to_owned(), table, needs, join: Join::Inner, subquery }
    }

    /// The ON conditions of a join that keeps unmatched rows.
    pub(in crate::analysis::audit) fn outer_conditions(&self) -> Option<&[Expr]> {
        match &self.join {
            Join::Left(on) => Some(on),
            Join::Inner | Join::Undone { .. } => None,
        }
    }

    pub(in crate::analysis::audit) fn is_outer(&self) -> bool {
        self.outer_conditions().is_some()
    }

    /// The source as an item of FROM.
    pub(in crate::analysis::audit) fn sql(&self) -> String {
        let Table { sql, renamed, .. } = &self.table;
        match self.table.name.as_ref() == Some(&self.alias) {
            true => sql.clone(),
            false => format!("{sql} AS {}{renamed}", name(&self.alias)),
        }
    }

    /// Its name in a sentence.
    pub(in crate::analysis::audit) fn title(&self) -> &str {
        let Table { name, cte, call, .. } = &self.table;
        name.as_ref().or(cte.as_ref()).or(call.as_ref()).unwrap_or(&self.alias)
    }

    /// Expressions, never NULL, that tell its rows apart.
    pub(in crate::analysis::audit) fn identity(&self) -> Option<Vec<Expr>> {
        Some(self.table.identity.as_ref()?.iter().map(|name| column(&self.alias, name)).collect())
    }

    /// All its columns, under the name `alias`.
    pub(in crate::analysis::audit) fn binding(&self, alias: &str) -> Binding {
        let columns = self.table.columns.iter();
        let output = |name: &String| Output { name: name.clone(), expr: column(&self.alias, name) };
        Binding::new(alias, columns.map(|column| output(&column.name)).collect())
    }
}

impl Block {
    /// All the rows of one source.
    pub(in crate::analysis::audit) fn of(source: Source) -> Self {
        let all = source.binding(&source.alias);
        let sources = vec![Source { join: Join::Inner, ..source }];
        Self { sources, outputs: all.columns.clone(), names: vec![all], ..Self::default() }
    }

    pub(in crate::analysis::audit) fn source(&self, alias: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.alias == alias)
    }

    pub(in crate::analysis::audit) fn aliases(&self) -> Aliases {
        self.sources.iter().map(|source| source.alias.clone()).collect()
    }

    /// Whether it reads the row of an outer query, and so can't be counted on its own.
    pub(in crate::analysis::audit) fn is_correlated(&self) -> bool {
        let values = self.outputs.iter().chain(&self.measures).map(|output| &output.expr);
        let read = values.chain(self.conditions()).flat_map(sources_of);
        let mut read = read.chain(self.sources.iter().flat_map(|source| source.needs.clone()));
        !self.correlations.is_empty() || read.any(|alias| self.source(&alias).is_none())
    }

    /// The keys of its groups, if it has any.
    pub(in crate::analysis::audit) fn group_keys(&self) -> &[Expr] {
        self.keys.as_deref().unwrap_or_default()
    }

    /// The filters that come after grouping, as those of HAVING do.
    pub(in crate::analysis::audit) fn group_filters(&self) -> impl Iterator<Item = &Filter> {
        self.filters.iter().filter(|filter| filter.stage != Stage::Row)
    }

    /// Every aggregate that it computes.
    pub(in crate::analysis::audit) fn aggregates(&self) -> impl Iterator<Item = Aggregate> {
        self.measures.iter().flat_map(|output| Aggregate::all_in(&output.expr))
    }

    /// What every aggregate asks of a row, as a WHERE would. Under a HAVING it may be a test of the
    /// group instead, such as that no row meets it.
    pub(in crate::analysis::audit) fn shared_requirements(&self) -> Vec<Expr> {
        let mut each = self
            .aggregates()
            .map(|one| one.requirement().iter().flat_map(conjuncts).cloned().collect::<Vec<_>>());
        let has_having = self.group_filters().next().is_some();
        let mut shared = each.next().filter(|_| !has_having).unwrap_or_default();
        each.for_each(|own| shared.retain(|test| own.contains(test)));
        shared
    }

    /// The condition that joins the source with this alias, or its name. Any other text is SQL.
    pub(in crate::analysis::audit) fn sql_of(&self, about: &str) -> String {
        let Some(source) = self.source(about) else { return about.to_owned() };
        let mut on = source.outer_conditions().unwrap_or_default().iter().chain(&self.links);
        let tie = on.find(|link| sources_of(*link).contains(about));
        tie.map(print).or(source.table.call.clone()).unwrap_or_else(|| name(source.title()))
    }

    /// The column that a bound name stands for.
    pub(in crate::analysis::audit) fn column(
        &self,
        expr: &Expr,
    ) -> Option<(&Source, &TableColumn)> {
        let (alias, name) = as_column(expr)?;
        let source = self.source(alias)?;
        Some((source, source.table.columns.iter().find(|column| column.name == name)?))
    }

    /// The expression as SQL that another block of the same tables would spell alike. A table's
    /// first use goes by its name, and a later one by its place.
    pub(in crate::analysis::audit) fn without_aliases(&self, expr: &Expr) -> String {
        print_with(expr, &|alias, name| {
            let title = self.source(alias).map_or(alias, Source::title);
            let before = self.sources.iter().take_while(|source| source.alias != alias);
            let earlier = before.filter(|source| source.title() == title).count();
            format!("{}{}", qualified(title, name), "'".repeat(2 * earlier))
        })
    }

    pub(in crate::analysis::audit) fn is_never_null(&self, expr: &Expr) -> bool {
        self.column(expr).is_some_and(|(source, column)| column.not_null && !source.is_outer())
    }

    /// The filters on single rows, which come before any grouping.
    pub(in crate::analysis::audit) fn row_filters(&self) -> impl Iterator<Item = &Filter> + Clone {
        self.filters.iter().filter(|filter| filter.stage == Stage::Row)
    }

    /// The conditions of its joins, and its filters on rows.
    pub(in crate::analysis::audit) fn conditions(&self) -> impl Iterator<Item = &Expr> {
        let on = self.sources.iter().filter_map(Source::outer_conditions).flatten();
        self.links.iter().chain(on).chain(self.row_filters().map(|filter| &filter.expr))
    }

    /// The filters that need nothing but one row of one source.
    pub(in crate::analysis::audit) fn filters_on<'a>(
        &'a self,
        alias: &'a str,
    ) -> impl Iterator<Item = &'a Filter> {
        self.row_filters().filter(move |filter| filter.is_local_to(alias))
    }

    /// The block without the rows in which this source is padded with NULL.
    pub(in crate::analysis::audit) fn requiring(&self, alias: &str) -> Self {
        let mut block = self.clone();
        for source in block.sources.iter_mut().filter(|source| source.alias == alias) {
            if let Join::Left(on) = std::mem::replace(&mut source.join, Join::Inner) {
                block.links.extend(on);
            }
        }
        block
    }

    /// "FROM ... WHERE ..." for some of the sources. Those of `outer` are in scope already.
    pub(in crate::analysis::audit) fn joined(
        &self,
        some: &Aliases,
        outer: &Aliases,
        conditions: &[String],
    ) -> String {
        let sources: Vec<_> = self.sources.iter().filter(|s| some.contains(&s.alias)).collect();
        // A comma binds more loosely than JOIN, and would hide a source from a later ON.
        let has_outer_join = sources.iter().any(|source| source.is_outer());
        let mut sql = String::new();
        for (position, source) in sources.iter().enumerate() {
            let item = source.sql();
            sql += &match (source.outer_conditions(), position) {
                (None, 0) => format!("FROM {item}"),
                (None, _) if has_outer_join => format!(" JOIN {item} ON 1 = 1"),
                (None, _) => format!(", {item}"),
                (Some(on), _) => {
                    let start = if position == 0 { "FROM (SELECT 1) AS one_row" } else { "" };
                    format!("{start} LEFT JOIN {item} ON {}", all_of(on.iter().map(operand)))
                }
            };
        }
        let known = some | outer;
        let links = self.links.iter().filter(|link| sources_of(*link).is_subset(&known));
        let conditions: Vec<_> = links.map(operand).chain(conditions.iter().cloned()).collect();
        if conditions.is_empty() { sql } else { format!("{sql} WHERE {}", all_of(conditions)) }
    }

    /// The same for all the sources, with these filters.
    pub(in crate::analysis::audit) fn rows<'a>(
        &self,
        filters: impl IntoIterator<Item = &'a Filter>,
    ) -> String {
        let conditions: Vec<_> = filters.into_iter().map(Filter::operand).collect();
        self.joined(&self.aliases(), &Aliases::new(), &conditions)
    }

    /// "FROM ... HAVING ..." for its result before any limit, unless a window picks among groups.
    pub(in crate::analysis::audit) fn result(&self) -> Option<String> {
        self.filters.iter().all(|filter| filter.stage != Stage::Late).then(|| self.groups())
    }

    /// "FROM ... HAVING ..." for its groups, before any window picks among them.
    pub(super) fn groups(&self) -> String {
        let mut sql = self.rows(self.row_filters());
        if !self.group_keys().is_empty() {
            sql += &format!(" GROUP BY {}", listed(self.group_keys()));
        }
        let having = self.filters.iter().filter(|filter| filter.stage == Stage::Group);
        if having.clone().next().is_some() {
            sql += &format!(" HAVING {}", all_of(having.map(Filter::operand)));
        }
        sql
    }

    /// Some of its sources alone, with the conditions that need no other.
    pub(in crate::analysis::audit) fn part(&self, some: &Aliases) -> Self {
        let sources = self.sources.iter().filter(|source| some.contains(&source.alias));
        let links = self.links.iter().filter(|link| sources_of(*link).is_subset(some));
        let filters = self.row_filters().filter(|filter| filter.sources().is_subset(some));
        let mut part = Self {
            sources: sources.cloned().collect(),
            links: links.cloned().collect(),
            filters: filters.cloned().collect(),
            ..Self::default()
        };
        part.sources.iter_mut().take(1).for_each(|first| first.join = Join::Inner);
        part
    }
}
