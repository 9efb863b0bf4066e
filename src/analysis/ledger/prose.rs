//! The one place that reads a claim's English: its numbers, the words that bound them, and the words
//! that deny them.

/// No claim needs more words, and each number is held against all of them.
const MOST_WORDS: usize = 200;

const ROUGH: &str = "about almost approx approximately around circa nearly roughly ~";
const EXACT: &str = "exactly precisely";
/// Words just before a number that make a bound of it. A hyphen joins the words of a phrase.
const BOUNDS: [(Side, &str); 4] = [
    (Side::AtLeast, "at-least no-fewer-than no-less-than not-less-than"),
    (Side::Above, "more-than greater-than over above"),
    (Side::AtMost, "at-most up-to no-more-than not-more-than"),
    (Side::Below, "fewer-than less-than under below"),
];
/// Words that may do so, before it or shortly after. They can only withhold a verdict.
const HINTS: [(Side, &str, &str); 4] = [
    (
        Side::AtLeast,
        "least minimum min upwards ≥ >-=",
        "+ plus or-more or-greater or-higher or-above or-over and-up least minimum",
    ),
    (
        Side::Above,
        "> more greater higher larger bigger over above beyond past excess exceed exceeds exceeded exceeding surpasses tops outnumber outnumbers",
        "",
    ),
    (
        Side::AtMost,
        "most maximum max up-to within capped ≤ <-=",
        "or-fewer or-less or-lower or-below or-under at-most maximum",
    ),
    (Side::Below, "< fewer less lower smaller under below beneath short shy", ""),
];
/// Words that may stand between a hint and its number.
const FILLERS: &str = "than of at is a the $ :";
/// How many words after a number a hint may end: "100 active users or more".
const HINT_REACH: usize = 4;
/// Words beside a number that make it a term of another: "twice 50", "50 more than last year".
const BEFORE_A_TERM: &str = "twice double triple times but by from unlike ≠ !-=";
const AFTER_A_TERM: &str = "more fewer less times too is-not was-not";
/// Words that deny what follows them.
const NEGATIONS: &str = "not never neither nor nowhere cannot hardly scarcely outside other-than doesnt dont isnt arent";
/// Those that as often describe the rows: "users with no email".
const ABSENCES: &str = "no none nobody nothing without";
/// Words that put the whole claim in question.
const DENIALS: &str = "? untrue myth doubt doubtful unlikely deny denies is-false was-false is-wrong was-wrong is-incorrect not-true not-correct not-right not-the-case no-way";
const SOME: &str = "not-empty not-zero not-none";
const NOT_ALL: &str = "not-all not-every not-everyone not-always";
const FRACTIONS: [(&str, f64); 5] =
    [("half", 2.0), ("third", 3.0), ("quarter", 4.0), ("fifth", 5.0), ("tenth", 10.0)];
const NUMERATORS: [(&str, f64); 7] = [
    ("a", 1.0),
    ("one", 1.0),
    ("two", 2.0),
    ("three", 3.0),
    ("four", 4.0),
    ("nine", 9.0),
    ("-", 1.0),
];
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

/// On which side of a number the truth is said to lie.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    AtLeast,
    Above,
    AtMost,
    Below,
}

impl Side {
    pub(super) fn denied(self) -> Self {
        match self {
            Self::AtLeast => Self::Below,
            Self::Above => Self::AtMost,
            Self::AtMost => Self::Above,
            Self::Below => Self::AtLeast,
        }
    }
}

/// A number in the text, and what the words around it make of it.
#[derive(Debug, Clone)]
pub(super) struct Mention {
    /// As written, or `None` for a share in words, such as "a third".
    pub(super) digits: Option<String>,
    pub(super) number: f64,
    /// What the word after it multiplies it by.
    pub(super) scale: f64,
    pub(super) is_rough: bool,
    pub(super) is_exact: bool,
    /// It is surely a bound.
    pub(super) bound: Option<Side>,
    /// It may be one.
    pub(super) hint: Option<Side>,
    /// How many words before it deny it.
    pub(super) negations: usize,
    /// Other words may change its meaning.
    pub(super) is_unclear: bool,
}

/// A text's numerals, words and signs.
pub(super) struct Prose {
    words: Vec<String>,
    /// The SQL behind the claim has a negative test, which a negative in the text may describe.
    has_negative_sql: bool,
}

impl Prose {
    pub(super) fn new(text: &str, sql: &str) -> Self {
        let text = text.to_lowercase().replace('’', "'").replace("n't", " not");
        let has_negative_sql = has(&words(sql), "not null false 0 no <-> !-= '-'");
        let mut words = words(&text);
        if words.len() > MOST_WORDS {
            // What is not read may deny the rest.
            words.truncate(MOST_WORDS);
            words.push("?".to_owned());
        }
        Self { words, has_negative_sql }
    }

    pub(super) fn is_rough(&self) -> bool {
        has(&self.words, ROUGH)
    }

    /// Whether it says "not empty" or the like, and denies nothing else.
    pub(super) fn says_some(&self) -> bool {
        has(&self.words, SOME) && count(&self.words, NEGATIONS) == 1 && !has(&self.words, DENIALS)
    }

    /// Whether a text with no number may deny the claim. Every negative agrees with one of none.
    pub(super) fn may_deny(&self, claims_none: bool) -> bool {
        has(&self.words, DENIALS)
            || has(&self.words, NOT_ALL)
            || !claims_none && self.has_stray_negative(&self.words)
    }

    pub(super) fn mentions(&self) -> impl Iterator<Item = Mention> {
        self.words.iter().enumerate().filter_map(|(at, word)| {
            if word.starts_with(|first: char| first.is_ascii_digit()) {
                let scale = SCALES.iter().find(|(name, _)| has(self.after(at, 1), name));
                let mention =
                    self.between(at, at + usize::from(scale.is_some()), word.parse().ok()?);
                let scale = scale.map_or(1.0, |(_, scale)| *scale);
                return Some(Mention { digits: Some(word.clone()), scale, ..mention });
            }
            let (_, parts) =
                FRACTIONS.iter().find(|(name, _)| *name == word.trim_end_matches('s'))?;
            let numerator =
                |word: &String| Some(NUMERATORS.iter().find(|(name, _)| name == word)?.1);
            let before: Vec<f64> = self.words[..at].iter().rev().map_while(numerator).collect();
            Some(self.between(at - before.len(), at, before.iter().product::<f64>() / parts))
        })
    }

    /// The number that the words from `first` to `last` spell.
    fn between(&self, first: usize, last: usize, number: f64) -> Mention {
        let (before, after) = (&self.words[..first], self.after(last, usize::MAX));
        let bounds = BOUNDS.iter().map(|(side, phrases)| (ending(before, phrases), *side));
        let bound = bounds.filter(|(length, _)| *length > 0).max_by_key(|(length, _)| *length);
        let is_filler =
            |word: &&String| FILLERS.split(' ').chain(ROUGH.split(' ')).any(|it| it == *word);
        let unfilled = &before[..first - before.iter().rev().take_while(is_filler).count()];
        let hint = HINTS.iter().find(|(_, leading, trailing)| {
            ending(unfilled, leading) > 0 || has(self.after(last, HINT_REACH), trailing)
        });
        let own_words = &self.words[last + 1..next_number(&self.words, last)];
        let next_bound = BOUNDS.iter().map(|(_, phrases)| ending(own_words, phrases)).max();
        let own_words = &own_words[..own_words.len() - next_bound.unwrap_or(0)];
        let earlier = &before[..first - bound.map_or(0, |(length, _)| length)];
        let side = bound.map(|(_, side)| side).or(hint.map(|(side, ..)| *side));
        // "No greater than 5" denies its bound, and "users with no email: 5" denies nothing.
        let absences =
            match side.is_some() || ending(earlier, ABSENCES) > 0 || !self.has_negative_sql {
                true => count(earlier, ABSENCES),
                false => 0,
            };
        Mention {
            digits: None,
            number,
            scale: 1.0,
            is_rough: ending(before, ROUGH) > 0,
            is_exact: ending(before, EXACT) > 0,
            bound: bound.map(|(_, side)| side),
            hint: side,
            negations: count(earlier, NEGATIONS) + absences,
            is_unclear: has(&self.words, DENIALS)
                || self.has_stray_negative(own_words)
                || ending(before, BEFORE_A_TERM) > 0
                    && next_number(&self.words, last) == self.words.len()
                || starts(after, AFTER_A_TERM),
        }
    }

    fn after(&self, at: usize, most: usize) -> &[String] {
        let rest = &self.words[at + 1..];
        &rest[..most.min(rest.len())]
    }

    fn has_stray_negative(&self, words: &[String]) -> bool {
        !self.has_negative_sql && (has(words, NEGATIONS) || has(words, ABSENCES))
    }
}

/// Where the next numeral stands, or else the end. The words after it are about that one.
fn next_number(words: &[String], after: usize) -> usize {
    let is_numeral = |at: &usize| words[*at].starts_with(|first: char| first.is_ascii_digit());
    (after + 1..words.len()).find(is_numeral).unwrap_or(words.len())
}

/// The numbers that SQL holds, which a text may repeat to describe a condition.
pub(super) fn numbers_in(sql: &str) -> Vec<f64> {
    words(sql).iter().filter_map(|word| word.parse().ok()).collect()
}

fn phrases(list: &str) -> impl Iterator<Item = Vec<&str>> {
    list.split_whitespace().map(|phrase| phrase.split('-').collect())
}

fn starts(words: &[String], list: &str) -> bool {
    phrases(list).any(|phrase| words.get(..phrase.len()).is_some_and(|start| start == phrase))
}

fn count(words: &[String], list: &str) -> usize {
    phrases(list)
        .map(|phrase| words.windows(phrase.len()).filter(|run| *run == phrase).count())
        .sum()
}

fn has(words: &[String], list: &str) -> bool {
    count(words, list) > 0
}

/// How many words the longest phrase has that `words` ends with.
fn ending(words: &[String], list: &str) -> usize {
    let ends = |phrase: &Vec<&str>| words[words.len().saturating_sub(phrase.len())..] == phrase[..];
    phrases(list).filter(ends).map(|phrase| phrase.len()).max().unwrap_or(0)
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
            // The digit of a name such as Q1 is no number.
            '0'..='9' => previous.is_alphanumeric() || previous == '.',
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
