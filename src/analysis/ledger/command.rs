//! The arguments of the commands that get what a report lacks.

use super::figures::verified;
use crate::model::{ActionStep, ConstraintReport, Options, Report};

/// Enough rows to put a middling share within a bit.
const ROWS_TO_JUDGE: u32 = 100;

/// Writes commands on the database and the pool of one report.
pub(super) struct Commands<'a> {
    pub(super) report: &'a Report,
    pub(super) options: &'a Options,
}

impl Commands<'_> {
    pub(super) fn count_exactly(&self) -> Vec<String> {
        [self.on_pool("measure"), flag("--method", "exact")].concat()
    }

    /// Draws rows, with a place for a label on each of `questions`.
    pub(super) fn sample(&self, questions: &[&ConstraintReport]) -> Vec<String> {
        let questions = questions.iter().filter_map(|question| {
            let (text, rate) = (&question.description, question.estimated_survival_rate?);
            Some(flag("--inferred", &format!("{text}={rate}")))
        });
        let size = flag("-n", &ROWS_TO_JUDGE.to_string());
        [self.on_pool("sample"), questions.flatten().collect(), size].concat()
    }

    /// The command that made the report, as far as flags can say it.
    pub(super) fn again(&self) -> Vec<String> {
        let Some(audited) = &self.report.audited else { return self.on_pool("measure") };
        let from = audited.from.iter().flat_map(|from| flag("--from", from)).collect();
        [self.start("audit"), flag("--sql", &audited.sql), from].concat()
    }

    pub(super) fn again_exactly(&self) -> Vec<String> {
        [self.again(), flag("--method", "exact")].concat()
    }

    fn on_pool(&self, command: &str) -> Vec<String> {
        let predicates = verified(self.report).filter_map(|c| c.predicate.as_deref());
        let predicates = predicates.flat_map(|sql| flag("--where", sql)).collect();
        [self.start(command), flag("--from", &self.report.source.relation), predicates].concat()
    }

    fn start(&self, command: &str) -> Vec<String> {
        let source = &self.report.source;
        let database = if source.file().is_some() { &source.database } else { ActionStep::SERVER };
        // Whoever may not see values has no need to know where the database is, either.
        let database = (!self.options.hide_values).then(|| flag("--db", database));
        let zone = self.options.timezone.as_deref().map(|zone| flag("--timezone", zone));
        let files = self.options.files.flags().into_iter().map(|(name, value)| flag(name, &value));
        let flags = database.into_iter().chain(zone).chain(files);
        [command.to_owned()].into_iter().chain(flags.flatten()).collect()
    }
}

fn flag(name: &str, value: &str) -> Vec<String> {
    // A value that starts with a dash would be read as another flag.
    match value.starts_with('-') {
        true => vec![format!("{name}={value}")],
        false => vec![name.to_owned(), value.to_owned()],
    }
}
