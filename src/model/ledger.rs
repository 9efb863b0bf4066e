//! Claims, and how far to trust them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Among, Figure, StatementKind};

/// How well a claim is supported. Ordered from the weakest.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Tag {
    /// Nothing supports it.
    Guess,
    /// A sample or a chain of reasoning supports it.
    Inference,
    /// An exact count or a source supports it.
    Fact,
}

/// A kind of claim that is often stated with more certainty than it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Zone {
    /// How long work will take. At best a guess.
    Timeline,
    /// What a team can get done. At best a guess.
    TeamCapacity,
    /// How fast something runs. A guess, unless a measurement or a study is its basis.
    Performance,
    /// What users do. A guess, unless a measurement or a study is its basis.
    #[serde(alias = "user-behavior")]
    UserBehaviour,
    /// What works with what. At best an inference.
    Compatibility,
}

/// A caller's statement about the answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Claim {
    /// The statement.
    pub text: String,
    /// How well the caller says it is supported.
    pub tag: Option<Tag>,
    /// A claimed number of rows: of the joint, unless there is a `where`.
    pub count: Option<f64>,
    /// A claimed share of the survivors that meet `where`.
    pub share: Option<f64>,
    /// A claimed mean of `of` over the survivors.
    pub mean: Option<f64>,
    /// The least that the number is claimed to be. Without `count`, `share` or `mean`, the number
    /// is the mean of `of`, or else a share if a bound lies between 0 and 1, or else a count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<f64>,
    /// The most that it is claimed to be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<f64>,
    /// The SQL expression that `mean` is about.
    pub of: Option<String>,
    /// The SQL condition that `count` or `share` is about.
    #[serde(rename = "where")]
    pub predicate: Option<String>,
    /// The rows that the number is about. It defaults to the survivors, but a `count` with a
    /// `where` may then be of either.
    pub among: Option<Among>,
    /// A kind of claim whose tag has a ceiling.
    pub zone: Option<Zone>,
    /// What the claim rests on: a source, or a chain of reasoning.
    pub basis: Option<String>,
}

/// What a claimed number is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quantity {
    Count,
    Share,
    Mean,
}

impl Claim {
    /// The kind of number that it is about, if any, and its value, unless it gives only bounds.
    pub(crate) fn number(&self) -> Option<(Quantity, Option<f64>)> {
        let given = [
            (Quantity::Count, self.count),
            (Quantity::Share, self.share),
            (Quantity::Mean, self.mean),
        ];
        given.into_iter().find(|(_, value)| value.is_some()).or_else(|| {
            self.at_least.or(self.at_most)?;
            let is_share = self.at_least.iter().chain(&self.at_most).any(|n| 0.0 < *n && *n < 1.0);
            let kind = if is_share { Quantity::Share } else { Quantity::Count };
            Some((if self.of.is_some() { Quantity::Mean } else { kind }, None))
        })
    }
}

/// Marks of the scorecard, from 1 to 5, that the caller sets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CallerMarks {
    /// The mark for evidence.
    pub evidence: Option<u8>,
    /// The mark for fragility.
    pub fragility: Option<u8>,
    /// The mark for fit.
    pub fit: Option<u8>,
}

/// How far to trust a report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trust {
    /// Every claim, with its tag.
    pub ledger: Vec<LedgerEntry>,
    /// The claims that were tagged too high.
    pub inflation: Vec<Inflation>,
    /// The three marks and the confidence.
    pub scorecard: Scorecard,
    /// What to do.
    pub action: Action,
}

/// One tagged claim.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LedgerEntry {
    /// The claim.
    pub text: String,
    /// How well it is supported.
    pub tag: Tag,
    /// What it rests on.
    pub basis: String,
    /// What would make it wrong. Null for a fact.
    pub risk: Option<String>,
    /// Who makes the claim.
    pub claimant: Claimant,
    /// The tag that the caller gave it, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stated: Option<Tag>,
    /// What it is worth as evidence, from 0 to 1.
    pub worth: f64,
    /// Its weight in the mark for evidence: its bits, and at least 1.
    pub weight: f64,
}

/// Who makes a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Claimant {
    /// It is one of the report's own figures.
    Report,
    /// It came with the request.
    Caller,
}

/// A claim that was tagged too high.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Inflation {
    /// The claim.
    pub text: String,
    /// The caller's tag.
    pub from: Tag,
    /// The tag that it earned.
    pub to: Tag,
    /// Why.
    pub reason: String,
}

/// A rubric, not a probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scorecard {
    /// How much of the report is fact.
    pub evidence: Mark,
    /// How many kinds of assumption it rests on.
    pub fragility: Mark,
    /// How directly the joint count comes from the data.
    pub fit: Mark,
    /// `(evidence + fit - fragility) / 10`, and not below 0.
    pub confidence: f64,
}

/// One mark of a [`Scorecard`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Mark {
    /// From 1 to 5.
    pub mark: u8,
    /// Why, in one line.
    pub reason: String,
}

/// How an audited query was taken apart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Audited {
    /// The statement with its parameters' values written in, or this branch of it.
    pub sql: String,
    /// Which pool was chosen, and why.
    pub pool_reason: String,
    /// The pool that the caller named, if they named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The predicates of the request that only the data matched to the query's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub matches: Vec<InferredMatch>,
    /// What the statement does.
    #[serde(default)]
    pub statement: StatementKind,
    /// The rows that it would delete, update or write, unless it is a SELECT.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub touched: Option<Figure>,
    /// Where the pool is a query's groups, the rows of which they are made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows_behind: Option<RowsBehind>,
}

impl Audited {
    pub(crate) fn new(sql: String, pool_reason: String, matches: Vec<InferredMatch>) -> Self {
        Self {
            sql,
            pool_reason,
            from: None,
            matches,
            statement: StatementKind::Select,
            touched: None,
            rows_behind: None,
        }
    }
}

/// The rows that a query groups.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RowsBehind {
    /// The table whose rows they are, or the tables whose joined rows they are.
    pub tables: Vec<String>,
    /// All of them.
    pub pool: Figure,
    /// Those that meet every condition, and so lie in a group.
    pub joint: Figure,
    /// Each condition of WHERE, and each join that may drop rows.
    pub conditions: Vec<ConditionRows>,
}

/// The rows behind a query's groups that meet one condition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConditionRows {
    /// The condition, as the query words it.
    pub description: String,
    /// The rows that meet it, whatever the others say.
    pub rows: Figure,
}

/// Two predicates that are written differently, and kept the same rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InferredMatch {
    /// The request's.
    pub asked: String,
    /// The query's.
    pub found: String,
    /// The evidence.
    pub basis: String,
}
