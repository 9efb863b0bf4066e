//! Service files: named groups of connection parameters.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::parameters::{Parameters, bad_option, check_value, variable};
use crate::model::error::nearest;
use crate::model::{Error, ErrorCode, Result};

/// libpq has its folder compiled in. These are Debian's and Red Hat's.
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/postgresql-common", "/etc"];

/// Fills the gaps in `parameters` from the service that they or `PGSERVICE` name, if any.
pub(super) fn fill(parameters: &mut Parameters) -> Result<()> {
    let name = parameters.get("service").map(str::to_owned).or_else(|| variable("PGSERVICE"));
    let Some(name) = name else { return Ok(()) };
    check_value("service", &name)?;

    let files = files();
    let mut others = Vec::new();
    for path in &files {
        let text = read(path)?;
        if let Some(service) = find(&text, &name, path)? {
            parameters.fill_from(service.into_pairs());
            return Ok(());
        }
        others.extend(text.lines().filter_map(heading).map(str::to_owned));
    }
    let help = match (nearest(&name, others.iter().map(String::as_str)), files.first()) {
        (Some(meant), _) => format!("Did you mean `{meant}`?"),
        (None, Some(path)) => format!("Add a [{name}] section to {}.", path.display()),
        (None, None) => "Set PGSERVICEFILE to the file that defines it.".to_owned(),
    };
    Err(bad_option(format!("No service file defines the service `{name}`."), help))
}

/// The user's file, then the system's.
fn files() -> Vec<PathBuf> {
    let own = variable("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| Some(dirs::home_dir()?.join(".pg_service.conf")));
    let folders = variable("PGSYSCONFDIR")
        .map_or(SYSTEM_FOLDERS.map(String::from).into(), |folder| vec![folder]);
    own.into_iter()
        .chain(folders.iter().map(|folder| Path::new(folder).join("pg_service.conf")))
        .collect()
}

fn read(path: &Path) -> Result<String> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Error::new(
            ErrorCode::FileAccess,
            format!("Can't read the service file {}: {error}.", path.display()),
            "Check its permissions, or set PGSERVICEFILE to another.",
        )),
    }
}

fn heading(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix('[')?.split_once(']')?.0)
}

fn find(text: &str, name: &str, path: &Path) -> Result<Option<Parameters>> {
    let mut lines = text.lines().map(str::trim).zip(1..);
    if !lines.any(|(line, _)| heading(line) == Some(name)) {
        return Ok(None);
    }
    let mut service = Parameters::default();
    for (line, number) in lines.take_while(|(line, _)| heading(line).is_none()) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let place = format!("The setting on line {number} of {}", path.display());
        let (key, value) = line.split_once('=').ok_or_else(|| {
            bad_option(format!("{place} has no `=`."), "Write one key=value on each line.")
        })?;
        // As in libpq, the first of two lines with the same key wins.
        let mut setting = Parameters::default();
        setting.set(key.trim_end(), value.trim_start().to_owned(), &place)?;
        service.fill_from(setting.into_pairs());
    }
    Ok(Some(service))
}
