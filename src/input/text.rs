//! From a file's bytes to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Error, ErrorCode, Result};

/// Room for several of the longest predicates, and for any report.
pub(super) const LARGEST_INPUT: u64 = 32 << 20;
pub(super) const TOO_LARGE_HELP: &str = "Check that it is the right file, or split it.";
/// How much of a file is looked at to tell UTF-16 that has no byte-order mark.
const SNIFFED_BYTES: usize = 64;

/// Reads a file, or standard input for `-`, as text with `\n` line ends.
///
/// UTF-8, UTF-16 and Windows-1252 are told apart by their bytes. Over 32 MiB is an error.
pub fn read_input(path: &Path) -> Result<String> {
    read_up_to(path, LARGEST_INPUT)
}

/// [`read_input`] with another limit, in bytes.
pub(crate) fn read_up_to(path: &Path, limit: u64) -> Result<String> {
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
        Ok(text) => decode(text.as_bytes(), origin),
        Err(error) => decode(error.as_bytes(), origin),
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
fn decode(bytes: &[u8], origin: Option<&str>) -> Result<String> {
    let refuse = |problem: &str| {
        let message = format!("{} {problem}.", origin.unwrap_or("The input"));
        Error::new(ErrorCode::BadInput, message, "Save it as plain text in UTF-8.")
    };
    if bytes.starts_with(b"\xFF\xFE\0\0") || bytes.starts_with(b"\0\0\xFE\xFF") {
        return Err(refuse("is in UTF-32"));
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0));
    let text = encoding
        .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
        .ok_or_else(|| refuse(&format!("is not valid {}", encoding.name())))?;
    if text.contains('\0') {
        return Err(refuse("is not text: it holds a NUL byte"));
    }
    Ok(tidy(text.into_owned()))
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
