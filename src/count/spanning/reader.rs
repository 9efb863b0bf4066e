//! The engine as a walk uses it, and the ways in which a walk ends early.

use std::time::Instant;

use crate::engine::Engine;
use crate::engine::probe::{Scalar, Spent, Stop};
use crate::model::Error;

/// A statement may take this share of the time that is left.
const TIME_SHARE: f64 = 0.6;

pub(super) enum Halt {
    /// The walk can't answer, and something else must.
    Declined,
    Fatal(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

pub(super) type Outcome<T> = Result<T, Halt>;

pub(super) struct Reader<'a> {
    pub(super) engine: &'a mut dyn Engine,
    pub(super) seed: u64,
    /// The bytes of all the rounds.
    pub(super) allowance: u64,
    pub(super) page_bytes: f64,
    pub(super) timed_out: bool,
}

impl Reader<'_> {
    pub(super) fn spent(&self) -> u64 {
        self.engine.account().bytes()
    }

    /// What is left until the run has spent `limit`.
    pub(super) fn left(&self, limit: u64) -> u64 {
        limit.saturating_sub(self.spent())
    }

    /// The limit that leaves a step this share of what is left until `limit`.
    pub(super) fn part(&self, share: f64, limit: u64) -> u64 {
        self.spent() + (self.left(limit) as f64 * share.min(1.0)) as u64
    }

    pub(super) fn until(&self) -> Option<Instant> {
        Instant::now().checked_add(self.engine.account().time_left()?.mul_f64(TIME_SHARE))
    }

    /// What ran out, if anything did. An error in a row is for the ladder to trace to its predicate.
    pub(super) fn ran_out(&mut self, stop: Option<Stop>) -> Outcome<Option<Spent>> {
        self.timed_out |= stop == Some(Stop::Spent(Spent::Time));
        match stop {
            Some(Stop::Failed(_)) => Err(Halt::Declined),
            Some(Stop::Spent(spent)) => Ok(Some(spent)),
            None => Ok(None),
        }
    }
}

/// SplitMix64's finaliser, which unlike the standard library's hash is the same in every release.
pub(super) fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub(super) fn hash_text(text: &str) -> u64 {
    let word = |bytes: &[u8]| bytes.iter().fold(1, |word: u64, byte| word << 8 | u64::from(*byte));
    text.as_bytes().chunks(7).fold(0, |hash, bytes| mix(hash ^ word(bytes)))
}

/// A number that stands for these values, NULLs included.
pub(super) fn hash<'a>(values: impl IntoIterator<Item = &'a Scalar>) -> u64 {
    let own = |value: &Scalar| match value {
        Scalar::Null => mix(1),
        Scalar::Integer(number) => *number as u64,
        Scalar::Real(bits) => mix(*bits),
        Scalar::Text(text) => hash_text(text),
    };
    values.into_iter().fold(0, |hash, value| mix(mix(hash) ^ own(value)))
}

/// The same for a key, which matches nothing if any part of it is NULL.
pub(super) fn key<'a>(values: impl Iterator<Item = &'a Scalar> + Clone) -> Option<u64> {
    values.clone().all(|value| *value != Scalar::Null).then(|| hash(values))
}

/// A number between 0 and 1 that depends on these two alone.
pub(super) fn lot(seed: u64, key: u64) -> f64 {
    ((mix(mix(seed) ^ key) >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
}

pub(super) fn number(value: &Scalar) -> Option<f64> {
    match value {
        Scalar::Null => None,
        Scalar::Integer(number) => Some(*number as f64),
        Scalar::Real(bits) => Some(f64::from_bits(*bits)),
        Scalar::Text(text) => text.parse().ok(),
    }
}
