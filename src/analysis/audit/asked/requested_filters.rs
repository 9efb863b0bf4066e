//! A request's predicates, and which of them the query holds in so many words.

use sqlparser::ast::{BinaryOperator, Expr};

use super::canonical::{Speller, alternatives, atoms};
use super::partial::{self, Partial, Standing};
use crate::analysis::audit::pool::{CostModel, Pool};
use crate::analysis::audit::query::*;
use crate::model::{ConstraintType, Request, Result};
use crate::sql::Predicate;
use crate::sql::syntax::{bare, verbatim};

/// One condition that was asked for.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct RequestedFilter {
    pub(super) text: String,
    /// What it means in each block that knows all its names, by the block's position.
    pub(in crate::analysis::audit) readings: Vec<(usize, Filter)>,
    /// No block knows its names, so its one reading may mean nothing.
    pub(in crate::analysis::audit) is_foreign: bool,
    /// Where the query has it without keeping only its rows.
    pub(super) partial: Option<Partial>,
}

impl RequestedFilter {
    /// Whether it reads other rows, as the query does too.
    pub(super) fn may_be_a_join(&self, parts: &Parts) -> bool {
        let mut filters = parts.blocks.iter().flat_map(|block| &block.filters);
        let reads_others = parts.blocks.iter().map(|block| block.sources.len()).sum::<usize>() > 1
            || filters.any(|filter| !filter.is_simple());
        reads_others && !self.is_foreign && self.readings.iter().any(|(_, one)| !one.is_simple())
    }

    /// Whether it is about the rows of a view, whose own filters can't be seen.
    pub(super) fn may_be_in_a_view(&self, parts: &Parts) -> bool {
        let is_view = |source: &&Source| source.table.name.is_some() && !source.table.is_stored;
        self.readings.iter().any(|(at, filter)| {
            let mut views =
                parts.blocks.get(*at).into_iter().flat_map(|b| &b.sources).filter(is_view);
            views.any(|view| self.is_foreign || filter.sources().contains(&view.alias))
        })
    }
}

/// How a request's SQL is read.
#[derive(Clone, Copy)]
pub(in crate::analysis::audit) struct Reader<'a> {
    catalog: &'a Catalog,
    pub(in crate::analysis::audit) blocks: &'a [Block],
    /// The source whose columns a bare name means first.
    pool: Option<&'a str>,
}

impl<'a> Reader<'a> {
    pub(in crate::analysis::audit) fn new(
        catalog: &'a Catalog,
        blocks: &'a [Block],
        chosen: Option<&str>,
        costs: CostModel,
    ) -> Self {
        let pool = blocks.first().and_then(|main| {
            let pool = Pool::of(main, chosen, &[], costs).0;
            pool.source().and_then(|source| main.source(&source.alias)).or(main.finest())
        });
        Self { catalog, blocks, pool: pool.map(|source| source.alias.as_str()) }
    }

    pub(in crate::analysis::audit) fn tree(&self, sql: &str) -> Result<Expr> {
        let predicate = Predicate::parse(sql, self.catalog.dialect)?;
        Ok(predicate.tree().cloned().unwrap_or_else(|| verbatim(predicate.sql())))
    }

    /// The request's verified predicates, split as the query's are.
    pub(in crate::analysis::audit) fn requested_filters(
        &self,
        request: &Request,
    ) -> Result<Vec<RequestedFilter>> {
        let asked = request.constraints.iter();
        let asked = asked.filter(|one| one.effective_type() == ConstraintType::Verified);
        let mut filters = Vec::new();
        for sql in asked.filter_map(|constraint| constraint.predicate.as_deref()) {
            filters.extend(conjuncts(&self.tree(sql)?).into_iter().cloned().map(Filter::of));
        }
        Ok(ranges(filters).iter().map(|filter| self.requested_filter(&filter.expr)).collect())
    }

    pub(in crate::analysis::audit) fn requested_filter(&self, expr: &Expr) -> RequestedFilter {
        let text = print(expr);
        let read = |block: &Block| {
            let (bound, known) =
                Scope::of_request(self.catalog, block, self.pool).bind_counting(expr);
            let stage = match block.keys {
                Some(_) if has_window(&bound) => Stage::Late,
                Some(_) if has_aggregate(&bound) => Stage::Group,
                _ => Stage::Row,
            };
            let fits = known && (block.keys.is_some() || !has_aggregate(&bound));
            (Filter::new(bare(&bound).clone(), text.clone(), stage), fits)
        };
        let all: Vec<_> = self.blocks.iter().map(read).enumerate().collect();
        let is_foreign = !all.iter().any(|(_, (_, fits))| *fits);
        let kept = all.into_iter().filter(|(at, (_, fits))| *fits || (is_foreign && *at == 0));
        let readings = kept.map(|(at, (filter, _))| (at, filter)).collect();
        RequestedFilter { text, readings, is_foreign, partial: None }
    }

    /// Whether the query holds the whole requested filter, in a place that narrows its answer.
    pub(in crate::analysis::audit) fn holds(&self, requested: &RequestedFilter) -> bool {
        self.missed(requested).is_none()
    }

    /// The requested filter as it is to be looked for in the data, unless the query holds it.
    pub(super) fn missed(&self, requested: &RequestedFilter) -> Option<RequestedFilter> {
        let main =
            self.blocks.first().filter(|_| requested.readings.iter().any(|(at, _)| *at == 0));
        // `total > (SELECT avg(total) FROM orders WHERE paid)` doesn't keep only paid orders.
        let narrows = |block: &&Block| {
            main.is_none_or(|main| match &block.role {
                Role::Test(_) => !block.keys.as_ref().is_some_and(Vec::is_empty),
                Role::Value => !main.measures.is_empty(),
                Role::Source(alias) => !main.source(alias).is_some_and(Source::is_outer),
                Role::Main => true,
            })
        };
        if self.is_among(requested, self.blocks.iter().filter(narrows).flat_map(partial::present)) {
            return None;
        }
        let mut missed = requested.clone();
        for (at, filter) in requested.readings.iter().rev() {
            let Some(block) = self.blocks.get(*at).filter(narrows) else { continue };
            match partial::standing(block, self.blocks, &filter.expr) {
                Standing::Held => return None,
                Standing::Partial(partial) => {
                    (missed.readings, missed.partial) =
                        (vec![(*at, filter.clone())], Some(partial));
                }
                Standing::Absent => {}
            }
        }
        Some(missed)
    }

    /// Whether the whole requested filter is anywhere in the query.
    pub(super) fn mentions(&self, requested: &RequestedFilter) -> bool {
        self.is_among(requested, self.blocks.iter().flat_map(partial::tested))
    }

    fn is_among(&self, requested: &RequestedFilter, present: impl Iterator<Item = String>) -> bool {
        let present: Vec<_> = present.collect();
        self.spellings(requested).any(|atoms| atoms.iter().all(|atom| present.contains(atom)))
    }

    /// The requested filter's alternatives, and whether the query holds each.
    pub(in crate::analysis::audit) fn held_alternatives(&self, expr: &Expr) -> Vec<(String, bool)> {
        let alternatives = alternatives(expr);
        alternatives
            .iter()
            .map(|one| (print(one), self.holds(&self.requested_filter(one))))
            .collect()
    }

    /// Whether the requested filter is this filter of the main block, and nothing more.
    pub(in crate::analysis::audit) fn is(
        &self,
        requested: &RequestedFilter,
        filter: &Filter,
    ) -> bool {
        let own = self.blocks.first().map(|main| Speller(main).atoms(&filter.expr));
        let own = own.unwrap_or_default();
        let is_same =
            |atoms: Vec<String>| atoms.len() == own.len() && atoms.iter().all(|a| own.contains(a));
        self.spellings(requested).any(is_same)
    }

    pub(super) fn spellings(
        &self,
        requested: &RequestedFilter,
    ) -> impl Iterator<Item = Vec<String>> {
        let readings = requested.readings.iter();
        readings.filter_map(|(at, filter)| Some(Speller(self.blocks.get(*at)?).atoms(&filter.expr)))
    }
}

/// Marks the block's filters that are not among the `asked` atoms. One that is there in part is
/// split, unless some requested filter differs from it only in a literal or a bound.
pub(super) fn mark_injected(block: &mut Block, asked: &[String], missed_shapes: &[String]) {
    let speller = Speller(block);
    let is_spelt = |atom: &Expr| speller.atoms(atom).iter().all(|one| asked.contains(one));
    // IS NOT NULL adds nothing to a join, or to a test that was asked for, which no NULL passes.
    let is_implied = |atom: &Expr| {
        let Expr::IsNotNull(value) = atom else { return false };
        let tests = block.filters.iter().map(|filter| &filter.expr).filter(|test| is_spelt(test));
        let mut tests = tests.chain(&block.links);
        block.is_never_null(value) || tests.any(|test| rejects_null(test, &|c| c == bare(value)))
    };
    let marked = block.filters.iter().flat_map(|filter| {
        let is_asked = |atom: &Expr| is_spelt(atom) || is_implied(atom);
        let (yes, no): (Vec<_>, Vec<_>) = atoms(&filter.expr).into_iter().partition(is_asked);
        let is_whole = yes.is_empty()
            || no.is_empty()
            || !filter.is_simple()
            || missed_shapes.contains(&speller.shape(&filter.expr));
        let mut whole = filter.clone();
        whole.injected |= !no.is_empty();
        if is_whole {
            return vec![whole];
        }
        let halves = [(yes, false), (no, true)].into_iter().filter_map(|(atoms, injected)| {
            let expr = atoms.into_iter().reduce(|a, b| binary(a, BinaryOperator::And, b))?;
            let mut half = Filter::of(expr);
            (half.stage, half.injected) = (filter.stage, injected);
            Some(half)
        });
        halves.collect()
    });
    block.filters = marked.collect();
}
