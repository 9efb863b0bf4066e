//! A query that is to be audited, and what it is held against.

use sqlparser::ast::Query;

use super::opened::Opened;
use super::query::Taken;
use crate::analysis::measure::require_rates;
use crate::model::{Report, Request, Result};

/// What an audit holds a query against.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct AuditRequest<'a> {
    pub(super) request: Option<&'a Request>,
    /// The request's predicates are all that was asked for.
    pub(super) is_complete: bool,
}

impl<'a> AuditRequest<'a> {
    pub(super) fn of(request: Option<&'a Request>) -> Result<Self> {
        request.map_or(Ok(()), |request| request.validate().and(require_rates(request)))?;
        Ok(Self { request, is_complete: request.is_some_and(|one| !one.constraints.is_empty()) })
    }

    pub(super) fn from(&self) -> Option<&'a str> {
        self.request?.from.as_deref()
    }
}

/// A query, or one branch of it, that is to be audited.
pub(super) struct Job<'a> {
    pub(super) opened: &'a Opened,
    pub(super) text: String,
    pub(super) query: Taken<&'a Query>,
    pub(super) asked_for: AuditRequest<'a>,
    /// The pool that the caller named, even if only the branches can use it.
    pub(super) from: Option<&'a str>,
    /// The share of the bytes that are left which it may spend.
    pub(super) share: f64,
    /// What the branches of a set operation have shown, when this is the whole of one.
    pub(super) branches: Vec<Report>,
}

impl<'a> Job<'a> {
    pub(super) fn whole(opened: &'a Opened, asked_for: AuditRequest<'a>) -> Self {
        let query = opened.prepared.as_ref().map(|prepared| &prepared.query).map_err(|what| *what);
        Self {
            opened,
            text: opened.text.clone(),
            query,
            asked_for,
            from: asked_for.from(),
            share: 1.0,
            branches: Vec::new(),
        }
    }
}
