//! The tables that a file or a folder holds, by their names alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{DataFile, Fingerprint, Format, Name};
use crate::model::{Error, ErrorCode, Result, words};

const MOST_ENTRIES: usize = 100_000;
const DEEPEST_FOLDER: usize = 16;
const FORMATS: &str =
    "headcount reads .csv, .tsv and .jsonl files, gzipped too, .parquet and .xlsx.";

/// Whether a target is a folder, or is named as a file of data is.
pub(in crate::engine) fn recognizes(target: &str) -> bool {
    let path = Path::new(target);
    let is_named_so = Name::parse(&last_name(path)).is_some();
    // `dbname=sales.csv` and a URL may end so too.
    path.is_dir() || is_named_so && (path.exists() || !target.contains([':', '=']))
}

/// A table, or a workbook whose sheets are tables.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) files: Vec<Arc<DataFile>>,
}

impl Entry {
    pub(super) fn is_workbook(&self) -> bool {
        matches!(&self.files[..], [file] if file.format == Format::Workbook && file.partition.is_empty())
    }
}

pub(super) struct Listing {
    pub(super) entries: Vec<Entry>,
    /// The table of a request that names none.
    pub(super) sole: Option<String>,
    pub(super) is_folder: bool,
}

impl Listing {
    pub(super) fn of(target: &str) -> Result<Self> {
        let path = Path::new(target);
        let metadata = std::fs::metadata(path).map_err(|error| unreadable(path, &error))?;
        if metadata.is_dir() {
            return Self::of_folder(path);
        }
        let entry = file_entry(path.to_owned(), &metadata, true).ok_or_else(|| {
            let message = format!("`{}` is not a file.", words::plain(target));
            Error::new(ErrorCode::CannotConnect, message, "A pipe can't be sampled. Save it first.")
        })?;
        Ok(Self { sole: Some(entry.name.clone()), entries: vec![entry], is_folder: false })
    }

    fn of_folder(folder: &Path) -> Result<Self> {
        let mut walk = Walk { entries_left: MOST_ENTRIES };
        let (mut entries, mut partitioned, mut has_subfolders) = (Vec::new(), Vec::new(), false);
        for (path, metadata) in walk.children(folder)? {
            if !metadata.is_dir() {
                entries.extend(file_entry(path, &metadata, false));
                continue;
            }
            let (name, mut files) = (last_name(&path), Vec::new());
            walk.gather(&path, &[], 1, &mut files)?;
            if name.contains('=') {
                partitioned.extend(files);
            } else if !files.is_empty() {
                entries.push(Entry { name, files });
                has_subfolders = true;
            }
        }
        // `part-1` and `part-2` are one table too, as a subfolder's files are.
        let pattern = |entry: &Entry| entry.name.replace(|c: char| c.is_ascii_digit(), "");
        let is_series = entries.len() > 1
            && !has_subfolders
            && partitioned.is_empty()
            && entries.iter().all(|entry| pattern(entry) == pattern(&entries[0]));
        if is_series {
            partitioned = entries.iter().flat_map(|entry| entry.files.clone()).collect();
        }
        if !partitioned.is_empty() {
            let name = last_name(&std::fs::canonicalize(folder).unwrap_or_default());
            entries.insert(0, Entry { name, files: partitioned });
        }
        name_apart(&mut entries);
        let Some(first) = entries.first() else {
            let message =
                format!("`{}` holds no file of data.", words::plain(&folder.to_string_lossy()));
            return Err(Error::new(ErrorCode::CannotConnect, message, FORMATS));
        };
        let sole = (is_series || entries.len() == 1).then(|| first.name.clone());
        Ok(Self { entries, sole, is_folder: true })
    }
}

/// `orders.csv` and `orders.parquet` become `orders_csv` and `orders_parquet`.
fn name_apart(entries: &mut [Entry]) {
    let mut uses = std::collections::HashMap::new();
    entries.iter().for_each(|it| *uses.entry(it.name.to_ascii_lowercase()).or_insert(0) += 1);
    for entry in entries.iter_mut().filter(|entry| uses[&entry.name.to_ascii_lowercase()] > 1) {
        let own = last_name(&entry.files[0].path);
        if entry.files.len() == 1 && own.starts_with(&entry.name) {
            entry.name = own.replace('.', "_");
        }
    }
    super::store::tell_apart(entries.iter_mut().map(|entry| &mut entry.name));
}

struct Walk {
    entries_left: usize,
}

impl Walk {
    /// What a folder holds, in order, but for what is hidden or is a writer's own.
    fn children(&mut self, folder: &Path) -> Result<Vec<(PathBuf, std::fs::Metadata)>> {
        let mut children = Vec::new();
        for child in std::fs::read_dir(folder).map_err(|error| unreadable(folder, &error))? {
            let path = child.map_err(|error| unreadable(folder, &error))?.path();
            self.entries_left = self.entries_left.checked_sub(1).ok_or_else(|| {
                too_large(format!("more than {} files", words::whole(MOST_ENTRIES as u64)))
            })?;
            let name = last_name(&path);
            let is_hidden =
                name.starts_with(['.', '~']) || name.starts_with('_') && !name.contains('=');
            match std::fs::metadata(&path) {
                _ if is_hidden => {}
                // A link to a folder could lead in a circle, or give its rows twice.
                Ok(metadata) if metadata.is_dir() && path.is_symlink() => {}
                Ok(metadata) => children.push((path, metadata)),
                Err(_) if Name::parse(&name).is_none() => {}
                Err(error) => return Err(unreadable(&path, &error)),
            }
        }
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(children)
    }

    /// Adds the files of data at any depth in a folder.
    fn gather(
        &mut self,
        folder: &Path,
        above: &[(String, String)],
        depth: usize,
        files: &mut Vec<Arc<DataFile>>,
    ) -> Result<()> {
        if depth > DEEPEST_FOLDER {
            return Err(too_large(format!("folders more than {DEEPEST_FOLDER} deep")));
        }
        let decoded = |text: &str| {
            percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
        };
        let own =
            last_name(folder).split_once('=').map(|(key, value)| (decoded(key), decoded(value)));
        let partition: Vec<_> = above.iter().cloned().chain(own).collect();
        for (path, metadata) in self.children(folder)? {
            if metadata.is_dir() {
                self.gather(&path, &partition, depth + 1, files)?;
            } else if let Some((_, file)) = data_file(path, &metadata, false) {
                files.push(Arc::new(DataFile { partition: partition.clone(), ..file }));
            }
        }
        Ok(())
    }
}

fn file_entry(path: PathBuf, metadata: &std::fs::Metadata, is_target: bool) -> Option<Entry> {
    let (name, file) = data_file(path, metadata, is_target)?;
    Some(Entry { name, files: vec![Arc::new(file)] })
}

/// The file and its stem, if it is one of data.
fn data_file(
    path: PathBuf,
    metadata: &std::fs::Metadata,
    is_target: bool,
) -> Option<(String, DataFile)> {
    let name = last_name(&path);
    let Name { stem, format, is_gzipped, is_sure } = Name::parse(&name)?;
    let fingerprint = Fingerprint::of(metadata);
    let file = DataFile { path, format, is_gzipped, fingerprint, partition: Vec::new() };
    (metadata.is_file() && (is_sure || is_target)).then(|| (stem.to_owned(), file))
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    let name = words::plain(&path.to_string_lossy());
    let (message, help) = match error.kind() {
        std::io::ErrorKind::NotFound => (format!("There is no file `{name}`."), "Check the path."),
        _ => (format!("`{name}` can't be opened: {error}."), "Check its permissions."),
    };
    Error::new(ErrorCode::CannotConnect, message, help)
}

fn too_large(holds: String) -> Error {
    let message = format!("The folder holds {holds}, which is the limit.");
    Error::new(ErrorCode::LimitExceeded, message, "Give --db a file, or a folder further down.")
}
