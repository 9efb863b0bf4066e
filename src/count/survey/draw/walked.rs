//! Drawing rows from a pool that spans large tables.

use serde_json::Value;

use super::Survey;
use crate::count::spanning::WalkedRow;
use crate::engine::probe::{Lottery, Scalar, Ticket};
use crate::model::Result;
use crate::sql::{Predicate, quote_name};

impl Survey<'_> {
    /// `None` unless a walk can draw them.
    pub(super) async fn draw_by_walking(
        &mut self,
        lottery: &Lottery<'_>,
    ) -> Result<Option<Vec<Ticket>>> {
        let (subject, dialect) = (&*self.subject.clone(), self.engine.dialect());
        let is_filled =
            |name: &String| subject.columns.iter().any(|own| own.not_null && own.name == *name);
        let key = subject.proven.unique_keys.iter().find(|key| key.iter().all(is_filled));
        let names: Vec<_> = lottery.columns.iter().chain(key.into_iter().flatten()).collect();
        let shown = names
            .iter()
            .map(|name| Predicate::parse(&quote_name(name), dialect))
            .collect::<Result<Vec<_>>>()?;
        let Some(rows) = self.walked_rows(lottery.among, &shown, lottery.n).await? else {
            return Ok(None);
        };

        let ticket = |row: WalkedRow| {
            let (own, keys) = row.values.split_at(lottery.columns.len());
            let key = match keys {
                [] => format!("{:016x}", row.digest()),
                keys => keys.iter().map(text).collect::<Vec<_>>().join(":"),
            };
            let declared = |name: &String| subject.columns.iter().find(|own| own.name == *name);
            let types = lottery
                .columns
                .iter()
                .map(|name| declared(name).map_or("", |own| &own.declared_type));
            let values = own
                .iter()
                .zip(types)
                .map(|(value, declared_type)| json(value, declared_type))
                .collect();
            Ticket { lot: 0.0, key, unit: row.cluster, meets: row.meets, values, withheld: false }
        };
        Ok(Some(rows.into_iter().map(ticket).collect()))
    }
}

fn text(value: &Scalar) -> String {
    match value {
        Scalar::Null => String::new(),
        Scalar::Integer(number) => number.to_string(),
        Scalar::Real(bits) => f64::from_bits(*bits).to_string(),
        Scalar::Text(text) => text.to_string(),
    }
}

/// An engine may give every value as text, so the declared type says what each is.
fn json(value: &Scalar, declared_type: &str) -> Value {
    const AS_JSON: [&str; 5] = ["numeric", "real", "double precision", "boolean", "json"];
    const AS_TEXT: [&str; 3] = ["char", "text", "name"];
    let is = |kinds: &[&str]| kinds.iter().any(|kind| declared_type.to_lowercase().contains(kind));
    match value {
        Scalar::Null => Value::Null,
        Scalar::Integer(number) if !is(&AS_TEXT) => (*number).into(),
        Scalar::Real(bits) => f64::from_bits(*bits).into(),
        Scalar::Text(text) if is(&AS_JSON) => Scalar::json(text),
        other => text(other).into(),
    }
}
