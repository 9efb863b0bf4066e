//! Whether a number moved between two runs, and how far. Baselines, diffs and trends all ask here.

use serde::Serialize;

use super::observed::Observed;
use super::span::Span;
use crate::model::Method;

/// A sample that stopped at the usual precision leaves no room for missed rows to move it so far.
const PAST_A_POCKET: f64 = 2.5;

/// What became of a number between two runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Movement {
    /// The two intervals don't overlap, once [`as_seen`] has narrowed them.
    Moved,
    /// They overlap.
    WithinNoise,
    /// Both are exact, and equal.
    Same,
    /// They overlap, but one of them rests on no rows.
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Change {
    pub(crate) movement: Movement,
    /// The later number over the earlier. It leaves out 1 just when the number has moved.
    pub(crate) ratio: Span,
}

impl Change {
    pub(crate) fn between(before: Observed, after: Observed) -> Self {
        let [before, after] = as_seen(before, after).unwrap_or([before, after]);
        Self::by_whole_intervals(before, after)
    }

    /// The same without narrowing either interval, so that a larger sample won't overturn it.
    pub(crate) fn by_whole_intervals(before: Observed, after: Observed) -> Self {
        let (was, is) = (before.span, after.span);
        // Stricter than the ratio's own interval, as a run makes many comparisons.
        let movement = if was.is_apart_from(is) {
            Movement::Moved
        } else if was.is_point() && is.is_point() {
            Movement::Same
        } else if before.is_blind || after.is_blind {
            Movement::Unknown
        } else {
            Movement::WithinNoise
        };
        let is_seen = |number: Observed| number.span.low > 0.0 && !number.is_blind;
        let ratio = match movement == Movement::Moved && is_seen(before) && is_seen(after) {
            true => is.over_sample(was),
            false => is.over(was),
        };
        Self { movement, ratio }
    }
}

/// Two samples that are far apart, with only the noise that they showed. An upper end also allows
/// for a page full of matches that was missed, but a page that both missed can't make them differ.
fn as_seen(before: Observed, after: Observed) -> Option<[Observed; 2]> {
    let has_hits = |number: Observed| {
        number.span.low > 0.0 && number.rows.is_some_and(|rows| rows.method() == Method::Sample)
    };
    let is_far = after.span.over(before.span).factor() >= PAST_A_POCKET;
    let narrowed =
        |one: Observed, other: Observed| Observed { span: one.span.mirrored(other.span), ..one };
    (has_hits(before) && has_hits(after) && is_far)
        .then(|| [narrowed(before, after), narrowed(after, before)])
}
