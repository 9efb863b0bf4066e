//! The two forms of a connection string: a URL, and `key=value` pairs.

use percent_encoding::percent_decode_str;

use super::parameters::{Parameters, bad_option, mentions_password};
use crate::model::{Error, Result};

const URL_HELP: &str = "The form is postgres://user:password@host:5432/database?sslmode=require. \
    In a name or a password, write @ as %40, / as %2F, ? as %3F and % as %25.";
const PAIRS_HELP: &str = "Write host=HOST port=5432 dbname=NAME user=ROLE, with single quotes \
    around a value that has spaces, or a URL that begins postgres://.";

/// Whether `target` was meant as a connection string, well formed or not.
pub(super) fn resembles(target: &str) -> bool {
    let target = target.trim_start().to_lowercase();
    let begins = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| target.starts_with(prefix));
    let is_word = |key: &str| key.trim_end().chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    begins(["postgres:", "postgresql:"])
        || target.contains("://")
        || target.split_once('=').is_some_and(|(key, _)| is_word(key))
        || target.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'))
        || mentions_password(&target)
}

/// Whether `target` is the URL of something else, which [`parse`] must not be given.
pub(in crate::engine) fn has_other_scheme(target: &str) -> bool {
    split_scheme(target).is_some_and(|(scheme, _)| !is_postgres(scheme))
}

pub(super) fn parse(target: &str) -> Result<Parameters> {
    match split_scheme(target) {
        Some((_, rest)) => parse_url(rest),
        None => parse_pairs(target.trim()),
    }
}

fn split_scheme(target: &str) -> Option<(&str, &str)> {
    target.trim().split_once("://").filter(|(scheme, _)| !scheme.contains('='))
}

/// `DATABASE_URL` is often shared with SQLAlchemy, which adds its driver: `postgresql+psycopg`.
fn is_postgres(scheme: &str) -> bool {
    let name = scheme.split_once('+').map_or(scheme, |(name, _driver)| name);
    matches!(name.to_lowercase().as_str(), "postgres" | "postgresql")
}

fn malformed_url() -> Error {
    bad_option("The database URL is malformed.", URL_HELP)
}

/// The `url` crate won't do: libpq allows several hosts, a user with no host, and `#` anywhere.
fn parse_url(text: &str) -> Result<Parameters> {
    let (login, rest) = split_login(text);
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
    // This `@` most likely ends a password that holds a `/`, whose start would pass for a host.
    if location.contains('@') {
        return Err(malformed_url());
    }
    let (servers, database) = location.split_once('/').unwrap_or((location, ""));
    let servers: Option<(Vec<_>, Vec<_>)> = servers.split(',').map(split_port).collect();
    let (hosts, ports) = servers.ok_or_else(malformed_url)?;
    let (hosts, ports) = (hosts.join(","), ports.join(","));

    let mut parameters = Parameters::default();
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", database),
    ];
    for (key, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        parameters.set(key, decode(value)?, key)?;
    }
    for (pair, position) in query.split('&').filter(|pair| !pair.is_empty()).zip(1..) {
        let (key, value) = match pair {
            // JDBC's spelling, which libpq accepts too.
            "ssl=true" => ("sslmode", "require"),
            _ => pair.split_once('=').ok_or_else(malformed_url)?,
        };
        let place = format!("Parameter {position} of the database URL");
        parameters.set(&decode(key)?, decode(value)?, &place)?;
    }
    Ok(parameters)
}

/// Splits `user:password@` from the rest. An `@` in `host?user=me@work` ends no login.
fn split_login(text: &str) -> (&str, &str) {
    let authority = text.split('/').next().unwrap_or_default();
    let in_query = |at: usize| {
        let before = authority.get(..at).and_then(|before| before.split_once('?'));
        before.is_some_and(|(server, query)| {
            let server = server.rsplit('@').next().unwrap_or_default();
            query.contains('=') && split_port(server).is_some()
        })
    };
    let end = authority.rmatch_indices('@').map(|(at, _)| at).find(|&at| !in_query(at));
    end.and_then(|at| Some((text.get(..at)?, text.get(at + 1..)?))).unwrap_or(("", text))
}

/// Splits `host:port` or `[::1]:port`, either part of which may be missing.
fn split_port(server: &str) -> Option<(&str, &str)> {
    let (host, port) = match server.strip_prefix('[') {
        Some(bracketed) => match bracketed.split_once(']')? {
            (host, "") => (host, ""),
            (host, rest) => (host, rest.strip_prefix(':')?),
        },
        None => server.split_once(':').unwrap_or((server, "")),
    };
    port.bytes().all(|byte| byte.is_ascii_digit()).then_some((host, port))
}

fn decode(text: &str) -> Result<String> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| malformed_url())?.into_owned())
}

fn parse_pairs(mut text: &str) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    let mut position = 0;
    while !text.is_empty() {
        position += 1;
        let place = format!("Setting {position} of the connection string");
        let fault = |what: &str| bad_option(format!("{place} {what}."), PAIRS_HELP);
        let pair = text.split_once('=').map(|(key, rest)| (key.trim_end(), rest.trim_start()));
        let (key, rest) = pair
            .filter(|(key, _)| !key.contains(char::is_whitespace))
            .ok_or_else(|| fault("is not of the form key=value"))?;
        let (value, rest) = take_value(rest).ok_or_else(|| fault("lacks its closing quote"))?;
        parameters.set(key, value, &place)?;
        text = rest.trim_start();
    }
    Ok(parameters)
}

/// A value, bare or in single quotes, and the text after it.
fn take_value(text: &str) -> Option<(String, &str)> {
    let quoted = text.strip_prefix('\'');
    let mut characters = quoted.unwrap_or(text).chars();
    let mut value = String::new();
    loop {
        match (characters.next(), quoted.is_some()) {
            (None, true) => return None,
            (None, false) | (Some('\''), true) => break,
            (Some(space), false) if space.is_whitespace() => break,
            (Some('\\'), _) => value.extend(characters.next()),
            (Some(other), _) => value.push(other),
        }
    }
    Some((value, characters.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(target: &str) -> String {
        let pairs = parse(target).unwrap().into_pairs();
        pairs.map(|(key, value)| format!("{key}<{value}>")).collect()
    }

    #[test]
    fn urls_are_read_as_libpq_reads_them() {
        for (url, expected) in [
            ("postgres://", ""),
            ("postgresql://me@/sales", "dbname<sales>user<me>"),
            ("postgres://a:1,[::1],:3/d", "dbname<d>host<a,::1,>port<1,,3>"),
            ("postgres://%2Ftmp%2Fs/d?port=9&", "dbname<d>host</tmp/s>port<9>"),
            ("postgres://u:p%40+#?:@@h", "host<h>password<p@+#?:@>user<u>"),
            ("postgres://h:5?user=me@work", "host<h>port<5>user<me@work>"),
            (
                "postgres://u:p@h?application_name=a@b",
                "application_name<a@b>host<h>password<p>user<u>",
            ),
            ("postgres://h/d?host=other&ssl=true", "dbname<d>host<other>sslmode<require>"),
            ("POSTGRESQL+psycopg://h", "host<h>"),
        ] {
            assert_eq!(read(url), expected, "{url}");
        }
    }

    #[test]
    fn pairs_are_read_as_libpq_reads_them() {
        assert_eq!(read(" host = a\tport=1 port=2 "), "host<a>port<2>");
        assert_eq!(read(r"password='a \'b\\' user=c\ d"), r"password<a 'b\>user<c d>");
        assert_eq!(read("user='' password=x://y"), "password<x://y>user<>");
    }

    #[test]
    fn paths_are_not_connection_strings() {
        for path in ["postgres.db", "./a=b.db", "me@home.db", "data"] {
            assert!(!resembles(path), "{path}");
        }
    }
}
