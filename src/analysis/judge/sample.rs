//! Drawing rows for a judge.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::sample_spec::SampleSpec;
use super::stamp::{Stamp, row_key};
use super::stats::effective_clusters;
use crate::analysis::measure::{self, Extras};
use crate::count::survey::{Connection, Draw, Drawn, Run};
use crate::model::{Among, Cost, Error, ErrorCode, Options, Request, Result, Strategy, words};
use crate::sql::Predicate;

/// Past this many rows to a place, a judged rate's interval may be twice as wide as it need be.
const CLUMPED: f64 = 4.0;

/// Which rows to draw. Start from [`Sampling::default`] and set fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampling {
    /// How many. `None` is [`Sampling::DEFAULT_ROWS`].
    pub rows: Option<usize>,
    /// Where from. `None` is the survivors.
    pub among: Option<Among>,
    /// The columns to show. Empty is all of them.
    pub columns: Vec<String>,
}

impl Sampling {
    /// Enough to place a rate within ten points, and an hour's work for a person.
    pub const DEFAULT_ROWS: usize = 100;
    /// The most rows in one draw, all of which are held in memory.
    pub const MOST_ROWS: usize = 1_000_000;

    /// How many rows to draw, unless these options allow no draw.
    pub(super) fn checked_rows(&self, options: &Options) -> Result<usize> {
        if options.strategy == Strategy::Planner {
            return Err(Error::new(
                ErrorCode::BadOption,
                "Rows can't be drawn with --method planner, which reads none.",
                "Leave --method out.",
            ));
        }
        let rows = self.rows.unwrap_or(Self::DEFAULT_ROWS);
        if (1..=Self::MOST_ROWS).contains(&rows) {
            return Ok(rows);
        }
        let most = words::whole(Self::MOST_ROWS as u64);
        Err(Error::new(
            ErrorCode::BadOption,
            format!("A sample can't have {} rows.", words::whole(rows as u64)),
            format!("Give -n a number from 1 to {most}."),
        ))
    }
}

/// Different rows in random order, each as likely as any other to be drawn.
#[derive(Debug, Clone)]
pub struct Sample {
    pub(super) spec: SampleSpec,
    pub(super) among: Among,
    /// The names of the table's columns, for a header when there is no row.
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<SampleRow>,
    wanted: usize,
    pub(super) exhaustive: bool,
    pub(super) cost: Cost,
}

#[derive(Debug, Clone)]
pub(super) struct SampleRow {
    pub(super) key: String,
    pub(super) stamp: Stamp,
    pub(super) columns: Map<String, Value>,
}

impl Sample {
    /// What to know before the rows are judged: that they are too few, or too much alike.
    pub fn warnings(&self) -> Vec<String> {
        let remedy = if self.exhaustive { "" } else { " Raise them, or use --method exact." };
        self.shortfall().map(|fact| fact + remedy).into_iter().chain(self.clumping()).collect()
    }

    fn clumping(&self) -> Option<String> {
        let places = effective_clusters(self.rows.iter().map(|row| row.stamp.cluster));
        (places * CLUMPED < self.rows.len() as f64).then(|| {
            format!(
                "Most of the rows come from only about {} in the table. If neighbours are alike, \
                 their labels will prove little; a larger --max-read spreads them out.",
                words::plural(places.round() as u64, "place")
            )
        })
    }

    /// Why there are fewer rows than were asked for, when that is so.
    pub(super) fn shortfall(&self) -> Option<String> {
        let (found, wanted) = (self.rows.len() as u64, self.wanted as u64);
        let drew = format!("Drew only {} of {} rows", words::whole(found), words::whole(wanted));
        (found < wanted).then(|| match (self.exhaustive, self.among) {
            (true, Among::Survivors) => format!("{drew}: no more meet the verified constraints."),
            (true, Among::Pool) => format!("{drew}: the pool has no more."),
            (false, _) => format!("{drew}: the budget of --max-read and --timeout yields no more."),
        })
    }
}

pub(crate) async fn sample(
    connection: &mut Connection,
    request: &Request,
    sampling: &Sampling,
    options: &Options,
) -> Result<Sample> {
    let (spec, wanted) = (SampleSpec::of(request)?, sampling.checked_rows(options)?);
    let mut run = connection.begin(options).await?;
    let outcome = async {
        let draw = prepare(&mut run, request, &spec, sampling, wanted).await?;
        Ok((run.draw(&draw).await?, draw.columns))
    }
    .await;
    let cost = run.cost();
    let (drawn, columns) = run.finish(outcome).await?;
    let (among, exhaustive) = (sampling.among.unwrap_or_default(), drawn.exhaustive);
    Ok(Sample { rows: stamped(drawn, among), spec, among, columns, wanted, exhaustive, cost })
}

/// Looks up the table and the columns, and reads no rows.
pub(super) async fn prepare(
    run: &mut Run<'_>,
    request: &Request,
    spec: &SampleSpec,
    sampling: &Sampling,
    n: usize,
) -> Result<Draw> {
    let dialect = run.dialect();
    let (subject, ..) = measure::ask(run, request, &Extras::default()).await?;
    let predicates = spec.filters.iter().map(|filter| Predicate::parse(&filter.sql, dialect));
    let predicates = predicates.collect::<Result<Vec<_>>>()?;
    let known: Vec<&str> = subject.columns().iter().map(|column| column.name.as_str()).collect();
    let mut columns = choose(&sampling.columns, &known)?;
    if columns.is_empty() {
        columns = known.into_iter().map(str::to_owned).collect();
    }
    let among = spec.required(sampling.among.unwrap_or_default());
    Ok(Draw { subject, predicates, among, columns, n })
}

/// The columns that the user named, each once and spelt as the database does.
fn choose(names: &[String], known: &[&str]) -> Result<Vec<String>> {
    let mut chosen: Vec<String> = Vec::new();
    for name in names.iter().map(|name| name.trim()).filter(|name| !name.is_empty()) {
        if name == "*" {
            return Ok(Vec::new());
        }
        let bare = name.trim_matches('"');
        let exact = known.iter().find(|column| **column == name || **column == bare);
        let column = exact.or_else(|| known.iter().find(|c| c.eq_ignore_ascii_case(bare)));
        let column = column.ok_or_else(|| {
            let help = match crate::model::error::nearest(bare, known.iter().copied()) {
                Some(nearest) => format!("Did you mean `{nearest}`?"),
                None => format!("The columns are {}.", known.join(", ")),
            };
            Error::new(ErrorCode::UnknownColumn, format!("There is no column `{name}`."), help)
        })?;
        if !chosen.iter().any(|earlier| earlier == column) {
            chosen.push((*column).to_owned());
        }
    }
    Ok(chosen)
}

fn stamped(drawn: Drawn, among: Among) -> Vec<SampleRow> {
    let count = drawn.rows.len();
    let (mut clusters, mut copies) = (HashMap::new(), HashMap::new());
    let rows = drawn.rows.into_iter().map(|row| {
        let next = clusters.len();
        let cluster = *clusters.entry(row.cluster).or_insert(next);
        // Equal rows of a view share a hash, and are still different rows.
        let copy = *copies.entry(row.key.clone()).and_modify(|copy| *copy += 1).or_insert(1_u64);
        let key = if copy == 1 { row.key } else { format!("{}.copy{copy}", row.key) };
        let stamp = Stamp { among, drawn: count, cluster, meets: row.meets };
        SampleRow { key: row_key(&key), stamp, columns: row.columns }
    });
    rows.collect()
}
