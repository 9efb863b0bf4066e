//! The file that keeps each of a judge's answers as it arrives. Lines are only ever added.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;

use serde_json::Value;

use super::judgments::{Judgments, Line};
use super::stamp::Stamp;
use crate::formats::input::records::LARGEST_FILE;
use crate::model::{Among, Error, ErrorCode, Result};

/// How each of our lines starts, by which a torn one is known.
const OPENING: &[u8] = br#"{"row":""#;

pub(super) struct Journal {
    file: File,
    pub(super) name: String,
    lines: usize,
}

impl Journal {
    /// Opens or makes the file, and returns its lines. One that holds anything but answers to this
    /// request is refused, and left as it is.
    pub(super) fn open(path: &Path, request: &str, among: Among) -> Result<(Self, Vec<Line>)> {
        let name = path.to_string_lossy().into_owned();
        let failed = |error| unwritable(&name, &error);
        let refuse = |fact: &str| {
            let help = "Give --judgments another file, or leave it out.";
            Error::new(
                ErrorCode::BadInput,
                format!("The judge can't resume from {name}: {fact}."),
                help,
            )
        };
        if name == "-" || path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(refuse("it is not a file"));
        }
        let mut file =
            OpenOptions::new().read(true).append(true).create(true).open(path).map_err(failed)?;
        // A file system without locks is no reason to stop.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(refuse("another run is writing to it"));
        }
        let mut bytes = Vec::new();
        (&file).take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(failed)?;
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(refuse("it is too large"));
        }

        let foreign = || refuse("it holds something other than a judge's answers");
        let whole = without_torn_line(&bytes);
        let text = str::from_utf8(whole).map_err(|_| foreign())?;
        let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if !start.is_empty() && !start.starts_with('{') {
            return Err(foreign());
        }
        let lines = Judgments::parse(text, Some(&name))?.lines;
        for line in &lines {
            let draw = line.asked.as_ref().and(line.draw.as_ref()).ok_or_else(foreign)?;
            if Stamp::read(draw, request, &line.key).is_none_or(|stamp| stamp.among != among) {
                let fact = format!(
                    "line {} was drawn with another --from, --where or --among",
                    line.number
                );
                return Err(refuse(&fact));
            }
        }
        file.set_len(whole.len() as u64).map_err(failed)?;
        if !text.is_empty() && !text.ends_with('\n') {
            file.write_all(b"\n").map_err(failed)?;
        }
        let count = text.lines().count();
        Ok((Self { file, name, lines: count }, lines))
    }

    /// Adds a line in one write, and returns its number.
    pub(super) fn append(&mut self, entry: &Value) -> Result<usize> {
        let written = self.file.write_all(format!("{entry}\n").as_bytes());
        written.map_err(|error| unwritable(&self.name, &error))?;
        self.lines += 1;
        Ok(self.lines)
    }
}

/// The bytes, less a last line that a crash cut short.
fn without_torn_line(bytes: &[u8]) -> &[u8] {
    let content = bytes.trim_ascii_end();
    let start = content.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    let Some((before, last)) = content.split_at_checked(start) else { return bytes };
    let is_ours = last.starts_with(OPENING) || OPENING.starts_with(last);
    if is_ours && serde_json::from_slice::<Value>(last).is_err() { before } else { bytes }
}

fn unwritable(name: &str, error: &io::Error) -> Error {
    Error::new(
        ErrorCode::FileAccess,
        format!("The judge's answers can't be kept in {name}: {error}."),
        "Name a file that can be written, with --judgments.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_torn_at_any_byte_is_dropped_and_no_other() {
        let line = "{\"row\":\"1\",\"response\":\"sí\"}\n".as_bytes();
        let two = [line, line].concat();
        for kept in line.len()..two.len() - 1 {
            assert_eq!(without_torn_line(&two[..kept]), line, "{kept}");
        }
        for whole in [&two[..], &two[..two.len() - 1], b"row,label\n1,ye"] {
            assert_eq!(without_torn_line(whole), whole);
        }
    }
}
