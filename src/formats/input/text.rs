//! From a file's bytes to text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::limits::{LARGEST_INPUT, check_size};
use crate::model::{Error, ErrorCode, Result};

pub(crate) const SAVE_AS_UTF_8: &str =
    "Save it as plain text in UTF-8. In a spreadsheet, choose CSV UTF-8.";

/// Reads a file, or standard input for `-`, as text with `\n` line ends.
///
/// The file is UTF-8, or UTF-16 with a byte-order mark. Over 32 MiB is an error.
pub fn read_input(path: &Path) -> Result<String> {
    TextFile::read(path, LARGEST_INPUT)?.intact().map(|file| file.text)
}

/// A file's text, with U+FFFD for any bytes that are not valid in its encoding.
pub(crate) struct TextFile {
    pub(crate) text: String,
    /// Its name, unless it is standard input.
    pub(crate) origin: Option<String>,
    pub(crate) is_damaged: bool,
}

impl TextFile {
    pub(crate) fn read(path: &Path, limit: u64) -> Result<Self> {
        let origin = (path.as_os_str() != "-").then(|| path.to_string_lossy().into_owned());
        let bytes = read_bytes(path, origin.as_deref(), limit)?;
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if text.contains('\0') {
            let name = origin.as_deref().unwrap_or("The input");
            let message = format!("{name} is not UTF-8 text: it holds a NUL byte.");
            let help = format!("Unpack an archive, and export a workbook. {SAVE_AS_UTF_8}");
            return Err(Error::new(ErrorCode::BadInput, message, help));
        }
        let mut text = text.replace("\r\n", "\n");
        if text.contains('\r') {
            text = text.replace('\r', "\n");
        }
        Ok(Self { text, origin, is_damaged })
    }

    /// Refuses a damaged file, for a reader to which every character matters.
    pub(crate) fn intact(self) -> Result<Self> {
        if !self.is_damaged {
            return Ok(self);
        }
        let first = self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let name = self.origin.as_deref().unwrap_or("the input");
        let message = format!("Line {} of {name} is not UTF-8 text.", line_at(&self.text, first));
        Err(Error::new(ErrorCode::BadInput, message, SAVE_AS_UTF_8))
    }
}

fn read_bytes(path: &Path, origin: Option<&str>, limit: u64) -> Result<Vec<u8>> {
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
    Ok(bytes)
}

/// The text without a byte-order mark, or the Markdown fence in which a chat gives it. Each line
/// keeps its number.
pub(super) fn unwrapped(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    let fenced = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("\n```"));
    fenced.and_then(|inside| inside.get(inside.find('\n')?..)).unwrap_or(text)
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
