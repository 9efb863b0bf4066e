//! A connection, its runs, and the one loop: plan, probe, update, stop.

mod describe;
mod draw;
mod facets;
mod isolate;
mod outline;
mod question;
mod run;
mod steps;
mod walks;

use std::borrow::Cow;

pub(crate) use describe::{describe, tables};
pub(crate) use draw::{Draw, Drawn};
pub(crate) use facets::Listed;
pub(crate) use question::{Question, Rule};
pub(crate) use run::Run;

use self::steps::Survey;
pub(crate) use crate::count::estimate::{Answers, Caveats, Entry, Mean, Values};
use crate::count::spanning::Tables;
pub(crate) use crate::engine::default_options;
pub(crate) use crate::engine::probe::{Datum, OpenRelation, Spent, Unsampled};
use crate::engine::{self, Engine};
use crate::model::{Options, Plan, Request, Result};
use crate::sql::DialectRef;

/// An open connection to a database that is only ever read.
pub(crate) struct Connection {
    engine: Box<dyn Engine>,
}

impl Connection {
    pub(crate) async fn open(target: &str) -> Result<Self> {
        Ok(Self { engine: engine::connect(target).await? })
    }

    pub(crate) fn dialect(&self) -> DialectRef {
        self.engine.dialect()
    }

    /// The request, with the only table as its pool if it names none.
    pub(crate) fn with_a_pool<'a>(&self, request: &'a Request) -> Cow<'a, Request> {
        match self.engine.sole_table().filter(|_| request.from.is_none() && request.sql.is_none()) {
            Some(table) => Cow::Owned(Request { from: Some(table.to_owned()), ..request.clone() }),
            None => Cow::Borrowed(request),
        }
    }

    /// Starts a run: one read-only snapshot, one budget, one deadline. End it with `Run::finish`.
    pub(crate) async fn begin<'a>(&'a mut self, options: &'a Options) -> Result<Run<'a>> {
        self.engine.begin(options).await?;
        let mut run = Run {
            engine: &mut *self.engine,
            options,
            allowlist: None,
            relations: Vec::new(),
            tables: Tables::default(),
        };
        match run.load_allowlist().await {
            Ok(()) => Ok(run),
            Err(error) => run.finish(Err(error)).await,
        }
    }
}

impl Run<'_> {
    /// Reads until every wanted figure is as narrow as the precision, or the budget is spent. With
    /// nothing left to spend it still answers, from the planner.
    pub(crate) async fn survey(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
    ) -> Result<Answers> {
        Survey::prepare(self, subject, question).await?.run(None, None).await
    }

    /// The same, but `open` decides when to stop. It is also asked between the statements of an
    /// exact pass, when the figures are lower bounds.
    pub(crate) async fn survey_until(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
        open: Rule<'_>,
    ) -> Result<Answers> {
        Survey::prepare(self, subject, question).await?.run(Some(open), None).await
    }

    /// Either of those, reading on while `finer` wants more of the facets' values on some sets.
    pub(crate) async fn survey_facets(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
        open: Option<Rule<'_>>,
        finer: Rule<'_>,
    ) -> Result<Answers> {
        Survey::prepare(self, subject, question).await?.run(open, Some(finer)).await
    }

    /// What `survey` would do. Reads no rows.
    pub(crate) async fn plan(
        &mut self,
        subject: &OpenRelation,
        question: &Question,
    ) -> Result<Plan> {
        Survey::prepare(self, subject, question).await?.outline().await
    }
}
