//! How constraints go together in a judged sample.

use std::collections::{BTreeMap, HashMap};

use super::stamp::Stamp;
use super::stats::{effective_clusters, pearson, reach};
use crate::analysis::score::round_to;
use crate::formats::input::quoted;
use crate::model::{Correlation, Finding, FindingCode, Level};

/// Where a moderate correlation starts by convention. A rare constraint that lies wholly inside a
/// common one, and so counts a bit twice, has little more.
const OVERLAPPING: f64 = 0.3;

/// How far each judged row meets one constraint, from 0 to 1.
pub(super) struct Indicator<'a> {
    /// The constraint's position in the report.
    pub(super) position: usize,
    pub(super) name: &'a str,
    pub(super) by_row: BTreeMap<&'a str, f64>,
}

impl<'a> Indicator<'a> {
    /// The rows that have a value in both, with the two values.
    fn shared(&self, other: &Self) -> (Vec<&'a str>, Vec<(f64, f64)>) {
        let rows = self.by_row.iter();
        rows.filter_map(|(key, x)| Some((*key, (*x, *other.by_row.get(key)?)))).unzip()
    }
}

pub(super) fn matrix(mut indicators: Vec<Indicator<'_>>) -> Correlation {
    indicators.sort_by_key(|indicator| indicator.position);
    let line = |a: &Indicator<'_>| {
        indicators.iter().map(|b| pearson(&a.shared(b).1).map(|r| round_to(r, 3))).collect()
    };
    Correlation {
        constraints: indicators.iter().map(|indicator| indicator.position).collect(),
        matrix: indicators.iter().map(line).collect(),
    }
}

/// Advice to merge each two inferred constraints that go together beyond chance.
pub(super) fn advice(inferred: &[Indicator<'_>], stamps: &HashMap<String, Stamp>) -> Vec<Finding> {
    let advise = |a: &Indicator<'_>, b: &Indicator<'_>| {
        let (keys, values) = a.shared(b);
        let r = pearson(&values).filter(|r| *r >= OVERLAPPING)?;
        // Fisher's test, with each cluster as one row.
        let clusters = keys.iter().filter_map(|key| Some(stamps.get(*key)?.cluster));
        let count = effective_clusters(clusters);
        let error = Some(count - 3.0).filter(|rest| *rest > 0.0)?.sqrt().recip();
        (r.atanh() > reach(count)? * error).then(|| {
            let (first, second) = (quoted(a.name), quoted(b.name));
            let finding = Finding::new(
                FindingCode::Overlap,
                Level::Note,
                format!("{first} and {second} overlap in the judged rows (r = {r:.2})."),
                "The score counts their shared judgment twice. Merge them into one constraint.",
            );
            finding.about([a.position.min(b.position), a.position.max(b.position)])
        })
    };
    let pairs = inferred
        .iter()
        .enumerate()
        .flat_map(|(position, a)| inferred.iter().skip(position + 1).map(move |b| (a, b)));
    pairs.filter_map(|(a, b)| advise(a, b)).collect()
}
