//! Figures to meaning: the score, findings, expectations, the ledger, audits and judged samples.

pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod findings;
pub(crate) mod further;
pub(crate) mod inquiry;
pub(crate) mod judge;
pub(crate) mod ledger;
pub(crate) mod measure;
pub(crate) mod score;
