//! Scoring a file of rates, or a report's own.

use serde::Deserialize;
use serde_json::Value;

use super::arithmetic::{BITS_PLACES, Term, bits, fidelity, round_to};
use crate::formats::input::{Document, Fault, Field, quoted, same_name};
use crate::model::words::{list, list_first, shorten};
use crate::model::{
    ConstraintType, Error, ErrorCode, Finding, Rate, RateBasis, Result, Score, ScoredConstraint,
};

const RATE: &str = "estimated_survival_rate";
const JOINT_COUNT: &str = "verified_joint_count";
const JOINT_RATE: &str = "verified_joint_survival_rate";
const BASIS: &str = "verified_rate_basis";
const TOP_KEYS: [&str; 6] = ["constraints", "pool_size", JOINT_COUNT, JOINT_RATE, BASIS, "label"];
const CONSTRAINT_KEYS: [&str; 5] = ["description", "type", RATE, "rate_source", "bits"];
/// A warning names this many things, so that it stays readable.
const MOST_NAMED: usize = 5;
const LONGEST_FINDING: usize = 300;

/// Figures that win over those in a score's input.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct ScoreOptions {
    /// The number of rows in the pool.
    pub pool_size: Option<f64>,
    /// The number of rows that meet every verified constraint.
    pub joint_count: Option<f64>,
}

impl Score {
    /// Scores JSON or YAML: a list of constraints with their rates, an object that holds one, or a
    /// report. `origin` is the file's name, for errors.
    ///
    /// ```
    /// use headcount::{Score, ScoreOptions};
    ///
    /// let rates = r#"[
    ///     {"description": "From Newark", "type": "verified", "estimated_survival_rate": 0.125},
    ///     {"description": "Scenic", "type": "inferred", "estimated_survival_rate": 0.5}
    /// ]"#;
    /// let score = Score::parse(rates, None, &ScoreOptions::default())?;
    /// assert_eq!(score.fidelity.fidelity_score, Some(0.75));
    /// # Ok::<(), headcount::Error>(())
    /// ```
    pub fn parse(text: &str, origin: Option<&str>, options: &ScoreOptions) -> Result<Self> {
        let bad_option = |(message, help)| {
            Error::new(ErrorCode::BadOption, format!("--pool-size: {message}."), help)
        };
        options.pool_size.map(check_pool).transpose().map_err(bad_option)?;
        Document::parse(text, origin, ErrorCode::BadInput)?.read(|top| read_score(&top, options))
    }

    /// Scores the premises that tie several reports to one question. They belong to no pool, so a
    /// pool or a joint in the input is not used.
    pub fn parse_bridge(text: &str, origin: Option<&str>) -> Result<Self> {
        Document::parse(text, origin, ErrorCode::BadInput)?.read(|top| {
            let constraints = read_constraints(&top, None, false)?;
            Ok(assemble(constraints, None, None))
        })
    }
}

fn read_score(top: &Field, options: &ScoreOptions) -> Result<Score, Fault> {
    // A report that has no score holds what would be an error in anybody else's input.
    let stated_score = top.value().get("fidelity_score");
    let unscored = stated_score.is_some_and(Value::is_null);
    let pool = match (options.pool_size, top.get("pool_size")?) {
        (None, Some(field)) => {
            let pool = field.read()?;
            if !(unscored && (0.0..=1.0).contains(&pool)) {
                check_pool(pool).map_err(|(message, help)| field.fault(message, help))?;
            }
            Some(pool)
        }
        (given, _) => given,
    };
    let constraints = read_constraints(top, pool, unscored)?;
    let joint = read_joint(top, options, pool)?;
    let has_verified = constraints.iter().any(|c| c.kind == ConstraintType::Verified);
    if joint.is_some() && !has_verified {
        return Err(top.fault(
            "there is a joint count or rate, but no verified constraint",
            "The joint is the rows that meet every verified constraint. Add them, or leave it out.",
        ));
    }

    let mut score = assemble(constraints, pool, joint);
    score.label = top.optional("label")?;
    if joint.is_some_and(|(_, basis)| basis == RateBasis::Summed) {
        score.warnings.push(format!("The joint is not used, because `{BASIS}` is `summed`."));
    }
    if score.constraints.is_empty() {
        score.warnings.push("There are no constraints, so the score says nothing.".to_owned());
    }
    if stated_score.is_none() {
        score.warnings.extend(unused_keys(top));
    }
    score.warnings.extend(misleading_findings(top).filter(|_| !unscored));
    Ok(score)
}

fn check_pool(pool: f64) -> Result<(), (String, &'static str)> {
    if pool > 1.0 && pool <= u64::MAX as f64 {
        return Ok(());
    }
    let rule = if pool > 1.0 { "at most 1.8e19" } else { "greater than 1" };
    let help = "`pool_size` is the number of rows before any constraint. Leave it out if unknown.";
    Err((format!("the pool size must be {rule}, and is {pool}"), help))
}

fn read_joint(
    top: &Field,
    options: &ScoreOptions,
    pool: Option<f64>,
) -> Result<Option<(f64, RateBasis)>, Fault> {
    let share =
        |count: f64, place: &Field| match pool {
            None => Err(place
                .fault("a joint count needs the pool's size", "Give `pool_size`, or --pool-size.")),
            Some(pool) if (0.0..=pool).contains(&count) => Ok(count / pool),
            Some(pool) => Err(place.fault(
                format!("the joint count must be from 0 to the pool's {pool} rows, and is {count}"),
                "The joint is the rows of the pool that meet every verified constraint.",
            )),
        };
    if let Some(count) = options.joint_count {
        return Ok(Some((share(count, top)?, RateBasis::JointMeasured)));
    }
    let rate = match (top.get(JOINT_COUNT)?, top.get(JOINT_RATE)?) {
        (None, None) => return Ok(None),
        (Some(count), None) => share(count.read()?, &count)?,
        (None, Some(rate)) => rate.read::<Rate>()?.share(pool),
        (Some(_), Some(rate)) => {
            let message = format!("both `{JOINT_COUNT}` and `{JOINT_RATE}` are given");
            return Err(rate.fault(message, "Keep one of the two."));
        }
    };
    Ok(Some((rate, top.optional(BASIS)?.unwrap_or(RateBasis::JointMeasured))))
}

fn read_constraints(
    top: &Field,
    pool: Option<f64>,
    unscored: bool,
) -> Result<Vec<ScoredConstraint>, Fault> {
    let items = match top.value() {
        Value::Array(_) => top.items()?,
        Value::Object(object) if object.contains_key("sub_questions") => {
            let help = "It can be one of the reports given to --merge.";
            return Err(top.fault("a merged score has no rates to score again", help));
        }
        Value::Object(object) if object.len() == 1 && object.contains_key("error") => {
            let help = "The command that printed it failed. Mend that first.";
            return Err(top.fault("there is an error in place of a report", help));
        }
        _ => top
            .required("constraints", "Give a list of constraints, or an object with one.")?
            .items()?,
    };
    items.iter().zip(1..).map(|(item, n)| read_constraint(item, n, pool, unscored)).collect()
}

fn read_constraint(
    item: &Field,
    number: usize,
    pool: Option<f64>,
    unscored: bool,
) -> Result<ScoredConstraint, Fault> {
    let kind = item.required("type", "Use `verified`, `inferred` or `injected`.")?.read()?;
    let rate: Option<Rate> = if kind == ConstraintType::Injected || unscored {
        item.optional(RATE)?
    } else {
        Some(
            item.required(RATE, "Give the share of the pool that meets it, from 0 to 1.")?
                .read()?,
        )
    };
    let rate = rate.map(|rate| rate.share(pool));
    let has_choice = pool.is_none_or(|pool| pool > 1.0);
    let others = item.other_keys(&CONSTRAINT_KEYS);
    Ok(ScoredConstraint {
        description: item
            .optional("description")?
            .unwrap_or_else(|| format!("Constraint {number}")),
        kind,
        estimated_survival_rate: rate,
        rate_source: item.optional("rate_source")?,
        extra: others.map(|(key, value)| (key.clone(), value.clone())).collect(),
        bits: rate.filter(|_| has_choice).map(|rate| round_to(bits(rate, pool), BITS_PLACES)),
    })
}

fn assemble(
    constraints: Vec<ScoredConstraint>,
    pool: Option<f64>,
    joint: Option<(f64, RateBasis)>,
) -> Score {
    let term = |constraint: &ScoredConstraint| Term {
        description: constraint.description.clone(),
        kind: constraint.kind,
        rate: constraint.estimated_survival_rate,
        rate_source: constraint.rate_source,
    };
    let fidelity = fidelity(&constraints.iter().map(term).collect::<Vec<_>>(), pool, joint);
    let warning = named(fidelity.unlabeled_rate_constraints.iter()).map(|names| {
        format!("No `rate_source` on {names}, so a count can't be told from a guess.")
    });
    Score { label: None, fidelity, constraints, warnings: warning.into_iter().collect() }
}

/// A score shows no findings, so a report's would otherwise be lost on the way through.
fn misleading_findings(top: &Field) -> Option<String> {
    let findings = Vec::<Finding>::deserialize(top.value().get("findings")?).ok()?;
    let first = findings.into_iter().find(Finding::may_raise_the_score)?;
    let message = shorten(&first.message, LONGEST_FINDING);
    Some(format!("A wrong filter can raise the score, and the report found: {message}"))
}

/// Other tools may add keys, so these are no error; but a misspelt one would change the score.
fn unused_keys(top: &Field) -> Option<String> {
    let keys = top.other_keys(&TOP_KEYS).map(|(key, _)| key);
    let names = named(keys.filter(|key| !same_name(key, "description")))?;
    let known = TOP_KEYS.map(|key| format!("`{key}`"));
    Some(format!("Ignored {names}: the keys that count are {}.", list(&known)))
}

fn named<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    list_first(names.map(|name| quoted(name)), MOST_NAMED)
}
