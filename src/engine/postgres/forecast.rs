//! What the planner expects of each expression, and what testing it would read.

use super::plan::Node;
use super::plan_cost::BLIND_SHARE;
use super::query::query;
use super::reader::Reader;
use super::steering::Steering;
use super::table::Table;
use super::unplanned_reads::reading_functions;
use super::vet::{Role, Trial, Vetted};
use crate::engine::probe::{Expressions, Forecast, OpenRelation, Outlook};
use crate::model::{Error, ErrorCode, Result, Strategy};
use crate::sql::Predicate;

/// The shares that the planner falls back on when it knows nothing.
const CONSTANT_SHARES: [f64; 5] = [BLIND_SHARE, 1.0 - BLIND_SHARE, 1.0 / 3.0, 1.0 / 9.0, 2.0 / 3.0];
/// A scan is planned, and so are the questions that follow it.
const PLANS_OF_A_PASS: u64 = 4;

impl Reader {
    pub(super) async fn forecast(
        &mut self,
        subject: &OpenRelation,
        table: &Table,
        expressions: Expressions<'_>,
        allowance: u64,
    ) -> Result<Forecast> {
        if let Some(leaf) = table.leaves.iter().find(|leaf| !leaf.populated) {
            return Err(Error::new(
                ErrorCode::DatabaseFailed,
                format!("The materialized view {} has not been populated.", leaf.sql()),
                "Run REFRESH MATERIALIZED VIEW on it first.",
            ));
        }
        let (scan_bytes, unplanned) = (subject.size.bytes, table.unplanned);
        let mut forecast =
            Forecast { scan_bytes, base: unplanned, unplanned, ..Forecast::default() };
        forecast.scan_is_estimated = subject.narrowed || table.unsized_row_bytes.is_some();
        let analysed = self.analysed_columns(subject, table, allowance).await?;
        let role = |(at, sql): (usize, &Predicate)| match expressions.value {
            Some(value) if value == at => Role::Number,
            _ if self.is_too_dear_to_weigh(table, sql) => Role::Unweighed,
            _ => Role::Condition,
        };
        let roles: Vec<_> = expressions.all.iter().enumerate().map(role).collect();
        let all = || expressions.all.iter().zip(roles.iter().copied());
        let trials = all().map(|(sql, role)| Trial::of(&table.from, sql, role).query());
        if !self.meters_planning() {
            let may_call = self.store.reading_functions.is_none()
                && expressions.all.iter().any(|expression| !expression.is_plain());
            let functions = may_call.then(reading_functions);
            self.session.send_ahead(trials.chain(functions).collect(), Steering::NONE).await?;
        }
        for (expression, role) in all().collect::<Vec<_>>() {
            let outlook = match self.vet(subject, table, expression, role).await? {
                Vetted::Unplanned => Outlook::default(),
                Vetted::Planned(plan) => Outlook {
                    row_security: self.looks_through_a_policy(table, expression).await?,
                    overhead: self
                        .unplanned_reads(subject, table, expression, &plan, allowance)
                        .await?,
                    ..outlook(subject, table, expression, &plan, analysed.as_deref())
                },
                Vetted::Raises(message) => Outlook { failure: Some(message), ..Outlook::default() },
            };
            forecast.outlooks.push(match role {
                Role::Unweighed => {
                    Outlook { share: None, informed: false, indexed: false, ..outlook }
                }
                _ => outlook,
            });
        }
        if subject.narrowed || !forecast.those(|outlook| outlook.subquery).is_empty() {
            forecast = self.best_way(subject, table, expressions, forecast, allowance).await?;
        }
        if self.session.account.options.strategy == Strategy::Exact {
            forecast.pass_bytes = self.pass_bytes(subject, table, expressions, &forecast).await?;
        }
        let all = forecast.those(|_| true);
        if !forecast.scan_is_estimated
            && forecast.overhead(all).is_nothing()
            && self.planning_bytes() > 0
        {
            forecast.pass_bytes =
                scan_bytes.map(|bytes| bytes + PLANS_OF_A_PASS * self.planning_bytes());
        }
        Ok(forecast)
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
