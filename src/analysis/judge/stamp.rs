//! Row keys that survive a spreadsheet, and the stamp that says how a row was drawn.
//!
//! Labelling takes days and tables change, so a second draw can't be relied on to give the same
//! rows. Each row carries what `measure` needs to know about it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::formats::input::records::{is_digits, plain_number};
use crate::model::Among;
use crate::model::set::Set;

/// Spreadsheets save a longer number in scientific notation.
const SAFE_DIGITS: usize = 11;

/// What makes any other key text, and not a date, a number or a formula.
const TEXT_PREFIX: &str = "k:";

/// ASCII is the same in every encoding that a spreadsheet saves.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b':')
    .remove(b'(')
    .remove(b',')
    .remove(b')');

/// The database's key as a sample shows it.
pub(super) fn row_key(key: &str) -> String {
    if is_digits(key) && key.len() <= SAFE_DIGITS && (key == "0" || !key.starts_with('0')) {
        key.to_owned()
    } else {
        format!("{TEXT_PREFIX}{}", utf8_percent_encode(key, ESCAPED))
    }
}

/// The key that a `row` cell stands for. The database's own key is taken too.
pub(super) fn key_of_cell(cell: &str) -> String {
    if cell.starts_with(TEXT_PREFIX) { cell.to_owned() } else { row_key(&plain_number(cell)) }
}

/// Whether a cell has one of the forms in which a sample shows a key.
pub(super) fn is_printed_key(cell: &str) -> bool {
    cell.starts_with(TEXT_PREFIX) || is_digits(&key_of_cell(cell))
}

/// Eight hex digits that stand for some texts, the same in every release.
pub(super) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize().iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

/// How one row was drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) among: Among,
    /// The rows in the draw.
    pub(super) drawn: usize,
    /// The rows that were read together share this number.
    pub(super) cluster: usize,
    /// The request's filters that the row meets.
    pub(super) meets: Set,
}

impl Stamp {
    /// Such as `pool:100:7:5:9f2ac1d0`. The last part ties it to the row and to the request.
    pub(super) fn write(&self, request: &str, key: &str) -> String {
        let meets = self.meets.iter().fold(0_u128, |bits, filter| bits | 1 << filter);
        let facts = format!("{}:{}:{}:{meets:x}", self.among.as_str(), self.drawn, self.cluster);
        let check = digest([request, key, &facts]);
        format!("{facts}:{check}")
    }

    /// What a cell says, true or not.
    pub(super) fn claimed(cell: &str) -> Option<Self> {
        let mut parts = cell.split(':');
        let name = parts.next()?;
        let among = [Among::Survivors, Among::Pool].into_iter().find(|a| a.as_str() == name)?;
        let (drawn, cluster) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let bits = u128::from_str_radix(parts.next()?, 16).ok()?;
        let meets = (0..Set::CAPACITY).filter(|filter| bits >> filter & 1 == 1).collect();
        Some(Self { among, drawn, cluster, meets })
    }

    /// What a cell says, if it was written for this row and this request.
    pub(super) fn read(cell: &str, request: &str, key: &str) -> Option<Self> {
        Self::claimed(cell).filter(|stamp| stamp.write(request, key) == cell)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_whole_numbers_stay_bare() {
        let cases = [
            ("4001", "4001"),
            ("007", "k:007"),
            ("123456789012", "k:123456789012"),
            ("-5", "k:-5"),
            ("1e5", "k:1e5"),
            ("(0,1)", "k:(0,1)"),
            ("2024-01-02", "k:2024-01-02"),
            ("=é; ", "k:%3D%C3%A9%3B%20"),
            ("k:1", "k:k:1"),
            ("", "k:"),
        ];
        for (key, shown) in cases {
            assert_eq!(row_key(key), shown);
            assert_eq!(key_of_cell(shown), shown);
        }
        assert_eq!(key_of_cell("4001.0"), "4001");
    }

    #[test]
    fn a_stamp_holds_for_its_own_row_and_request_only() {
        let meets = Set::of(0) | Set::of(99);
        let stamp = Stamp { among: Among::Pool, drawn: 100, cluster: 7, meets };
        let cell = stamp.write("request", "12");
        assert_eq!(Stamp::read(&cell, "request", "12"), Some(stamp));
        assert_eq!(Stamp::read(&cell, "request", "13"), None);
        assert_eq!(Stamp::read(&cell, "another", "12"), None);
        assert_eq!(Stamp::read(&cell.replace("pool", "survivors"), "request", "12"), None);
    }

    #[test]
    fn files_of_earlier_releases_stay_readable() {
        // printf '\2\0\0\0\0\0\0\0ab' | sha256sum
        assert_eq!(digest(["ab"]), "5dff2b3f");
    }
}
