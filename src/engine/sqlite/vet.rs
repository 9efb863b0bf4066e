//! Having SQLite check a user's SQL without running it.

use super::super::advice::{self, Mistake};
use super::super::missing;
use super::catalog::get;
use super::dialect::SqliteSql;
use super::feed::PART;
use super::ffi::{self, OWN_FUNCTIONS};
use super::open::Table;
use super::session::{Fault, Session, query};
use crate::engine::probe::OpenRelation;
use crate::model::{Column, Error, ErrorCode, Result};
use crate::sql::{Predicate, Relation, RelationSource, refuse_through_views};

/// How SQLite's message ends when a double-quoted name is no column.
const QUOTED_STRING: &str = " - should this be a string literal in single-quotes?";

const VOLATILE: [&str; 2] = ["random", "randomblob"];

impl Session {
    pub(super) async fn vet(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expression: &Predicate,
    ) -> Result<()> {
        refuse_our_functions(expression.text())?;
        if expression.has_subquery() {
            self.refuse_runaway_views(expression.text()).await?;
        }
        if expression.has_subquery() || VOLATILE.iter().any(|name| expression.mentions(name)) {
            let sql = format!("SELECT {} FROM {}", expression.sql(), table.from);
            self.refuse_volatile(&sql, "The expression", expression.text()).await?;
        }
        let before = format!("EXPLAIN QUERY PLAN SELECT 1 FROM {} WHERE (\n", table.from);
        let Some((message, offset)) =
            self.complaint(format!("{before}{}\n)", expression.text())).await?
        else {
            return Ok(());
        };
        let offset = offset.and_then(|offset| offset.checked_sub(before.len()));
        Err(match is_unplaced(&message, offset).then(|| expression.doubt()).flatten() {
            Some(doubt) => doubt,
            None => self.blame(&message, expression.text(), offset, &subject.columns).await,
        })
    }

    pub(super) async fn vet_relation(&mut self, relation: &Relation, from: &str) -> Result<()> {
        refuse_our_functions(from)?;
        self.refuse_runaway_views(&format!("SELECT * FROM {from}")).await?;
        let before = "EXPLAIN QUERY PLAN SELECT * FROM ";
        let Some((message, offset)) = self.complaint(format!("{before}{from}")).await? else {
            return Ok(());
        };
        Err(match &relation.source {
            RelationSource::Select(select) => {
                let offset =
                    offset.and_then(|offset| offset.checked_sub(before.len() + "(\n".len()));
                match is_unplaced(&message, offset).then(|| select.doubt()).flatten() {
                    Some(doubt) => doubt,
                    None => self.blame(&message, select.text(), offset, &[]).await,
                }
            }
            RelationSource::Named(_) if message.ends_with(QUOTED_STRING) => Error::new(
                ErrorCode::BadSql,
                format!("The view `{}` has text in double quotes: {message}", relation.text),
                "SQLite can read that as text, but then a misspelt column is text too, so headcount \
                 turns it off. Write the view with single quotes, or give its SELECT to --from.",
            ),
            RelationSource::Named(_) => {
                Error { place: None, ..self.blame(&message, "", None, &[]).await }
            }
        })
    }

    /// SQLite writes out every view of a statement before it can be stopped.
    async fn refuse_runaway_views(&mut self, text: &str) -> Result<()> {
        if self.views.is_none() {
            self.views = Some(self.view_definitions().await?);
        }
        let views = self.views.as_ref().filter(|views| !views.is_empty());
        views.map_or(Ok(()), |views| refuse_through_views(text, &SqliteSql, views))
    }

    /// The program that SQLite would run shows a call, where the text could be a column's name.
    pub(super) async fn refuse_volatile(
        &mut self,
        sql: &str,
        what: &str,
        text: &str,
    ) -> Result<()> {
        let steps = self.ask(query(format!("EXPLAIN {sql}"))).await.unwrap_or_default();
        let called = steps.iter().filter(|step| get::<&str>(step, 1) == "Function");
        let mut names = called.filter_map(|step| Some(get::<&str>(step, 5).split_once('(')?.0));
        let Some(name) = names.find(|name| VOLATILE.contains(name)) else { return Ok(()) };
        let message = format!("{what} calls a volatile function, `{name}`.");
        let help = "It answers differently each time, so it has no one count.";
        Err(Error::new(ErrorCode::RefusedSql, message, help).at(None, text, 0..text.len()))
    }

    /// SQLite's objection to a statement, and the byte that it is about.
    async fn complaint(&mut self, sql: String) -> Result<Option<(String, Option<usize>)>> {
        match self.ask(query(sql)).await {
            Ok(_) => Ok(None),
            Err(Fault::Refused(message)) => {
                let handle = self.connection.lock_handle().await.ok();
                Ok(Some((message, handle.and_then(|mut handle| ffi::error_offset(&mut handle)))))
            }
            Err(fault) => Err(fault.explain()),
        }
    }

    async fn blame(
        &mut self,
        message: &str,
        text: &str,
        offset: Option<usize>,
        known: &[Column],
    ) -> Error {
        let named = |prefix: &str| {
            Some(message.strip_prefix(prefix)?.trim_end_matches(QUOTED_STRING).trim_matches('"'))
        };
        let (error, name) = if let Some(name) = named("no such column: ") {
            (missing::column(name, text, known), name)
        } else if let Some(name) = named("no such table: ") {
            let tables = self.table_names().await.unwrap_or_default();
            let tables: Vec<_> = tables.into_iter().map(|(_, summary)| summary).collect();
            (missing::table(name.trim_start_matches("main."), &tables), name)
        } else {
            (Fault::Refused(message.to_owned()).explain(), "")
        };
        let start = offset.or_else(|| text.find(name).filter(|_| !name.is_empty()));
        advice::point(error, mistake(message), text, start.map(|at| missing::name_at(text, at)))
    }
}

/// SQLite has one code for them all, so only its words tell them apart.
fn mistake(message: &str) -> Option<Mistake> {
    if message.ends_with(": syntax error") {
        Some(Mistake::Syntax)
    } else if message.starts_with("misuse of ") {
        Some(Mistake::ManyRows)
    } else {
        message.starts_with("no such function").then_some(Mistake::UnknownFunction)
    }
}

/// Whether SQLite found a syntax error and can't say where, so that our parser's place is better.
fn is_unplaced(message: &str, offset: Option<usize>) -> bool {
    offset.is_none() && message.contains("syntax")
}

/// A call to one would add rows to the tallies.
fn refuse_our_functions(text: &str) -> Result<()> {
    let text = text.to_lowercase();
    match OWN_FUNCTIONS.into_iter().chain([PART]).find(|name| text.contains(name)) {
        None => Ok(()),
        Some(name) => Err(Error::new(
            ErrorCode::RefusedSql,
            format!("`{name}` is a name that headcount keeps for itself."),
            "Use another.",
        )),
    }
}
