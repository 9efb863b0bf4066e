//! What a caller's own words about a claim can earn: its basis, and its zone's ceiling.
//!
//! The words are only sorted, never verified, so whatever is not plainly a source counts as less.

use crate::model::{Tag, Zone};

// A hyphen joins the words of a phrase.

/// Words that admit to a guess.
const HUNCH: &str = "assume assumed assuming assumption believe feel feeling feels guess guessed \
    gut hope hunch intuition maybe obvious obviously think trust-me vibes";
/// Words that draw a conclusion.
const REASONING: &str = "because extrapolated follows hence implies likely must probably should \
    so suggests therefore thus would";
/// Words that name something a reader could look up.
const SOURCE: &str = "according announcement article catalog changelog contract dashboard \
    dictionary doc docs document documentation documented email filing guide handbook http https \
    invoice log logs manual matrix memo notes page paper policy published readme records \
    reference report rfc runbook schema section see source spec specification standard table \
    ticket website wiki";
/// Words that name a measurement or a study.
const MEASUREMENT: &str = "a-b-test analytics benchmark benchmarked benchmarks experiment \
    explain-analyze load-test measured measurement measurements metrics pgbench profiled \
    profiler profiling research studies study survey telemetry timed";
/// Words that take back a source or a measurement that follows them.
const DENIAL: &str = "never no nobody not t will without";
/// How many words a denial reaches: "has not yet been measured".
const DENIAL_REACH: usize = 3;

/// What kind of support a basis describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Support {
    Nothing,
    Reasoning,
    Source,
    Measurement,
}

impl Support {
    pub(super) fn of(basis: &str) -> Self {
        let lower = basis.to_lowercase();
        let words: Vec<&str> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let names = |list: &str| list.split(' ').any(|phrase| affirms(&words, phrase));
        let admits = |list: &str| list.split(' ').any(|p| places(&words, p).next().is_some());
        if words.is_empty() || admits(HUNCH) {
            Self::Nothing
        } else if admits(REASONING) {
            Self::Reasoning
        } else if names(MEASUREMENT) {
            Self::Measurement
        } else if names(SOURCE) || (has_proper_name(basis) && !admits(DENIAL)) {
            Self::Source
        } else {
            Self::Reasoning
        }
    }

    pub(super) fn earns(self) -> Tag {
        match self {
            Self::Nothing => Tag::Guess,
            Self::Reasoning => Tag::Inference,
            Self::Source | Self::Measurement => Tag::Fact,
        }
    }
}

/// Whether it names an organisation or a work, as "the FAA's registry" does. One capital inside a
/// sentence is as likely a place or a month.
fn has_proper_name(basis: &str) -> bool {
    let letters = basis.split(['.', '!', '?']).flat_map(|one| one.trim_start().chars().skip(1));
    letters.filter(|letter| letter.is_uppercase() && *letter != 'I').count() > 1
}

/// Where `phrase` starts among `words`.
fn places<'a>(words: &'a [&str], phrase: &'a str) -> impl Iterator<Item = usize> + 'a {
    let parts: Vec<&str> = phrase.split('-').collect();
    (0..words.len()).filter(move |start| words[*start..].starts_with(&parts))
}

fn affirms(words: &[&str], phrase: &str) -> bool {
    places(words, phrase).any(|start| {
        let before = &words[start.saturating_sub(DENIAL_REACH)..start];
        !DENIAL.split(' ').any(|denial| before.contains(&denial))
    })
}

/// The highest tag that a zone allows, and the rule in words.
pub(super) fn ceiling(zone: Zone, measured: bool) -> Option<(Tag, &'static str)> {
    Some(match zone {
        Zone::Timeline => (Tag::Guess, "A claim about a timeline is at best a guess."),
        Zone::TeamCapacity => (Tag::Guess, "A claim about team capacity is at best a guess."),
        Zone::Compatibility => {
            (Tag::Inference, "A claim about compatibility is at best an inference.")
        }
        Zone::Performance | Zone::UserBehaviour if measured => return None,
        Zone::Performance => {
            (Tag::Guess, "A claim about performance is a guess without a measurement or a study.")
        }
        Zone::UserBehaviour => (
            Tag::Guess,
            "A claim about user behaviour is a guess without a measurement or a study.",
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_basis_is_sorted_by_its_words_and_goes_down_in_doubt() {
        for (basis, support) in [
            ("  ", Support::Nothing),
            ("I think the docs say so", Support::Nothing),
            ("the last one did", Support::Reasoning),
            ("the report shows growth, so it will go on", Support::Reasoning),
            ("we haven't measured it", Support::Reasoning),
            ("obviously", Support::Nothing),
            ("it went the same way in Germany", Support::Reasoning),
            ("no benchmark yet", Support::Reasoning),
            ("https://example.com/fleet", Support::Source),
            ("The 2013 annual report, page 4", Support::Source),
            ("Bureau of Transportation Statistics", Support::Source),
            ("Measured with pgbench on staging", Support::Measurement),
            ("an A/B test in May", Support::Measurement),
        ] {
            assert_eq!(Support::of(basis), support, "{basis}");
        }
    }
}
