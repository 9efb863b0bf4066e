//! Finding the files that the arguments name.

use std::fs;
use std::path::{Path, PathBuf};

use headcount::{Error, ErrorCode, Result};

/// The files that a command takes from a folder, and what it says of a folder with none.
pub(super) struct Kind {
    pub(super) extensions: &'static [&'static str],
    pub(super) code: ErrorCode,
    pub(super) noun: &'static str,
    pub(super) help: &'static str,
}

/// A file's path, or a folder and what is wrong with it.
pub(super) type Found = (PathBuf, Result<()>);

/// Each argument that is not a folder, and the files under each that is. The baseline may be
/// kept among them, and is left out.
pub(super) fn find(arguments: &[PathBuf], kind: &Kind, baseline: Option<&Path>) -> Vec<Found> {
    let baseline = baseline.and_then(|path| path.canonicalize().ok());
    let mut all = Vec::new();
    for path in arguments {
        if !is_folder(path) {
            all.push((path.clone(), Ok(())));
            continue;
        }
        let mut found = Vec::new();
        walk(path, kind, &mut found);
        found.retain(|(file, _)| baseline.is_none() || file.canonicalize().ok() != baseline);
        found.sort_by_cached_key(|(file, _)| order(file));
        if found.is_empty() {
            let message = format!("The folder {} holds no {}.", path.display(), kind.noun);
            found.push((path.clone(), Err(Error::new(kind.code, message, kind.help))));
        }
        all.append(&mut found);
    }
    all
}

/// Whether the arguments can only name one file.
pub(super) fn is_one(arguments: &[PathBuf]) -> bool {
    arguments.len() <= 1 && !arguments.iter().any(|path| is_folder(path))
}

/// Standard input has no name.
pub(super) fn name(path: &Path) -> Option<String> {
    (path != "-").then(|| path.to_string_lossy().into_owned())
}

fn is_folder(path: &Path) -> bool {
    path != "-" && path.is_dir()
}

/// The path from the root of the repository that GitHub Actions checked out. An annotation needs
/// that one, whichever folder the step runs in.
pub(super) fn in_workspace(path: &Path) -> Option<PathBuf> {
    let root = fs::canonicalize(std::env::var_os("GITHUB_WORKSPACE")?).ok()?;
    Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned())
}

/// Links to folders are not followed, as they may form a loop. Hidden files belong to other tools.
fn walk(folder: &Path, kind: &Kind, found: &mut Vec<Found>) {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.unwrap_or_else(|error| {
        let message = format!("The folder {} can't be read: {error}.", folder.display());
        let error = Error::new(ErrorCode::FileAccess, message, "Check its permissions.");
        found.push((folder.to_owned(), Err(error)));
        Vec::new()
    });
    for entry in entries {
        let path = entry.path();
        let extension = path.extension().unwrap_or_default();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.file_type().is_ok_and(|entry| entry.is_dir()) {
            walk(&path, kind, found);
        } else if kind.extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            found.push((path, Ok(())));
        }
    }
}

/// Numbers sort by their value, as migrations run: `V2` comes before `V10`.
fn order(path: &Path) -> PathBuf {
    /// A timestamp in nanoseconds has fewer digits.
    const DIGITS: usize = 24;
    let letters: Vec<char> = path.to_string_lossy().chars().collect();
    let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
        let width = if run.iter().all(char::is_ascii_digit) { DIGITS } else { 0 };
        format!("{:0>width$}", String::from_iter(run))
    });
    runs.collect::<String>().into()
}
