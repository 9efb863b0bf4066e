//! `.pgpass`: lines of `host:port:database:user:password`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What the search for a password found. It has no `Debug`.
#[derive(Clone)]
pub(super) enum Password {
    Given(String),
    FromFile(String, PathBuf),
    /// The file was passed over, as psql passes it over, because other users have access to it.
    FileExposed(PathBuf),
    Missing,
}

impl Password {
    /// Looks in the file at `path` for a line about any of `hosts`, and `[port, database, user]`.
    pub(super) fn look_up(path: &Path, hosts: &[&str], login: [&str; 3]) -> Self {
        match fs::metadata(path) {
            Ok(file) if !file.is_file() => Self::Missing,
            Ok(file) if is_exposed(&file) => Self::FileExposed(path.to_owned()),
            _ => String::from_utf8_lossy(&fs::read(path).unwrap_or_default())
                .lines()
                .find_map(|line| matching(line, hosts, login))
                .map_or(Self::Missing, |password| Self::FromFile(password, path.to_owned())),
        }
    }

    pub(super) fn text(&self) -> &str {
        match self {
            Self::Given(text) | Self::FromFile(text, _) => text,
            Self::FileExposed(_) | Self::Missing => "",
        }
    }
}

fn is_exposed(file: &fs::Metadata) -> bool {
    const GROUP_AND_OTHERS: u32 = 0o077;
    file.permissions().mode() & GROUP_AND_OTHERS != 0
}

fn matching(line: &str, hosts: &[&str], [port, database, user]: [&str; 3]) -> Option<String> {
    let mut rest = line;
    for wanted in [hosts, &[port], &[database], &[user]] {
        rest = match (rest.strip_prefix("*:"), take_field(rest)) {
            (Some(after), _) => after,
            (None, (field, after)) if wanted.contains(&field.as_str()) => after?,
            _ => return None,
        };
    }
    Some(take_field(rest).0)
}

/// A field without its escapes, and the text after its colon if it has one.
fn take_field(text: &str) -> (String, Option<&str>) {
    let mut characters = text.chars();
    let mut field = String::new();
    while let Some(character) = characters.next() {
        match character {
            ':' => return (field, Some(characters.as_str())),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    (field, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_matches_by_value_or_by_star() {
        let password = |line| matching(line, &["::1"], ["5432", "sales", "me"]);
        assert_eq!(password(r"\:\:1:5432:sales:me:a\:b\\c:rest").as_deref(), Some(r"a:b\c"));
        assert_eq!(password("*:*:*:*: x ").as_deref(), Some(" x "));
        for other in ["*:*:*:you:x", r"*:*:\*:me:x", "#*:*:*:*:x", "*:*:*:me", ""] {
            assert_eq!(password(other), None, "{other}");
        }
    }
}
