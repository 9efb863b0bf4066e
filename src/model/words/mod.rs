//! Numbers and a user's text, as they are written in a sentence.

use unicode_width::UnicodeWidthChar;

use crate::model::{Figure, Method};

/// No sample or statistic earns a third significant digit.
pub(crate) const ROUGH_DIGITS: i32 = 2;
/// An interval wider than a factor of four leaves even the second digit meaningless.
const ONE_DIGIT_WIDTH_BITS: f64 = 2.0;
/// Enough of a description to know it by, and short enough for two in a sentence.
const QUOTED_COLUMNS: usize = 70;
/// Stands for a number that is undefined or infinite.
pub(crate) const UNKNOWN: &str = "n/a";

/// "1,234" when the figure is exact, and otherwise "about 2.1 million".
pub(crate) fn count(figure: Figure) -> String {
    if figure.is_measured() { digits(figure) } else { format!("about {}", digits(figure)) }
}

/// The figure's number alone, with no more digits than it has.
pub(crate) fn digits(figure: Figure) -> String {
    if figure.is_measured() {
        return whole(figure.count());
    }
    let count = figure.count() as f64;
    let coarse = significant(count, 1, f64::round);
    let inside = coarse >= figure.low() as f64 && figure.high().is_none_or(|h| coarse <= h as f64);
    // The catalog's size is close, although logic alone can hardly bound it.
    let is_vague = figure.width_bits() > ONE_DIGIT_WIDTH_BITS && figure.method() != Method::Catalog;
    rough(if inside && is_vague { coarse } else { count })
}

/// "1 row", "about 300 rows".
pub(crate) fn rows(figure: Figure) -> String {
    format!("{} {}", count(figure), if figure.count() == 1 { "row" } else { "rows" })
}

/// "1 statement", "12 statements", for a noun whose plural takes an s.
pub(crate) fn plural(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", whole(number), if number == 1 { "" } else { "s" })
}

/// "900 to 1,500" or "at least 30", rounded outwards. An exact figure gives "exactly 1,234".
pub(crate) fn interval(figure: Figure) -> String {
    if figure.is_measured() {
        return format!("exactly {}", whole(figure.count()));
    }
    let low = figure.low() as f64;
    let is_statistic = matches!(figure.method(), Method::Planner | Method::Catalog);
    match figure.high() {
        // A limit that a sampled count surely fills.
        Some(high) if high == figure.low() => format!("most likely {}", whole(high)),
        Some(high) if figure.low() == 0 && is_statistic => {
            format!("at most {}", rough(significant(high as f64, ROUGH_DIGITS, f64::ceil)))
        }
        Some(high) => range(low, high as f64),
        None if figure.low() == 0 => "no known bound".to_owned(),
        None => format!("at least {}", rough(significant(low, ROUGH_DIGITS, f64::floor))),
    }
}

/// "0.8 to 1.3" or "1.9 to 2.3 million", rounded outwards, of numbers that are not negative.
pub(crate) fn range(low: f64, high: f64) -> String {
    let low = rough(significant(low, ROUGH_DIGITS, f64::floor));
    if !high.is_finite() {
        return format!("at least {low}");
    }
    let high = rough(significant(high, ROUGH_DIGITS, f64::ceil));
    let scale = high.trim_start_matches(|letter| letter != ' ');
    // "1 to 2 million" could start at one row, so a whole number keeps its scale.
    let short = low.strip_suffix(scale).filter(|number| number.contains('.'));
    format!("{} to {high}", short.unwrap_or(&low))
}

/// "1,234,567".
pub(crate) fn whole(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", whole(thousands), number % 1000),
    }
}

/// Two significant digits: "0.033", "4.5", "58,000", "2.1 million".
pub(crate) fn rough(number: f64) -> String {
    const SCALES: [(f64, &str); 3] = [(1e12, "trillion"), (1e9, "billion"), (1e6, "million")];
    /// Outside this range the zeros are too many to count by eye.
    const WRITTEN_OUT: std::ops::Range<f64> = 1e-7..1e15;
    if !number.is_finite() {
        return UNKNOWN.to_owned();
    }
    let size = significant(number.abs(), ROUGH_DIGITS, f64::round);
    let sign = if number < 0.0 { "-" } else { "" };
    if number != 0.0 && !WRITTEN_OUT.contains(&size) {
        return format!("{number:.1e}");
    }
    match SCALES.iter().find(|(scale, _)| size >= *scale) {
        Some((scale, name)) => format!("{sign}{} {name}", size / scale),
        None if size >= 10.0 => format!("{sign}{}", whole(size as u64)),
        None => format!("{sign}{size}"),
    }
}

/// A share as "17%", "0.033%" or "99.7%". Only 0 gives "0%", and only 1 gives "100%".
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if !percent.is_finite() => UNKNOWN.to_owned(),
        percent if share < 1.0 && percent > 99.9 => ">99.9%".to_owned(),
        percent if share < 1.0 && percent >= 99.5 => format!("{percent:.1}%"),
        percent => format!("{}%", rough(percent)),
    }
}

/// A share with no decimals: "17%", "under 1%", "over 99%".
pub(crate) fn whole_percent(share: f64) -> String {
    match (share * 100.0).round() {
        percent if !percent.is_finite() => UNKNOWN.to_owned(),
        0.0 if share > 0.0 => "under 1%".to_owned(),
        100.0 if share < 1.0 => "over 99%".to_owned(),
        percent => format!("{}%", percent + 0.0),
    }
}

/// "512 B", "1.5 MiB", "32 MiB".
pub(crate) fn bytes(bytes: u64) -> String {
    let (mut size, mut unit) = (bytes as f64, "B");
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
        if size.round() < 1024.0 {
            break;
        }
        (size, unit) = (size / 1024.0, larger);
    }
    let size = if size < 10.0 { (size * 10.0).round() / 10.0 } else { size.round() };
    format!("{size} {unit}")
}

/// "a", "a and b", "a, b and c".
pub(crate) fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

/// "a, b and 3 more", unless there are no items.
pub(crate) fn list_first(mut items: impl Iterator<Item = String>, most: usize) -> Option<String> {
    let mut shown: Vec<_> = items.by_ref().take(most).collect();
    let more = items.count() as u64;
    shown.extend((more > 0).then(|| format!("{} more", whole(more))));
    (!shown.is_empty()).then(|| list(&shown))
}

/// The text, or its start and "…", in at most `columns` columns of a terminal.
pub(crate) fn shorten(text: &str, columns: usize) -> String {
    let (mut used, mut kept) = (0, 0);
    for (at, character) in text.char_indices() {
        // A character of no width still counts, so that the result's length is bounded too.
        used += character.width().unwrap_or(1).max(1);
        if used > columns {
            return format!("{}…", text[..kept].trim_end());
        }
        if used < columns {
            kept = at + character.len_utf8();
        }
    }
    text.to_owned()
}

/// A description within a sentence: in quotes, on one line, and cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", shorten(&plain(text), QUOTED_COLUMNS))
}

/// The text on one line, with nothing in it that a terminal would obey. A line break and the
/// indent after it become a space, and other control characters are spelt out, as in `\u{1b}`.
pub(crate) fn plain(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    let mut in_break = false;
    for character in text.trim_end_matches(['\n', '\r']).chars() {
        match character {
            '\n' | '\r' | '\t' | ' ' if in_break => continue,
            '\n' | '\r' | '\t' => line.push(' '),
            _ if is_unprintable(character) => line.extend(character.escape_unicode()),
            _ => line.push(character),
        }
        in_break = matches!(character, '\n' | '\r');
    }
    line
}

/// The same for text that keeps its lines and tabs.
pub(crate) fn plain_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(plain).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Whether a character moves the cursor or reorders its neighbours, and shows nothing itself.
pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text as one argument of a POSIX shell. No argument can hold a NUL, so those are dropped.
pub(crate) fn shell(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).map(String::from).unwrap_or_default()
}

/// A number that is not negative, cut to `digits` significant digits by `round`.
pub(crate) fn significant(number: f64, digits: i32, round: fn(f64) -> f64) -> f64 {
    if !number.is_normal() {
        return 0.0;
    }
    // Only whole powers of ten are exact, so a small number is multiplied and a large one divided.
    let shift = digits - 1 - number.log10().floor() as i32;
    let power = 10f64.powi(shift.abs());
    if power.is_infinite() {
        return number;
    } else if shift <= 0 {
        return round(number / power) * power;
    }
    // 0.14 times 100 is a hair over 14, and must not be rounded up for that.
    let scaled = number * power;
    if scaled.round() / power == number { number } else { round(scaled) / power }
}

#[cfg(test)]
mod tests;
