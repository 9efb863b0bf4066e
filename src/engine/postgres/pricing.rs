//! What joins and subqueries would read, by each of the ways in which they can be planned.

use super::bound::Premises;
use super::pages::Pages;
use super::plan::Node;
use super::query::query;
use super::read_limit::ReadLimit;
use super::reader::Reader;
use super::statement;
use super::table::Table;
use crate::engine::probe::{
    Expressions, Filter, Forecast, OpenRelation, Overhead, Pick, Picks, Probe, Reach,
};
use crate::model::set::Set;
use crate::model::{Result, Strategy};

/// Subqueries are read whole while that leaves most of the budget, even when it is paid twice.
const HASHING_SHARE: f64 = 1.0 / 3.0;
/// A pass that takes no more than this share of the bytes is not worth planning another way.
const CHEAP_SHARE: f64 = 1.0 / 16.0;
/// A pass that scans every table must leave this much for a second, in case a predicate fails.
const SCANNING_SHARE: f64 = 0.5;
/// What scans read is known beforehand, and what lookups read is not. So an exact pass scans even
/// where that seems to take this many times as much.
const SCANS_PREFERRED: f64 = 2.0;

impl Reader {
    /// The most that one statement over all the rows can read, if that is near what it will.
    pub(super) async fn pass_bytes(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        forecast: &Forecast,
    ) -> Result<Option<u64>> {
        /// A bound that is further than this above the estimate says nothing of what will be read.
        const LOOSEST: f64 = 8.0;
        let tested = forecast.those(|outlook| outlook.failure.is_none());
        let overhead = forecast.overhead(tested);
        if !self.session.account.options.pace.is_zero()
            || (!subject.narrowed && overhead.is_nothing())
        {
            return Ok(None);
        }
        let Some(plan) = self.plan_of(table, &whole(expressions, forecast, tested)).await? else {
            return Ok(None);
        };
        let most = self.read_bound(&plan, Premises::default()).of_plan().unstoppable();
        let unplanned = Some(overhead).filter(|overhead| overhead.once_bytes < u64::MAX);
        let rows = subject.size.rows.unwrap_or(0.0);
        let expected = self.plan_cost().bytes(&plan) + unplanned.unwrap_or_default().over(rows);
        Ok((most.is_finite() && most <= expected * LOOSEST)
            .then_some((most as u64).saturating_add(self.planning_bytes())))
    }

    /// Of the ways to read joins and subqueries, the one that suits the allowance, with its prices.
    pub(super) async fn best_way(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        forecast: Forecast,
        allowance: u64,
    ) -> Result<Forecast> {
        let live = forecast.those(|outlook| outlook.failure.is_none());
        let hashing = self.priced(table, expressions, forecast.clone()).await?;
        let rows = subject.size.rows.unwrap_or(0.0);
        let whole = |way: &Forecast| {
            way.scan_bytes.unwrap_or(u64::MAX) as f64 + way.overhead(live).over(rows)
        };
        let is_auto = self.session.account.options.strategy == Strategy::Auto;
        if is_auto && whole(&hashing) <= allowance as f64 * CHEAP_SHARE {
            return Ok(hashing);
        }
        let following = Forecast { follows_keys: true, ..forecast.clone() };
        let following = self.priced(table, expressions, following).await?;
        let (least, room) =
            (whole(&hashing).min(whole(&following)), allowance as f64 * SCANNING_SHARE);
        let exact = self.session.account.options.strategy == Strategy::Exact;
        let is_worth_it =
            is_auto && least > allowance as f64 * CHEAP_SHARE && self.store.bytes() as f64 <= room;
        if is_worth_it || (exact && self.session.account.options.pace.is_zero()) {
            let scanning = Forecast { shuns_indexes: true, base: hashing.base, ..forecast };
            let scanning = self.priced(table, expressions, scanning).await?;
            if whole(&scanning) <= if exact { least * SCANS_PREFERRED } else { room.min(least) } {
                return Ok(scanning);
            }
        }
        let once = |way: &Forecast| (way.base + way.overhead(live)).over(1.0);
        let follows = if exact || whole(&hashing).min(whole(&following)) <= allowance as f64 {
            whole(&following) < whole(&hashing)
        } else {
            once(&hashing) > allowance as f64 * HASHING_SHARE && once(&following) < once(&hashing)
        };
        Ok(if follows { following } else { hashing })
    }

    /// The forecast with what the plans of the real statements say about joins and subqueries.
    async fn priced(
        &mut self,
        table: &Table,
        expressions: Expressions<'_>,
        mut forecast: Forecast,
    ) -> Result<Forecast> {
        let simple = forecast.those(|outlook| outlook.failure.is_none() && !outlook.subquery);
        let subqueries = forecast.those(|outlook| outlook.subquery);
        let units = table.pages.iter().flat_map(Pages::first_units);
        let units = units.map(|unit| Pick { unit, luck: 0 }).collect();
        let picks = Picks { units, thin: 1, filter: Filter::default() };
        let by_units = table.pages.is_some() && !forecast.shuns_indexes;
        let reach = if by_units { Reach::Units(picks) } else { Reach::Whole };
        let unpriced = forecast.clone();
        let probe = whole(expressions, &unpriced, simple);
        if !table.entry.is_stored() || (table.entry.row_security && !table.is_foreign()) {
            let whole = self.plan_of(table, &probe).await?;
            if let Some(plan) = whole.as_ref().filter(|_| table.has_policy()) {
                self.watch(plan);
            }
            let whole = whole.map(|plan| self.plan_cost().bytes(&plan));
            forecast.scan_bytes = whole.filter(|bytes| bytes.is_finite()).map(|bytes| bytes as u64);
        }
        let base =
            self.overhead_of(table, &Probe { reach: reach.clone(), ..probe.clone() }).await?;
        if by_units {
            forecast.base = base + forecast.unplanned;
        }
        for (position, outlook) in
            forecast.outlooks.iter_mut().enumerate().filter(|(at, _)| subqueries.has(*at))
        {
            let probe =
                Probe { reach: reach.clone(), tested: simple | Set::of(position), ..probe.clone() };
            let with = self.overhead_of(table, &probe).await?;
            let row_bytes =
                with.row_bytes.map(|bytes| (bytes - base.row_bytes.unwrap_or(0.0)).max(0.0));
            let once_bytes = if with.once_bytes == u64::MAX {
                u64::MAX
            } else {
                with.once_bytes.saturating_sub(base.once_bytes)
            };
            outlook.overhead = outlook.overhead + Overhead { once_bytes, row_bytes };
        }
        Ok(forecast)
    }

    async fn overhead_of(&mut self, table: &Table, probe: &Probe<'_>) -> Result<Overhead> {
        let Some(plan) = self.plan_of(table, probe).await? else {
            return Ok(Overhead { once_bytes: u64::MAX, row_bytes: None });
        };
        self.watch(&plan);
        Ok(match probe.reach {
            Reach::Units(_) => self.plan_cost().overhead(&plan),
            _ => Overhead { once_bytes: self.plan_cost().bytes(&plan) as u64, row_bytes: None },
        })
    }

    async fn plan_of(&mut self, table: &Table, probe: &Probe<'_>) -> Result<Option<Node>> {
        let Some(batch) = table.batches(probe).into_iter().next() else { return Ok(None) };
        let sql = statement::build(table, probe, &batch, &ReadLimit::None);
        self.explain_query(batch.bind(query(sql)), table.steering(probe)).await
    }
}

/// A probe of all the rows, with no limit.
fn whole<'a>(expressions: Expressions<'a>, forecast: &'a Forecast, tested: Set) -> Probe<'a> {
    let (reach, rows_reached) = (Reach::Whole, (0, None));
    Probe {
        expressions,
        forecast,
        tested,
        reach,
        rows_reached,
        bytes: None,
        until: None,
        lottery: None,
    }
}
