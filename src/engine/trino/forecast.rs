//! What a question would read, and what the statistics expect of it.

use super::carrier::Carrier;
use super::fault::Fault;
use super::files::Fields;
use super::plan::Scan;
use super::table::{Shape, Table, columns_read};
use super::units::Units;
use super::vet::refuse_volatile;
use super::warehouse::Warehouse;
use crate::engine::probe::{
    Cut, Expressions, Forecast, OpenRelation, Outlook, Overhead, SampleFrame, Unsampled,
};
use crate::model::set::Set;
use crate::model::{Result, Strategy};
use crate::sql::quote_name;

/// Where the predicates together leave more of the rows than this, or than the bytes pay for, no
/// path is worth the statement that asks for it.
const MOST_UNPRUNED: f64 = 0.5;

/// What is asked of a relation.
#[derive(Clone, Copy)]
pub(super) struct Asked<'a> {
    pub(super) subject: &'a OpenRelation,
    pub(super) expressions: Expressions<'a>,
    /// The columns that a draw returns.
    pub(super) columns: &'a [String],
    pub(super) allowance: u64,
}

/// What one pass over a relation reads, before any subquery.
struct Pass {
    scans: Vec<Scan>,
    bytes: Option<u64>,
    /// Of a stored table.
    fields: Option<Fields>,
}

impl Warehouse {
    pub(super) async fn forecast(
        &mut self,
        table: &mut Table,
        asked: Asked<'_>,
    ) -> Result<Forecast> {
        let Asked { subject, expressions, .. } = asked;
        (table.units, table.returned) = (None, asked.columns.to_vec());
        let all: Set = (0..expressions.all.len()).collect();
        let mut outlooks = vec![Outlook::default(); all.len()];
        // One plan checks them all, but for the value's type.
        let outcome = self.plan(&table.rows_where(&expressions.conjunction(all))).await;
        if matches!(outcome, Err(Fault::Server(_))) || expressions.value.is_some() {
            let failures = self.vet_each(subject, table, expressions).await?;
            outlooks.iter_mut().zip(failures).for_each(|(one, failure)| one.failure = failure);
        } else if let Err(fault) = outcome {
            return Err(self.explain(fault));
        }
        let forecast = Forecast { outlooks, ..Forecast::default() };
        self.look_ahead(table, asked, forecast).await.map_err(|fault| self.explain(fault))
    }

    async fn look_ahead(
        &mut self,
        table: &mut Table,
        asked: Asked<'_>,
        mut forecast: Forecast,
    ) -> Result<Forecast, Fault> {
        let Asked { subject, expressions, allowance, .. } = asked;
        let live = forecast.those(|outlook| outlook.failure.is_none());
        let joint = self.plan(&table.rows_where(&expressions.conjunction(live))).await?;
        refuse_volatile(&joint)?;
        let pass = self.pass(table, asked, live).await?;
        let rows = |scans: &[Scan]| {
            let own =
                scans.iter().filter(|scan| pass.scans.iter().any(|it| it.table == scan.table));
            own.map(|scan| scan.rows).sum::<Option<f64>>()
        };
        let prunes = rows(&joint.scans).zip(rows(&pass.scans));
        let affordable = pass.bytes.map_or(1.0, |bytes| allowance as f64 / bytes.max(1) as f64);
        let prunes = prunes.is_some_and(|(some, all)| some <= all * affordable.min(MOST_UNPRUNED));
        let each: Vec<_> = expressions.among(live).collect();
        for &(position, expression) in &each {
            let (subquery, mut overhead) = (expression.has_subquery(), Overhead::default());
            if subquery {
                let select = format!("SELECT {} FROM {}", expression.sql(), table.from);
                let scans = self.scans(&select, allowance).await?;
                overhead.once_bytes = self.price_of_known(self.besides(&scans, &pass.scans));
            }
            let indexed = prunes && !subquery;
            forecast.outlooks[position] =
                Outlook { subquery, overhead, indexed, ..Outlook::default() };
        }

        let whole = pass.bytes.map(|own| own.saturating_add(forecast.overhead(live).once_bytes));
        let fits = whole.is_some_and(|bytes| bytes <= allowance);
        let strategy = self.session.account.options.strategy;
        let frame = match strategy {
            Strategy::Planner | Strategy::Exact => Err(Unsampled::NoUnits),
            // Listing partitions takes a statement, which a count that fits can do without.
            Strategy::Auto if fits && pass.scans.iter().all(|scan| scan.snapshot().is_none()) => {
                Err(Unsampled::NoUnits)
            }
            _ => self.frame(table, &pass, allowance, &mut forecast.base).await?,
        };
        let reads = match strategy {
            Strategy::Planner => false,
            Strategy::Exact => true,
            _ => fits || frame.is_ok(),
        };
        let pool = subject.size.rows.filter(|rows| *rows > 0.0);
        // Each takes a statement, and rows that are read say more.
        for (position, expression) in if reads || pool.is_none() { Vec::new() } else { each } {
            let rows =
                self.expected_rows(&table.rows_where(&expressions.condition(position))).await?;
            let outlook = &mut forecast.outlooks[position];
            outlook.share = rows.zip(pool).map(|(rows, pool)| (rows / pool).min(1.0));
            outlook.informed = rows.is_some() && expression.is_plain() && !subject.narrowed;
        }
        let is_sized =
            |scan: &Scan| self.table_of(scan).is_some_and(|at| self.stored[at].snapshot.is_some());
        let files = table.stored().and_then(|position| self.stored[position].files());
        let most_rows = files.map(|files| files.rows() as u64);
        Ok(Forecast {
            scan_bytes: pass.bytes,
            scan_is_estimated: !pass.scans.iter().all(is_sized),
            pass_bytes: whole.filter(|_| pass.scans.iter().chain(&joint.scans).all(is_sized)),
            cut: Some(Cut { bytes: pass.bytes, most_rows, frame }),
            ..forecast
        })
    }

    async fn pass(&mut self, table: &Table, asked: Asked<'_>, live: Set) -> Result<Pass, Fault> {
        let columns = columns_read(asked.subject, (asked.expressions, live), asked.columns);
        if let Some(position) = table.stored() {
            if self.stored[position].scan.snapshot().is_some() {
                self.list(position, asked.allowance).await?;
            }
            let stored = &self.stored[position];
            let fields = stored.fields_named(&columns);
            let fields = if live.is_empty() { fields } else { fields.opened() };
            let (scans, bytes) = (vec![stored.scan.clone()], stored.price(&fields, None));
            return Ok(Pass { scans, bytes, fields: Some(fields) });
        }
        let mut names: Vec<_> = columns.iter().map(|name| quote_name(name)).collect();
        let is_ambiguous = (1..names.len()).any(|at| names[..at].contains(&names[at]));
        if is_ambiguous || names.is_empty() {
            names = vec![if is_ambiguous { "*" } else { "1" }.to_owned()];
        }
        let select = format!("SELECT {} FROM {}", names.join(", "), table.from);
        let scans = self.scans(&select, asked.allowance).await?;
        let bytes = scans.iter().map(|scan| self.price_of(scan)).sum();
        Ok(Pass { scans, bytes, fields: None })
    }

    /// The scans that are left once one is taken out for each of `own`: the cheapest of its table.
    fn besides<'a>(&self, scans: &'a [Scan], own: &[Scan]) -> Vec<&'a Scan> {
        let mut rest: Vec<_> = scans.iter().collect();
        rest.sort_by_cached_key(|scan| self.price_of(scan));
        for own in own {
            if let Some(at) = rest.iter().position(|scan| scan.table == own.table) {
                rest.remove(at);
            }
        }
        rest
    }

    /// Chooses the table's units, and sets what any sample of them must read besides.
    async fn frame(
        &mut self,
        table: &mut Table,
        pass: &Pass,
        allowance: u64,
        base: &mut Overhead,
    ) -> Result<Result<SampleFrame, Unsampled>, Fault> {
        let before = self.session.account.bytes();
        table.units = self.units(table, pass, allowance).await?;
        let Some(units) = &table.units else { return Ok(Err(Unsampled::NoUnits)) };
        let stored = &self.stored[units.stored];
        let own = pass.scans.iter().filter(|scan| scan.table == stored.scan.table);
        let dearest = own.max_by_key(|scan| self.price_of(scan)).map(|scan| stored.fields_of(scan));
        let fields = pass.fields.clone().or(dearest).unwrap_or_default().opened();
        let joined =
            self.price_of_known(self.besides(&pass.scans, std::slice::from_ref(&stored.scan)));
        let toll = joined.saturating_add(stored.delete_bytes());
        let spent = self.session.account.bytes() - before;
        let left = allowance.saturating_sub(spent).min(self.session.account.bytes_left());
        Ok(match stored.frame(&fields, left.saturating_sub(toll)) {
            Ok(frame) => {
                base.once_bytes = toll;
                let recorded_rows = frame.recorded_rows.filter(|_| table.stored().is_some());
                Ok(SampleFrame { recorded_rows, ..frame })
            }
            Err(Unsampled::LargeUnits(bytes)) => {
                Err(Unsampled::LargeUnits(bytes.saturating_add(toll)))
            }
            Err(why) => Err(why),
        })
    }

    /// Those of the relation itself, or of the dearest table that a SELECT can be sampled by.
    async fn units(
        &mut self,
        table: &Table,
        pass: &Pass,
        allowance: u64,
    ) -> Result<Option<Units>, Fault> {
        let (select, alias) = match &table.shape {
            Shape::Hidden => return Ok(None),
            Shape::Select(select, alias) => (select, alias),
            &Shape::Stored(stored) => {
                self.list(stored, allowance).await?;
                let (from, keys) = (table.from.clone(), self.stored[stored].unit_keys());
                return Ok(Some(Units { stored, from, keys }));
            }
        };
        let priced = Carrier::all(select).into_iter().filter_map(|carrier| {
            let name = self.qualified(&carrier.table);
            let stored = self.stored.iter().position(|table| table.name == name)?;
            let scans = pass.scans.iter().filter(|scan| self.table_of(scan) == Some(stored));
            Some((scans.map(|scan| self.price_of(scan)).max()?, stored, carrier))
        });
        let Some((_, stored, carrier)) = priced.max_by_key(|(bytes, ..)| *bytes) else {
            return Ok(None);
        };
        self.list(stored, allowance).await?;
        let (rows, keys) = carrier.carrying(select, &self.stored[stored].unit_keys());
        let units = Units { stored, from: format!("{rows} AS {alias}"), keys };
        if !self.stored[stored].has_units() {
            return Ok(Some(units));
        }
        // The server refuses it where the SELECT has an aggregate that we don't know.
        let plan =
            self.plan(&format!("SELECT {} FROM {}", units.keys.join(", "), units.from)).await;
        Ok(self.unless_refused(plan)?.map(|_| units))
    }
}
