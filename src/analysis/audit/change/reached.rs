//! SQL for the rows that a change reaches through foreign keys.

use std::collections::HashMap;

use super::key_graph::{KeyGraph, Link};
use crate::engine::probe::ForeignKey;
use crate::sql::statement::{Change, Rows};
use crate::sql::{TableName, not_true, quote_name};

/// Keys that part and meet again double the text each time. The guard would refuse more than this.
const LONGEST_CONDITION: usize = 1 << 20;

/// How a row learns whether its parent is among those that go or change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parents {
    Listed,
    LookedUp,
}

/// A condition is `None` once it has grown too long.
pub(super) struct Reached<'a> {
    graph: &'a KeyGraph,
    change: &'a Change,
    parents: Parents,
    /// Whether a key's columns compare alike, whichever end stands first.
    is_plain: &'a (dyn Fn(&ForeignKey) -> bool + Sync),
    conditions: HashMap<usize, Option<String>>,
}

impl<'a> Reached<'a> {
    pub(super) fn new(
        graph: &'a KeyGraph,
        change: &'a Change,
        parents: Parents,
        is_plain: &'a (dyn Fn(&ForeignKey) -> bool + Sync),
    ) -> Self {
        Self { graph, change, parents, is_plain, conditions: HashMap::new() }
    }

    /// The table, under the alias that the conditions use.
    pub(super) fn relation(&self, table: &TableName) -> String {
        format!("{} AS {}", table.sql(), self.alias(table))
    }

    fn alias(&self, table: &TableName) -> String {
        match self.graph.tables().iter().position(|known| *known == table) {
            Some(number) if !self.graph.is_own_table(table) => format!("referring_table_{number}"),
            _ => self.change.alias.clone(),
        }
    }

    /// A test that a row of the table is one that the statement itself leaves alone.
    pub(super) fn is_untouched(&self, table: &TableName) -> Option<String> {
        let touched = Change::test(&self.change.partners());
        // Under a limit, a row may meet the condition and still be left.
        (self.graph.is_own_table(table) && !self.change.is_limited()).then(|| not_true(&touched))
    }

    /// A test that a row refers, by any of these keys, to one that goes or changes.
    pub(super) fn through(&mut self, links: &[&Link]) -> Option<String> {
        any(links.iter().map(|link| self.refers(link)).collect::<Option<_>>()?)
    }

    fn refers(&mut self, link: &Link) -> Option<String> {
        let key = &link.key;
        let own = qualified(&self.alias(&key.child), &key.columns);
        let theirs = qualified(&self.alias(&key.parent), &key.referenced);
        let parents = self.rows(link.cause)?;
        // In a key to its own table both ends have one alias, which a lookup could not tell apart.
        if self.parents == Parents::Listed || key.child == key.parent {
            return Some(format!(
                "({}) IN ({})",
                self.before_in(key),
                parents.select(&theirs.join(", "))
            ));
        }
        // The parent's column stands first, so that its collation decides.
        let pairs: Vec<_> = theirs.iter().zip(&own).map(|(a, b)| format!("{a} = {b}")).collect();
        Some(format!("EXISTS ({})", parents.and(&pairs.join(" AND ")).select("1")))
    }

    /// The child's columns. Inside a call, one has no collation that could overrule the parent's.
    fn before_in(&self, key: &ForeignKey) -> String {
        let own = qualified(&self.alias(&key.child), &key.columns).into_iter();
        let is_plain = (self.is_plain)(key);
        let own = own.map(|name| if is_plain { name } else { format!("coalesce({name}, NULL)") });
        own.collect::<Vec<_>>().join(", ")
    }

    fn rows(&mut self, effect: usize) -> Option<Rows> {
        if self.graph.links.iter().all(|link| link.effect != Some(effect)) {
            return Some(self.change.rows(self.partners(effect)));
        }
        let from = self.relation(&self.graph.effects[effect].table);
        Some(Rows { with: String::new(), from, condition: self.condition(effect)? })
    }

    /// What makes the statement itself have this effect. A key that keeps its value has none.
    fn partners(&self, effect: usize) -> Rows {
        let assignment = self.change.assignments.get(effect);
        match assignment.and_then(|one| Some((&one.column, one.value.as_ref()?))) {
            Some((column, value)) => self.change.partners().and(&format!(
                "{}.{} IS DISTINCT FROM ({value})",
                self.change.alias,
                quote_name(column)
            )),
            None => self.change.partners(),
        }
    }

    fn condition(&mut self, effect: usize) -> Option<String> {
        if let Some(known) = self.conditions.get(&effect) {
            return known.clone();
        }
        let circle = self.graph.circle(effect);
        let condition = self.entries(effect, &circle).and_then(|mut ways| {
            ways.extend(self.around(effect, &circle)?);
            any(ways)
        });
        self.conditions.insert(effect, condition.clone());
        condition
    }

    /// The ways to an effect that don't go around its circle.
    fn entries(&mut self, effect: usize, circle: &[usize]) -> Option<Vec<String>> {
        let own = (effect < self.graph.own).then(|| Change::test(&self.partners(effect)));
        let enters = |link: &&Link| link.effect == Some(effect) && !circle.contains(&link.cause);
        let links = self.graph.links.iter().filter(enters);
        own.into_iter().map(Some).chain(links.map(|link| self.refers(link))).collect()
    }

    /// The ways that do. One recursive CTE gathers the rows of every table of the circle. It has a
    /// column for each end of each key, which is NULL in the rows of the other tables.
    fn around(&mut self, effect: usize, circle: &[usize]) -> Option<Vec<String>> {
        let graph = self.graph;
        let inner = graph.links.iter().filter(|link| circle.contains(&link.cause));
        let inner: Vec<_> = inner
            .filter_map(|link| Some((link, link.effect.filter(|to| circle.contains(to))?)))
            .collect();
        let mut columns: Vec<(usize, &String)> = Vec::new();
        let mut number = |effect: usize, name| {
            columns.push((effect, name));
            format!("c{}", columns.len())
        };
        let (mut steps, mut ways) = (Vec::new(), Vec::new());
        for (link, to) in inner {
            let theirs: Vec<_> =
                link.key.referenced.iter().map(|name| number(link.cause, name)).collect();
            let own = link.key.columns.iter().map(|name| number(to, name));
            let pairs: Vec<_> = theirs
                .iter()
                .zip(own)
                .map(|(a, b)| format!("headcount_reached.{a} = headcount_next.{b}"))
                .collect();
            steps.push(pairs.join(" AND "));
            ways.extend((to == effect).then_some((link, theirs)));
        }
        let (mut first, mut all) = (Vec::new(), Vec::new());
        for member in circle {
            let table = &graph.effects[*member].table;
            let value = |(at, (owner, name)): (usize, &(usize, &String))| match quote_name(name) {
                name if owner == member => format!("{}.{name} AS c{}", self.alias(table), at + 1),
                // A NULL of the column's own type.
                name => format!(
                    "(SELECT {name} FROM {} WHERE 1 = 0) AS c{}",
                    graph.effects[*owner].table.sql(),
                    at + 1
                ),
            };
            let values: Vec<_> = columns.iter().enumerate().map(value).collect();
            let select = format!("SELECT {} FROM {}", values.join(", "), self.relation(table));
            let entries = self.entries(*member, circle)?;
            if !entries.is_empty() {
                first.push(format!("{select} WHERE {}", any(entries)?));
            }
            all.push(select);
        }
        let way = |(link, theirs): (&Link, Vec<String>)| {
            Some(format!(
                "({}) IN (WITH RECURSIVE headcount_reached AS ({} UNION SELECT headcount_next.* \
                 FROM headcount_reached JOIN ({}) AS headcount_next ON {}) \
                 SELECT {} FROM headcount_reached)",
                self.before_in(&link.key),
                first.join(" UNION "),
                all.join(" UNION ALL "),
                any(steps.clone())?,
                theirs.join(", "),
            ))
        };
        ways.into_iter().map(way).collect()
    }
}

fn qualified(alias: &str, columns: &[String]) -> Vec<String> {
    columns.iter().map(|column| format!("{alias}.{}", quote_name(column))).collect()
}

fn any(conditions: Vec<String>) -> Option<String> {
    Some(conditions.join(" OR ")).filter(|sql| sql.len() <= LONGEST_CONDITION)
}
