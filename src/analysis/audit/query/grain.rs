//! Which sources have at most one row for each row of another.

use sqlparser::ast::Expr;

use super::block::{Block, Source};
use super::catalog::Width;
use super::filter::Filter;
use super::tree::*;
use crate::sql::syntax::bare;

/// What may show that a join finds at most one row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis::audit) enum Grounds {
    /// Unique keys that the joins' own conditions fix.
    Joins,
    /// Those that the filters fix, too.
    Filters,
    /// Names and sizes, too. Good for choosing a pool, and for nothing that is called a fact.
    Looks,
}

impl Block {
    /// `root`, and each source of which one row goes with a row of it, after the sources that fix
    /// that row. The expressions of `given` are taken as fixed.
    pub(in crate::analysis::audit) fn singles(
        &self,
        root: &str,
        given: &[Expr],
        grounds: Grounds,
    ) -> Vec<(String, Aliases)> {
        let (mut found, mut known) = (vec![(root.to_owned(), Aliases::new())], only(root));
        loop {
            let mut unknown = self.sources.iter().filter(|source| !known.contains(&source.alias));
            let next = unknown.find_map(|source| {
                Some((source.alias.clone(), self.fixers(source, &known, given, grounds)?))
            });
            let Some(next) = next else { return found };
            known.insert(next.0.clone());
            found.push(next);
        }
    }

    /// Whether one row of each of `others` at most goes with a row of `root`.
    pub(in crate::analysis::audit) fn determines(
        &self,
        root: &str,
        others: &Aliases,
        grounds: Grounds,
    ) -> bool {
        let singles = self.singles(root, &[], grounds);
        others.iter().all(|other| singles.iter().any(|(alias, _)| alias == other))
    }

    /// The source of which the joined rows hold no row twice.
    pub(in crate::analysis::audit) fn finest(&self) -> Option<&Source> {
        let mut roots: Vec<_> = self.sources.iter().filter(|source| source.can_be_pool()).collect();
        roots.sort_by_key(|source| source.table.name.is_none());
        [Grounds::Filters, Grounds::Looks].into_iter().find_map(|grounds| {
            let all = self.aliases();
            roots.iter().copied().find(|root| self.determines(&root.alias, &all, grounds))
        })
    }

    /// The same, where keys prove it.
    pub(in crate::analysis::audit) fn proven_finest(&self) -> Option<&Source> {
        self.finest().filter(|root| self.determines(&root.alias, &self.aliases(), Grounds::Filters))
    }

    /// Whether each group holds one row of this source, and each row of it lies in one group.
    pub(in crate::analysis::audit) fn is_keyed_by(&self, source: &Source) -> bool {
        let keys = self.group_keys();
        let is_key = |name: &String| {
            let own = column(&source.alias, name);
            let equals = self.links.iter().flat_map(equated).filter(|(a, _)| **a == own);
            let mut equals = equals.map(|(_, equal)| equal).chain([&own]);
            equals.any(|equal| keys.iter().any(|key| bare(key) == equal))
        };
        source.table.identity.as_ref().is_some_and(|identity| identity.iter().all(is_key)) && {
            // A key that a link equates to the source's own says nothing new.
            let is_own = |key: &Expr| {
                let mut pairs = self.links.iter().flat_map(equated);
                pairs.any(|(a, b)| a == bare(key) && sources_of(b) == only(&source.alias))
            };
            let others: Vec<_> = keys.iter().filter(|key| !is_own(key)).cloned().collect();
            self.determines(&source.alias, &sources_of(&others), Grounds::Joins)
        }
    }

    /// Whether each group holds one row of the source, which may lie in other groups too.
    pub(in crate::analysis::audit) fn is_grouped_by(&self, source: &Source) -> bool {
        let is_whole = |key: &Vec<String>| {
            !key.is_empty()
                && key.iter().all(|name| self.is_group_key(&column(&source.alias, name)))
        };
        source.table.unique.iter().any(is_whole)
    }

    /// Whether it is a key of the groups, or equal to one.
    pub(in crate::analysis::audit) fn is_group_key(&self, expr: &Expr) -> bool {
        self.equals(expr).into_iter().any(|equal| self.group_keys().contains(equal))
    }

    /// The filter that keeps only the rows in which a left-joined source found no match.
    pub(in crate::analysis::audit) fn absence_of(&self, source: &Source) -> Option<&Filter> {
        let on = source.outer_conditions()?;
        self.row_filters().find(|filter| {
            let Expr::IsNull(tested) = bare(&filter.expr) else { return false };
            let is_matched = on.iter().flat_map(equated).any(|(side, _)| side == bare(tested));
            self.column(tested).is_some_and(|(owner, column)| {
                owner.alias == source.alias && (column.not_null || is_matched)
            })
        })
    }

    /// The known sources that pick one row of `source`, if they do.
    fn fixers(
        &self,
        source: &Source,
        known: &Aliases,
        given: &[Expr],
        grounds: Grounds,
    ) -> Option<Aliases> {
        if !source.needs.is_subset(known) {
            return None;
        }
        if grounds != Grounds::Joins && self.absence_of(source).is_some() {
            return Some(Aliases::new());
        }
        let filters = self.row_filters().filter(|_| grounds != Grounds::Joins);
        let conditions = self.links.iter().chain(source.outer_conditions().unwrap_or_default());
        let pairs = conditions.chain(filters.map(|filter| &filter.expr)).flat_map(equated);
        let pairs = pairs.filter(|(_, other)| sources_of(*other).is_subset(known));
        let pairs = pairs.chain(given.iter().map(|key| (bare(key), key)));
        let fixed: Vec<(&str, &Expr)> = pairs
            .filter_map(|(own, other)| {
                let (alias, name) = as_column(own)?;
                let is_own = alias == source.alias && self.picks_one_value(own, other);
                is_own.then_some((name, other))
            })
            .collect();
        let is_fixed = |name: &String| fixed.iter().any(|(own, _)| own == name);
        let is_unique = source.table.unique.iter().any(|key| key.iter().all(is_fixed));
        let looks_unique = grounds == Grounds::Looks
            && fixed.iter().any(|(own, other)| self.looks_like_lookup(source, own, other));
        let on = source.outer_conditions().unwrap_or_default().iter();
        let inputs = fixed.iter().map(|(_, other)| *other).chain(on).flat_map(sources_of);
        let mut inputs = &inputs.collect::<Aliases>() | &source.needs;
        inputs.remove(&source.alias);
        let is_ready = inputs.is_subset(known) || !given.is_empty();
        ((is_unique || looks_unique) && is_ready).then_some(inputs)
    }

    /// Whether `own = other` is no looser than the equality under which `own` may be unique.
    fn picks_one_value(&self, own: &Expr, other: &Expr) -> bool {
        let Some((_, own)) = self.column(own) else { return true };
        // A cast keeps its operand's collation.
        let (operand, is_number) = match other {
            Expr::Cast { expr, data_type, .. } => {
                (&**expr, Width::of_type(&data_type.to_string()).is_some())
            }
            _ => (other, false),
        };
        let theirs = self.column(operand).and_then(|(_, column)| column.foldings.as_ref());
        own.foldings
            .as_ref()
            .zip(theirs)
            .is_none_or(|(own, theirs)| theirs.iter().all(|folding| own.contains(folding)))
            && (own.width.is_some() || !is_number)
            && collect(other, |part| matches!(part, Expr::Collate { .. })).is_empty()
    }

    /// Whether `source.own = other` reads like a reference to `source`, where no key says so.
    fn looks_like_lookup(&self, source: &Source, own: &str, other: &Expr) -> bool {
        let Some((from, column)) = self.column(other) else { return false };
        let names_its_table = |source: &Source, name: &str| {
            let (name, table) = (name.to_lowercase(), source.title().to_lowercase());
            let stem = name.strip_suffix("id").map(|stem| stem.trim_end_matches(['_', 'y']));
            stem.is_some_and(|stem| table.starts_with(stem) && table.len() <= stem.len() + 3)
                || name == "id"
        };
        let is_key = from.table.unique.iter().any(|key| *key == [column.name.clone()]);
        if is_key || names_its_table(from, &column.name) {
            return false;
        }
        let is_smaller = source.table.bytes.zip(from.table.bytes).map(|(own, other)| own <= other);
        let position = |of: &Source| self.sources.iter().position(|one| one.alias == of.alias);
        // A table that has a key of its own is not looked up by another column.
        names_its_table(source, own)
            || (source.table.unique.is_empty()
                && is_smaller.unwrap_or(position(source) > position(from)))
    }
}

impl Source {
    /// Whether its rows exist apart from the others', and every joined row has one.
    pub(in crate::analysis::audit) fn can_be_pool(&self) -> bool {
        !self.is_outer() && self.needs.is_empty() && self.table.renamed.is_empty()
    }
}
