//! Comparing two reports.

use super::compare::{counterparts, same_joint};
use crate::model::{Change, Compared, Diff, Finding, Observed, Report, Side, Subject};

impl Diff {
    /// Compares two reports. Constraints are matched by their SQL, or else by their descriptions.
    pub fn between(before: &Report, after: &Report) -> Self {
        let matched = counterparts(after, before);
        let mut changes = Vec::new();
        let mut compare = |figure, description: &str, a: Option<Observed>, b: Option<Observed>| {
            changes.extend(a.zip(b).map(|(a, b)| Compared::new(figure, description, a, b)));
        };

        let pool = |report: &Report| Some(Observed::count(report.pool));
        compare(Subject::Pool, "Pool", pool(before), pool(after));
        for (constraint, earlier) in after.constraints.iter().zip(&matched) {
            let earlier = earlier.and_then(|at| before.constraints.get(at));
            let was = earlier.and_then(|earlier| Observed::rate(earlier, before.pool));
            let is = Observed::rate(constraint, after.pool);
            compare(Subject::Constraint, &constraint.description, was, is);
        }
        let joint = Observed::joint_rate;
        let same = same_joint(after, before, &matched);
        let name = if same { "Joint" } else { "Joint, of other constraints" };
        compare(Subject::Joint, name, joint(before), joint(after));
        let fidelity = Observed::fidelity;
        compare(Subject::Fidelity, "Fidelity", fidelity(before), fidelity(after));

        let added = after.constraints.iter().zip(&matched).filter(|(_, at)| at.is_none());
        let removed = before.constraints.iter().enumerate();
        let removed = removed.filter(|(at, _)| !matched.contains(&Some(*at)));
        Self {
            before: before.source.clone(),
            after: after.source.clone(),
            changes,
            constraints_added: added.map(|(it, _)| it.description.clone()).collect(),
            constraints_removed: removed.map(|(_, it)| it.description.clone()).collect(),
            findings_added: findings_only_in(after, before),
            findings_removed: findings_only_in(before, after),
        }
    }
}

impl Compared {
    fn new(figure: Subject, description: &str, before: Observed, after: Observed) -> Self {
        let side = |Observed { span, rows, .. }: Observed| Side { span, rows };
        let change = Change::between(before, after);
        Self {
            figure,
            description: description.to_owned(),
            verdict: change.movement,
            ratio: change.ratio.value,
            before: side(before),
            after: side(after),
            change,
        }
    }
}

/// The findings of `report` whose code `other` lacks for the same constraints.
fn findings_only_in(report: &Report, other: &Report) -> Vec<Finding> {
    let matched = counterparts(report, other);
    let is_shared = |finding: &Finding| {
        let there = |at: &usize| matched.get(*at).copied().flatten();
        other.findings.iter().any(|theirs| {
            let is_named =
                |at: &usize| there(at).is_some_and(|at| theirs.constraints.contains(&at));
            theirs.code == finding.code && finding.constraints.iter().all(is_named)
        })
    };
    report.findings.iter().filter(|finding| !is_shared(finding)).cloned().collect()
}
