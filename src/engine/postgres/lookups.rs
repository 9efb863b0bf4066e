//! One SELECT for each of many items, in one statement that is stopped at its bytes.

use tokio_postgres::Row;

use super::bound::Premises;
use super::draft::{Draft, Way};
use super::explain::EXPLAIN;
use super::fault::Fault;
use super::listing::scalar;
use super::query::{Query, query};
use super::read_limit::ReadLimit;
use super::reader::Reader;
use super::steering::Steering;
use crate::engine::probe::{Found, Lookups, Scalar, Spent, Stop, ValueType};
use crate::model::Result;

impl Reader {
    pub(super) async fn look_up(&mut self, lookups: &Lookups<'_>) -> Result<Found> {
        let mut rows = Vec::new();
        let stop = match self.look_up_into(lookups, &mut rows).await {
            Ok(stop) => stop,
            Err(fault) => Some(match self.stop_for(fault) {
                Ok(stop) => stop,
                Err(fault) if fault.is_refusal() => {
                    Stop::Failed(fault.explain(&self.session.account).message)
                }
                Err(fault) => return Err(fault.explain(&self.session.account)),
            }),
        };
        Ok(Found { rows, stop })
    }

    async fn look_up_into(
        &mut self,
        lookups: &Lookups<'_>,
        found: &mut Vec<Vec<Vec<Scalar>>>,
    ) -> Result<Option<Stop>, Fault> {
        if self.store.has_unvetted || !self.can_plan() {
            return Ok(Some(Stop::Spent(Spent::Bytes)));
        }
        let steering = Steering::SEEK
            | Steering::NO_BITMAPS
            | Steering::ONLY_NESTED_LOOPS
            | Steering::IN_ORDER;
        let write = |limit: &ReadLimit| statement(lookups, limit);
        let mut draft = Draft {
            write: &write,
            ways: vec![Way { steering, inside: false, is_thorough: true }],
            watched: self
                .store
                .beyond
                .iter()
                .filter(|_| self.store.reading_functions.is_some())
                .copied()
                .collect(),
            bytes: lookups.bytes,
            chosen: Vec::new(),
            texts: Vec::new(),
            before_a_policy: false,
            counts_rows: false,
            premises: Premises::default(),
        };
        // The planner is not shown the items, so one proof serves them all.
        let earlier = self.proofs.get(lookups.select).cloned();
        let proof = match earlier.filter(|proof| 2.0 * proof.between_checks as f64 <= self.room()) {
            Some(proof) => proof,
            None => {
                let plan = self.plan(write(&ReadLimit::None).after(EXPLAIN), steering).await?;
                draft.watched.extend(self.read_bound(&plan, draft.premises).relations());
                let Some(proof) = self.prove(&draft, None).await? else {
                    return Ok(Some(Stop::Spent(Spent::Bytes)));
                };
                self.proofs.insert(lookups.select.to_owned(), proof.clone());
                proof
            }
        };
        let (query, steering, _) = self.written(&draft, &proof);
        self.session.account.note(query.sql());
        let take = |row: Row| {
            let values: Vec<Option<&str>> = row.try_get(0)?;
            let of_row = |row: &[Option<&str>]| {
                row.iter().copied().take(lookups.columns).map(scalar).collect()
            };
            found.push(values.chunks(lookups.columns.max(1)).map(of_row).collect());
            Ok(())
        };
        self.session.read(query, steering, lookups.until, take).await.map(|()| None)
    }
}

/// It gives one row for each item: all the values of all its rows, as one array.
fn statement(lookups: &Lookups<'_>, limit: &ReadLimit) -> Query {
    fn list(count: usize, item: impl Fn(usize) -> String) -> String {
        (0..count).map(item).collect::<Vec<_>>().join(", ")
    }
    let mut conditions = limit.conditions();
    conditions.extend(conditions.is_empty().then(|| "true".to_owned()));
    let condition = conditions.join(" AND ");
    // An item of no values, and a row of no columns, each get one that is NULL.
    let width = lookups.types.len().max(1);
    let outputs = match lookups.columns {
        0 => "NULL::text".to_owned(),
        columns => list(columns, |at| format!("c{at}::text")),
    };
    let sql = format!(
        "SELECT ARRAY(SELECT unnest(ARRAY[{outputs}]) FROM (\n{}\n) AS headcount_found) \
         FROM (SELECT {} FROM unnest({}) AS headcount_items({}) WHERE {condition} OFFSET 0) AS headcount_item",
        lookups.select.replace(Lookups::CHECKPOINT, &condition),
        list(width, |at| format!(
            "v{at}::{} AS v{at}",
            lookups.types.get(at).map_or("text", type_name)
        )),
        list(width, |at| format!("(SELECT ${})", at + 1)),
        list(width, |at| format!("v{at}")),
    );
    let text = |value: Option<&Scalar>| match value? {
        Scalar::Null => None,
        Scalar::Integer(number) => Some(number.to_string()),
        Scalar::Real(bits) => Some(f64::from_bits(*bits).to_string()),
        Scalar::Text(text) => Some(text.to_string()),
    };
    let column = |at: usize| lookups.items.iter().map(|item| text(item.get(at))).collect();
    (0..width).fold(query(sql), |query, at| query.nullable_texts(column(at)))
}

/// Without a length, `character` and `bit` would cut a value to its first place.
fn type_name(of: &ValueType) -> &str {
    match of {
        ValueType::Declared(name) => match name.as_str() {
            "character" => "bpchar",
            "character[]" => "bpchar[]",
            "bit" => "varbit",
            "bit[]" => "varbit[]",
            name => name,
        },
        ValueType::Address("ctid") => "tid",
        ValueType::Address(_) => "oid",
        ValueType::Number => "float8",
    }
}
