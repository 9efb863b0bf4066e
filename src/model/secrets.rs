//! Hiding the passwords that a user's own text may quote.

use std::ops::Range;

const HIDDEN: &str = "***";
/// What a column such as `has_password` is compared with. Nobody's secret is among them.
const FLAGS: [&str; 10] = ["0", "1", "t", "f", "true", "false", "y", "n", "yes", "no"];

/// The text with `***` for the password in each `scheme://user:password@` and `password=value`.
pub(crate) fn hide(text: &str) -> String {
    let mut secrets: Vec<Range<usize>> = in_urls(text).chain(in_settings(text)).collect();
    secrets.sort_by_key(|secret| secret.start);
    let (mut shown, mut done) = (String::new(), 0);
    for secret in secrets.into_iter().filter(|secret| !secret.is_empty()) {
        if let Some(before) = text.get(done..secret.start) {
            shown += before;
            shown += HIDDEN;
        }
        done = done.max(secret.end);
    }
    shown + &text[done..]
}

/// Whether `hide` has taken something out of the text.
pub(crate) fn has_hidden(text: &str) -> bool {
    in_urls(text).chain(in_settings(text)).any(|secret| text[secret].starts_with(HIDDEN))
}

/// Up to the last `@`, as people paste passwords without escaping them.
fn in_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends_url = |letter: char| letter.is_whitespace() || matches!(letter, '\'' | '"');
    text.match_indices("://").filter_map(move |(at, separator)| {
        let start = at + separator.len();
        let url = text[start..].split("://").next()?.split(ends_url).next()?;
        let (login, _) = url.rsplit_once('@')?;
        let (user, _) = login.split_once(':').filter(|(user, _)| !user.contains('/'))?;
        Some(start + user.len() + 1..start + login.len())
    })
}

/// `password=x`, `PGPASSWORD=x` and `password = 'x y'`, but not `password = other_column`.
fn in_settings(text: &str) -> impl Iterator<Item = Range<usize>> {
    const KEY: &str = "password";
    let lower = text.to_ascii_lowercase();
    let ends: Vec<usize> = lower.match_indices(KEY).map(|(at, _)| at + KEY.len()).collect();
    let mut done = 0;
    ends.into_iter().filter_map(move |end| {
        let value = text.get(end..).filter(|_| end >= done)?;
        let value =
            value.trim_start_matches(['"', '`', ']']).trim_start().strip_prefix('=')?.trim_start();
        let start = text.len() - value.len();
        let secret = match value.strip_prefix('\'') {
            Some(quoted) => start + 1..start + 1 + quoted_length(quoted),
            None if start == end + 1 => {
                let ends = |letter: char| letter.is_whitespace() || matches!(letter, '&' | '\'');
                start..start + value.find(ends).unwrap_or(value.len())
            }
            None => return None,
        };
        done = secret.end;
        let value = text[secret.clone()].trim_end_matches([')', ',', ';', '"']);
        (!FLAGS.iter().any(|flag| flag.eq_ignore_ascii_case(value))).then_some(secret)
    })
}

/// The bytes before the closing quote. SQL doubles a quote inside, and libpq puts `\` before it.
fn quoted_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        let escapes = matches!(byte, b'\\' | b'\'') && bytes.next_if(|it| it.1 == b'\'').is_some();
        if byte == b'\'' && !escapes {
            return at;
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::hide;

    #[test]
    fn passwords_are_hidden() {
        for (text, shown) in [
            ("see postgres://ann:p@ss/é@db/shop now", "see postgres://ann:***@db/shop now"),
            ("pg://db/shop?password=s3&ssl=1", "pg://db/shop?password=***&ssl=1"),
            ("pg://ann:password=x@db", "pg://ann:***"),
            ("dsn = 'host=db PassWord=s3' and x", "dsn = 'host=db PassWord=***' and x"),
            (r"password = 'a b\'c''d' or y", "password = '***' or y"),
            ("\"password\" = 's3'", "\"password\" = '***'"),
            ("password='unclosed", "password='***"),
        ] {
            assert_eq!(hide(text), shown);
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        for text in [
            "password = old_password",
            "(has_password=0) or has_password = 'Y'",
            "password = '' or password is null",
            "url = 'https://example.com:8080/a' and mail = 'a@b'",
            "https://example.com/a:b@c",
            "postgres://ann@db/shop",
        ] {
            assert_eq!(hide(text), text);
        }
    }
}
