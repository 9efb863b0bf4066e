//! A subquery that reads the outer row, as one query for all the outer rows together.

use sqlparser::ast::{Expr, InTarget};

use super::block::Block;
use super::filter::Filter;
use super::tree::*;
use crate::sql::syntax::verbatim;

impl Block {
    /// Each of its values that must equal an outer one, with that. `None` unless they are all
    /// that its conditions ask of the outer row.
    pub(in crate::analysis::audit) fn outer_equalities(&self) -> Option<Vec<(&Expr, &Expr)>> {
        let own = self.aliases();
        let is_tie = |(inner, outer): &(&Expr, &Expr)| {
            sources_of(*inner).is_subset(&own) && sources_of(*outer).is_disjoint(&own)
        };
        self.correlations.iter().map(|one| equated(one).into_iter().find(is_tie)).collect()
    }

    /// The rows that any outer row finds. Those of one outer row agree in `ties`.
    pub(in crate::analysis::audit) fn for_every_outer_row(&self, around: &[&Self]) -> Option<Self> {
        let pairs = self.outer_equalities().filter(|pairs| !pairs.is_empty())?;
        let (ties, outer): (Vec<_>, Vec<_>) =
            pairs.into_iter().map(|(inner, outer)| (inner.clone(), outer.clone())).unzip();
        let asking = around.iter().find(|one| sources_of(&outer).is_subset(&one.aliases()))?;
        let stored = asking.sources.iter().filter(|source| source.needs.is_empty());
        let asking = asking.part(&stored.map(|source| source.alias.clone()).collect());
        if !sources_of(&outer).is_subset(&asking.aliases()) {
            return None;
        }
        let rows = asking.rows(asking.row_filters().filter(|filter| filter.is_simple()));
        let is_asked = Expr::In {
            expr: Box::new(match &ties[..] {
                [one] => enclosed(one.clone()),
                all => Expr::Tuple(all.to_vec()),
            }),
            target: InTarget::List(vec![verbatim(format!("SELECT {} {rows}", listed(&outer)))]),
            negated: false,
            global: false,
        };
        let mut block = Self { correlations: Vec::new(), ..self.clone() };
        block.filters.push(Filter::of(is_asked));
        block.keys.iter_mut().for_each(|keys| keys.extend(ties.clone()));
        Some(Self { ties, ..block })
    }
}
