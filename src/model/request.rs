//! What the caller asks for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CallerMarks, Claim, ConstraintExpect, Expect, Param, RateSource, StatementKind};

/// A pool and the constraints that pick rows from it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    /// A name for the request, in a history or a merged score.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The pool: a table, `schema.table`, a view, or a SELECT in parentheses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// A statement to audit, in place of a pool to measure. Only `check` and `audit` take it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// The values of the audited statement's parameters, by name or by number from 1.
    #[serde(rename = "param", alias = "params", skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, Param>,
    /// The constraints, in order.
    pub constraints: Vec<Constraint>,
    /// An expression by whose values the survivors are broken down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// An expression whose different values among the survivors are counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct: Option<String>,
    /// A number of survivors. The report proposes changes that bring the joint near it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub target: Option<u64>,
    /// What is at stake in acting on the answer. For a DELETE or an UPDATE it defaults to `high`.
    pub consequence: Consequence,
    #[serde(skip)]
    pub(crate) states_consequence: Stated,
    /// Statements about the answer, for the ledger to check.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// Marks of the scorecard that the caller sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scorecard: Option<CallerMarks>,
    /// What must hold of the whole request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expect>,
}

/// Whether a key was given. Two requests are equal whatever this says, as a request that is written
/// out gives every key.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stated(pub(crate) bool);

impl PartialEq for Stated {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What is at stake.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Consequence {
    /// A wrong answer is cheap to mend.
    #[default]
    Low,
    /// A DELETE or a payment: only an exact joint count will do.
    High,
}

/// A constraint's part in the score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ConstraintType {
    /// A query can confirm it for each row.
    Verified,
    /// It takes judgment.
    Inferred,
    /// Nobody asked for it, yet it narrows the answer. It is shown and never scored.
    Injected,
}

/// A guessed survival rate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Rate {
    /// A share from 0 to 1.
    Share(#[schemars(range(min = 0, max = 1))] f64),
    /// A word that stands for one.
    Word(RateWord),
}

/// A rate in words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RateWord {
    /// The geometric mean of 0.01 and one row of the pool.
    NearUnique,
    /// 0.01.
    VerySelective,
    /// 0.1.
    Moderate,
    /// 0.4.
    Broad,
}

impl Rate {
    /// The rate as a share of a pool of this size.
    pub(crate) fn share(self, pool: Option<f64>) -> f64 {
        // The pool that the score's 20-bit cap stands for.
        const UNKNOWN_POOL: f64 = (1 << 20) as f64;
        match self {
            Self::Share(share) => share,
            Self::Word(RateWord::NearUnique) => {
                (0.01 / pool.unwrap_or(UNKNOWN_POOL).max(1.0)).sqrt()
            }
            Self::Word(RateWord::VerySelective) => 0.01,
            Self::Word(RateWord::Moderate) => 0.1,
            Self::Word(RateWord::Broad) => 0.4,
        }
    }
}

/// One condition on the rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Constraint {
    /// The constraint in words. It defaults to the SQL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Its part in the score. It defaults to `verified` with a `where`, `injected` with a `limit`,
    /// and otherwise `inferred`.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<ConstraintType>,
    /// One SQL expression.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub predicate: Option<String>,
    /// The caller's rate, for a constraint that has no `where`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_survival_rate: Option<Rate>,
    /// What the caller calls that rate. A report never takes the caller's word for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_source: Option<RateSource>,
    /// The idea that `where` only stands for. It adds an inferred constraint for the gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_for: Option<String>,
    /// The share of the matching rows that fit the idea.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy_fit: Option<Rate>,
    /// An injected limit on the number of rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// The order that decides which rows the limit keeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order_by: Option<String>,
    /// What must hold of this constraint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<ConstraintExpect>,
}

impl Request {
    /// A request on a pool, with no constraints yet.
    pub fn new(from: impl Into<String>) -> Self {
        Self { from: Some(from.into()), ..Self::default() }
    }

    /// Says what is at stake. Unlike setting the field, it can make a DELETE's consequence low.
    pub fn with_consequence(self, consequence: Consequence) -> Self {
        Self { consequence, states_consequence: Stated(true), ..self }
    }

    /// What is at stake in a statement of this kind.
    pub(crate) fn consequence_of(&self, kind: StatementKind) -> Consequence {
        let changes = matches!(kind, StatementKind::Delete | StatementKind::Update);
        if changes && !self.states_consequence.0 { Consequence::High } else { self.consequence }
    }

    /// Adds a constraint.
    pub fn with(mut self, constraint: Constraint) -> Self {
        self.constraints.push(constraint);
        self
    }
}

impl Constraint {
    /// A constraint that one SQL expression confirms.
    pub fn verified(predicate: impl Into<String>) -> Self {
        Self { predicate: Some(predicate.into()), ..Self::default() }
    }

    /// A constraint that takes judgment, with a guess at its rate.
    pub fn inferred(description: impl Into<String>, rate: Rate) -> Self {
        let (description, estimated_survival_rate) = (Some(description.into()), Some(rate));
        Self {
            description,
            estimated_survival_rate,
            kind: Some(ConstraintType::Inferred),
            ..Self::default()
        }
    }

    /// A filter that nobody asked for.
    pub fn injected(description: impl Into<String>) -> Self {
        let description = Some(description.into());
        Self { description, kind: Some(ConstraintType::Injected), ..Self::default() }
    }

    /// The stated type, or the one that the other keys imply.
    pub(crate) fn effective_type(&self) -> ConstraintType {
        self.kind.unwrap_or(match (&self.predicate, self.limit) {
            (_, Some(_)) => ConstraintType::Injected,
            (Some(_), None) => ConstraintType::Verified,
            (None, None) => ConstraintType::Inferred,
        })
    }
}
