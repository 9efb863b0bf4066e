//! Having the server check a user's SQL without running it.

use std::ops::Range;

use super::super::advice::{self, Mistake};
use super::super::missing;
use super::fault::Fault;
use super::plan::Plan;
use super::table::Table;
use super::warehouse::Warehouse;
use crate::engine::probe::{Expressions, OpenRelation};
use crate::model::{Column, Error, ErrorCode, Result};
use crate::sql::Predicate;

/// A statement that holds a user's text.
pub(super) struct Trial<'a> {
    pub(super) sql: String,
    text: &'a str,
    /// The line at whose start the text begins. `None` for a name, which is not sent as written.
    line: Option<u64>,
}

impl<'a> Trial<'a> {
    /// `before` ends a line.
    pub(super) fn new(before: &str, text: &'a str, after: &str) -> Self {
        let line = Some(before.matches('\n').count() as u64 + 1);
        Self { sql: format!("{before}{text}{after}"), text, line }
    }

    pub(super) fn of_name(sql: String, text: &'a str) -> Self {
        Self { sql, text, line: None }
    }

    /// In WHERE, an aggregate or a window is an error.
    fn of(table: &Table, opening: &str, expression: &'a Predicate, closing: &str) -> Self {
        let before = table.rows_where(&format!("{opening}(\n"));
        Self::new(&before, expression.text(), &format!("\n){closing}"))
    }

    /// The bytes of the user's text that an error points at.
    fn place(&self, fault: &Fault) -> Option<Range<usize>> {
        let Fault::Server(error) = fault else { return None };
        let location = error.error_location?;
        let Some(first) = self.line else { return Some(missing::name_at(self.text, 0)) };
        let lines = location.line_number.checked_sub(first)? as usize;
        let start: usize = self.text.split_inclusive('\n').take(lines).map(str::len).sum();
        let before =
            self.text[start..].chars().take(location.column_number.saturating_sub(1) as usize);
        Some(missing::name_at(self.text, start + before.map(char::len_utf8).sum::<usize>()))
    }
}

fn mistake(fault: &Fault) -> Option<Mistake> {
    let Fault::Server(error) = fault else { return None };
    match fault.name() {
        "SYNTAX_ERROR" => Some(Mistake::Syntax),
        "EXPRESSION_NOT_SCALAR" => Some(Mistake::ManyRows),
        "TYPE_MISMATCH" if error.message.contains("evaluate to a boolean") => {
            Some(Mistake::NotACondition)
        }
        "TYPE_MISMATCH" => Some(Mistake::UncastText),
        "INVALID_LITERAL" => Some(Mistake::UnreadableValue),
        "FUNCTION_NOT_FOUND" if error.message.contains("not registered") => {
            Some(Mistake::UnknownFunction)
        }
        _ => None,
    }
}

/// The guard has seen the user's own calls, so this one is a view's.
pub(super) fn refuse_volatile(plan: &Plan) -> Result<()> {
    if !plan.is_volatile {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::RefusedSql,
        "The SQL reads a sample, or a view that calls a volatile function.",
        "It would give other rows each time. Count the table itself.",
    ))
}

impl Warehouse {
    /// Says what is wrong with the user's text, and where.
    pub(super) async fn blame(
        &mut self,
        trial: &Trial<'_>,
        fault: Fault,
        known: &[Column],
    ) -> Error {
        let (place, mistake) = (trial.place(&fault), mistake(&fault));
        let written = place.clone().and_then(|place| trial.text.get(place)).unwrap_or_default();
        let name = written.replace('"', "");
        let error = match fault.name() {
            "COLUMN_NOT_FOUND" if !name.is_empty() => missing::column(&name, trial.text, known),
            "TABLE_NOT_FOUND" if !name.is_empty() => {
                missing::table(&name, &self.tables().await.unwrap_or_default())
            }
            _ => self.explain(fault),
        };
        advice::point(error, mistake, trial.text, place.filter(|_| trial.line.is_some()))
    }

    pub(super) async fn vet(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expression: &Predicate,
    ) -> Result<()> {
        let trial = Trial::of(table, "", expression, " IS NOT NULL");
        match self.catalog(&format!("EXPLAIN (TYPE VALIDATE) {}", trial.sql)).await {
            Ok(_) => Ok(()),
            Err(fault) => Err(self.blame(&trial, fault, &subject.columns).await),
        }
    }

    /// Finds what made a question's plan fail. Returns the error that each expression raises while
    /// it is planned, unless one is wrong in itself.
    pub(super) async fn vet_each(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
    ) -> Result<Vec<Option<String>>> {
        let mut failures = Vec::new();
        for (position, expression) in expressions.all.iter().enumerate() {
            let trial = match expressions.value == Some(position) {
                true => Trial::of(table, "CAST(", expression, " AS double) IS NOT NULL"),
                false => Trial::of(table, "", expression, ""),
            };
            failures.push(match self.plan(&trial.sql).await {
                Ok(_) => None,
                Err(fault) => match fault.raised(&self.session.account) {
                    Some(message) => Some(message),
                    None => return Err(self.blame(&trial, fault, &subject.columns).await),
                },
            });
        }
        Ok(failures)
    }
}
