//! The true values that a claimed number allows, given the precision in which it was stated.

/// Trailing zeros may be rounding or luck. In a number that is not called rough they stand for no
/// more than this share of it, so that "20 rows" is not confirmed by 24.
const PLAIN_SLACK: f64 = 0.05;
/// The same for a rough number, so that "about 1,000" is not confirmed by 500.
const ROUGH_SLACK: f64 = 0.25;
/// How far "almost all" and "almost none" reach.
const NEARLY: f64 = 0.05;
/// The relative error of floating point, which must not decide a verdict.
const NOISE: f64 = 1e-9;

const ROUGH: &[&str] =
    &["about", "almost", "approx", "approximately", "around", "circa", "nearly", "roughly", "~"];
const EXACT: &[&str] = &["exactly", "precisely"];
/// Words before a number that make a bound of it.
const BOUNDS: [(Side, &[&str]); 4] = [
    (Side::AtLeast, &["at least", "no fewer than", "no less than", "not less than"]),
    (Side::Above, &["more than", "greater than", "over", "above"]),
    (Side::AtMost, &["at most", "up to", "no more than", "not more than"]),
    (Side::Below, &["fewer than", "less than", "under", "below"]),
];
/// Words that stand for a share, and those that may count them, as in "two thirds".
const FRACTIONS: &[&str] = &["half", "third", "quarter", "fifth", "tenth"];
const NUMERATORS: &[&str] = &["a", "one", "two", "three", "four", "nine", "-"];
const SCALES: &[(&str, f64)] = &[
    ("%", 0.01),
    ("percent", 0.01),
    ("k", 1e3),
    ("thousand", 1e3),
    ("m", 1e6),
    ("million", 1e6),
    ("bn", 1e9),
    ("billion", 1e9),
];

#[derive(Clone, Copy)]
enum Side {
    AtLeast,
    Above,
    AtMost,
    Below,
}

/// What a claimed number is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    Count,
    Share,
    Mean,
}

/// A claimed number, and the true values that would bear it out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Stated {
    pub(super) quantity: Quantity,
    pub(super) value: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Stated {
    /// Reads the precision from the number's digits, and from how `text` writes it.
    pub(super) fn read(quantity: Quantity, value: f64, text: &str) -> Self {
        let words = words(text);
        let written = find_numeral(&words, value);
        let fraction = || find_fraction(&words).filter(|_| quantity == Quantity::Share);
        let start = written.map(|numeral| numeral.position).or_else(fraction);
        let before = &words[..start.unwrap_or(0)];
        let said = |phrases: &[&str]| longest_ending(before, phrases);
        let rough = match written {
            Some(numeral) => said(ROUGH) > 0 || numeral.scale > 1.0,
            None => words.iter().any(|word| ROUGH.contains(&word.as_str())),
        };
        let (digits, scale) = match written {
            Some(numeral) => (words[numeral.position].clone(), numeral.scale),
            None => (value.to_string(), 1.0),
        };
        let (last_digit, last_significant) = places(&digits);
        let mut slack = last_digit * scale / 2.0;
        if said(EXACT) == 0 {
            let most = value.abs() * if rough { ROUGH_SLACK } else { PLAIN_SLACK };
            slack = slack.max((last_significant * scale / 2.0).min(most));
        }
        if quantity == Quantity::Share && (value == 0.0 || value == 1.0) {
            slack = if rough { NEARLY } else { 0.0 };
        }
        let bounds = BOUNDS.iter().filter(|(_, phrases)| said(phrases) > 0);
        let side = bounds.max_by_key(|(_, phrases)| said(phrases)).map(|(side, _)| side);
        // A strict bound must leave the number itself out, noise and all.
        let margin = 2.0 * noise(quantity, value);
        let (low, high) = match side {
            None => (value - slack, value + slack),
            Some(Side::AtLeast) => (value, f64::INFINITY),
            Some(Side::Above) => ((value + margin).next_up(), f64::INFINITY),
            Some(Side::AtMost) => (f64::NEG_INFINITY, value),
            Some(Side::Below) => (f64::NEG_INFINITY, (value - margin).next_down()),
        };
        Self { quantity, value, low, high }
    }

    /// Whether some value from `low` to `high` bears the claim out.
    pub(super) fn meets(self, low: f64, high: f64) -> bool {
        let noise = noise(self.quantity, self.value);
        self.low - noise <= high && low <= self.high + noise
    }
}

fn noise(quantity: Quantity, value: f64) -> f64 {
    if quantity == Quantity::Count { 0.0 } else { value.abs() * NOISE }
}

/// The claimed number as the text writes it.
#[derive(Clone, Copy)]
struct Numeral {
    position: usize,
    /// What the word after it multiplies it by.
    scale: f64,
}

/// The text's numerals, words and signs, in lower case and without thousands separators.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    let lower = text.to_lowercase();
    let mut chars = lower.chars().peekable();
    while let Some(c) = chars.next() {
        let between_digits =
            previous.is_ascii_digit() && chars.peek().is_some_and(char::is_ascii_digit);
        let continues = match c {
            ',' if between_digits => continue,
            '.' => between_digits,
            '0'..='9' => previous.is_ascii_digit() || previous == '.',
            _ => c.is_alphabetic() && previous.is_alphabetic(),
        };
        match words.last_mut() {
            Some(word) if continues => word.push(c),
            _ if !c.is_whitespace() => words.push(c.to_string()),
            _ => {}
        }
        previous = c;
    }
    words
}

fn find_numeral(words: &[String], value: f64) -> Option<Numeral> {
    words.iter().enumerate().find_map(|(position, word)| {
        let number: f64 = word.parse().ok()?;
        let suffix = words.get(position + 1);
        let named = SCALES.iter().find(|(name, _)| suffix.is_some_and(|word| word == name));
        let mut scales = named.map(|(_, scale)| *scale).into_iter().chain([1.0]);
        let scale =
            scales.find(|scale| (number * scale - value.abs()).abs() <= value.abs() * NOISE)?;
        Some(Numeral { position, scale })
    })
}

/// Where a share in words starts, such as "a third".
fn find_fraction(words: &[String]) -> Option<usize> {
    let at = words.iter().position(|word| FRACTIONS.contains(&word.trim_end_matches('s')))?;
    let numerator = words[..at].iter().rev().take_while(|word| NUMERATORS.contains(&word.as_str()));
    Some(at - numerator.count())
}

/// How many words the longest of `phrases` has that `words` ends with.
fn longest_ending(words: &[String], phrases: &[&str]) -> usize {
    let ends_with = |phrase: &str| {
        let mut words = words.iter().rev();
        phrase.rsplit(' ').all(|part| words.next().is_some_and(|word| word == part))
    };
    let endings = phrases.iter().filter(|phrase| ends_with(phrase));
    endings.map(|phrase| phrase.split(' ').count()).max().unwrap_or(0)
}

/// The place values of a numeral's last digit, and of its last digit that is not padding.
fn places(numeral: &str) -> (f64, f64) {
    match numeral.split_once('.') {
        Some((_, decimals)) => {
            let place = 0.1_f64.powf(decimals.len() as f64);
            (place, place)
        }
        None => {
            let zeros = numeral.len() - numeral.trim_end_matches('0').len();
            (1.0, 10_f64.powf(zeros as f64))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity::{Count, Mean, Share};
    use super::*;

    #[test]
    fn a_number_is_held_to_the_precision_in_which_it_was_stated() {
        // The claim, true values that bear it out, and true values that don't.
        type Case = (Quantity, f64, &'static str, &'static [f64], &'static [f64]);
        let cases: &[Case] = &[
            (Count, 900.0, "About 900 flights match", &[850.0, 912.0, 950.0], &[849.0, 951.0]),
            (Count, 900.0, "Exactly 900 flights match", &[900.0], &[899.0, 901.0]),
            (Count, 912.0, "912 flights", &[912.0], &[911.0, 913.0]),
            (Count, 20.0, "20 rows", &[20.0], &[24.0, 16.0]),
            (Count, 1000.0, "roughly 1,000", &[912.0, 1200.0], &[600.0, 1400.0]),
            (Count, 1000.0, "1,000 complaints about fees", &[1040.0], &[1200.0]),
            (Count, 2.1e6, "2.1 million rows", &[2_140_000.0], &[2_160_000.0]),
            (Count, 2e6, "2.0M rows", &[2_040_000.0], &[2_200_000.0]),
            (Count, 1e10 + 1.0, "", &[1e10 + 1.0], &[1e10 + 2.0]),
            (Count, 0.0, "None match", &[0.0], &[1.0]),
            (Count, 900.0, "At least 900 match", &[900.0, 5000.0], &[899.0]),
            (Count, 900.0, "No more than 900 match", &[0.0, 900.0], &[901.0]),
            (Count, 0.0, "More than 0 match", &[1.0], &[0.0]),
            (Share, 0.5, "More than half did", &[0.51, 0.9], &[0.5, 0.48]),
            (Share, 0.67, "Under two-thirds did", &[0.2], &[0.7]),
            (Count, 900.0, "900 were more than 2 hours late", &[912.0], &[5000.0]),
            (Share, 0.33, "A third left Newark", &[1.0 / 3.0, 0.325, 0.335], &[0.34, 0.32]),
            (Share, 0.3, "About 30% did", &[1.0 / 3.0], &[0.36]),
            (Share, 0.3, "30.0% did", &[0.3004], &[0.301]),
            (Share, 0.5, "Half did", &[0.54], &[0.56]),
            (Share, 1.0, "All of them did", &[1.0], &[0.999, 0.6]),
            (Share, 1.0, "Almost all did", &[0.97], &[0.9]),
            (Share, 0.0, "None did", &[0.0], &[0.001]),
            (Mean, 180.0, "They average 3 hours late", &[176.0, 184.9], &[174.0, 186.0]),
            (Mean, -2.5, "They gain 2.5 minutes", &[-2.46], &[2.5, -2.6]),
            (Mean, 0.0, "They are on time", &[0.4, -0.4], &[0.6]),
        ];
        for (quantity, value, text, borne_out, missed) in cases {
            let stated = Stated::read(*quantity, *value, text);
            for truth in *borne_out {
                assert!(stated.meets(*truth, *truth), "{text}: {truth} should pass {stated:?}");
            }
            for truth in *missed {
                assert!(!stated.meets(*truth, *truth), "{text}: {truth} should miss {stated:?}");
            }
        }
    }
}
