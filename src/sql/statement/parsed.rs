//! One statement to audit, and the way back from its SELECT to what the user wrote.

use std::collections::BTreeMap;
use std::ops::Range;

use super::change::Change;
use super::clauses::Clauses;
use super::form::{Form, form};
use super::generated::generated_columns;
use super::parameters::{Numbers, bind};
use super::rewritten::Rewritten;
use super::silence::{Silence, silences};
use super::{scan, skipped};
use crate::model::{Error, ErrorCode, Param, QueryPlace, Result, StatementKind};
use crate::sql::source::Source;
use crate::sql::{DialectRef, markers, vet};

#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    /// The query that stands for it. Nothing else is ever sent.
    pub(crate) select: Rewritten,
    pub(crate) change: Option<Change>,
    pub(crate) silences: Vec<Silence>,
    /// An INSERT that may pass over some of its rows.
    pub(crate) may_conflict: bool,
    /// Its change is the body of a CTE, and the rest is left aside.
    pub(crate) is_in_cte: bool,
    /// As the user wrote it, less what pasting added.
    written: String,
    bound: Rewritten,
}

impl Statement {
    pub(crate) fn parse(
        text: &str,
        params: &BTreeMap<String, Param>,
        numbers: Numbers<'_>,
        dialect: DialectRef,
    ) -> Result<Self> {
        let pasted = Source::pasted(text, dialect, None);
        // A template need not split into tokens as SQL does.
        let written = pasted.map_err(|flaw| {
            let is_unrendered = flaw.code != ErrorCode::LimitExceeded;
            let template =
                is_unrendered.then(|| markers::refuse_template(&scan::source(text, dialect)));
            template.and_then(Result::err).unwrap_or(flaw)
        })?;
        markers::refuse_template(&written)?;
        // A value may look like a marker, so this comes before the values do.
        markers::refuse_quoted(&written)?;
        let bound = bind(&written.text, params, numbers, dialect)?;
        let mut statement = Self {
            kind: StatementKind::Select,
            select: Rewritten::copy_of(&bound.text),
            change: None,
            silences: silences(text.trim_start(), dialect),
            may_conflict: false,
            is_in_cte: false,
            written: written.text,
            bound,
        };
        match statement.find_select(dialect) {
            Ok(()) => Ok(statement),
            Err(error) => Err(statement.blame(error)),
        }
    }

    fn find_select(&mut self, dialect: DialectRef) -> Result<()> {
        let source = Source::exact(&self.bound.text, dialect)?;
        vet::well_formed(&source)?;
        let all = Clauses::of(&source, source.positions());
        match form(&source) {
            Form::Query => {}
            Form::Change { with, body } => {
                self.is_in_cte = body.end < all.tokens.end;
                let change = Change::parse(&source, with, body)?;
                (self.kind, self.select) = (change.kind, change.joined());
                self.change = Some(change);
            }
            Form::Insert { with, query, may_conflict } => {
                (self.kind, self.may_conflict) = (StatementKind::Insert, may_conflict);
                self.select = query_under(&all, &with, &query);
            }
            Form::Create { query } => {
                (self.kind, self.select) =
                    (StatementKind::Create, query_under(&all, &(0..0), &query));
            }
            Form::Other(title) => {
                let help = "Give a SELECT, DELETE, UPDATE, INSERT ... SELECT, CREATE TABLE AS or CREATE VIEW.";
                return Err(source.error(0, ErrorCode::RefusedSql, skipped::reason(&title), help));
            }
        }
        Ok(())
    }

    /// The whole statement, with its values written in.
    pub(crate) fn text(&self) -> &str {
        &self.bound.text
    }

    /// A place in the SELECT, as a place in [`Self::text`].
    pub(crate) fn place_in_text(&self, place: &QueryPlace) -> QueryPlace {
        self.place_of(self.select.origin(bytes(&self.select.text, place)))
    }

    /// The place of some bytes of [`Self::text`].
    pub(crate) fn place_of(&self, span: Range<usize>) -> QueryPlace {
        place(self.text(), span)
    }

    /// The line on which the user wrote a place in [`Self::text`]. A value may have lines too.
    pub(crate) fn written_line(&self, at: &QueryPlace) -> usize {
        place(&self.written, self.bound.origin(bytes(self.text(), at))).line
    }

    /// Points an error at what the user wrote, if it points at SQL that was made of that.
    pub(crate) fn blame(&self, error: Error) -> Error {
        let span = match error.place.as_deref() {
            Some(place) if place.text == self.select.text => self.select.origin(place.span.clone()),
            Some(place) if place.text == self.bound.text => place.span.clone(),
            _ => return error,
        };
        error.at(None, &self.written, self.bound.origin(span))
    }
}

/// The query, after the CTEs that stood before the statement.
fn query_under(all: &Clauses<'_>, with: &Range<usize>, query: &Range<usize>) -> Rewritten {
    let (text, mut select) = (&all.source.text, Rewritten::default());
    let first = query.clone().find(|at| all.source.spelling(*at) != "(").unwrap_or(query.start);
    let (open, close) = match (with.is_empty(), all.source.is(first, "with")) {
        (true, _) => ("", ""),
        (false, false) => (" ", ""),
        (false, true) => (" SELECT * FROM (", ") AS inserted"),
    };
    let Range { start: mut copied, end } = all.bytes(query);
    select.copy(text, all.bytes(with));
    select.add(open, copied..copied);
    for column in generated_columns(all.source, query).iter().map(|column| all.bytes(column)) {
        select.copy(text, copied..column.start);
        copied = column.end;
        select.add(" NULL ", column);
    }
    select.copy(text, copied..end);
    select.add(close, end..end);
    select
}

fn bytes(text: &str, place: &QueryPlace) -> Range<usize> {
    let lines = text.split_inclusive('\n').take(place.line.saturating_sub(1));
    let line: usize = lines.map(str::len).sum();
    let before = text[line..].chars().take(place.column.saturating_sub(1));
    let start = line + before.map(char::len_utf8).sum::<usize>();
    start..start + place.excerpt.len()
}

fn place(text: &str, span: Range<usize>) -> QueryPlace {
    let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
    QueryPlace {
        line: before.matches('\n').count() + 1,
        column: before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
        excerpt: rest[..rest.ceil_char_boundary(span.len())].to_owned(),
    }
}
