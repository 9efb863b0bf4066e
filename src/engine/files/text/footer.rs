//! The lines that people put below a table.

use super::super::spelling::is_value;
use crate::formats::input::records::split::Row;

/// More lines than this below a table are a part of it.
pub(super) const MOST_LINES: usize = 10;

const TOTALS: &str = "total|totals|grand total|subtotal|sum|summe|gesamt|gesamtsumme|gesamtergebnis|\
    totale|totaal|total général|total general|suma|итого|合计|合計|总计";

/// Whether a row is no data, provided that only such rows follow it. `is_set_off` says that an empty
/// row, or one like it, stands above.
pub(super) fn may_be_footer(row: &Row, columns: usize, is_set_off: bool) -> bool {
    let mut cells = row.filled();
    let Some(first) = cells.next().filter(|first| !first[0].is_ascii_digit() || is_set_off) else {
        return false;
    };
    if cells.next().is_none() {
        let is_sentence = row.width() == 1 && columns > 2 && first.contains(&b' ');
        return first.starts_with(b"```")
            || columns > 1 && (is_set_off || is_sentence) && !is_value(first);
    }
    // Every row is asked, so the cheap tests come first.
    if !matches!(first[0] | 0x20, b't' | b's' | b'g' | 0x80..)
        || !row.filled().skip(1).all(is_value)
    {
        return false;
    }
    let label = String::from_utf8_lossy(first).to_lowercase();
    TOTALS.split('|').any(|total| total == label.trim_end_matches([':', ' ']))
        || label.starts_with("total ") && (is_set_off || row.filled().count() < columns)
}
