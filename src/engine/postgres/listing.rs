//! Rows in place of tallies, for questions that span tables.

use tokio_postgres::Row;

use super::batch::Batch;
use super::entry::Attribute;
use super::read_limit::ReadLimit;
use super::reader::Reader;
use super::statement;
use super::table::Table;
use crate::engine::probe::{Joinable, Listed, ListedRow, Listing, Lottery, Probe, Scalar};
use crate::model::Result;

impl Reader {
    pub(super) async fn joinable(&mut self, table: &Table) -> Result<Option<Joinable>> {
        let (Some(name), entry) = (&table.name, &table.entry) else { return Ok(None) };
        if !entry.is_stored() {
            return Ok(self.select_of_view(name).await?.map(Joinable::View));
        }
        // Values travel as text, and lookups are stopped by the server's counters.
        let server = &self.session.server;
        let is_plain = table.is_known && !table.is_foreign() && !entry.row_security;
        let comparable = |column: &Attribute| Some((column.name.clone(), family(column)?));
        Ok((is_plain && server.writes_values_exactly && server.counts_reads).then(|| {
            Joinable::Table {
                comparable: entry.readable().filter_map(comparable).collect(),
                indexes: entry.searchable(),
                addressed: entry.addressed,
            }
        }))
    }

    pub(super) async fn list(
        &mut self,
        table: &Table,
        probe: &Probe<'_>,
        listing: Listing<'_>,
    ) -> Result<Listed> {
        // It reaches the rows that would enter a lottery.
        let entrants =
            Lottery { among: listing.among, columns: &[], n: 0, seed: 0, value_bytes: None };
        let probe = &Probe { lottery: Some(&entrants), ..probe.clone() };
        let write = |batch: &Batch, limit: &ReadLimit| {
            statement::listing(table, probe, batch, limit, listing.values)
        };
        let (mut rows, mut words) = (Vec::new(), vec![0; statement::words(probe)]);
        let (conditions, given) = (probe.conditions(), probe.given());
        let take = |row: Row| {
            for (at, word) in words.iter_mut().enumerate() {
                *word = row.try_get(1 + at)?;
            }
            let (meets, nulls) = statement::unpack(conditions, &words);
            let values = (1 + words.len()..row.len()).map(|at| row.try_get(at).map(scalar));
            let (unit, values) =
                (row.try_get::<_, i64>(0)? as u32, values.collect::<Result<_, _>>()?);
            rows.push(ListedRow { unit, meets: meets | given, nulls, values });
            Ok(1)
        };
        let (stop, units) = self.run(table, probe, &write, take).await?;
        Ok(Listed { rows, units, stop })
    }
}

/// The types whose values are equal just when their texts are.
fn family(column: &Attribute) -> Option<&'static str> {
    Some(match &*column.declared_type {
        _ if !column.deterministic => return None,
        "smallint" | "integer" | "bigint" => "integer",
        "text" | "character varying" => "text",
        "character" => "padded text",
        "boolean" => "boolean",
        "date" => "date",
        "uuid" => "uuid",
        "timestamp without time zone" => "timestamp",
        "timestamp with time zone" => "instant",
        _ => return None,
    })
}

pub(super) fn scalar(text: Option<&str>) -> Scalar {
    let Some(text) = text else { return Scalar::Null };
    let is_canonical = text == "0" || !text.trim_start_matches('-').starts_with(['0', '+']);
    match text.parse() {
        Ok(number) if is_canonical => Scalar::Integer(number),
        _ => Scalar::Text(text.into()),
    }
}
