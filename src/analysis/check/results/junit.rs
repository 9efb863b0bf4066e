//! The results as JUnit XML.

use super::{Checked, Checks, Tally, sentence};
use crate::model::{Outcome, words};

pub(super) fn write(checks: &Checks) -> String {
    let suites: String = checks.files.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"headcount\" {}>\n{suites}</testsuites>\n",
        totals(&checks.files)
    )
}

/// An inconclusive case is an error and not a skip, which most viewers would show as a pass.
fn totals(files: &[Checked]) -> String {
    let Tally { passed, inconclusive, failed, broken } = Tally::of(files);
    let errors = inconclusive + broken;
    let reports = files.iter().filter_map(|checked| checked.result.as_ref().ok());
    let seconds = reports.fold(0.0, |sum, report| sum + report.cost.milliseconds as f64) / 1000.0;
    let tests = passed + failed + errors;
    format!("tests=\"{tests}\" failures=\"{failed}\" errors=\"{errors}\" time=\"{seconds:.3}\"")
}

fn suite(checked: &Checked) -> String {
    let file = escape(checked.name());
    let case = |name: &str, line: usize, body: String| {
        let name = escape(name);
        format!(
            "    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\" line=\"{line}\">\n      \
             {body}\n    </testcase>\n"
        )
    };
    let mut cases = String::new();
    for expectation in checked.expectations() {
        let (found, outcome) = (&expectation.found, expectation.outcome.as_str());
        let body = match expectation.outcome {
            Outcome::Pass => format!("<system-out>{}</system-out>", escape(found)),
            Outcome::Inconclusive => problem("error", outcome, found, &sentence(expectation)),
            Outcome::Fail => problem("failure", outcome, found, &sentence(expectation)),
        };
        cases += &case(&expectation.expected, checked.line(expectation), body);
    }
    if let Err(error) = &checked.result {
        let body = problem("error", "error", &error.message, &error.help);
        cases += &case("the request can be checked", checked.line_of_error(error), body);
    }
    let totals = totals(std::slice::from_ref(checked));
    format!("  <testsuite name=\"{file}\" {totals}>\n{cases}  </testsuite>\n")
}

fn problem(element: &str, kind: &str, message: &str, details: &str) -> String {
    let (message, details) = (escape(message), escape(details));
    format!("<{element} type=\"{kind}\" message=\"{message}\">{details}</{element}>")
}

/// Text for an attribute or an element. XML has no way to write most control characters.
fn escape(text: &str) -> String {
    words::plain(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
