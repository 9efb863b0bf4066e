//! What the planner asks of an engine, and what comes back. Plain data, the same for every engine.

mod facet;
mod forecast;
mod foreign_key;
mod listing;
mod open_relation;
mod statistics;
mod tally;

use std::ops::Range;
use std::time::Instant;

pub(crate) use facet::{Datum, Facet, Sighting, Sightings};
pub(crate) use forecast::{Cut, FetchPlan, Forecast, Outlook, Overhead, Path, Unsampled};
pub(crate) use foreign_key::{Enforcement, ForeignKey, ForeignKeys, KeyAction};
pub(crate) use listing::{Found, Joinable, Listed, ListedRow, Listing, Lookups, Scalar, ValueType};
pub(crate) use open_relation::{OpenRelation, Proven, SampleFrame, Size};
pub(crate) use statistics::ColumnStatistics;
pub(crate) use tally::{Group, Tally};

use crate::model::set::Set;
use crate::sql::Predicate;

/// One bounded read that tests many predicates at once.
#[derive(Clone)]
pub(crate) struct Probe<'a> {
    pub(crate) expressions: Expressions<'a>,
    pub(crate) forecast: &'a Forecast,
    /// The expressions to evaluate on each row that is reached.
    pub(crate) tested: Set,
    pub(crate) reach: Reach,
    /// The fewest and the most rows that a path reaches, as far as the survey knows.
    pub(crate) rows_reached: (u64, Option<u64>),
    /// The most that it may read.
    pub(crate) bytes: Option<u64>,
    pub(crate) until: Option<Instant>,
    pub(crate) lottery: Option<&'a Lottery<'a>>,
}

impl Probe<'_> {
    /// What every row that counts is known to meet. To test it again would read its subqueries twice.
    pub(crate) fn given(&self) -> Set {
        self.reach.given() | self.lottery.map_or(Set::EMPTY, |lottery| lottery.among)
    }

    /// The conditions that must be evaluated on each row: not the value, not a facet, and not what
    /// is given.
    pub(crate) fn conditions(&self) -> Set {
        let facets: Set = self.facets().map(|facet| facet.position).collect();
        self.tested - self.given() - Set::from_iter(self.expressions.value) - facets
    }

    /// The expressions whose values it tallies.
    pub(crate) fn facets(&self) -> impl Iterator<Item = &Facet> {
        let is_tested =
            |facet: &&Facet| self.tested.includes(facet.among | Set::of(facet.position));
        self.forecast.facets.iter().filter(is_tested)
    }

    /// The value and its position, when it is tested.
    pub(crate) fn value(&self) -> Option<(usize, &Predicate)> {
        self.expressions.among(self.tested & Set::from_iter(self.expressions.value)).next()
    }

    /// The condition that a row must meet to be tallied, in a form that no index can serve.
    pub(crate) fn filter(&self) -> Option<String> {
        let terms = match (self.lottery, &self.reach) {
            (Some(lottery), _) => std::slice::from_ref(&lottery.among),
            (None, Reach::Units(picks)) => &picks.filter.0,
            (None, _) => &[],
        };
        let terms: Vec<_> = terms.iter().map(|term| self.expressions.conjunction(*term)).collect();
        let any = (!terms.is_empty()).then(|| terms.join(" OR "))?;
        Some(format!("CASE WHEN {any} THEN 1 = 1 END"))
    }
}

/// A question's SQL, by position.
#[derive(Clone, Copy)]
pub(crate) struct Expressions<'a> {
    pub(crate) all: &'a [Predicate],
    /// The one that is a number to sum. A row meets it when it is not NULL.
    pub(crate) value: Option<usize>,
}

impl<'a> Expressions<'a> {
    pub(crate) fn among(self, set: Set) -> impl Iterator<Item = (usize, &'a Predicate)> {
        set.iter().filter_map(move |position| Some((position, self.all.get(position)?)))
    }

    /// One expression as a condition.
    pub(crate) fn condition(self, position: usize) -> String {
        match self.all.get(position) {
            Some(value) if self.value == Some(position) => format!("({} IS NOT NULL)", value.sql()),
            Some(predicate) => predicate.sql(),
            None => "(1 = 1)".to_owned(),
        }
    }

    /// The condition that a row meets all of `set`.
    pub(crate) fn conjunction(self, set: Set) -> String {
        let conditions: Vec<_> = set.iter().map(|position| self.condition(position)).collect();
        if conditions.is_empty() { "1 = 1".to_owned() } else { conditions.join(" AND ") }
    }
}

/// The rows that a probe reads.
#[derive(Debug, Clone)]
pub(crate) enum Reach {
    /// All of them.
    Whole,
    /// Those of some neighbouring units of the frame.
    Stretch(Range<u64>),
    /// Those of some scattered units.
    Units(Picks),
    /// Those that meet a conjunction, by its [`Path`].
    Through(Set),
}

impl Reach {
    /// What every row that is reached is known to meet.
    pub(crate) fn given(&self) -> Set {
        match self {
            Self::Through(given) => *given,
            Self::Whole | Self::Stretch(_) | Self::Units(_) => Set::EMPTY,
        }
    }
}

/// The units of a sample, and which of their rows count.
#[derive(Debug, Clone)]
pub(crate) struct Picks {
    /// In ascending order.
    pub(crate) units: Vec<Pick>,
    /// One row in this many is taken, where testing a row costs more than reading its page.
    pub(crate) thin: u64,
    pub(crate) filter: Filter,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pick {
    pub(crate) unit: u64,
    /// Random bits for whatever the engine must still choose inside the unit.
    pub(crate) luck: u32,
}

/// Conjunctions of which a row must meet one to be tallied. With none, every row is.
#[derive(Debug, Clone, Default)]
pub(crate) struct Filter(pub(crate) Vec<Set>);

impl Filter {
    /// Whether every row that meets `set` passes.
    pub(crate) fn keeps(&self, set: Set) -> bool {
        self.0.is_empty() || self.0.iter().any(|term| set.includes(*term))
    }
}

/// What a probe saw.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub(crate) groups: Vec<Group>,
    /// The values of its facets.
    pub(crate) sightings: Sightings,
    /// In place of the groups, when the probe was a lottery. The lowest lot comes first.
    pub(crate) tickets: Vec<Ticket>,
    /// One for each pick.
    pub(crate) units: Vec<Unit>,
    /// Why it did not get to its end.
    pub(crate) stop: Option<Stop>,
}

/// How a picked unit was read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Unit {
    /// How many of the unit's rows each row that was read stands for.
    pub(crate) scale: f64,
    /// Units with different places share no rows. `None` may share rows with any.
    pub(crate) place: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stop {
    Spent(Spent),
    /// A row made some expression raise this error.
    Failed(String),
}

/// The part of a budget that ran out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spent {
    Bytes,
    Time,
}

/// Asks a probe for rows in place of tallies: the `n` with the lowest random lots.
pub(crate) struct Lottery<'a> {
    /// What a row must meet to take part.
    pub(crate) among: Set,
    pub(crate) columns: &'a [String],
    pub(crate) n: usize,
    pub(crate) seed: u64,
    /// The most that the winners' values may take, where they are read after the rows.
    pub(crate) value_bytes: Option<u64>,
}

/// A row that a [`Lottery`] drew.
#[derive(Debug)]
pub(crate) struct Ticket {
    pub(crate) lot: f64,
    /// The primary key, else the row's address, else a hash of the row.
    pub(crate) key: String,
    pub(crate) unit: u32,
    pub(crate) meets: Set,
    /// In the order of the lottery's columns.
    pub(crate) values: Vec<serde_json::Value>,
    /// It won, but its key and values were not read, as they would pass the lottery's bytes.
    pub(crate) withheld: bool,
}

impl Lottery<'_> {
    /// Drops the tickets that can no longer win.
    pub(crate) fn keep_winners(&self, tickets: &mut Vec<Ticket>) {
        tickets.sort_by(|a, b| a.lot.total_cmp(&b.lot));
        tickets.truncate(self.n);
    }
}
