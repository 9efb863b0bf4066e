//! The rules of a request that its types don't express.

use std::ops::RangeInclusive;

use super::fault::Fault;
use super::number::within;
use crate::model::{
    Bounds, CallerMarks, Claim, Constraint, ConstraintType, Expect, LiftExpect, Param, Quantity,
    Rate, Request,
};

/// A survey holds 128 predicates, and the rest are kept for claims and findings.
const MOST_CONSTRAINTS: usize = 100;
/// One statement holds all the predicates, and a server plans it in memory that grows with its text.
const MOST_SQL_BYTES: usize = 8 << 20;
/// Each may cost a pass over the table, and nobody reads more.
const MOST_CLAIMS: usize = 100;
const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;
const FINITE: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;
const MARKS: RangeInclusive<f64> = 1.0..=5.0;

type Checked = Result<(), Fault>;

pub(super) fn validate(request: &Request) -> Checked {
    let count = request.constraints.len();
    if count > MOST_CONSTRAINTS {
        let message = format!("{count} constraints are more than the limit of {MOST_CONSTRAINTS}");
        let help = "Join related ones with AND, or split the request.";
        return Err(Fault::limit(message, help).under("constraints"));
    }
    let of_claims = request.claims.iter().flat_map(|claim| [&claim.predicate, &claim.of]);
    let sql = request.constraints.iter().map(|constraint| &constraint.predicate).chain(of_claims);
    if sql.flatten().map(String::len).sum::<usize>() > MOST_SQL_BYTES {
        let message =
            format!("all the SQL is longer than the limit of {} MiB", MOST_SQL_BYTES >> 20);
        let help = "Put long lists of values in a table, or split the request.";
        return Err(Fault::limit(message, help).under("constraints"));
    }
    if request.claims.len() > MOST_CLAIMS {
        let message = format!("there are more claims than the limit of {MOST_CLAIMS}");
        return Err(Fault::limit(message, "Split the request.").under("claims"));
    }
    key("from", request.from.as_deref(), not_blank)?;
    key("sql", request.sql.as_deref(), not_blank)?;
    key("by", request.by.as_deref(), not_blank)?;
    key("distinct", request.distinct.as_deref(), not_blank)?;
    key("target", request.target, |rows| number(rows as f64, 1.0..=f64::INFINITY))?;
    request
        .params
        .iter()
        .try_for_each(|(name, value)| key(name, Some(value), param))
        .map_err(|fault| fault.under("param"))?;
    each("constraints", &request.constraints, constraint)?;
    each("claims", &request.claims, claim)?;
    key("scorecard", request.scorecard, marks)?;
    key("expect", request.expect.as_ref(), |stated| expect(stated, &request.constraints))
}

/// An audit has taken these two keys out by the time that it measures.
pub(super) fn has_no_statement(request: &Request) -> Checked {
    let name = match (&request.sql, request.params.is_empty()) {
        (Some(_), _) => "sql",
        (None, false) => "param",
        (None, true) => return Ok(()),
    };
    let help =
        "Give the request to `audit` or `check`. To measure, write `from` and `constraints`.";
    Err(Fault::new(format!("`{name}` belongs to the audit of a statement"), help).of_key(name))
}

fn param(param: &Param) -> Checked {
    let items = param.value().as_array().map_or(std::slice::from_ref(param.value()), Vec::as_slice);
    if items.iter().any(|item| item.is_array() || item.is_object()) {
        let help =
            "Give text, a number, true, false, null, or a list of those. JSON goes in quotes.";
        return Err(Fault::new("it is not a value that SQL has", help));
    }
    Ok(())
}

fn constraint(constraint: &Constraint) -> Checked {
    let Constraint { predicate, limit, order_by, proxy_for, proxy_fit, .. } = constraint;
    let kind = constraint.effective_type();
    let described = constraint.description.as_ref().is_some_and(|text| !text.trim().is_empty());
    if !described && predicate.is_none() && limit.is_none() && order_by.is_none() {
        let help = "Give `where` with SQL, or a `description` of what takes judgment.";
        return Err(Fault::new("the constraint has neither `where` nor `description`", help));
    }
    key("where", predicate.as_deref(), not_blank)?;
    key("order_by", order_by.as_deref(), not_blank)?;
    key("proxy_for", proxy_for.as_deref(), not_blank)?;
    key("estimated_survival_rate", constraint.estimated_survival_rate, rate)?;
    key("proxy_fit", *proxy_fit, rate)?;

    let injected = kind == ConstraintType::Injected;
    needs("limit", limit, injected, "`type: injected`")?;
    needs("order_by", order_by, injected, "`limit` or `type: injected`")?;
    needs("proxy_fit", proxy_fit, proxy_for.is_some(), "`proxy_for`")?;
    let queried = predicate.is_some() && kind == ConstraintType::Verified;
    needs("proxy_for", proxy_for, queried, "`where`, on a verified constraint")?;
    key("expect", constraint.expect.as_ref(), |expect| {
        key("count", expect.count, |count| bounds(count, NOT_NEGATIVE))?;
        key("rate", expect.rate, |rate| bounds(rate, SHARE))
    })
}

fn claim(claim: &Claim) -> Checked {
    if claim.text.trim().is_empty() {
        return Err(Fault::new("the claim has no `text`", "Say in words what is claimed."));
    }
    key("count", claim.count, |count| number(count, NOT_NEGATIVE))?;
    key("share", claim.share, |share| number(share, SHARE))?;
    key("mean", claim.mean, |mean| number(mean, FINITE))?;
    key("where", claim.predicate.as_deref(), not_blank)?;
    key("of", claim.of.as_deref(), not_blank)?;
    if [claim.count, claim.share, claim.mean].iter().flatten().count() > 1 {
        let message = "the claim has more than one of `count`, `share` and `mean`";
        return Err(Fault::new(message, "Make a claim for each number."));
    }
    let (quantity, value) = claim.number().unzip();
    let range = match quantity {
        Some(Quantity::Share) => SHARE,
        Some(Quantity::Mean) => FINITE,
        _ => NOT_NEGATIVE,
    };
    key("at_least", claim.at_least, |least| number(least, range.clone()))?;
    key("at_most", claim.at_most, |most| number(most, range.clone()))?;
    if ![claim.at_least, value.flatten(), claim.at_most].iter().flatten().is_sorted() {
        let message = "no number is both within `at_least` and `at_most`, and as claimed";
        return Err(Fault::new(message, "Put them in order: `at_least`, the number, `at_most`."));
    }
    let numbers = "`count`, `share` or `mean`, or `at_least` or `at_most`";
    needs("where", &claim.predicate, quantity.is_some(), numbers)?;
    needs("among", &claim.among, quantity.is_some(), numbers)?;
    if quantity == Some(Quantity::Share) {
        needs("share", &claim.share, claim.predicate.is_some(), "`where`")?;
        needs("at_least", &claim.at_least, claim.predicate.is_some(), "`where`, to bound a share")?;
        needs("at_most", &claim.at_most, claim.predicate.is_some(), "`where`, to bound a share")?;
    }
    needs("mean", &claim.mean, claim.of.is_some(), "`of`")?;
    needs("of", &claim.of, quantity == Some(Quantity::Mean), "`mean`")
}

fn marks(marks: CallerMarks) -> Checked {
    [("evidence", marks.evidence), ("fragility", marks.fragility), ("fit", marks.fit)]
        .into_iter()
        .try_for_each(|(name, mark)| key(name, mark, |mark| number(mark.into(), MARKS)))
}

fn expect(expect: &Expect, constraints: &[Constraint]) -> Checked {
    key("pool", expect.pool, |pool| bounds(pool, NOT_NEGATIVE))?;
    key("joint", expect.joint, |joint| bounds(joint, NOT_NEGATIVE))?;
    key("fidelity", expect.fidelity, |fidelity| bounds(fidelity, SHARE))?;
    each("lift", &expect.lift, |pair| lift(pair, constraints))
}

fn lift(lift: &LiftExpect, constraints: &[Constraint]) -> Checked {
    let help = "`a` and `b` are the positions, from 0, of two verified constraints with a `where`.";
    for (name, position) in [("a", lift.a), ("b", lift.b)] {
        let problem = match constraints.get(position) {
            None => "is past the last constraint",
            Some(c) if c.predicate.is_none() || c.effective_type() != ConstraintType::Verified => {
                "is a constraint that has no lift"
            }
            Some(_) if name == "b" && lift.a == lift.b => "is given twice",
            Some(_) => continue,
        };
        return Err(Fault::new(format!("position {position} {problem}"), help).under(name));
    }
    bounds(Bounds { min: lift.min, max: lift.max }, NOT_NEGATIVE)
}

fn bounds(bounds: Bounds, range: RangeInclusive<f64>) -> Checked {
    key("min", bounds.min, |min| number(min, range.clone()))?;
    key("max", bounds.max, |max| number(max, range))?;
    match (bounds.min, bounds.max) {
        (None, None) => Err(Fault::new("there is no `min` or `max`", "Give one, or both.")),
        (Some(min), Some(max)) if min > max => {
            Err(Fault::new(format!("`min` {min} is above `max` {max}"), "Swap them."))
        }
        _ => Ok(()),
    }
}

fn rate(rate: Rate) -> Checked {
    number(rate.share(None), SHARE)
}

fn number(value: f64, range: RangeInclusive<f64>) -> Checked {
    within(value, range).map(drop)
}

fn not_blank(text: &str) -> Checked {
    if text.trim().is_empty() {
        return Err(Fault::new("it is empty", "Give it a value, or leave it out."));
    }
    Ok(())
}

/// Refuses a key that would be ignored for want of another.
fn needs<T>(name: &str, value: &Option<T>, present: bool, what: &str) -> Checked {
    if value.is_none() || present {
        return Ok(());
    }
    let help = format!("Add that, or remove `{name}`.");
    Err(Fault::new(format!("`{name}` needs {what}"), help).of_key(name))
}

fn key<T>(name: &str, value: Option<T>, check: impl FnOnce(T) -> Checked) -> Checked {
    value.map_or(Ok(()), check).map_err(|fault| fault.under(name))
}

fn each<T>(name: &str, items: &[T], check: impl Fn(&T) -> Checked) -> Checked {
    let placed = |(at, item)| check(item).map_err(|fault: Fault| fault.under(at).under(name));
    items.iter().enumerate().try_for_each(placed)
}
