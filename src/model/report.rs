//! What a run found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Adjustment, Audited, Cascade, ConstraintType, Correlation, Expectation, Fidelity, Figure,
    Finding, FindingCode, Judged, MaybeFigure, Outcome, Silenced, Trust, ValueRows, row_values,
};

/// The counts, the score and the findings of one request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// The request's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Where and when the rows were counted.
    pub source: Source,
    /// What the reader must know, the gravest first.
    pub findings: Vec<Finding>,
    /// Findings that the run lacked the counts, or the request, to look for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested: Vec<FindingCode>,
    /// The score.
    #[serde(flatten)]
    pub fidelity: Fidelity,
    /// The least and the most that the score can be across the intervals.
    pub fidelity_range: Option<[f64; 2]>,
    /// All the rows.
    pub pool: Figure,
    /// The rows that meet every verified constraint. Null when one of them failed.
    pub joint: Option<Figure>,
    /// The joint, after the injected filters that can be counted.
    pub delivered: Option<Figure>,
    /// The request's constraints in order, and then the gap of each proxy.
    pub constraints: Vec<ConstraintReport>,
    /// Each pair of verified constraints that have a `where`.
    pub pairs: Vec<Pair>,
    /// The part of the adjustment that no pair explains.
    pub residual_bits: Option<f64>,
    /// The expression by which the survivors were to be broken down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The survivors by its value, for the 20 largest values at most, the largest first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakdown: Option<Vec<ValueRows>>,
    /// The survivors that have any other value, seen or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakdown_rest: Option<Figure>,
    /// The expression whose different values were to be counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distinct_of: Option<String>,
    /// How many different values it has among the survivors, NULL aside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distinct: Option<Figure>,
    /// The number of survivors that was aimed at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<u64>,
    /// Changes that bring the joint nearer to that, the best first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adjustments: Option<Vec<Adjustment>>,
    /// Whether a breakdown or adjustments were left out, because they show values from the rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub values_hidden: bool,
    /// What was expected, and how it came out.
    pub expectations: Vec<Expectation>,
    /// What getting the survivors would take.
    pub fetch: Option<Fetch>,
    /// What this run took.
    pub cost: Cost,
    /// The seed of the samples.
    pub seed: u64,
    /// How the constraints go together in a judged sample of the pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correlation: Option<Correlation>,
    /// How the query was taken apart, in an audit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audited: Option<Audited>,
    /// For an audited DELETE or UPDATE, the rows that foreign keys would take along.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cascades: Option<Vec<Cascade>>,
    /// The findings that comments in the audited SQL set aside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Silenced>,
    /// The ledger, the inflation audit, the scorecard and the action.
    #[serde(flatten)]
    pub trust: Option<Trust>,
    /// A report for each branch of an audited set operation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Report>,
}

impl Report {
    /// The format version that this release writes.
    pub const SCHEMA_VERSION: u32 = 1;

    /// The worst outcome among the expectations, or `None` when there are none.
    pub fn outcome(&self) -> Option<Outcome> {
        self.expectations.iter().map(|expectation| expectation.outcome).max()
    }

    /// Takes out every value that came from the rows.
    pub(crate) fn hide_values(&mut self) {
        let adjustments = self.adjustments.iter().flatten();
        self.values_hidden |=
            self.breakdown.is_some() || adjustments.clone().any(|one| one.predicate.is_some());
        (self.breakdown, self.breakdown_rest) = (None, None);
        self.adjustments.iter_mut().for_each(|all| all.retain(|one| one.predicate.is_none()));
        for finding in &mut self.findings {
            finding.nearest = None;
            row_values::drop_reason(&mut finding.message);
            if finding.code == super::FindingCode::MisfitCells {
                row_values::drop_example(&mut finding.message);
            }
        }
        if let Some(trust) = &mut self.trust {
            let bases = trust.ledger.iter_mut().map(|entry| &mut entry.basis);
            let reasons = trust.inflation.iter_mut().map(|claim| &mut claim.reason);
            bases.chain(reasons).for_each(row_values::drop_reason);
        }
        self.branches.iter_mut().for_each(Self::hide_values);
    }

    /// The positions of the constraints that the joint counts.
    pub(crate) fn in_joint(&self) -> impl Iterator<Item = usize> {
        let constraints = self.constraints.iter().enumerate();
        constraints
            .filter(|(_, it)| it.kind == ConstraintType::Verified && it.predicate.is_some())
            .map(|(at, _)| at)
    }
}

/// Where and when rows were counted. It never holds a password.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Source {
    /// `postgres`, `sqlite`, `trino` or `files`.
    pub engine: String,
    /// The database's name, or the file's path.
    pub database: String,
    /// The role that read the rows.
    pub role: Option<String>,
    /// The pool, as the request gave it.
    pub relation: String,
    /// The zone in which dates were read.
    pub time_zone: Option<String>,
    /// When the run began, in RFC 3339 form.
    pub time: String,
}

impl Source {
    /// Where the database is, if it is a file or a folder. Only a server has roles.
    pub(crate) fn file(&self) -> Option<&std::path::Path> {
        self.role.is_none().then(|| self.database.as_ref())
    }
}

/// One constraint and its figures.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConstraintReport {
    /// The constraint in words.
    pub description: String,
    /// Its part in the score.
    #[serde(rename = "type")]
    pub kind: ConstraintType,
    /// Its SQL.
    #[serde(rename = "where", default, skip_serializing_if = "Option::is_none")]
    pub predicate: Option<String>,
    /// The share of the pool that meets it.
    pub estimated_survival_rate: Option<f64>,
    /// `-log2` of that share, capped.
    pub bits: Option<f64>,
    /// The rows that meet it.
    #[serde(flatten)]
    pub figure: MaybeFigure,
    /// The rows on which it is NULL.
    pub null_rows: Option<Figure>,
    /// The joint of all the other verified constraints.
    pub without: Option<Figure>,
    /// The rows that meet it and every verified constraint before it. Only a verified one has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cumulative: Option<Figure>,
    /// An injected limit on the number of rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// The order that decides which rows the limit keeps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order_by: Option<String>,
    /// For the gap of a proxy, the proxy's position.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap_of: Option<usize>,
    /// The judged sample behind an inferred rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged: Option<Judged>,
}

/// The rows that meet two constraints.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pair {
    /// The first constraint's position, from 0.
    pub a: usize,
    /// The second's.
    pub b: usize,
    /// The rows that meet both.
    #[serde(flatten)]
    pub figure: MaybeFigure,
    /// How many times more rows that is than independence would give.
    pub lift: Option<f64>,
    /// The least and the most that the lift can be across the intervals.
    pub lift_range: Option<[f64; 2]>,
    /// `-log2(lift)`: negative when the two overlap, positive when they repel.
    pub adjustment_bits: Option<f64>,
}

/// How the database would reach the survivors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Access {
    /// Through an index.
    Index,
    /// By reading a whole table.
    Scan,
}

/// About what getting the survivors would take, going by the query plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Fetch {
    /// How the database would reach them.
    pub access: Access,
    /// The bytes that it would read. Null when the plan doesn't tell.
    pub bytes_scanned: Option<u64>,
    /// The bytes that it would send.
    pub bytes_returned: Option<u64>,
}

/// What a run took.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// The bytes of tables and indexes that the database read.
    pub bytes_read: u64,
    /// How many statements ran, those on the catalog included.
    pub statements: u64,
    /// The time that the run took.
    pub milliseconds: u64,
    /// The statements that read rows, each once. A very long one is cut short.
    #[serde(default)]
    pub sql: Vec<String>,
}
