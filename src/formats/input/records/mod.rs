//! Reading JSON Lines or CSV as records of named texts, as programs and spreadsheets write them.

mod cells;
mod delimited;
mod json;
mod record;
pub(crate) mod split;
pub(crate) mod window;

pub(crate) use cells::{is_digits, plain_number, same_name, scientific};
pub(crate) use delimited::Header;
use record::Field;
pub(crate) use record::{Record, error_at, file_name};
pub(crate) use split::DELIMITERS;

use super::text::unwrapped;
use crate::model::Result;

/// Room for several million responses, which are read into memory whole.
pub(crate) const LARGEST_FILE: u64 = 1 << 30;

/// Hands each record of `text` to `each`, in order.
pub(crate) fn read(
    text: &str,
    origin: Option<&str>,
    header: &Header,
    each: &mut dyn FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    let text = unwrapped(text);
    let mut each = |line, fields: &[Field<'_>]| each(Record { origin, line, fields });
    if json::opens(text) {
        json::read(text, origin, &mut each)
    } else {
        delimited::read(text, origin, header, &mut each)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(text: &str) -> Result<Vec<(usize, String, String)>> {
        let mut found = Vec::new();
        read(text, Some("f"), &Header { key: "row", likely: &["label"] }, &mut |record| {
            let value = |name| record.get(name).map(|value| value.unwrap_or("?").to_owned());
            found.push((record.line, value("row")?, value("label")?));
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
}
