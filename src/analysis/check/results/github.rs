//! The results as GitHub Actions workflow commands.

use super::{Checked, Checks, sentence};
use crate::model::{Outcome, words};

pub(super) fn write(checks: &Checks) -> String {
    let mut out = String::new();
    for checked in &checks.files {
        for expectation in checked.expectations() {
            let (command, title) = match expectation.outcome {
                Outcome::Pass => continue,
                Outcome::Inconclusive => ("warning", "Inconclusive expectation"),
                Outcome::Fail => ("error", "Failed expectation"),
            };
            let line = checked.line(expectation);
            out += &annotation(command, checked, line, title, &sentence(expectation));
        }
        if let Err(error) = &checked.result {
            let (line, text) = (checked.line_of_error(error), format!("{error} {}", error.help));
            out += &annotation("error", checked, line, "Request not checked", &text);
        }
    }
    out + &checks.summary() + "\n"
}

fn annotation(command: &str, checked: &Checked, line: usize, title: &str, text: &str) -> String {
    // GitHub matches the path against the repository's, which has no leading `./`.
    let file = checked.file.as_deref().map(|file| file.trim_start_matches("./"));
    let place = file.map(|file| format!("file={},line={line},", property(file)));
    format!("::{command} {}title={title}::{}\n", place.unwrap_or_default(), message(text))
}

/// A line break would end the command, and let the rest of the text start another.
fn message(text: &str) -> String {
    words::plain(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
