//! The further questions of an audit: the request's own, and the query's `count(DISTINCT x)`.

use sqlparser::ast::Expr;

use super::draft::Draft;
use super::query::{Block, operand, print};
use crate::analysis::further::count_rows_of;
use crate::count::follow_up::attempt;
use crate::count::survey::Run;
use crate::model::{Report, Result};
use crate::sql::calls::arguments;
use crate::sql::{Predicate, Relation};

/// The first `count(DISTINCT x)` of a query that gives one row.
pub(super) struct DistinctCount {
    value: Expr,
    filter: Option<Expr>,
}

impl DistinctCount {
    /// `None` too if the request asks for other values.
    pub(super) fn of(main: &Block, draft: &Draft) -> Option<Self> {
        let is_wanted = main.group_keys().is_empty() && draft.request.distinct.is_none();
        let mut counts =
            main.aggregates().filter(|one| is_wanted && one.distinct && one.name == "count");
        counts.find_map(|count| {
            let Expr::Function(call) = &count.call else { return None };
            let [value] = arguments(call)[..] else { return None };
            Some(Self { value: value.clone(), filter: count.filter.clone() })
        })
    }

    /// Has the report's own survey count them, if its survivors are the rows that the query counts.
    pub(super) async fn join(
        &self,
        run: &mut Run<'_>,
        draft: &mut Draft,
        main: &Block,
    ) -> Result<()> {
        let is_of_the_joint = self.filter.is_none()
            && main.group_filters().next().is_none()
            && !matches!(self.value, Expr::Tuple(_))
            && draft.parts.iter().all(|part| !part.injected);
        let Some(sql) = draft.pool.value(&self.value).filter(|_| is_of_the_joint) else {
            return Ok(());
        };
        let vetted = async {
            let value = Predicate::parse(&sql, run.dialect())?;
            let subject =
                run.open(&Relation::parse(&draft.pool.relation(), run.dialect())?).await?;
            run.vet(&subject, std::slice::from_ref(&value)).await.map(|()| !value.has_subquery())
        };
        if attempt(vetted.await)? == Ok(true) {
            draft.request.distinct = Some(sql);
        }
        Ok(())
    }

    /// Counts them by themselves, unless the report has.
    pub(super) async fn finish(
        &self,
        run: &mut Run<'_>,
        main: &Block,
        report: &mut Report,
        share: f64,
    ) -> Result<()> {
        if report.distinct_of.is_none() && !matches!(self.value, Expr::Tuple(_)) {
            let value = operand(&self.value);
            let mut conditions: Vec<_> =
                main.row_filters().map(|filter| filter.operand()).collect();
            conditions.extend(self.filter.iter().map(operand));
            conditions.push(format!("({value}) IS NOT NULL"));
            let rows = main.joined(&main.aliases(), &Default::default(), &conditions);
            let groups = format!("(SELECT DISTINCT {value} AS listed_value {rows}) AS d");
            report.distinct = count_rows_of(run, &groups, share).await?;
        }
        report.distinct_of = report.distinct.map(|_| print(&self.value));
        Ok(())
    }
}
