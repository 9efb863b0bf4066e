//! The results of checking several requests, for people and for CI systems.

use serde::Serialize;

use super::{Format, Notice, Page, Style, Tone, json};
use crate::formats::ci::{self, Case, Status, Suite};
use crate::formats::input::line_of;
use crate::formats::{phrase, saved, shell};
use crate::model::{
    Checked, Checks, ConstraintType, Error, Expectation, Finding, FindingCode, Level, Outcome,
    Report, words,
};

/// A request's entry in the JSON: its report's keys, or an `error`, after two of its own.
#[derive(Serialize)]
struct Entry<'a> {
    file: Option<&'a str>,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Error>,
    #[serde(flatten)]
    report: Option<&'a Report>,
}

impl Checks {
    /// The results as text that ends in a newline. The JSON is a list with an entry a request.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => json(&self.files.iter().map(Checked::entry).collect::<Vec<_>>()),
            Format::Brief => brief(self),
            _ => page(self, format).render(format, style),
        }
    }

    /// The same, for a check that can only have one request: its JSON is the entry alone, and its
    /// HTML is the whole report.
    pub fn render_single(&self, format: Format, style: Style) -> String {
        match (format, self.files.as_slice()) {
            (Format::Json, [only]) => json(&only.entry()),
            (Format::Html, [Checked { result: Ok(report), .. }]) => report.render(format, style),
            _ => self.render(format, style),
        }
    }

    /// JUnit XML, with a suite for each request and a case for each expectation.
    pub fn to_junit(&self) -> String {
        ci::junit(&self.suites())
    }

    /// Workflow commands that make GitHub Actions annotate the requests' lines.
    pub fn to_github(&self) -> String {
        ci::github(&self.suites()) + &self.summary() + "\n"
    }

    fn suites(&self) -> Vec<Suite> {
        self.files.iter().map(Checked::suite).collect()
    }

    /// "3 passed, 1 failed and 1 request could not be checked."
    fn summary(&self) -> String {
        let expectations = || self.files.iter().flat_map(Checked::expectations);
        let count = |outcome| expectations().filter(|it| it.outcome == outcome).count();
        let outcomes = [
            (count(Outcome::Fail), "failed"),
            (count(Outcome::Inconclusive), "inconclusive"),
            (count(Outcome::Pass), "passed"),
        ];
        let broken = self.errors().count() as u64;
        let mut parts: Vec<String> = (outcomes.into_iter().filter(|(count, _)| *count > 0))
            .map(|(count, outcome)| format!("{count} {outcome}"))
            .collect();
        if broken > 0 {
            let requests = words::plural(broken, "request");
            parts.push(format!("{requests} could not be checked"));
        }
        if parts.is_empty() { "Nothing was checked.".to_owned() } else { parts.join(", ") + "." }
    }
}

impl Checked {
    fn name(&self) -> &str {
        self.file.as_deref().unwrap_or("request")
    }

    fn expectations(&self) -> &[Expectation] {
        self.result.as_ref().map_or(&[], |report| &report.expectations)
    }

    fn entry(&self) -> Entry<'_> {
        let report = self.result.as_ref().ok();
        let outcome = report.and_then(Report::outcome).map_or("error", Outcome::as_str);
        Entry { file: self.file.as_deref(), outcome, error: self.result.as_ref().err(), report }
    }

    fn suite(&self) -> Suite {
        let trust = self.result.iter().filter_map(|report| report.trust.as_ref());
        let command = trust.flat_map(|trust| saved::steps(&trust.action)).find_map(|step| {
            let has_one = !step.arguments.is_empty();
            has_one.then(|| {
                format!(" {} {}", shell::introduction(&step), shell::line(&step.arguments))
            })
        });
        let of_expectation = |expectation: &Expectation| {
            let (status, title) = match expectation.outcome {
                Outcome::Pass => (Status::Pass, "Met expectation"),
                Outcome::Inconclusive => (Status::Inconclusive, "Inconclusive expectation"),
                Outcome::Fail => (Status::Fail, "Failed expectation"),
            };
            Case {
                name: expectation.expected.clone(),
                line: self.line(expectation),
                status,
                title: title.to_owned(),
                message: expectation.found.clone(),
                details: sentence(expectation) + &command.clone().unwrap_or_default(),
            }
        };
        let of_error = |error: &Error| Case {
            name: "the request can be checked".to_owned(),
            line: self.line_of_error(error),
            status: Status::Error,
            title: "Request not checked".to_owned(),
            message: error.message.clone(),
            details: format!("{error} {}", error.help),
        };
        let cases = self.expectations().iter().map(of_expectation);
        Suite {
            name: self.name().to_owned(),
            file: self.file.clone(),
            milliseconds: self.result.as_ref().map_or(0, |report| report.cost.milliseconds),
            cases: cases.chain(self.result.as_ref().err().map(of_error)).collect(),
        }
    }

    /// The line of an expectation's key, or of the nearest key around it that the text has.
    fn line(&self, expectation: &Expectation) -> usize {
        let path: Vec<&str> = expectation.key.split('.').collect();
        line_of(&self.text, &path).unwrap_or(1)
    }

    /// The line that an error is about. One in SQL is found by its text.
    fn line_of_error(&self, error: &Error) -> usize {
        let offset = error.place.as_ref().and_then(|place| match place.text == self.text {
            true => Some(place.span.start),
            false => self.text.find(place.text.trim().lines().next()?),
        });
        let before = offset.and_then(|offset| self.text.get(..offset)).unwrap_or_default();
        before.matches('\n').count() + 1
    }
}

/// "Expected that ...; found ...", and then the help.
fn sentence(expectation: &Expectation) -> String {
    let Expectation { expected, found, .. } = expectation;
    let fact = format!("Expected that {expected}. Found: {}.", found.trim_end_matches('.'));
    expectation.help.iter().fold(fact, |fact, help| format!("{fact} {help}"))
}

fn page(checks: &Checks, format: Format) -> Page {
    let mut page = Page::titled_as_html("Checks", format);
    for checked in &checks.files {
        page.heading(heading(checked));
        match &checked.result {
            Ok(report) => {
                let unasked = injected(report).map(|it| Notice::new(Tone::Warning, "injected", it));
                let expectations = report.expectations.iter().map(Notice::from);
                page.notices(expectations.chain(findings(report)).chain(unasked));
            }
            Err(error) => {
                page.notices([Notice::new(Tone::Bad, "error", &error.message).help(&error.help)])
            }
        }
    }
    let broken = checks.errors().next().map(|_| Outcome::Fail);
    page.text(broken.or(checks.outcome()).map_or(Tone::Plain, Tone::from), checks.summary());
    page
}

fn heading(checked: &Checked) -> String {
    // A SELECT may be of any length.
    const LONGEST_RELATION: usize = 40;
    let Ok(report) = &checked.result else { return checked.name().to_owned() };
    let relation = words::shorten(&report.source.relation, LONGEST_RELATION);
    let read = words::bytes(report.cost.bytes_read);
    format!("{}: {relation}, {}, {read} read", checked.name(), words::rows(report.pool))
}

/// The grave findings, as a pass that rests on a misspelt value should not look clean.
fn findings(report: &Report) -> impl Iterator<Item = Notice> {
    let shown = |message: &String| report.expectations.iter().any(|it| it.found == *message);
    let grave = report.findings.iter().filter(|finding| finding.level > Level::Note);
    let news = grave.filter(move |it| !shown(&it.message) && !was_hoped_for(it, report));
    news.map(|finding| {
        let text = format!("{} [{}]", finding.message, finding.code.as_str());
        Notice::new(finding.level, "finding", text).help(&finding.help)
    })
}

/// Whether it only warns that there are no rows, where a gate asked for none. A joint of several
/// constraints doesn't tell which one should match nothing, so those warnings stay.
fn was_hoped_for(finding: &Finding, report: &Report) -> bool {
    let wants_none = |key: &str| {
        let mut gates = report.expectations.iter();
        gates.any(|it| it.key.starts_with(key) && it.bounds.is_some_and(|b| b.max == Some(0.0)))
    };
    let no_joint = wants_none("expect.joint");
    let empty = |at: usize| {
        wants_none(&format!("constraints.{at}.")) || no_joint && report.in_joint().eq([at])
    };
    finding.level == Level::Warning
        && match finding.code {
            FindingCode::ZeroMatch => finding.constraints.iter().copied().all(empty),
            FindingCode::Unsatisfiable => no_joint || report.in_joint().any(empty),
            _ => false,
        }
}

/// The filters that narrow the answer, and that a bound on the joint doesn't see.
fn injected(report: &Report) -> Option<String> {
    let filters = report.constraints.iter().filter(|it| it.kind == ConstraintType::Injected);
    let names: Vec<String> = filters.map(phrase::name).collect();
    (!names.is_empty()).then(|| format!("The joint count is taken before {}.", words::list(&names)))
}

/// A line for each thing that didn't pass, and the summary.
fn brief(checks: &Checks) -> String {
    let mut lines = Vec::new();
    for checked in &checks.files {
        let name = checked.name();
        let unmet = checked.expectations().iter().filter(|it| it.outcome != Outcome::Pass);
        lines.extend(unmet.map(|it| format!("{name}: {}: {}", it.outcome.as_str(), sentence(it))));
        lines.extend(match &checked.result {
            Ok(report) => injected(report).map(|filters| format!("{name}: injected: {filters}")),
            Err(error) => Some(format!("{name}: error: {error}")),
        });
    }
    lines.push(checks.summary());
    lines.iter().map(|line| words::plain(line) + "\n").collect()
}
