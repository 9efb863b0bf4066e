//! Names and numbers, as spreadsheets write them in cells.

use std::borrow::Cow;

/// Whether a header's cell is `name`, which is in lower case: `Tokens in` is `tokens_in`.
pub(crate) fn same_name(cell: &str, name: &str) -> bool {
    let fold =
        |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    let cell = cell.trim();
    cell.len() == name.len() && cell.bytes().map(fold).eq(name.bytes())
}

/// A whole number without what a spreadsheet adds to it: `4,001`, `4001.0` and `4.001E+03` are
/// `4001`. Any other text comes back as it is.
pub(crate) fn plain_number(cell: &str) -> Cow<'_, str> {
    const SEPARATORS: [char; 7] = [',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}'];
    if is_digits(cell) {
        return Cow::Borrowed(cell);
    }
    if let Some(whole) = scientific(cell) {
        return Cow::Owned(whole);
    }
    let whole = match cell.rsplit_once(['.', ',']) {
        // Three zeros may be a group of thousands.
        Some((whole, "000")) if whole.len() <= 3 || !is_digits(whole) => cell,
        Some((whole, zeros)) if is_digits(zeros) && zeros.trim_matches('0').is_empty() => whole,
        _ => cell,
    };
    let grouped = whole.split(SEPARATORS).enumerate().all(|(position, group)| {
        is_digits(group) && if position == 0 { group.len() <= 3 } else { group.len() == 3 }
    });
    if grouped || is_digits(whole) {
        Cow::Owned(whole.replace(SEPARATORS, ""))
    } else {
        Cow::Borrowed(cell)
    }
}

/// The whole number that a cell such as `2.356E+03` spells. It may have been rounded on the way.
pub(crate) fn scientific(cell: &str) -> Option<String> {
    let (digits, exponent) = cell.split_once("E+").or_else(|| cell.split_once("e+"))?;
    let number: f64 = format!("{}e{exponent}", digits.replace(',', ".")).parse().ok()?;
    (number.is_sign_positive() && number.fract() == 0.0).then(|| number.to_string())
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_numbers_lose_their_formatting() {
        for cell in ["4001", "4001.0", "4001,00", "4,001", "4.001", "4 001", "4,001.00"] {
            assert_eq!(plain_number(cell), "4001");
        }
        for cell in ["4001.000", "4001.0000", "4.001E+03", "4,00100E+03", "4.001e+3"] {
            assert_eq!(plain_number(cell), "4001");
        }
        assert_eq!(plain_number("4.000"), "4000");
        for cell in ["4.0015E+03", "1e+999", "12e45", "4.5", "1234.567", "a.0", "4,01", "", "."] {
            assert_eq!(plain_number(cell), cell);
        }
    }
}
