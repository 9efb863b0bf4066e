//! The rows of a conjunction, by the files or partitions that the server can't rule out.

use super::fault::Fault;
use super::files::Fields;
use super::forecast::Asked;
use super::plan::Scan;
use super::table::{Table, columns_read};
use super::warehouse::Warehouse;
use crate::engine::probe::{FetchPlan, Path};
use crate::model::Access;
use crate::model::set::Set;
use crate::sql::quote_name;

impl Warehouse {
    pub(super) async fn path(
        &mut self,
        table: &Table,
        asked: Asked<'_>,
        given: Set,
    ) -> Result<Option<Path>, Fault> {
        if given.is_empty() {
            return Ok(None);
        }
        let all: Set = (0..asked.expressions.all.len()).collect();
        let columns = columns_read(asked.subject, (asked.expressions, all), asked.columns);
        let condition = asked.expressions.conjunction(given);
        let select = match table.stored() {
            Some(_) => table.rows_where(&condition),
            None => {
                let names = columns.iter().map(|name| format!(", {}", quote_name(name)));
                format!(
                    "SELECT 1{} FROM {} WHERE {condition}",
                    names.collect::<String>(),
                    table.from
                )
            }
        };
        let scans = self.scans(&select, asked.allowance).await;
        let Some(scans) = self.unless_refused(scans)? else { return Ok(None) };
        let price = |scan: &Scan| match table.stored().map(|position| &self.stored[position]) {
            Some(own) => own.price(&own.fields_named(&columns).opened(), scan.rows),
            None => self.price_of(scan),
        };
        let bytes: Option<u64> = scans.iter().map(price).sum();
        Ok(bytes.map(|fixed_bytes| Path { given, fixed_bytes, ..Path::default() }))
    }

    pub(super) async fn fetch_plan(
        &mut self,
        table: &Table,
        condition: &str,
    ) -> Result<Option<FetchPlan>, Fault> {
        let own = table.stored();
        let select = match own {
            Some(_) => table.rows_where(condition),
            None => format!("SELECT * FROM {} WHERE {condition}", table.from),
        };
        let plan = self.plan(&select).await;
        let Some(plan) = self.unless_refused(plan)? else { return Ok(None) };
        let price = |scan: &Scan| match own.filter(|own| self.table_of(scan) == Some(*own)) {
            Some(own) => self.stored[own].price(&Fields::ALL, scan.rows),
            None => self.price_of(scan),
        };
        let row_bytes = plan.bytes.zip(plan.rows).map(|(bytes, rows)| bytes / rows);
        Ok(Some(FetchPlan {
            access: Access::Scan,
            bytes_scanned: plan.scans.iter().map(price).sum(),
            row_bytes: own
                .map(|own| self.stored[own].row_bytes)
                .or(row_bytes.filter(|it| it.is_finite())),
            share: None,
        }))
    }
}
