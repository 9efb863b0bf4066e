//! `file-layout`: the lines of a file that were left out, and the rows that were filled in.

use super::super::disk::locked;
use super::delimited::MOST_SHORT_ROWS_COUNTED;
use super::source::Source;
use crate::model::{Finding, FindingCode, Level, words};

pub(super) const KINDS: usize = 3;

/// Each kind of note that a file may need.
pub(super) fn of(source: &Source) -> [Option<Finding>; KINDS] {
    let (oddities, above) = (locked(&source.oddities), source.layout.left_out.len() as u64);
    let note = |message: String, help: &str| {
        Finding::new(FindingCode::FileLayout, Level::Note, message, help)
    };
    let name = source.name();
    let name = name.trim_end_matches(',');
    let below = oddities.footers.len() as u64;
    let parts: Vec<_> = [(above, "above"), (below, "below")]
        .into_iter()
        .filter(|(lines, _)| *lines > 0)
        .map(|(lines, side)| format!("{} {side} its rows", words::plural(lines, "line")))
        .collect();
    let left_out = (!parts.is_empty()).then(|| {
        let header = source.layout.header.start.lines + 1;
        let helps = [
            (above > 0, "If another line names the columns, give its number to --header-line."),
            (below > 0, "If the last lines are data, add --keep-rows footer."),
        ];
        let helps: Vec<_> = helps.iter().filter(|(fits, _)| *fits).map(|(_, it)| *it).collect();
        note(
            format!("{name} has its header on line {header}. Left out: {}.", words::list(&parts)),
            &helps.join(" "),
        )
    });
    let short = oddities.short_rows.len();
    let filled_in = (short > 0).then(|| {
        let least = if short == MOST_SHORT_ROWS_COUNTED { "at least " } else { "" };
        let rows = words::plural(short as u64, "row");
        let message =
            format!("In {name}, the header has more cells than {least}{rows} that the run read.");
        note(
            message,
            "The cells that they lack are NULL. A line break outside quotes splits a row so.",
        )
    });
    let empty = oddities.has_empty_rows.then(|| {
        note(
            format!(
                "Among the rows of {name} are some with no value at all, which aren't counted."
            ),
            "If they are rows of NULLs, add --keep-rows empty.",
        )
    });
    [left_out, filled_in, empty]
}
