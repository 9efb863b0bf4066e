//! What CI systems read: JUnit XML, and GitHub Actions workflow commands.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::model::words::plain;

/// The results for one file.
pub(crate) struct Suite {
    pub(crate) name: String,
    /// The path that annotations point at.
    pub(crate) file: Option<String>,
    pub(crate) milliseconds: u64,
    pub(crate) cases: Vec<Case>,
}

/// One result, at a line of its file.
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) line: usize,
    pub(crate) status: Status,
    /// What kind of result it is, as its annotation's heading.
    pub(crate) title: String,
    /// What was found, in short.
    pub(crate) message: String,
    /// The whole of it, with the help.
    pub(crate) details: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Pass,
    Skipped,
    /// It passes, and is annotated as a risk.
    Warning,
    Inconclusive,
    Fail,
    /// It could not be tested at all.
    Error,
}

pub(crate) fn junit(suites: &[Suite]) -> String {
    let mut report = Report::new("headcount");
    report.set_time(Duration::from_millis(suites.iter().map(|suite| suite.milliseconds).sum()));
    for suite in suites {
        let mut tests = TestSuite::new(xml(&suite.name));
        tests.set_time(Duration::from_millis(suite.milliseconds));
        tests.add_test_cases(suite.cases.iter().map(|case| test_case(suite, case)));
        report.add_test_suite(tests);
    }
    // Writing text to memory can't fail.
    report.to_string().unwrap_or_default()
}

fn test_case(suite: &Suite, case: &Case) -> TestCase {
    let problem = |kind, name: &str| {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_type(name).set_description(xml(&case.details));
        status
    };
    let mut status = match case.status {
        Status::Pass | Status::Warning => TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        // Not a skip, which most viewers would show as a pass.
        Status::Inconclusive => problem(NonSuccessKind::Error, "inconclusive"),
        Status::Fail => problem(NonSuccessKind::Failure, "fail"),
        Status::Error => problem(NonSuccessKind::Error, "error"),
    };
    status.set_message(xml(&case.message));
    let mut test = TestCase::new(xml(&case.name), status);
    test.set_classname(xml(&suite.name));
    test.extra.insert("file".into(), xml(suite.file.as_ref().unwrap_or(&suite.name)).into());
    test.extra.insert("line".into(), case.line.to_string().into());
    match case.status {
        Status::Pass => test.set_system_out(xml(&case.message)),
        Status::Warning => test.set_system_out(xml(&case.details)),
        _ => &mut test,
    };
    test
}

/// XML has no way to write most control characters, nor these two.
fn xml(text: &str) -> String {
    plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// An annotation for each case that needs a look.
pub(crate) fn github(suites: &[Suite]) -> String {
    let cases = suites.iter().flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)));
    cases.filter_map(|(suite, case)| annotation(suite, case)).collect()
}

fn annotation(suite: &Suite, case: &Case) -> Option<String> {
    let command = match case.status {
        Status::Pass | Status::Skipped => return None,
        Status::Warning | Status::Inconclusive => "warning",
        Status::Fail | Status::Error => "error",
    };
    // GitHub matches the path against the repository's, which has no leading `./`.
    let file = suite.file.as_deref().map(|file| property(file.trim_start_matches("./")));
    let place = file.map(|file| format!("file={file},line={},", case.line)).unwrap_or_default();
    let (title, text) = (property(&case.title), message(&case.details));
    Some(format!("::{command} {place}title={title}::{text}\n"))
}

/// A line break would end the command, and let the rest of the text start another.
fn message(text: &str) -> String {
    plain(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
