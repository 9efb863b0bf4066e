//! Conditions on joined tables, as conditions on the rows of one of them.

use sqlparser::ast::Expr;

use super::parts::{Part, Pool};
use crate::analysis::audit::query::*;
use crate::model::words;

/// What follows WHERE, in a question about the joined rows of one row of the pool.
#[derive(Default)]
pub(super) struct Grouped<'a> {
    pub(super) keys: &'a [Expr],
    pub(super) having: Option<&'a Expr>,
}

impl Pool {
    pub(super) fn parts_from(&self, root: &str, filters: &[&Filter]) -> Vec<Part> {
        let (own, joined): (Vec<&Filter>, Vec<&Filter>) =
            filters.iter().partition(|filter| filter.sources().is_subset(&only(root)));
        let own = own.into_iter().map(|filter| match filter.is_simple() {
            true => Part::of(filter, filter.sql(&|_, column| name(column))),
            false => Part::of(filter, filter.sql(&qualified)),
        });
        let mut parts: Vec<_> = own.collect();
        let ties: Vec<_> = joined.iter().map(|filter| filter.sources()).collect();
        for component in self.block.components(Some(root), &ties) {
            let filters = joined.iter().copied().filter(|f| !f.sources().is_disjoint(&component));
            let filters: Vec<_> = filters.collect();
            parts.extend(match self.block.determines(root, &component, Grounds::Joins) {
                true => self.looked_up(root, &component, &filters),
                false => self.bundled(root, &component, &filters),
            });
        }
        parts
    }

    /// With one row of each source at most, each filter can be tested on its own.
    fn looked_up(&self, root: &str, component: &Aliases, filters: &[&Filter]) -> Vec<Part> {
        let paths: Vec<_> = filters.iter().map(|f| self.path(root, f.sources())).collect();
        let each = filters.iter().zip(&paths).map(|(one, path)| self.part(root, path, &[one]));
        let is_covered = |mut needed: Aliases| {
            needed.remove(root);
            needed.is_disjoint(component) || paths.iter().any(|path| needed.is_subset(path))
        };
        let inner = self.block.sources.iter().filter(|source| !source.is_outer());
        let ties = inner.map(|source| only(&source.alias));
        let mut ties = ties.chain(self.block.links.iter().map(sources_of));
        let rest = (!ties.all(is_covered)).then(|| self.part(root, component, &[]));
        each.chain(rest).collect()
    }

    /// The sources through which these are reached from the root, and they themselves.
    fn path(&self, root: &str, mut needed: Aliases) -> Aliases {
        for (alias, inputs) in self.block.singles(root, &[], Grounds::Joins).into_iter().rev() {
            if needed.contains(&alias) {
                needed.extend(inputs);
            }
        }
        needed.remove(root);
        needed
    }

    /// With many rows, the filters must hold of the same one, and so make one constraint.
    fn bundled(&self, root: &str, component: &Aliases, filters: &[&Filter]) -> Vec<Part> {
        let is_optional = |alias: &String| self.block.source(alias).is_some_and(Source::is_outer);
        let is_tied = self.block.links.iter().any(|link| !sources_of(link).is_disjoint(component));
        let narrows = is_tied || !component.iter().all(is_optional);
        bundles(filters, narrows, |some| self.part(root, component, some))
    }

    fn part(&self, root: &str, sources: &Aliases, filters: &[&Filter]) -> Part {
        let members: Vec<_> = sources.iter().filter_map(|alias| self.block.source(alias)).collect();
        let titles = words::list(&members.iter().map(|s| s.title().to_owned()).collect::<Vec<_>>());
        let texts: Vec<_> = filters.iter().map(|filter| filter.text.clone()).collect();
        let (sql, description) = match (&members[..], filters) {
            ([source], [filter])
                if self.block.absence_of(source).is_some_and(|f| f.expr == filter.expr) =>
            {
                let matched = Self { block: self.block.requiring(&source.alias), ..self.clone() };
                let sql = format!("NOT {}", matched.exists(root, sources, &[], Grouped::default()));
                (sql, format!("Has no match in {titles} ({})", filter.text))
            }
            _ => {
                let description = match filters {
                    [] => format!("Has a match in {titles}"),
                    _ => format!("Has a match in {titles} with {}", texts.join(" AND ")),
                };
                (self.exists(root, sources, filters, Grouped::default()), description)
            }
        };
        let holds = texts.into_iter().chain(sources.iter().cloned()).collect();
        let injected = filters.iter().any(|filter| filter.injected);
        Part { sql, description, holds, injected, is_plain: false }
    }

    /// The condition that what the joins make of a row of the pool passes a test in some group.
    pub(in crate::analysis::audit) fn has_group(
        &self,
        filters: &[&Filter],
        having: &Expr,
    ) -> Option<String> {
        let root = &self.source()?.alias;
        let keys = self.block.group_keys();
        let others = &self.block.aliases() - &only(root);
        Some(self.exists(root, &others, filters, Grouped { keys, having: Some(having) }))
    }

    /// The condition that a row of `root` joins rows of `others` which pass the filters.
    pub(super) fn exists(
        &self,
        root: &str,
        others: &Aliases,
        filters: &[&Filter],
        grouped: Grouped,
    ) -> String {
        let conditions: Vec<_> = filters.iter().map(|filter| filter.operand()).collect();
        let identity = self.block.source(root).and_then(|source| {
            // A subquery's key may be NULL in one row, which a search for repeats can do without.
            let key = source
                .table
                .unique
                .first()
                .filter(|key| !key.is_empty() && grouped.having.is_some());
            source.identity().or(key.map(|key| key.iter().map(|name| column(root, name)).collect()))
        });
        // In a subquery, an aggregate of outer columns alone would belong to the outer query.
        let aggregates = grouped.having.into_iter().flat_map(Aggregate::all_in);
        let ties_having = self.costs.dialect.rules().ties_having;
        let must_read_once = others.is_empty()
            || (grouped.having.is_some() && !ties_having)
            || aggregates.into_iter().any(|one| sources_of(&one.call) == only(root));
        let is_plain = grouped.having.is_none() && self.is_plain_lookup(root, others, filters);
        let reads_once = must_read_once || (self.costs.is_small && !is_plain);
        if let Some(identity) = identity.filter(|_| reads_once) {
            let rows = self.block.joined(&(others | &only(root)), &Aliases::new(), &conditions);
            let keys = identity.iter().chain(grouped.keys.iter().filter(|k| !identity.contains(k)));
            let having = grouped.having.map(print);
            let tail = having.map(|having| format!(" GROUP BY {} HAVING {having}", listed(keys)));
            let own: Vec<_> = identity.iter().map(print).collect();
            let (row, list) = (tuple(&own), own.join(", "));
            return format!("{row} IN (SELECT {list} {rows}{})", tail.unwrap_or_default());
        }
        let rows = self.block.joined(others, &only(root), &conditions);
        let Some(having) = grouped.having else { return format!("EXISTS (SELECT 1 {rows})") };
        let keys = listed(grouped.keys.iter().filter(|key| !sources_of(*key).is_disjoint(others)));
        let test = format!("count(*) > 0 AND {}", operand(having));
        if keys.is_empty() && !ties_having {
            return format!("(SELECT coalesce({test}, false) {rows})");
        }
        let keys = if keys.is_empty() { keys } else { format!(" GROUP BY {keys}") };
        format!("EXISTS (SELECT count(*) {rows}{keys} HAVING {test})")
    }

    /// Whether the engine can answer a correlated EXISTS without a scan for each row.
    fn is_plain_lookup(&self, root: &str, others: &Aliases, filters: &[&Filter]) -> bool {
        let sources = || others.iter().filter_map(|alias| self.block.source(alias));
        // A view or a subquery may be worked out anew for each row.
        if sources().any(|source| !source.table.is_stored) {
            return false;
        }
        if !self.costs.dialect.rules().hashes_subqueries {
            return sources().all(|source| source.table.has_indexes)
                && self.block.determines(root, others, Grounds::Joins);
        }
        let is_hashable = |link: &Expr| {
            let (root, sides) = (only(root), equated(link));
            let splits = |(a, b): &(&Expr, &Expr)| {
                sources_of(*a) == root && sources_of(*b).is_disjoint(&root)
            };
            let sources = sources_of(link);
            sources.is_disjoint(&root) || sources.is_disjoint(others) || sides.iter().any(splits)
        };
        sources().all(|source| !source.is_outer() && source.needs.is_empty())
            && filters.iter().all(|filter| !filter.sources().contains(root))
            && self.block.links.iter().all(is_hashable)
    }

    pub(super) fn value_from(&self, root: &str, expr: &Expr) -> Option<String> {
        let path = self.path(root, sources_of(expr));
        if path.is_empty() {
            return Some(print(expr));
        }
        let lookup =
            format!("(SELECT {} {})", print(expr), self.block.joined(&path, &only(root), &[]));
        self.block.determines(root, &path, Grounds::Joins).then_some(lookup)
    }
}

/// One constraint for the filters that were asked for, and a narrower one if any were not.
pub(super) fn bundles(
    filters: &[&Filter],
    narrows_anyway: bool,
    part: impl Fn(&[&Filter]) -> Part,
) -> Vec<Part> {
    let asked: Vec<_> = filters.iter().copied().filter(|filter| !filter.injected).collect();
    let verified = (narrows_anyway || !asked.is_empty()).then(|| part(&asked));
    verified.into_iter().chain((asked.len() < filters.len()).then(|| part(filters))).collect()
}
