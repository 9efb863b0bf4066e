//! From a file's bytes to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::model::{Error, ErrorCode, Result};

/// Room for several of the longest predicates, and for any report.
pub(super) const LARGEST_INPUT: u64 = 32 << 20;
pub(super) const TOO_LARGE_HELP: &str = "Check that it is the right file, or split it.";
/// How much of a file is looked at to tell UTF-16 that has no byte-order mark.
const SNIFFED_BYTES: usize = 64;
const AS_TEXT: &str = "Save it as plain text in UTF-8.";
const AS_CSV: &str = "Save or export the sheet as CSV.";
/// How the files begin that are given in place of text, what they are, and the remedy.
const NOT_TEXT: [(&[u8], &str, &str); 6] = [
    (b"\xFF\xFE\0\0", "is in UTF-32", AS_TEXT),
    (b"\0\0\xFE\xFF", "is in UTF-32", AS_TEXT),
    (b"PK\x03\x04", "is a workbook or a ZIP archive, not text", AS_CSV),
    (b"\xD0\xCF\x11\xE0", "is a workbook, not text", AS_CSV),
    (b"\x1F\x8B", "is compressed with gzip", "Unpack it, or pipe it through zcat and name `-`."),
    (b"SQLite format 3\0", "is a SQLite database, not text", "A database goes after --db."),
];

/// Reads a file, or standard input for `-`, as text with `\n` line ends.
///
/// UTF-8, UTF-16 and Windows-1252 are told apart by their bytes. Over 32 MiB is an error.
pub fn read_input(path: &Path) -> Result<String> {
    read(path, LARGEST_INPUT, Damage::Refused)
}

/// [`read_input`] for a file of labels or responses, of at most `limit` bytes.
pub(crate) fn read_sheet(path: &Path, limit: u64) -> Result<String> {
    read(path, limit, Damage::Mended)
}

/// What becomes of a file that is UTF-8 only in part.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Damage {
    /// A guess could change a predicate's value in silence.
    Refused,
    /// The rest is read as Windows-1252. A spreadsheet that took UTF-8 for that keeps the bytes
    /// that it was given, and adds what was typed in its own encoding.
    Mended,
}

fn read(path: &Path, limit: u64, damage: Damage) -> Result<String> {
    let name = path.to_string_lossy();
    let origin = (name != "-").then_some(name.as_ref());
    let unreadable = |error: io::Error| {
        let message = format!("Can't read {}: {error}.", origin.unwrap_or("standard input"));
        Error::new(ErrorCode::FileAccess, message, "Give a file's path, or `-` for standard input.")
    };
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if origin.is_some() {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        check_size(size, limit, origin)?;
        bytes.reserve(size as usize);
        Box::new(file)
    } else {
        Box::new(io::stdin().lock())
    };
    source.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len() as u64, limit, origin)?;
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(tidy(text)),
        Ok(text) => decode(text.as_bytes(), origin, damage),
        Err(error) => decode(error.as_bytes(), origin, damage),
    }
}

pub(super) fn check_size(bytes: u64, limit: u64, origin: Option<&str>) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let name = origin.unwrap_or("The input");
    let message = format!("{name} is larger than the limit of {} MiB.", limit >> 20);
    Err(Error::new(ErrorCode::LimitExceeded, message, TOO_LARGE_HELP))
}

/// The text of a file, without a byte-order mark and with `\n` line ends.
fn decode(bytes: &[u8], origin: Option<&str>, damage: Damage) -> Result<String> {
    let refuse = |problem: &str, help| {
        let message = format!("{} {problem}.", origin.unwrap_or("The input"));
        Error::new(ErrorCode::BadInput, message, help)
    };
    if let Some((_, problem, help)) = NOT_TEXT.iter().find(|(start, ..)| bytes.starts_with(start)) {
        return Err(refuse(problem, *help));
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0));
    let text = match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        Some(text) => text.into_owned(),
        None if encoding == UTF_8 && damage == Damage::Mended => mended(bytes),
        None => return Err(refuse(&format!("is not valid {}", encoding.name()), AS_TEXT)),
    };
    if text.contains('\0') {
        return Err(refuse("is not text: it holds a NUL byte", AS_TEXT));
    }
    Ok(tidy(text))
}

fn mended(bytes: &[u8]) -> String {
    let parts = bytes.utf8_chunks().flat_map(|chunk| {
        [chunk.valid().into(), WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0]
    });
    parts.collect()
}

/// The text without a byte-order mark, or the Markdown fence in which a chat gives it. Each line
/// keeps its number.
pub(crate) fn unwrapped(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    let fenced = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("\n```"));
    fenced.and_then(|inside| inside.get(inside.find('\n')?..)).unwrap_or(text)
}

/// Works in place where it can, since the text may be most of the memory in use.
fn tidy(mut text: String) -> String {
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if !text.contains('\r') {
        return text;
    }
    if text.split('\r').skip(1).any(|after| !after.starts_with('\n')) {
        return text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text.retain(|character| character != '\r');
    text
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    // Every format that is read begins mostly with ASCII, which in UTF-16 is half zeros.
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    let mostly_zero = |side: usize| {
        let zeros = start.iter().skip(side).step_by(2).filter(|byte| **byte == 0).count();
        zeros > start.len() / 4
    };
    match (mostly_zero(0), mostly_zero(1)) {
        (false, true) => UTF_16LE,
        (true, false) => UTF_16BE,
        // Windows-1252 almost never happens to spell a longer UTF-8 character. A file with one is
        // UTF-8, perhaps damaged, and reading it otherwise would change its values in silence.
        _ if bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()) => UTF_8,
        _ => WINDOWS_1252,
    }
}
