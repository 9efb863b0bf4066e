//! What each figure of a report says, as SQL that a plain `count(*)` can check.

use serde_json::Value;

use super::{Figure, Session, items, members};

/// The arguments that ask for these predicates.
pub fn wheres(predicates: &[impl AsRef<str>]) -> Vec<&str> {
    predicates.iter().flat_map(|predicate| ["--where", predicate.as_ref()]).collect()
}

/// A figure, and the condition whose rows it counts.
#[derive(Debug)]
pub struct Claim {
    /// Where it stands in the report, such as `joint` or `constraint 0`.
    pub name: String,
    pub condition: String,
    pub figure: Figure,
}

impl Claim {
    #[track_caller]
    pub fn truth(&self, session: &mut Session, from: &str) -> i64 {
        session.count(&format!("select count(*) from {from} where {}", self.condition))
    }

    /// Asserts that what is called measured is exact.
    #[track_caller]
    pub fn assert_honest(&self, truth: i64) {
        let overclaims = self.figure.is_measured() && self.figure.count != truth;
        assert!(!overclaims, "the truth is {truth}: {self:#?}");
    }
}

/// Every figure of a report on verified constraints, but for those that are null.
pub fn claims(report: &Value) -> Vec<Claim> {
    let constraints = items(&report["constraints"]);
    let sql = |at: usize| format!("(\n{}\n)", constraints[at]["where"].as_str().unwrap());
    let all_but = |left_out: Option<usize>| {
        let kept = (0..constraints.len()).filter(|&at| Some(at) != left_out);
        kept.fold("1 = 1".to_owned(), |others, at| format!("{others} and {}", sql(at)))
    };
    let mut all = vec![
        ("pool".to_owned(), "1 = 1".to_owned(), &report["pool"]),
        ("joint".to_owned(), all_but(None), &report["joint"]),
    ];
    for (at, constraint) in constraints.iter().enumerate() {
        all.extend([
            (format!("constraint {at}"), sql(at), constraint),
            (
                format!("null rows of {at}"),
                format!("{} is null", sql(at)),
                &constraint["null_rows"],
            ),
            (format!("without {at}"), all_but(Some(at)), &constraint["without"]),
        ]);
    }
    for pair in items(&report["pairs"]) {
        let [a, b] = members(pair);
        all.push((format!("pair {a} and {b}"), format!("{} and {}", sql(a), sql(b)), pair));
    }
    all.retain(|(.., figure)| !figure["count"].is_null());
    let claim = |(name, condition, figure)| Claim { name, condition, figure: Figure::of(figure) };
    all.into_iter().map(claim).collect()
}
