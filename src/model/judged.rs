//! What a judged sample says about inferred constraints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Figure;

/// The rows that a sample is drawn from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Among {
    /// The rows that meet every verified constraint.
    #[default]
    Survivors,
    /// All rows.
    Pool,
}

impl Among {
    /// The name that JSON uses.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Survivors => "survivors",
            Self::Pool => "pool",
        }
    }
}

/// The evidence behind a judged rate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Judged {
    /// Where the rows were drawn.
    pub among: Among,
    /// The share of the judged rows that meet the constraint. Never 0: a sample can't prove that.
    pub rate: f64,
    /// The lower end of its 95% interval.
    pub rate_low: f64,
    /// The upper end.
    pub rate_high: f64,
    /// The rows that got at least one label.
    pub rows_judged: u64,
    /// The rows that were drawn.
    pub rows_drawn: u64,
    /// The rows that they were drawn from.
    pub out_of: Option<Figure>,
    /// The answers that held no label.
    pub unlabeled: u64,
    /// The most answers that one row has.
    pub runs: u64,
}

/// How the constraints go together in a judged sample of the pool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Correlation {
    /// The constraints of the rows and columns, as positions from 0.
    pub constraints: Vec<usize>,
    /// Pearson's r of each pair. Null where a constraint never varies in the sample.
    pub matrix: Vec<Vec<Option<f64>>>,
}

/// How much a judge varies from run to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Spread {
    /// The figures of each wording of the question, in the file's order.
    pub wordings: Vec<WordingSpread>,
    /// For each pair of wordings and each figure, whether they differ.
    pub comparisons: Vec<Comparison>,
    /// For each wording, the rows on which the judge disagrees with itself most.
    pub disagreements: Vec<Disagreement>,
    /// What the responses can't show.
    pub notes: Vec<String>,
}

/// How a judge did with one wording of the question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WordingSpread {
    /// The wording, or `default` where the file names none.
    pub wording: String,
    /// The rows that were judged.
    pub rows: u64,
    /// The most responses that one row has.
    pub runs: u64,
    /// The different response texts for a row, averaged over rows. Null after a single run.
    pub distinct: Option<f64>,
    /// The commonest text's share of a row's runs, averaged over rows. Null after a single run.
    pub top_share: Option<f64>,
    /// The share of the responses that hold no label.
    pub unlabeled: f64,
    /// The share of the rows labelled rightly in a run, averaged over runs. Null without truth.
    pub hit_rate: Option<f64>,
    /// The best run's hit rate minus the worst run's. Null without truth, or after a single run.
    pub band: Option<f64>,
    /// The mean size of a prompt, where given.
    pub tokens_in: Option<f64>,
    /// The mean size of a response, where given.
    pub tokens_out: Option<f64>,
}

/// A figure in which two wordings can differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpreadFigure {
    /// [`WordingSpread::hit_rate`].
    HitRate,
    /// [`WordingSpread::distinct`].
    Distinct,
    /// [`WordingSpread::unlabeled`].
    Unlabeled,
}

/// Whether a difference stands out from the judge's own variation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Significance {
    /// It does.
    Measured,
    /// It may be noise.
    Unmeasured,
}

/// How two wordings differ in one figure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    /// The first wording.
    pub a: String,
    /// The second.
    pub b: String,
    /// What is compared.
    pub figure: SpreadFigure,
    /// The figure of `a` minus that of `b`. Null when the two share no row.
    pub difference: Option<f64>,
    /// What noise allows: the difference, give or take the wider band for the hit rate, and its
    /// 95% interval for the others. Null after a single run.
    pub interval: Option<[f64; 2]>,
    /// Measured when the interval leaves out zero.
    pub verdict: Significance,
}

/// A row to which one wording got different responses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Disagreement {
    /// The wording.
    pub wording: String,
    /// The row's key.
    pub row: String,
    /// How many different texts it got.
    pub distinct: u64,
    /// How often it got each label, the commonest first.
    pub labels: Vec<LabelCount>,
}

/// How often a row got one label.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LabelCount {
    /// The label. Null for the responses that held none.
    pub label: Option<String>,
    /// The responses.
    pub count: u64,
}
