//! The ceilings on what all calls together may spend in any minute.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use headcount::{Error, ErrorCode, Result};

const MINUTE: Duration = Duration::from_secs(60);
/// Spending this close in time is kept as one entry, so that a minute holds few.
const GRAIN: Duration = Duration::from_secs(1);
/// A call waits unless it can have this part of what it wants: on less it would only guess.
const LEAST_PART: u64 = 4;

pub(crate) struct PerMinute {
    bytes: Allowance,
    microseconds: Allowance,
}

impl PerMinute {
    pub(crate) fn new(bytes: Option<u64>, time: Option<Duration>) -> Self {
        Self { bytes: Allowance::new(bytes), microseconds: Allowance::new(time.map(microseconds)) }
    }

    /// The most of these that one call could have, were the minute all its own.
    pub(super) fn cap(&self, bytes: u64, time: Duration) -> (u64, Duration) {
        let most_time = self.microseconds.ceiling.map_or(time, Duration::from_micros);
        (bytes.min(self.bytes.ceiling.unwrap_or(bytes)), time.min(most_time))
    }

    /// As much of `wanted` as the last minute leaves.
    pub(super) fn grant_bytes(&mut self, wanted: u64, now: Instant) -> Result<u64> {
        self.bytes.grant(wanted, now).map_err(|wait| {
            spent("bytes", wait, " `method: planner` reads no rows, and answers now.")
        })
    }

    pub(super) fn grant_time(&mut self, wanted: Duration, now: Instant) -> Result<Duration> {
        let granted = self.microseconds.grant(microseconds(wanted), now);
        granted.map(Duration::from_micros).map_err(|wait| spent("time", wait, ""))
    }

    pub(super) fn charge(&mut self, bytes: u64, time: Duration, now: Instant) {
        self.bytes.charge(bytes, now);
        self.microseconds.charge(microseconds(time), now);
    }
}

fn microseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos().div_ceil(1000)).unwrap_or(u64::MAX)
}

fn spent(what: &str, wait: Duration, otherwise: &str) -> Error {
    Error::new(
        ErrorCode::BudgetSpent,
        format!("Calls have reached the operator's ceiling on {what} per minute."),
        format!("Try again in {} s.{otherwise}", wait.as_secs() + 1),
    )
}

struct Allowance {
    ceiling: Option<u64>,
    /// What was spent, and when it stops counting. The oldest is first.
    spent: VecDeque<(u64, Instant)>,
}

impl Allowance {
    fn new(ceiling: Option<u64>) -> Self {
        Self { ceiling, spent: VecDeque::new() }
    }

    /// What may be spent now, or else how long to wait.
    fn grant(&mut self, wanted: u64, now: Instant) -> Result<u64, Duration> {
        let Some(ceiling) = self.ceiling else { return Ok(wanted) };
        let least = wanted.min(ceiling).div_ceil(LEAST_PART);
        let left_at = |time: Instant| {
            let counting = self.spent.iter().filter(|(_, until)| *until > time);
            counting.fold(ceiling, |left, (amount, _)| left.saturating_sub(*amount))
        };
        if left_at(now) >= least {
            return Ok(wanted.min(left_at(now)));
        }
        let free =
            self.spent.iter().map(|(_, until)| *until).find(|until| left_at(*until) >= least);
        Err(free.map_or(MINUTE, |free| free.duration_since(now)))
    }

    fn charge(&mut self, amount: u64, now: Instant) {
        self.spent.retain(|(_, until)| *until > now);
        match self.spent.back_mut() {
            Some((sum, until)) if *until >= now + MINUTE => *sum = sum.saturating_add(amount),
            _ => self.spent.push_back((amount, now + MINUTE + GRAIN)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spending_counts_for_a_minute_and_no_longer() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut allowance = Allowance::new(Some(100));
        assert_eq!(allowance.grant(500, at(0)), Ok(100));
        allowance.charge(60, at(0));
        assert_eq!(allowance.grant(80, at(30)), Ok(40));
        allowance.charge(35, at(30));
        assert_eq!(allowance.grant(80, at(40)), Err(Duration::from_secs(21)));
        assert_eq!(allowance.grant(5, at(40)), Ok(5));
        assert_eq!(allowance.grant(80, at(61)), Ok(65));
        assert_eq!(allowance.grant(500, at(91)), Ok(100));
    }

    #[test]
    fn any_number_of_calls_leaves_few_entries() {
        let (start, mut allowance) = (Instant::now(), Allowance::new(None));
        for call in 0..20_000 {
            allowance.charge(1, start + Duration::from_millis(10 * call));
        }
        assert!(allowance.spent.len() <= 62, "{}", allowance.spent.len());
    }
}
