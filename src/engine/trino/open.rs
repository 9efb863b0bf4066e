//! Looking a relation up, without reading rows.

use super::fault::Fault;
use super::session::Limits;
use super::table::{Shape, Table};
use super::vet::Trial;
use super::warehouse::Warehouse;
use crate::engine::probe::{OpenRelation, Proven, Size};
use crate::model::{Column, Method, RateSource, Result, Source};
use crate::sql::{Relation, RelationSource, quote_name};

impl Warehouse {
    pub(super) async fn open(
        &mut self,
        relation: &Relation,
        handle: usize,
    ) -> Result<(Table, OpenRelation)> {
        let alias = relation.alias.as_deref().map(quote_name);
        let named = alias.as_ref().map(|alias| format!(" AS {alias}")).unwrap_or_default();
        let (from, trial) = match &relation.source {
            RelationSource::Named(name) => {
                let from = format!("{}{named}", name.sql());
                (
                    from.clone(),
                    Trial::of_name(format!("SELECT * FROM {from} LIMIT 0"), &relation.text),
                )
            }
            RelationSource::Select(select) => (
                format!("{}{named}", select.sql()),
                Trial::new("SELECT * FROM (\n", select.text(), "\n) LIMIT 0"),
            ),
        };
        match self.describe(relation, from, &trial.sql, handle).await {
            Ok(opened) => Ok(opened),
            Err(fault) => Err(self.blame(&trial, fault, &[]).await),
        }
    }

    async fn describe(
        &mut self,
        relation: &Relation,
        from: String,
        no_rows: &str,
        handle: usize,
    ) -> Result<(Table, OpenRelation), Fault> {
        let limits = Limits { bytes: Some(0), ..self.session.catalog_limits() };
        let columns = self.run(no_rows, limits, &mut |_| {}).await?.into_iter().map(|column| {
            Column { name: column.name, declared_type: column.declared_type, ..Column::default() }
        });
        let columns: Vec<_> = columns.collect();
        let (stored, select) = match &relation.source {
            RelationSource::Named(name) => {
                (self.table(name).await?, format!("SELECT * FROM {}", self.qualified(name).sql()))
            }
            RelationSource::Select(select) => (None, format!("SELECT * FROM {}", select.sql())),
        };
        let plan = self.plan(&select).await?;
        let (kind, shape) = match (&relation.source, stored) {
            (RelationSource::Select(select), _) => {
                let alias = quote_name(relation.alias.as_deref().unwrap_or("headcount_pool"));
                ("select", Shape::Select(select.clone(), alias))
            }
            (_, Some(position)) if plan.is_bare => ("table", Shape::Stored(position)),
            (_, Some(_)) => ("table", Shape::Hidden),
            (_, None) => ("view", Shape::Hidden),
        };
        self.meet(&select, &plan).await?;

        let table = Table { from, shape, units: None, returned: Vec::new() };
        let own = table.stored().map(|position| &self.stored[position]);
        let largest = plan.scans.iter().filter_map(|scan| scan.rows).reduce(f64::max);
        let rows = own.map_or(plan.rows.or(largest), |own| own.rows);
        // Iceberg's totals take in the rows that were deleted.
        let is_kept_up = own.is_some_and(|own| !own.snapshot.is_some_and(|it| it.has_deletes));
        let size = Size {
            rows,
            basis: match is_kept_up && rows.is_some() {
                true => (RateSource::Approximated, Method::Catalog),
                false => (RateSource::Estimated, Method::Planner),
            },
            stale: own.is_some() && rows.is_none(),
            most_rows: None,
            bytes: plan.scans.iter().map(|scan| self.price_of(scan)).sum(),
        };
        let subject = OpenRelation {
            handle,
            kind,
            columns,
            indexes: Vec::new(),
            proven: Proven { reads_are_counted: true, ..Proven::default() },
            source: self.source(relation),
            size,
            frame: None,
            stoppable: false,
            narrowed: own.is_none(),
            row_security: stored.is_some()
                && own.is_none()
                && plan.scans.iter().any(|scan| scan.rows != plan.rows),
            zone_assumed: self.session.account.options.timezone.is_none(),
        };
        Ok((table, subject))
    }

    fn source(&self, relation: &Relation) -> Source {
        let (session, address) = (&self.session, &self.session.client.address);
        let place: Vec<_> = address.catalog.iter().chain(&address.schema).cloned().collect();
        let database = if place.is_empty() { address.server() } else { place.join(".") };
        let zone = session.account.options.timezone.as_ref().unwrap_or(&session.server_zone);
        Source {
            role: Some(session.user.clone()),
            time_zone: Some(zone.clone()),
            ..session.account.source("trino", &database, &relation.text)
        }
    }
}
