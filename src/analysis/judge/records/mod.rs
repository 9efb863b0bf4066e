//! Reading JSON Lines or CSV as records of named texts, as programs and spreadsheets write them.

mod delimited;
mod json;

use std::borrow::Cow;
use std::path::Path;

use crate::model::{Error, ErrorCode, Result};

/// The field that every record has, and by which a header is found.
pub(super) const ROW: &str = "row";

/// What spreadsheets put between cells.
pub(super) const DELIMITERS: [u8; 4] = *b",;\t|";

/// Room for several million responses, which are read into memory whole.
pub(super) const LARGEST_FILE: u64 = 1 << 30;

/// A name, which is trimmed, and its value.
type Field<'a> = (Cow<'a, str>, Cow<'a, str>);

/// One line of a file.
pub(super) struct Record<'a> {
    origin: Option<&'a str>,
    /// Where it starts, from 1.
    pub(super) line: usize,
    fields: &'a [Field<'a>],
}

impl<'a> Record<'a> {
    /// Each name and its value, both trimmed. Null is the empty text.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.fields.iter().map(|(name, value)| (name.as_ref(), value.trim()))
    }

    /// The value of a field that may be missing.
    pub(super) fn get(&self, name: &str) -> Result<Option<&'a str>> {
        let is_it = |known: &str| known.len() == name.len() && same_name(known, name);
        let mut found = self.fields.iter().filter(|(known, _)| is_it(known));
        match (found.next(), found.next()) {
            (Some(_), Some(_)) => {
                Err(self.error(format!("there are two `{name}` columns"), "Rename or remove one."))
            }
            (first, _) => Ok(first.map(|(_, value)| value.trim())),
        }
    }

    /// The value of a field that may be missing or empty.
    pub(super) fn filled(&self, name: &str) -> Result<Option<&'a str>> {
        Ok(self.get(name)?.filter(|value| !value.is_empty()))
    }

    pub(super) fn error(&self, fact: impl AsRef<str>, help: impl Into<String>) -> Error {
        error_at(self.origin, self.line, fact, help)
    }
}

/// A file's text, and its name unless it is standard input.
pub(super) fn load(path: &Path) -> Result<(String, Option<String>)> {
    let origin = (path.as_os_str() != "-").then(|| path.to_string_lossy().into_owned());
    Ok((crate::formats::input::read_sheet(path, LARGEST_FILE)?, origin))
}

/// Hands each record of `text` to `each`, in order.
pub(super) fn read(
    text: &str,
    origin: Option<&str>,
    each: &mut dyn FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    let text = crate::formats::input::unwrapped(text);
    let mut each = |line, fields: &[Field<'_>]| each(Record { origin, line, fields });
    if json::opens(text) {
        json::read(text, origin, &mut each)
    } else {
        delimited::read(text, origin, &mut each)
    }
}

/// Whether a header's cell is `name`, which is in lower case: `Tokens in` is `tokens_in`.
pub(super) fn same_name(cell: &str, name: &str) -> bool {
    let fold =
        |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    let cell = cell.trim();
    cell.len() == name.len() && cell.bytes().map(fold).eq(name.bytes())
}

/// A whole number without what a spreadsheet adds to it: `4,001` and `4001.0` are `4001`.
/// Any other text comes back as it is.
pub(super) fn plain_number(cell: &str) -> Cow<'_, str> {
    const SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}'];
    if is_digits(cell) {
        return Cow::Borrowed(cell);
    }
    let whole = match cell.rsplit_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => cell,
    };
    let grouped = whole.split(SEPARATORS).enumerate().all(|(position, group)| {
        is_digits(group) && if position == 0 { group.len() <= 3 } else { group.len() == 3 }
    });
    if grouped || is_digits(whole) {
        Cow::Owned(whole.replace(SEPARATORS, ""))
    } else {
        Cow::Borrowed(cell)
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What a message calls the file.
pub(super) fn file_name(origin: Option<&str>) -> &str {
    origin.unwrap_or("the input")
}

/// An error that names its line. It holds no excerpt, as the file may be huge.
pub(super) fn error_at(
    origin: Option<&str>,
    line: usize,
    fact: impl AsRef<str>,
    help: impl Into<String>,
) -> Error {
    let message = format!("On line {line} of {}, {}.", file_name(origin), fact.as_ref());
    Error::new(ErrorCode::BadInput, message, help)
}

/// Gives the lines of ascending offsets, whichever way the lines end.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        let count = |end: char| passed.matches(end).count();
        self.line += match count('\n') {
            0 => count('\r'),
            feeds => feeds,
        };
        self.offset = offset;
        self.line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(text: &str) -> Result<Vec<(usize, String, String)>> {
        let mut found = Vec::new();
        read(text, Some("f"), &mut |record| {
            let value = |name| record.get(name).map(|value| value.unwrap_or("?").to_owned());
            found.push((record.line, value(ROW)?, value("label")?));
            Ok(())
        })?;
        Ok(found)
    }

    #[test]
    fn every_shape_gives_the_same_records_with_their_lines() {
        let shapes = [
            ("row,label\n1,a\n2,\"b\"\n", [2, 3]),
            ("row,label\r\n\r\n1,a\r\n,\r\n2,b", [3, 5]),
            ("```csv\nrow,label\n1,a\n2,b\n```\n", [3, 4]),
            ("# Labels\n{\"row\":1,\"label\":\"a\"}\n// b\n{\"row\":2,\"label\":\"b\"}", [2, 4]),
            ("Sorted by:,row\nrow,label\n1,a\n2,b", [3, 4]),
            ("row,label\r1,a\r2,b\r", [2, 3]),
            ("\u{feff}sep=;\n\"My sheet, row by row\n;\nLabel ; ROW\na;1\nb;2\n", [5, 6]),
            ("[Draft]\n\trow\tnote\tlabel\n\t1\t\"x\ny\"\ta\n\t2\t\tb\n", [3, 5]),
            ("row,label\n1,a\nrow,label\n2,b,,\n", [2, 4]),
            ("\"row\", \"label\"\n\"1\", \"a\"\n\"2\", \"b\"\n", [2, 3]),
            ("{\"row\":1,\"label\":\"a\"}\r\n\r\n{\"label\":\"\\u0062\",\"row\":\"2\"}", [1, 3]),
            ("[\n{\"row\": 1,\n \"label\": \"a\"},\n{\"row\": 2, \"label\": \"b\"}\n]", [2, 4]),
        ];
        for (text, [first, second]) in shapes {
            let expected = vec![(first, "1".into(), "a".into()), (second, "2".into(), "b".into())];
            assert_eq!(labels(text), Ok(expected), "{text:?}");
        }
    }

    #[test]
    fn a_broken_line_is_named() {
        let cases = [
            ("row,label\n1,a\n2,b,c\n", "line 3 of f"),
            ("row,label\n1,a\n2,\"b\n3,c\n", "line 3 of f"),
            ("row,label,Label\n1,a,b\n", "line 2 of f"),
            ("{\"row\":1}\n{\"row\":2,\"lab", "line 2 of f"),
            ("{\"row\":1}\n\n7\n", "line 3 of f"),
            ("id,label\n1,a\n", "no header"),
        ];
        for (text, expected) in cases {
            let message = labels(text).unwrap_err().message;
            assert!(message.contains(expected), "{text:?}: {message}");
        }
    }

    #[test]
    fn only_whole_numbers_lose_their_formatting() {
        for cell in ["4001", "4001.0", "4001,00", "4,001", "4.001", "4 001", "4,001.00"] {
            assert_eq!(plain_number(cell), "4001");
        }
        for cell in ["4.5", "1234.567", "a.0", "4,01", "", "."] {
            assert_eq!(plain_number(cell), cell);
        }
    }
}
