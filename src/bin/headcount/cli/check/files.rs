//! Finding the requests that the arguments name.

use std::fs;
use std::path::{Path, PathBuf};

use headcount::{Error, ErrorCode, Result};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// A request's path, or a folder and what is wrong with it.
pub(super) type Found = (PathBuf, Result<()>);

/// Each argument that is not a folder, and the requests under each that is. The baseline may be
/// kept among them, and is left out.
pub(super) fn find(arguments: &[PathBuf], baseline: Option<&Path>) -> Vec<Found> {
    let baseline = baseline.and_then(|path| path.canonicalize().ok());
    let mut all = Vec::new();
    for path in arguments {
        if !is_folder(path) {
            all.push((path.clone(), Ok(())));
            continue;
        }
        let mut found = Vec::new();
        walk(path, &mut found);
        found.retain(|(file, _)| baseline.is_none() || file.canonicalize().ok() != baseline);
        found.sort_by(|(a, _), (b, _)| a.cmp(b));
        if found.is_empty() {
            let message = format!("The folder {} holds no requests.", path.display());
            let help = "A request's file ends in .yaml, .yml or .json.";
            found.push((path.clone(), Err(Error::new(ErrorCode::BadRequest, message, help))));
        }
        all.append(&mut found);
    }
    all
}

pub(super) fn is_folder(path: &Path) -> bool {
    path != "-" && path.is_dir()
}

/// The path from the root of the repository that GitHub Actions checked out. An annotation needs
/// that one, whichever folder the step runs in.
pub(super) fn in_workspace(path: &Path) -> Option<PathBuf> {
    let root = fs::canonicalize(std::env::var_os("GITHUB_WORKSPACE")?).ok()?;
    Some(path.canonicalize().ok()?.strip_prefix(root).ok()?.to_owned())
}

/// Links to folders are not followed, as they may form a loop. Hidden files belong to other tools.
fn walk(folder: &Path, found: &mut Vec<Found>) {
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
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&path, found);
        } else if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            found.push((path, Ok(())));
        }
    }
}
