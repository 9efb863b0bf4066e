//! The ways in which a sentence quotes a value from the rows, and the same sentence without it.

use super::words;

const FAILED: &str = " failed on some row";
const EXAMPLE: &str = ", such as ";
/// The database's message may quote a value of any length.
const REASON_COLUMNS: usize = 200;

/// That something raised an error, in the database's words. Nothing may follow it in a text.
pub(crate) fn failure(subject: &str, reason: &str) -> String {
    let reason = words::shorten(&words::plain(reason), REASON_COLUMNS);
    format!("{subject}{FAILED}: {}.", reason.trim_end_matches('.'))
}

pub(super) fn drop_reason(text: &mut String) {
    if let Some(at) = text.find(&format!("{FAILED}: ")) {
        text.replace_range(at + FAILED.len().., ".");
    }
}

/// An aside, after which the sentence may quote nothing else.
pub(crate) fn example(value: &str) -> String {
    format!("{EXAMPLE}{},", words::quoted(value))
}

pub(super) fn drop_example(text: &mut String) {
    if let Some((start, end)) = text.find(EXAMPLE).zip(text.rfind("\",")).filter(|(a, b)| a < b) {
        text.replace_range(start..end + 2, "");
    }
}
