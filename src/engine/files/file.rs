//! One file of data, and errors about it.

use std::fs::Metadata;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::engine::sqlite::feed::Halt;
use crate::model::{Error, ErrorCode, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Delimited,
    JsonLines,
    Parquet,
    Workbook,
}

/// The name's ending of each format. Those that other files have too count only in `--db` itself.
const ENDINGS: [(&str, Format, bool); 11] = [
    ("csv", Format::Delimited, true),
    ("tsv", Format::Delimited, true),
    ("tab", Format::Delimited, false),
    ("txt", Format::Delimited, false),
    ("jsonl", Format::JsonLines, true),
    ("ndjson", Format::JsonLines, true),
    ("json", Format::JsonLines, false),
    ("parquet", Format::Parquet, true),
    ("pq", Format::Parquet, true),
    ("xlsx", Format::Workbook, true),
    ("xlsm", Format::Workbook, true),
];

/// What a file's name says.
pub(super) struct Name<'a> {
    pub(super) stem: &'a str,
    pub(super) format: Format,
    pub(super) is_gzipped: bool,
    /// Only files of data end so.
    pub(super) is_sure: bool,
}

impl<'a> Name<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let without = |name: &'a str, ending: &str| {
            let (stem, own) = name.rsplit_once('.')?;
            (own.eq_ignore_ascii_case(ending) && !stem.is_empty()).then_some(stem)
        };
        let unpacked = without(name, "gz");
        ENDINGS.into_iter().find_map(|(ending, format, is_sure)| {
            let stem = without(unpacked.unwrap_or(name), ending)?;
            let is_text = matches!(format, Format::Delimited | Format::JsonLines);
            // Spark names the codec too.
            let codecs = ["snappy", "zstd", "gz", "lz4"].into_iter().filter(|_| !is_text);
            let stem = codecs.fold(stem, |stem, codec| without(stem, codec).unwrap_or(stem));
            let is_gzipped = unpacked.is_some();
            (is_text || !is_gzipped).then_some(Self { stem, format, is_gzipped, is_sure })
        })
    }
}

/// What any write to a file, or putting another in its place, would change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Fingerprint {
    bytes: u64,
    modified: Option<SystemTime>,
    /// The inode, and when it last changed, which no program can set back.
    inode: [i64; 3],
}

impl Fingerprint {
    pub(super) fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
        };
        #[cfg(not(unix))]
        let inode = [0; 3];
        Self { bytes: metadata.len(), modified: metadata.modified().ok(), inode }
    }
}

/// A file as it was when the run began.
#[derive(Debug, Clone)]
pub(super) struct DataFile {
    pub(super) path: PathBuf,
    pub(super) format: Format,
    pub(super) is_gzipped: bool,
    pub(super) fingerprint: Fingerprint,
    /// The `key=value` folders in which it lies.
    pub(super) partition: Vec<(String, String)>,
}

impl DataFile {
    pub(super) fn bytes(&self) -> u64 {
        self.fingerprint.bytes
    }

    /// Its path, for a message.
    pub(super) fn name(&self) -> String {
        format!("`{}`", words::plain(&self.path.to_string_lossy()))
    }

    pub(super) fn check_unchanged(&self) -> Result<(), Error> {
        let now = std::fs::metadata(&self.path).map(|metadata| Fingerprint::of(&metadata));
        now.is_ok_and(|now| now == self.fingerprint).then_some(()).ok_or_else(|| self.changed())
    }

    pub(super) fn changed(&self) -> Error {
        Error::new(
            ErrorCode::Locked,
            format!("{} changed while it was being read.", self.name()),
            "Try again once nothing is writing to it, or measure a copy.",
        )
    }

    /// `fact` follows the file's name in a sentence.
    pub(super) fn fault(&self, fact: impl AsRef<str>, help: &str) -> Halt {
        let message = format!("{} {}.", self.name(), fact.as_ref());
        Error::new(ErrorCode::DatabaseFailed, message, help).into()
    }

    pub(super) fn damaged(&self, cause: impl std::fmt::Display) -> Halt {
        let cause = words::shorten(&words::plain(&cause.to_string()), 160);
        let help = "Check that it is what its name says, and copy or export it again.";
        self.fault(format!("is cut short or corrupt: {}", cause.trim_end_matches('.')), help)
    }

    pub(super) fn past_a_limit(&self, fact: impl AsRef<str>, help: &str) -> Halt {
        let message = format!("{} {}.", self.name(), fact.as_ref());
        Error::new(ErrorCode::LimitExceeded, message, help).into()
    }
}
