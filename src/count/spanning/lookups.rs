//! Running one SELECT for as many keys as some bytes allow, the likeliest first.
//!
//! Each key has a fixed random lot, and keys are taken in the order of their lots over their
//! importance. The first that is not reached sets every key's chance (Duffield, Lund and Thorup's
//! priority sampling), so no cost need be known beforehand, and a later round reuses the answers.

use std::collections::HashMap;

use super::reader::{Outcome, Reader, hash_text, lot};
use crate::engine::probe::{Lookups, Scalar, Spent, ValueType};
use crate::model::set::Set;
use crate::sql::graph::Term;

const MOST_ITEMS: usize = 2000;
/// A statement's items are chosen to take this share of its bytes, since one that is stopped costs
/// a round trip more.
const FILL: f64 = 0.9;
/// A statement may take this share of all rounds' bytes. One key can waste no more.
const STATEMENT_SHARE: f64 = 1.0 / 6.0;
/// A key that takes more than this share of all rounds' bytes is given up.
const DEAR_SHARE: f64 = 1.0 / 16.0;
/// No statement is sent for less than this share of a step's bytes.
const LEAST_SHARE: f64 = 0.12;

/// A key whose rows some particles need.
#[derive(Debug, Clone, Copy)]
pub(super) struct Demand {
    pub(super) key: u64,
    /// One of those particles.
    pub(super) particle: usize,
    pub(super) importance: f64,
    pub(super) weight: f64,
    pub(super) particles: usize,
    /// The independent draws that they came from.
    pub(super) clusters: usize,
}

impl Demand {
    /// That of one row alone, which `particle` numbers.
    pub(super) fn single(key: u64, particle: usize, importance: f64) -> Self {
        Self { key, particle, importance, weight: 1.0, particles: 1, clusters: 1 }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Luck {
    pub(super) chance: f64,
    pub(super) is_drawn: bool,
}

impl Luck {
    pub(super) const CERTAIN: Self = Self { chance: 1.0, is_drawn: true };
}

/// A SELECT, and what it has given for each key so far.
pub(super) struct Lookup {
    select: String,
    columns: usize,
    types: Vec<ValueType>,
    /// `None` for a key that costs too much.
    answers: HashMap<u64, Option<Vec<Vec<Scalar>>>>,
    bytes: u64,
}

impl Lookup {
    pub(super) fn new(columns: Vec<String>, rest: &str, types: Vec<ValueType>) -> Self {
        let columns = if columns.is_empty() { vec!["1".to_owned()] } else { columns };
        let named: Vec<_> =
            (0..).zip(&columns).map(|(at, sql): (usize, _)| format!("{sql} AS c{at}")).collect();
        let select = format!("SELECT {} {rest}", named.join(", "));
        Self { select, columns: columns.len(), types, answers: HashMap::new(), bytes: 0 }
    }

    pub(super) fn select(&self) -> &str {
        &self.select
    }

    /// The rows of a key that was drawn, unless it cost too much.
    pub(super) fn rows(&self, key: u64) -> Option<&[Vec<Scalar>]> {
        self.answers.get(&key)?.as_deref()
    }

    /// What a key has taken on average.
    pub(super) fn item_bytes(&self) -> Option<f64> {
        (!self.answers.is_empty()).then(|| self.bytes as f64 / self.answers.len() as f64)
    }

    /// Runs a SELECT that needs no item.
    pub(super) async fn once(
        &mut self,
        reader: &mut Reader<'_>,
        limit: u64,
    ) -> Outcome<Option<&[Vec<Scalar>]>> {
        if self.answers.is_empty() {
            self.types = vec![ValueType::Number];
            self.run(reader, &[0], &[vec![Scalar::Integer(0)]], reader.left(limit)).await?;
        }
        Ok(self.rows(0))
    }

    /// Looks keys up until the run has spent `limit`, and gives each demand's luck. One of no
    /// importance is never drawn.
    pub(super) async fn draw(
        &mut self,
        reader: &mut Reader<'_>,
        demands: &[Demand],
        item: &(dyn Fn(&Demand) -> Vec<Scalar> + Sync),
        limit: u64,
    ) -> Outcome<Vec<Luck>> {
        let seed = reader.seed ^ hash_text(&self.select);
        let rank = |demand: &Demand| lot(seed, demand.key) / demand.importance;
        let wanted = demands.iter().filter(|demand| demand.importance > 0.0);
        let mut order: Vec<_> = wanted.map(|demand| (rank(demand), demand)).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let least = (reader.left(limit) as f64 * LEAST_SHARE).max(reader.page_bytes);
        let most = reader.allowance as f64 * STATEMENT_SHARE;
        let mut next = 0;
        loop {
            let is_open = |(_, demand): &&(f64, &Demand)| !self.answers.contains_key(&demand.key);
            next += order[next..].iter().take_while(|entry| !is_open(entry)).count();
            let bytes = (reader.left(limit) as f64).min(most);
            if next == order.len() || reader.timed_out || (reader.left(limit) as f64) < least {
                break;
            }
            let count = bytes * FILL / self.item_bytes().unwrap_or(reader.page_bytes).max(1.0);
            let chosen =
                order[next..].iter().filter(is_open).take((count as usize).clamp(1, MOST_ITEMS));
            let (keys, items): (Vec<_>, Vec<_>) =
                chosen.map(|(_, demand)| (demand.key, item(demand))).unzip();
            if !self.run(reader, &keys, &items, bytes as u64).await? {
                break;
            }
        }
        let threshold = order.get(next).map_or(f64::INFINITY, |(rank, _)| *rank);
        let luck = |demand: &Demand| match demand.importance > 0.0 {
            true => Luck {
                chance: (demand.importance * threshold).min(1.0),
                is_drawn: rank(demand) < threshold,
            },
            false => Luck { chance: 0.0, is_drawn: false },
        };
        Ok(demands.iter().map(luck).collect())
    }

    /// Whether anything was learnt.
    async fn run(
        &mut self,
        reader: &mut Reader<'_>,
        keys: &[u64],
        items: &[Vec<Scalar>],
        bytes: u64,
    ) -> Outcome<bool> {
        let (before, known, usual) = (reader.spent(), self.answers.len(), self.item_bytes());
        let (select, columns, types, until) =
            (&*self.select, self.columns, &*self.types, reader.until());
        let found =
            reader.engine.look_up(&Lookups { select, columns, types, items, bytes, until }).await?;
        let (spent, finished) = (reader.spent() - before, found.rows.len());
        let is_cut = reader.ran_out(found.stop)? == Some(Spent::Bytes);
        self.answers.extend(keys.iter().copied().zip(found.rows.into_iter().map(Some)));
        // With nothing to go by, only a key that came first is known to have taken it all.
        let by_others = usual.map_or(if finished == 0 { 0.0 } else { f64::INFINITY }, |usual| {
            2.0 * usual * finished as f64
        });
        let by_last = spent as f64 - by_others;
        match keys
            .get(finished)
            .filter(|_| is_cut && by_last > reader.allowance as f64 * DEAR_SHARE)
        {
            Some(dear) => {
                self.answers.insert(*dear, None);
                self.bytes += if finished == 0 { 0 } else { by_others as u64 / 2 };
                // One key in two that is too dear means that they all are.
                Ok(self.answers.values().filter(|rows| rows.is_some()).count() * 2
                    >= self.answers.len()
                    || known == 0)
            }
            None => {
                self.bytes += spent;
                Ok(finished > 0)
            }
        }
    }
}

/// A condition as a column: 1 if it is true, 0 if it is false, and otherwise 2.
pub(super) fn truth(condition: &Term) -> String {
    format!("CASE NOT {} WHEN (1 = 1) THEN 0 WHEN (1 = 0) THEN 1 ELSE 2 END", condition.sql)
}

/// The positions that such columns show to be true, and those that they show to be NULL.
pub(super) fn truths(conditions: &[(usize, Term)], row: &[Scalar]) -> (Set, Set) {
    let those = |code: i64| {
        let each = conditions.iter().zip(row).filter(|(_, value)| **value == Scalar::Integer(code));
        each.map(|((position, _), _)| *position).collect()
    };
    (those(1), those(2))
}
