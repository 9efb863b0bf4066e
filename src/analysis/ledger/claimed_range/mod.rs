//! The true values that would bear a claim out. Its keys say which. Its text gives the precision,
//! and must not say anything else.

use std::ops::RangeInclusive;

use super::prose::{Mention, Prose, Side, numbers_in};
use crate::model::{Claim, Quantity};

/// Trailing zeros may be rounding or luck. In a number that is not called rough they stand for no
/// more than this share of it, so that "20 rows" is not confirmed by 24.
const PLAIN_SLACK: f64 = 0.05;
/// The same for a rough number, so that "about 1,000" is not confirmed by 500.
const ROUGH_SLACK: f64 = 0.25;
/// How far "almost all" and "almost none" reach.
const NEARLY: f64 = 0.05;
/// The relative error of floating point, which must not decide a verdict.
const NOISE: f64 = 1e-9;
/// Between units of time, size and money: "3 hours" may be a mean of 180.
const UNITS: [f64; 10] = [1.0, 7.0, 12.0, 24.0, 60.0, 100.0, 1e3, 1024.0, 3600.0, 86400.0];

type Range = RangeInclusive<f64>;

const ANY: Range = f64::NEG_INFINITY..=f64::INFINITY;

/// What is claimed of a number.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Stated {
    pub(super) quantity: Quantity,
    /// `None` when only bounds are claimed.
    value: Option<f64>,
    range: Range,
    /// What the text may mean. One of these must hold too, so none means that it is unclear.
    in_words: Vec<Range>,
    /// Where the text may be right although the number alone is not.
    excused: Option<Range>,
}

impl Stated {
    /// `sql` is all the conditions that the claim is about.
    pub(super) fn of(claim: &Claim, sql: &str) -> Option<Self> {
        let (quantity, value) = claim.number()?;
        let (low, high) = match (claim.at_least, claim.at_most) {
            (None, None) => return Some(Self::of_number(quantity, value?, &claim.text, sql)),
            (low, high) => (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)),
        };
        let prose = Prose::new(&claim.text, sql);
        let own = |number: f64| Some((own_mention(&prose, quantity, number)?, number));
        let own: Vec<_> = [low, high].into_iter().chain(value).filter_map(own).collect();
        let meant = own.iter().try_fold(ANY, |all, (mention, number)| {
            let is_an_end = mention.hint.is_none() && own.len() > 1 && mention.negations == 0;
            let one = if is_an_end { ANY } else { meaning(quantity, *number, mention)? };
            Some(all.start().max(*one.start())..=all.end().min(*one.end()))
        });
        let in_words = match own.is_empty() {
            true => other_meanings(&prose, quantity, high == 0.0, sql),
            false => Vec::from_iter(meant),
        };
        Some(Self { quantity, value: None, range: low..=high, in_words, excused: None })
    }

    /// A number with no bounds is held to the precision in which the text writes it.
    pub(super) fn of_number(quantity: Quantity, value: f64, text: &str, sql: &str) -> Self {
        let prose = Prose::new(text, sql);
        let stated = |range, in_words, excused| Self {
            quantity,
            value: Some(value),
            range,
            in_words,
            excused,
        };
        let Some(mention) = own_mention(&prose, quantity, value) else {
            let range = around(quantity, value, None, prose.is_rough());
            return stated(range, other_meanings(&prose, quantity, value == 0.0, sql), None);
        };
        let is_rough = mention.is_rough || mention.digits.is_none() && prose.is_rough();
        let point = around(quantity, value, Some(&mention), is_rough);
        let meant = meaning(quantity, value, &mention).filter(|_| mention.negations == 0);
        let meant = meant.map(|range| if mention.hint.is_some() { range } else { ANY });
        match (mention.bound, mention.hint, mention.negations) {
            (_, None, _) => stated(point, Vec::from_iter(meant), None),
            (Some(side), _, 0) => {
                stated(beyond(quantity, value, side), Vec::from_iter(meant), None)
            }
            _ => stated(point, Vec::from_iter(meant.clone()), meant.or(Some(ANY))),
        }
    }

    /// Whether some value from `low` to `high` bears the claim out.
    pub(super) fn meets(&self, low: f64, high: f64) -> bool {
        self.overlaps(&self.range, low, high)
    }

    /// Whether the text is sure to be true of such a value too.
    pub(super) fn text_allows(&self, low: f64, high: f64) -> bool {
        self.in_words.iter().any(|range| self.overlaps(range, low, high))
    }

    /// Whether the text may be true of one, whatever the number is.
    pub(super) fn text_excuses(&self, low: f64, high: f64) -> bool {
        self.excused.iter().any(|range| self.overlaps(range, low, high))
    }

    /// The claimed number, or of claimed bounds the value that is nearest to `found`.
    pub(super) fn nearest(&self, found: f64) -> f64 {
        self.value.unwrap_or(found.max(*self.range.start()).min(*self.range.end()))
    }

    /// "900", "at least 900" or "from 800 to 900".
    pub(super) fn words(&self) -> String {
        match (self.value, *self.range.start(), *self.range.end()) {
            (Some(value), ..) => value.to_string(),
            (_, low, f64::INFINITY) => format!("at least {low}"),
            (_, f64::NEG_INFINITY, high) => format!("at most {high}"),
            (_, low, high) => format!("from {low} to {high}"),
        }
    }

    fn overlaps(&self, range: &Range, low: f64, high: f64) -> bool {
        let noise = |end: f64| if end.is_finite() { noise(self.quantity, end) } else { 0.0 };
        let (start, end) = (*range.start(), *range.end());
        start <= end && start - noise(start) <= high && low <= end + noise(end)
    }
}

/// Where the text writes one of the claim's own numbers.
fn own_mention(prose: &Prose, quantity: Quantity, value: f64) -> Option<Mention> {
    let is_it =
        |number: f64| value.is_finite() && (number - value.abs()).abs() <= value.abs() * NOISE;
    let (numerals, fractions): (Vec<_>, Vec<_>) =
        prose.mentions().partition(|it| it.digits.is_some());
    let numeral = numerals.into_iter().find_map(|mention| {
        let scale = [mention.scale, 1.0].into_iter().find(|scale| is_it(mention.number * scale))?;
        Some(Mention { scale, ..mention })
    });
    let is_near = |it: &Mention| quantity == Quantity::Share && (it.number - value).abs() <= NEARLY;
    numeral.or_else(|| fractions.into_iter().find(is_near))
}

/// What a text that lacks the claim's numbers may mean. It may give another number in their place.
fn other_meanings(prose: &Prose, quantity: Quantity, claims_none: bool, sql: &str) -> Vec<Range> {
    if prose.says_some() {
        return vec![beyond(quantity, 0.0, Side::Above)];
    }
    let in_sql = numbers_in(sql);
    let is_rival = |it: &Mention| {
        let is_share = it.digits.is_none() || it.number * it.scale < 1.0 || it.scale < 1.0;
        let fits = quantity == Quantity::Mean && it.digits.is_some()
            || is_share == (quantity == Quantity::Share);
        // "None of the 912" and "all 912" are about another number.
        fits && !claims_none && !in_sql.contains(&it.number)
    };
    let rivals: Vec<_> = prose.mentions().filter(is_rival).collect();
    if rivals.is_empty() {
        return Vec::from_iter((!prose.may_deny(claims_none)).then_some(ANY));
    }
    let units = if quantity == Quantity::Mean { &UNITS[..] } else { &UNITS[..1] };
    let factors = units.iter().flat_map(|unit| [*unit, unit.recip()]);
    let converted = rivals.iter().flat_map(|rival| {
        factors.clone().map(|factor| Mention { scale: rival.scale * factor, ..rival.clone() })
    });
    converted.filter_map(|it| meaning(quantity, it.number * it.scale, &it)).collect()
}

/// What the words around a number say of the truth, unless they are unclear.
fn meaning(quantity: Quantity, value: f64, mention: &Mention) -> Option<Range> {
    match (mention.hint, mention.negations) {
        _ if mention.is_unclear => None,
        (None, 0) => Some(around(quantity, value, Some(mention), mention.is_rough)),
        (Some(side), 0) => Some(beyond(quantity, value, side)),
        (Some(side), 1) => Some(beyond(quantity, value, side.denied())),
        _ => None,
    }
}

fn around(quantity: Quantity, value: f64, mention: Option<&Mention>, is_rough: bool) -> Range {
    let written = mention.and_then(|mention| Some((mention.digits.clone()?, mention.scale)));
    let (digits, scale) = written.unwrap_or((value.to_string(), 1.0));
    let is_rough = is_rough || scale > 1.0;
    let (last_digit, last_significant) = places(&digits);
    let mut slack = last_digit * scale / 2.0;
    if !mention.is_some_and(|mention| mention.is_exact) {
        let most = value.abs() * if is_rough { ROUGH_SLACK } else { PLAIN_SLACK };
        slack = slack.max((last_significant * scale / 2.0).min(most));
    }
    if quantity == Quantity::Share && (value == 0.0 || value == 1.0) {
        slack = if is_rough { NEARLY } else { 0.0 };
    }
    value - slack..=value + slack
}

fn beyond(quantity: Quantity, value: f64, side: Side) -> Range {
    // A strict bound must leave the number itself out, noise and all.
    let margin = 2.0 * noise(quantity, value);
    match side {
        Side::AtLeast => value..=f64::INFINITY,
        Side::Above => (value + margin).next_up()..=f64::INFINITY,
        Side::AtMost => f64::NEG_INFINITY..=value,
        Side::Below => f64::NEG_INFINITY..=(value - margin).next_down(),
    }
}

fn noise(quantity: Quantity, value: f64) -> f64 {
    if quantity == Quantity::Count { 0.0 } else { value.abs() * NOISE }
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
mod tests;
