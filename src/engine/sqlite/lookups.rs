//! What a question that spans tables needs: which columns join, and the rows that keys lead to.

use super::callback_state::Findings;
use super::dialect::SqliteSql;
use super::ffi::{FOUND, ITEM, ITEM_DONE};
use super::open::Table;
use super::session::{Session, query};
use super::shape::Affinity;
use crate::engine::probe::{Found, Joinable, Lookups, Scalar, ValueType};
use crate::model::Result;
use crate::sql::{Dialect, Select};

impl Table {
    pub(super) fn joinable(&self) -> Option<Joinable> {
        // SQLite keeps a view as the text that it runs.
        if let Some(text) = &self.definition {
            return Select::parse(text, &SqliteSql).ok().map(Joinable::View);
        }
        self.bases.as_ref()?.own()?;
        let shape = &self.shape;
        let address = SqliteSql.rules().row_address;
        Some(Joinable::Table {
            comparable: shape.comparable_columns(),
            indexes: shape.lookup_keys.clone(),
            addressed: self.rowid().is_some() && !address.iter().any(|name| shape.has_column(name)),
        })
    }
}

impl Session {
    pub(super) async fn look_up(&mut self, lookups: &Lookups<'_>) -> Result<Found> {
        self.size_cache_for_a_walk().await?;
        let typed = |item: &Vec<Scalar>| item.iter().zip(lookups.types).map(as_typed).collect();
        *self.state.findings() =
            Findings { items: lookups.items.iter().map(typed).collect(), ..Findings::default() };
        self.limit(Some(lookups.bytes), lookups.until);

        let values: String =
            (0..lookups.types.len()).map(|at| format!(", {ITEM}(key, {at}) AS v{at}")).collect();
        let columns: Vec<_> = (0..lookups.columns).map(|at| format!("c{at}")).collect();
        // OFFSET keeps the items apart from the SELECT, so that each value is fetched once.
        let sql = format!(
            "SELECT {ITEM_DONE}((SELECT {FOUND}({}) FROM (\n{}\n))) FROM (SELECT 1 AS headcount_one\
             {values} FROM json_each(?1) LIMIT -1 OFFSET 0) AS headcount_item",
            columns.join(", "),
            lookups.select,
        );
        self.account.note(&sql);
        let one_for_each = format!("[{}]", vec!["0"; lookups.items.len()].join(","));
        let outcome = self.run_in_time(query(sql).bind(one_for_each)).await;
        let rows = std::mem::take(&mut *self.state.findings()).of_finished_items;
        Ok(Found { rows, stop: self.stop_of(outcome.map(drop))? })
    }
}

/// A whole float was listed as an integer, and would divide as one.
fn as_typed((value, kind): (&Scalar, &ValueType)) -> Scalar {
    let is_float = match kind {
        ValueType::Number => true,
        ValueType::Declared(name) => Affinity::of(name) == Affinity::Real,
        ValueType::Address(_) => false,
    };
    match value {
        Scalar::Integer(whole) if is_float => Scalar::Real((*whole as f64).to_bits()),
        other => other.clone(),
    }
}
