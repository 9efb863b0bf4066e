//! What became of each requested filter and each stray filter.

use sqlparser::ast::Expr;

use super::requested_filters::RequestedFilter;
use crate::analysis::audit::query::Filter;
use crate::model::{Figure, InferredMatch};

/// What the comparisons have shown so far.
pub(super) struct Evidence {
    /// The requested filters that the query doesn't hold in so many words, and what became of each.
    pub(super) all_requested: Vec<(RequestedFilter, Fate)>,
    /// The filters that turned out to be asked for, by block and text.
    pub(super) excused: Vec<(usize, String)>,
    /// The rows that each stray filter removes.
    pub(super) removed: Vec<((usize, String), Figure)>,
    pub(super) matches: Vec<InferredMatch>,
}

pub(super) enum Fate {
    /// The rows of the answer that fail it, if they could be counted.
    Missing(Option<Figure>),
    Near(Box<NearMiss>),
    /// A subquery has it, and too little was read to tell whether the answer meets it.
    OnlyInSubquery,
    Matched,
}

/// A filter that differs from a requested filter only in a literal or a bound. Each pair of figures is the rows
/// that only the query's keeps, and those that only the request's does.
pub(super) struct NearMiss {
    pub(super) filter: (usize, String),
    pub(super) in_pool: [Option<Figure>; 2],
    pub(super) in_answer: [Option<Figure>; 2],
}

impl Evidence {
    pub(super) fn new(missed: Vec<RequestedFilter>) -> Self {
        let all_requested =
            missed.into_iter().map(|requested| (requested, Fate::Missing(None))).collect();
        Self { all_requested, excused: Vec::new(), removed: Vec::new(), matches: Vec::new() }
    }

    /// The requested filters that are still unmatched, by position, as a block reads them.
    pub(super) fn open(&self, block: usize) -> impl Iterator<Item = (usize, &Filter)> {
        let open = self
            .all_requested
            .iter()
            .enumerate()
            .filter(|(_, one)| matches!(one.1, Fate::Missing(_)));
        open.filter_map(move |(position, (requested, _))| {
            Some((position, &requested.readings.iter().find(|(at, _)| *at == block)?.1))
        })
    }

    pub(super) fn open_expressions(&self, block: usize) -> Vec<Expr> {
        self.open(block).map(|(_, filter)| filter.expr.clone()).collect()
    }

    pub(super) fn matched_a_subquery(&self) -> bool {
        let matched = self.all_requested.iter().filter(|(_, fate)| matches!(fate, Fate::Matched));
        matched
            .flat_map(|(requested, _)| &requested.readings)
            .any(|(_, filter)| !filter.is_simple())
    }
}
