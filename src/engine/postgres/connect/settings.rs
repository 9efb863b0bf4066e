//! The server settings that a connection asks for.

use super::parameters::{Parameters, bad_option, variable};
use crate::model::Result;

/// Variables that libpq sends as settings. They come after `options`.
const VARIABLES: [(&str, &str); 2] = [("timezone", "PGTZ"), ("datestyle", "PGDATESTYLE")];

/// The settings by their names in lower case, in the order in which the server would take them. A
/// later one may only add to an earlier, as a `DateStyle` that names an order keeps the style.
pub(super) fn gather(parameters: &Parameters) -> Result<Vec<(String, String)>> {
    let mut settings = parse(parameters.get("options").unwrap_or_default()).ok_or_else(|| {
        bad_option(
            "`options` (or PGOPTIONS) is not a list of settings.",
            "Write each as -c name=value, with a backslash before a space in a value.",
        )
    })?;
    for (setting, name) in VARIABLES {
        if let Some(value) = variable(name).filter(|value| !value.eq_ignore_ascii_case("default")) {
            settings.push((setting.to_owned(), value));
        }
    }
    Ok(settings)
}

/// Reads `-c a=1`, `-cb=2` and `--c-d=3`.
fn parse(options: &str) -> Option<Vec<(String, String)>> {
    let mut settings = Vec::new();
    let mut words = words(options).into_iter();
    while let Some(word) = words.next() {
        let setting = match word.strip_prefix("--").or(word.strip_prefix("-c"))? {
            "" => words.next()?,
            joined => joined.to_owned(),
        };
        let (name, value) = setting.split_once('=')?;
        settings.push((name.replace('-', "_").to_lowercase(), value.to_owned()));
    }
    Some(settings)
}

/// Splits at spaces as the server does: a backslash escapes, and quotes mean nothing.
fn words(options: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut characters = options.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            space if space.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            other => word.push(other),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read_in_order() {
        let settings =
            parse(r"-c TimeZone=UTC  --search-path=a,\ b -ctimezone=Asia/Tokyo").unwrap();
        let pairs: Vec<_> =
            settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(pairs, ["timezone=UTC", "search_path=a, b", "timezone=Asia/Tokyo"]);
    }

    #[test]
    fn anything_else_is_refused() {
        for options in ["-c", "-c jit", "jit=off", "-S 4096"] {
            assert_eq!(parse(options), None, "{options}");
        }
    }
}
