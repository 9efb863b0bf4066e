//! Command lines that a reader can paste to get what a report lacks.

use super::figures::verified;
use crate::model::{ConstraintReport, Options, Report, words};
use crate::sql::DialectRef;

/// Enough rows to put a middling share within a bit.
const ROWS_TO_JUDGE: u32 = 100;

/// Writes commands on the database and the pool of one report.
pub(super) struct Commands<'a> {
    pub(super) report: &'a Report,
    pub(super) options: &'a Options,
    pub(super) dialect: DialectRef,
}

impl Commands<'_> {
    pub(super) fn count_exactly(&self) -> String {
        format!("{} --method exact", self.measure())
    }

    /// Draws rows, with a place for a label on each of `questions`.
    pub(super) fn sample(&self, questions: &[&ConstraintReport]) -> String {
        let mut arguments = self.request();
        arguments.extend(questions.iter().filter_map(|question| {
            let (text, rate) = (&question.description, question.estimated_survival_rate?);
            Some(flag("--inferred", &format!("{text}={rate}")))
        }));
        format!("{} -n {ROWS_TO_JUDGE}", self.line("sample", arguments))
    }

    /// The command that made the report, as far as flags can say it.
    pub(super) fn again(&self) -> String {
        match &self.report.audited {
            Some(audited) => self.line("audit", vec![flag("--sql", &audited.sql)]),
            None => self.measure(),
        }
    }

    pub(super) fn again_exactly(&self) -> String {
        format!("{} --method exact", self.again())
    }

    fn measure(&self) -> String {
        self.line("measure", self.request())
    }

    fn request(&self) -> Vec<String> {
        let predicates = verified(self.report).filter_map(|c| c.predicate.as_deref());
        let from = flag("--from", &self.report.source.relation);
        std::iter::once(from).chain(predicates.map(|sql| flag("--where", sql))).collect()
    }

    fn line(&self, command: &str, arguments: Vec<String>) -> String {
        let zone = self.options.timezone.as_deref().map(|zone| flag("--timezone", zone));
        let start = format!("headcount {command}");
        let parts: Vec<String> =
            std::iter::once(start).chain(self.database()).chain(zone).chain(arguments).collect();
        parts.join(" ")
    }

    fn database(&self) -> Option<String> {
        let source = &self.report.source;
        // Whoever may not see values has no need to know where the database is, either.
        if self.options.hide_values {
            return None;
        }
        Some(match source.file() {
            Some(_) => flag("--db", &source.database),
            None => "--db \"$DATABASE_URL\"".to_owned(),
        })
    }
}

fn flag(name: &str, value: &str) -> String {
    // A value that starts with a dash would be read as another flag.
    let joint = if value.starts_with('-') { '=' } else { ' ' };
    format!("{name}{joint}{}", words::shell(value))
}
