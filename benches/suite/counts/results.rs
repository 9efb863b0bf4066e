//! What one way of counting achieved on some requests.

use std::time::Duration;

use crate::support::q_error;

pub const MIB: f64 = (1 << 20) as f64;

/// One figure beside its truth.
#[derive(Clone, Copy)]
pub struct Answer {
    pub truth: i64,
    pub count: f64,
    /// `None` when it comes with no interval.
    pub holds: Option<bool>,
}

#[derive(Default)]
pub struct Results {
    /// The singles, the pairs and the joints.
    kinds: [Vec<Answer>; 3],
    pub times: Vec<Duration>,
    /// What each request read, on average.
    pub bytes: f64,
}

impl Results {
    pub const HEADINGS: &str = "Within 2× (single, pair, joint) | Intervals that hold | \
                                Joint q-error, p95 | Read, mean | Time, median";

    /// Adds the answer for a conjunction of this many predicates.
    pub fn add(&mut self, predicates: usize, answer: Answer) {
        self.kinds[predicates.min(3) - 1].push(answer);
    }

    pub fn seconds(&self) -> f64 {
        percentile(self.times.iter().map(Duration::as_secs_f64), 0.5)
    }

    /// Its cells under [`Self::HEADINGS`].
    pub fn cells(&self) -> String {
        let error = |answer: &Answer| q_error(answer.count, answer.truth);
        format!(
            "{} | {} | {:.1} | {:.1} MiB | {:.0} ms",
            self.shares(|answer| Some(error(answer) <= 2.0)),
            self.shares(|answer| answer.holds),
            percentile(self.kinds[2].iter().map(error), 0.95),
            self.bytes / MIB,
            self.seconds() * 1e3,
        )
    }

    fn shares(&self, passes: impl Fn(&Answer) -> Option<bool>) -> String {
        let share = |answers: &Vec<Answer>| {
            let judged: Vec<_> = answers.iter().filter_map(&passes).collect();
            let passed = judged.iter().filter(|&&passed| passed).count();
            // Rounded down, so that 100% means all.
            (100 * passed).checked_div(judged.len()).map_or("-".to_owned(), |n| format!("{n}%"))
        };
        self.kinds.each_ref().map(share).join(", ")
    }
}

pub fn percentile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share).ceil() as usize).max(1) - 1]
}
