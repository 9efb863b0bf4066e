//! `join-condition`: a join departs from a foreign key, or has only a part of one.

use sqlparser::ast::{BinaryOperator, Expr};

use super::rows::Rows;
use super::suspicion::Suspicion;
use super::untied::matching;
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::words::quoted;
use crate::model::{Figure, Finding, FindingCode, Level, words};
use crate::sql::syntax::fails;

/// Each pair of sources is looked at, and no query that a person reads joins more.
const MOST_SOURCES: usize = 24;

/// Two sources of a block.
#[derive(Clone, Copy)]
struct Pair<'a> {
    block: &'a Block,
    child: &'a Source,
    parent: &'a Source,
    /// One of them is an outer query's, so no match repeats its rows.
    is_test: bool,
    costs: CostModel,
}

/// `around` are the blocks in which a subquery's outer sources may be, the nearest first.
pub(super) fn suspect(block: &Block, around: &[&Block], costs: CostModel) -> Vec<Suspicion> {
    let (own, block) = (block.aliases(), &with_outer_sources(block, around));
    let sources = block.sources.iter().filter(|source| source.needs.is_empty()).take(MOST_SOURCES);
    let mut found = Vec::new();
    for (position, child) in sources.clone().enumerate() {
        for parent in sources.clone().skip(position + 1).filter(|_| own.contains(&child.alias)) {
            let pair = Pair { block, child, parent, is_test: !own.contains(&parent.alias), costs };
            found.extend(pair.suspect().map(|one| one.about(&parent.alias)));
        }
    }
    found
}

/// A subquery's block, joined to the outer rows as its conditions or an IN join it.
fn with_outer_sources(block: &Block, around: &[&Block]) -> Block {
    let mut ties = block.correlations.clone();
    if let (Usage::Membership(value), [output]) = (&block.usage, &block.outputs[..]) {
        ties.push(binary((**value).clone(), BinaryOperator::Eq, output.expr.clone()));
    }
    let outer = &sources_of(&ties) - &block.aliases();
    let outer = outer.iter().filter_map(|alias| around.iter().find_map(|one| one.source(alias)));
    let mut wider = block.clone();
    wider.sources.extend(outer.map(|source| Source { join: Join::Inner, ..source.clone() }));
    wider.links.extend(ties);
    wider
}

impl<'a> Pair<'a> {
    fn suspect(self) -> Option<Suspicion> {
        let ways = [self, self.reversed()];
        let keys = |of: fn(&Source, &Source) -> Vec<Reference>| -> Vec<(Self, Reference)> {
            let each = ways.map(|way| of(way.child, way.parent).into_iter().map(move |k| (way, k)));
            // A table is joined to itself for many other ends than to follow its key.
            each.into_iter()
                .flatten()
                .filter(|_| self.child.base().sql != self.parent.base().sql)
                .collect()
        };
        let (declared, undeclared) =
            (keys(Source::references), keys(Source::undeclared_references));
        if declared.iter().any(|(_, key)| key.iter().all(|part| self.is_met(part))) {
            return None;
        }
        let is_begun = |(_, key): &&(Self, Reference)| key.iter().any(|part| self.is_met(part));
        if let Some((way, key)) = declared.iter().find(is_begun) {
            way.half(key, true)
        } else if let Some((way, key)) = declared.first() {
            way.departure(key).or_else(|| declared.iter().find_map(|(way, key)| way.unused(key)))
        } else {
            let mut halves = undeclared.iter().filter(is_begun);
            halves.find_map(|(way, key)| way.half(key, false)).or_else(|| self.strangers())
        }
    }

    fn reversed(self) -> Self {
        Self { child: self.parent, parent: self.child, ..self }
    }

    fn is_met(&self, (own, theirs): &(Expr, Expr)) -> bool {
        self.block.equals(own).contains(&theirs)
    }

    /// Each of the child's columns that the query itself equates with one of the parent's.
    fn equalities(&self) -> Reference {
        let is_of = |side: &Expr, of: &Source| as_column(side).is_some_and(|one| one.0 == of.alias);
        let all = self.block.equalities().into_iter();
        let own = all.filter(|(own, theirs)| is_of(own, self.child) && is_of(theirs, self.parent));
        own.map(|(own, theirs)| (own.clone(), theirs.clone())).collect()
    }

    /// Some columns of a key are joined, and the others are left out.
    fn half(self, key: &Reference, is_declared: bool) -> Option<Suspicion> {
        let (met, left): (Reference, Reference) = key.iter().cloned().partition(|p| self.is_met(p));
        let (child, parent) = (&self.child.alias, &self.parent.alias);
        let is_lookup = |from, to| self.block.determines(from, &only(to), Grounds::Filters);
        if left.is_empty() || is_lookup(child, parent) || is_lookup(parent, child) {
            return None;
        }
        // Whoever shows or tests the rest of the key knows that it takes several values.
        let shown = self.block.outputs.iter().map(|output| &output.expr);
        let used = self.block.conditions().chain(self.block.group_keys()).chain(shown);
        let used: Vec<_> = used.flat_map(columns_of).collect();
        // To ask whether there is any match needs no whole key, but to add the matches up does.
        let only_asks = self.is_test && self.block.measures.is_empty();
        let may_be_meant = only_asks || left.iter().all(|(_, theirs)| used.contains(theirs));
        let (own, other, rest) =
            (self.child.title(), self.parent.title(), quoted(&matching(&left)));
        let fact = format!("The join with {own} has only a part of the key of {other}");
        let help = format!("Add {rest} to its condition.");
        let suspicion = self.finding(self.mismatched(&met, &left), &met, fact, help, may_be_meant);
        (is_declared || !may_be_meant).then_some(suspicion)
    }

    /// The two are joined, but by no column of their foreign key.
    fn departure(self, key: &Reference) -> Option<Suspicion> {
        let on = Some(self.equalities()).filter(|on| !on.is_empty())?;
        let is_key = |(table, column): (&Table, &TableColumn)| {
            table.is_unique(column) || table.parent_of(column).is_some()
        };
        // Two tables may well be matched by a city or a day, or by a third that both refer to.
        let is_sound =
            |(own, theirs): &(Expr, Expr)| match [own, theirs].map(|one| self.block.origin(one)) {
                [Some(a), Some(b)] => are_related([a, b]) || !(is_key(a) || is_key(b)),
                _ => true,
            };
        let fact = format!("{} departs from the foreign key", quoted(&matching(&on)));
        let help = format!("The declared key is {}.", quoted(&matching(key)));
        Some(self.either_way(&on, key, fact, help, on.iter().all(is_sound)))
    }

    /// A foreign key is matched with a key of some other table than the one that it refers to.
    fn strangers(self) -> Option<Suspicion> {
        let on = self.equalities();
        let (column, parent) = on.iter().find_map(|(own, theirs)| {
            let [a, b] = [self.block.origin(own)?, self.block.origin(theirs)?];
            if are_related([a, b]) || a.0.stem(&a.1.name) == b.0.stem(&b.1.name) {
                return None;
            }
            [(own, a, b), (theirs, b, a)].into_iter().find_map(|(expr, from, to)| {
                let is_key = to.0.is_unique(to.1) || to.0.parent_of(to.1).is_some();
                Some((quoted(&print(expr)), &from.0.parent_of(from.1).filter(|_| is_key)?.name))
            })
        })?;
        let fact = format!("{} matches the keys of different things", quoted(&matching(&on)));
        let help = format!("By its foreign key, {column} refers to {parent}. Join it with that.");
        Some(self.either_way(&on, &Reference::new(), fact, help, false))
    }

    /// The two are joined only by way of others, which pair each row of one with many of the other.
    fn unused(self, key: &Reference) -> Option<Suspicion> {
        let (block, both) = (self.block, &only(&self.child.alias) | &only(&self.parent.alias));
        let is_free = key.iter().all(|(own, _)| block.equals(own).len() == 1);
        // A table that nothing ties to the others has a finding of its own.
        let ties: Vec<_> = block.filters.iter().map(Filter::sources).collect();
        let is_tied = block.components(None, &ties).iter().any(|one| both.is_subset(one));
        let fixes_both = |root: &Source| {
            block.requiring(&root.alias).determines(&root.alias, &both, Grounds::Looks)
        };
        let is_grid = !block.crossed.is_empty() || block.sources.iter().any(Source::is_outer);
        if self.is_test || !is_free || !is_tied || is_grid || block.sources.iter().any(fixes_both) {
            return None;
        }
        let fact = format!("The foreign key {} is left out", quoted(&matching(key)));
        let help = "Add it to the join's conditions.".to_owned();
        let pool = Pool::of_source(block, &self.child.alias, self.costs);
        let proof = Rows::of(&pool, pool.conditions(&[&differs(key)?]));
        let parents = Rows::within(&Block::of(self.parent.clone()), &[], self.costs);
        let (other, left_out, add) = (self.parent.title().to_owned(), fact.clone(), help.clone());
        let by_size = Suspicion::weighing(parents, Vec::new(), move |rows, _| {
            let message = format!(
                "{left_out}, and nothing else picks one among {} of {other}.",
                words::rows(rows)
            );
            (rows.low() > 1)
                .then(|| Finding::new(FindingCode::JoinCondition, Level::Warning, message, &add))
        });
        let suspicion = self.finding(proof, &Reference::new(), fact, help, false);
        Some(suspicion.or_else(Some(by_size)).at(name(self.parent.title())))
    }

    /// A sample of one table may hold none of the few rows that a wrong join matches.
    fn either_way(
        self,
        on: &Reference,
        key: &Reference,
        fact: String,
        help: String,
        may_be_meant: bool,
    ) -> Suspicion {
        let of = |way: Self| {
            way.finding(way.mismatched(on, key), on, fact.clone(), help.clone(), may_be_meant)
        };
        // Among large tables, it is best to start from few rows that each lead to one.
        let (child, parent) = (&self.child, &self.parent);
        let leads_back =
            self.joined(on).determines(&parent.alias, &only(&child.alias), Grounds::Joins);
        let is_better =
            !self.costs.is_small && leads_back && parent.table.bytes < child.table.bytes;
        let first = if is_better { self.reversed() } else { self };
        of(first).or_else((!may_be_meant).then(|| of(first.reversed())))
    }

    /// The two alone, on these equalities.
    fn joined(&self, on: &Reference) -> Block {
        let mut pair = Block::of(self.child.clone());
        pair.sources.push(Source { join: Join::Inner, ..self.parent.clone() });
        pair.links = on.iter().map(equality).collect();
        pair
    }

    /// The child's rows that `on` matches with a row to which `key` doesn't lead.
    fn mismatched(&self, on: &Reference, key: &Reference) -> Rows {
        let pool = Pool::of_source(&self.joined(on), &self.child.alias, self.costs);
        Rows::of(&pool, pool.conditions(&differs(key).iter().collect::<Vec<_>>()))
    }

    fn finding(
        &self,
        proof: Rows,
        on: &Reference,
        fact: String,
        help: String,
        may_be_meant: bool,
    ) -> Suspicion {
        let (own, other) = (self.child.title().to_owned(), self.parent.title().to_owned());
        let question = format!("whether {own} meets the right rows of {other}");
        let level = if may_be_meant { Level::Note } else { Level::Warning };
        let wording = move |rows: Figure| {
            let rows = words::rows(rows);
            let message = format!(
                "{fact}, and pairs {rows} of {own} with rows of {other} that aren't theirs."
            );
            Finding::new(FindingCode::JoinCondition, level, message, &help)
        };
        let is_written = |link: &&Expr| {
            equated(link)
                .into_iter()
                .any(|(a, b)| on.iter().any(|pair| (&pair.0, &pair.1) == (a, b)))
        };
        let written = self.block.conditions().find(is_written).map(print);
        let suspicion = Suspicion::new(proof, wording).at(written.unwrap_or_default());
        if may_be_meant { suspicion } else { suspicion.leaving_open(question).first() }
    }
}

fn equality((own, theirs): &(Expr, Expr)) -> Expr {
    binary(own.clone(), BinaryOperator::Eq, theirs.clone())
}

/// That two rows are not those which a key ties together.
fn differs(key: &Reference) -> Option<Filter> {
    let whole = key.iter().map(equality).reduce(|a, b| binary(a, BinaryOperator::And, b))?;
    Some(Filter::of(fails(whole)))
}
