//! A report without the passwords that it quotes, and still told from one that quotes others.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::formats::shell;
use crate::model::{Claimant, Report, Tag, secrets};

/// Begins the mark on a text from which a password was taken.
const MARK: &str = " /* mark ";

/// The copy that is stored.
pub(super) fn masked(original: &Report) -> serde_json::Result<Report> {
    let mut json = serde_json::to_value(original)?;
    hide_passwords(&mut json);
    let mut report: Report = serde_json::from_value(json)?;
    let sql_has_one = report.cost.sql != original.cost.sql;
    mend(&mut report, original, sql_has_one);
    Ok(report)
}

/// Whether the first release took a password out, which left unlike requests alike.
pub(super) fn is_ambiguous(stored: &str) -> bool {
    secrets::has_hidden(stored) && !stored.contains(MARK)
}

fn hide_passwords(json: &mut Value) {
    match json {
        Value::String(text) => *text = secrets::hide(text),
        Value::Array(items) => items.iter_mut().for_each(hide_passwords),
        Value::Object(entries) => entries.values_mut().for_each(hide_passwords),
        _ => {}
    }
}

fn mend(report: &mut Report, original: &Report, sql_has_one: bool) {
    // Our own statements repeat a value in forms that no pattern would find.
    if sql_has_one {
        report.cost.sql.clear();
        let ledger = report.trust.iter_mut().flat_map(|trust| &mut trust.ledger);
        for entry in ledger.filter(|it| it.claimant == Claimant::Report && it.tag == Tag::Fact) {
            "Counted exactly. The statement quoted a password, and was not kept."
                .clone_into(&mut entry.basis);
        }
    }
    mark(&mut report.source.relation, &original.source.relation);
    for (constraint, original) in report.constraints.iter_mut().zip(&original.constraints) {
        mark(&mut constraint.description, &original.description);
        if let Some((sql, original)) =
            constraint.predicate.as_mut().zip(original.predicate.as_ref())
        {
            mark(sql, original);
        }
    }
    if let Some((trust, original)) = report.trust.as_mut().zip(original.trust.as_ref()) {
        let steps = trust.action.steps.iter_mut().zip(&original.action.steps);
        for ((step, original), sentence) in steps.zip(&mut trust.action.specifics) {
            // With `***` in it, the command would ask another question.
            if step.arguments != original.arguments {
                step.arguments.clear();
                step.text += ". The command quoted a password, and was not kept.";
            }
            *sentence = shell::sentence(step);
        }
    }
    report
        .branches
        .iter_mut()
        .zip(&original.branches)
        .for_each(|(one, was)| mend(one, was, sql_has_one));
}

/// Two bytes of a hash tell two texts apart but for one time in 65,536, and are far too few to give
/// a password back.
fn mark(shown: &mut String, original: &str) {
    if shown != original {
        let hash = Sha256::digest(original.trim());
        *shown += &format!("{MARK}{:02x}{:02x} */", hash[0], hash[1]);
    }
}
