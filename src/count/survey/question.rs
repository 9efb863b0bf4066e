//! What a survey is asked.

use crate::count::estimate::Answers;
use crate::engine::probe::Facet;
use crate::model::set::Set;
use crate::sql::Predicate;

/// Says after each look which sets still need evidence. None means stop.
pub(crate) type Rule<'a> = &'a (dyn Fn(&Answers) -> Vec<Set> + Sync);

/// What to count.
#[derive(Debug, Clone)]
pub(crate) struct Question {
    /// At most `Set::CAPACITY`. They may hold subqueries, correlated or not.
    pub(crate) predicates: Vec<Predicate>,
    /// The conjunctions whose precision decides how much is read. The pool is always among them.
    pub(crate) wanted: Vec<Set>,
    /// A numeric expression to sum, for `Answers::mean`.
    pub(crate) value: Option<Predicate>,
    /// The columns that a draw returns.
    pub(crate) columns: Vec<String>,
    /// The expressions whose values are tallied.
    pub(crate) facets: Vec<Facet>,
    /// The conjunction whose fetch is priced.
    pub(crate) fetch: Option<Set>,
    /// The share of the bytes that are left which this question may spend; 1 by default. While a
    /// wanted single predicate has no hits, a little is kept back for a follow-up anyway.
    pub(crate) share: f64,
}

impl Question {
    pub(crate) fn new(predicates: Vec<Predicate>, wanted: Vec<Set>) -> Self {
        let (columns, facets) = (Vec::new(), Vec::new());
        Self { predicates, wanted, value: None, columns, facets, fetch: None, share: 1.0 }
    }
}
