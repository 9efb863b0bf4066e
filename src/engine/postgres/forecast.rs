//! What the planner expects of each expression, and what testing it would read.

use super::explain::EXPLAIN;
use super::pages::Pages;
use super::plan::Node;
use super::plan_cost::BLIND_SHARE;
use super::query::query;
use super::read_limit::ReadLimit;
use super::reader::Reader;
use super::statement;
use super::table::Table;
use super::vet::{Role, Trial};
use crate::engine::probe::{
    Expressions, Filter, Forecast, OpenRelation, Outlook, Overhead, Pick, Picks, Probe, Reach,
};
use crate::model::set::Set;
use crate::model::{Result, Strategy};
use crate::sql::Predicate;

/// The shares that the planner falls back on when it knows nothing.
const CONSTANT_SHARES: [f64; 5] = [BLIND_SHARE, 1.0 - BLIND_SHARE, 1.0 / 3.0, 1.0 / 9.0, 2.0 / 3.0];
/// Subqueries are read whole while that leaves most of the budget, even when it is paid twice.
const HASHING_SHARE: f64 = 1.0 / 3.0;
/// A pass that takes no more than this share of the bytes is not worth planning another way.
const CHEAP_SHARE: f64 = 1.0 / 16.0;
/// A pass that scans every table must leave this much for a second, in case a predicate fails.
const SCANNING_SHARE: f64 = 0.5;

impl Reader {
    pub(super) async fn forecast(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast> {
        let (scan_bytes, unplanned) = (subject.size.bytes, table.unplanned);
        let mut forecast =
            Forecast { scan_bytes, base: unplanned, unplanned, ..Forecast::default() };
        let analysed = self.analysed_columns(subject, table, allowance).await?;
        let role = |at| if expressions.value == Some(at) { Role::Number } else { Role::Condition };
        let all = || expressions.all.iter().enumerate().map(|(at, sql)| (sql, role(at)));
        let trials = all().map(|(sql, role)| Trial::of(&table.from, sql, role).query());
        self.session.send_ahead(trials.collect()).await?;
        for (expression, role) in all().collect::<Vec<_>>() {
            let outlook = match self.vet(subject, table, expression, role).await? {
                Ok(plan) => Outlook {
                    row_security: self.looks_through_a_policy(table, expression).await?,
                    overhead: self
                        .unplanned_reads(subject, table, expression, &plan, allowance)
                        .await?,
                    ..outlook(subject, table, expression, &plan, analysed.as_deref())
                },
                Err(message) => Outlook { failure: Some(message), ..Outlook::default() },
            };
            forecast.outlooks.push(outlook);
        }
        if !subject.narrowed && forecast.those(|outlook| outlook.subquery).is_empty() {
            return Ok(forecast);
        }

        let live = forecast.those(|outlook| outlook.failure.is_none());
        let hashing = self.priced(table, expressions, forecast.clone()).await?;
        let rows = subject.size.rows.unwrap_or(0.0);
        let whole = |way: &Forecast| {
            way.scan_bytes.unwrap_or(u64::MAX) as f64 + way.overhead(live).over(rows)
        };
        // A merge join reads its other side once, and looks in a plan like a cost for each row.
        let is_auto = self.session.account.options.strategy == Strategy::Auto;
        if is_auto && whole(&hashing) <= allowance as f64 * CHEAP_SHARE {
            return Ok(hashing);
        }
        let following = Forecast { follows_keys: true, ..forecast.clone() };
        let following = self.priced(table, expressions, following).await?;
        let (least, room) =
            (whole(&hashing).min(whole(&following)), allowance as f64 * SCANNING_SHARE);
        if is_auto && least > allowance as f64 * CHEAP_SHARE && self.store.bytes() as f64 <= room {
            let scanning = Forecast { shuns_indexes: true, ..forecast };
            let scanning = self.priced(table, expressions, scanning).await?;
            if whole(&scanning) <= room.min(least) {
                return Ok(scanning);
            }
        }
        let once = |way: &Forecast| (way.base + way.overhead(live)).over(1.0);
        let exact = self.session.account.options.strategy == Strategy::Exact;
        let follows = if exact || whole(&hashing).min(whole(&following)) <= allowance as f64 {
            whole(&following) < whole(&hashing)
        } else {
            once(&hashing) > allowance as f64 * HASHING_SHARE && once(&following) < once(&hashing)
        };
        Ok(if follows { following } else { hashing })
    }

    /// The columns that have statistics, where the planner's figures may be the ones reported.
    async fn analysed_columns(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        allowance: u64,
    ) -> Result<Option<Vec<String>>> {
        const PAGES_OF_A_SAMPLE: u64 = 64;
        let samples =
            subject.frame.is_some_and(|frame| frame.bytes(PAGES_OF_A_SAMPLE) <= allowance)
                && self.session.account.options.strategy != Strategy::Planner;
        let largest = table.leaves.iter().max_by_key(|leaf| leaf.bytes);
        let Some(leaf) = largest.filter(|leaf| !samples && leaf.open && table.entry.is_stored())
        else {
            return Ok(None);
        };
        let sql = "SELECT to_json(attname) FROM pg_stats WHERE schemaname = $1 AND tablename = $2";
        let (schema, name) = leaf.name();
        self.session.catalog(query(sql).text(schema).text(name)).await.map(Some)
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
        let probe = Probe {
            expressions,
            forecast: &forecast.clone(),
            tested: simple,
            reach: Reach::Whole,
            bytes: None,
            until: None,
            lottery: None,
        };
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
        let planned =
            self.plan(batch.bind(query(format!("{EXPLAIN}{sql}"))), table.steering(probe)).await;
        self.unless_refused(planned)
    }
}

fn outlook(
    subject: &OpenRelation,
    table: &Table,
    expression: &Predicate,
    plan: &Node,
    analysed: Option<&[String]>,
) -> Outlook {
    let pool = table.planned_rows;
    let mentioned = || subject.columns.iter().filter(|column| expression.mentions(&column.name));
    let has_statistics = match analysed {
        Some(analysed) => mentioned().all(|column| analysed.contains(&column.name)),
        None => !subject.row_security && table.leaves.iter().any(|leaf| leaf.is_analysed()),
    };
    let is_constant = CONSTANT_SHARES.iter().any(|share| (plan.rows - share * pool).abs() <= 1.0);
    let subquery = expression.has_subquery();
    Outlook {
        share: (pool > 0.0).then(|| (plan.rows / pool).min(1.0)),
        informed: has_statistics && !is_constant && expression.is_plain(),
        indexed: !subquery
            && (table.entry.constrained
                || subject.narrowed
                || subject.may_rule_out_rows(expression)),
        subquery,
        ..Outlook::default()
    }
}
