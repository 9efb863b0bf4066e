//! Everything that can be asked of a database.

use crate::analysis::audit::{self, Task};
use crate::analysis::check::Baseline;
use crate::analysis::inquiry;
use crate::analysis::judge::{self, Judge, Judgments, Sample, Sampling};
use crate::count::survey::{self, Connection};
use crate::model::{
    Audits, Options, Plan, Report, Request, Result, SqlFile, TableDescription, TableSummary,
};

/// An open connection to a database that is only ever read.
pub struct Database {
    connection: Connection,
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}

impl Database {
    /// Connects to a Postgres URL or `key=value` string, a Trino or `sqlite:` URL, or the path of
    /// a file or a folder. An empty target means `DATABASE_URL`, and then the `PG*` variables. A
    /// connection that is lost is made again at the start of the next run.
    pub async fn connect(target: &str) -> Result<Self> {
        Ok(Self { connection: Connection::open(target).await? })
    }

    /// The default options for a target: [`Options::default`], but with more bytes and more time on
    /// a warehouse. It doesn't connect.
    pub fn default_options(target: &str) -> Options {
        survey::default_options(target)
    }

    /// Counts the rows that survive a request's constraints, and scores it.
    pub async fn measure(&mut self, request: &Request, options: &Options) -> Result<Report> {
        let request = &self.connection.with_a_pool(request);
        inquiry::measure(&mut self.connection, request, options).await
    }

    /// What [`Database::measure`] would do. It reads no rows.
    pub async fn plan(&mut self, request: &Request, options: &Options) -> Result<Plan> {
        let request = &self.connection.with_a_pool(request);
        let options = &options.for_a_dry_run();
        inquiry::plan(&mut self.connection, request, options).await
    }

    /// Holds a request against its `expect` blocks, and against a baseline if there is one.
    /// [`Report::outcome`] gives the verdict.
    ///
    /// It reads until every expectation is decided or the budget is spent, so the figures may be
    /// wider or narrower than [`Options::precision`]. A request with nothing to check is an error.
    pub async fn check(
        &mut self,
        request: &Request,
        baseline: Option<&Baseline>,
        options: &Options,
    ) -> Result<Report> {
        let request = &self.connection.with_a_pool(request);
        inquiry::check(&mut self.connection, request, baseline, options).await
    }

    /// Takes one statement apart and measures it, without running it. The report holds the ways in
    /// which it may be wrong, the ledger and the action. A DELETE, UPDATE, INSERT or CREATE is never
    /// sent: the SELECT of its rows is measured. [`Request::params`] has its parameters' values.
    ///
    /// The request says what was asked for, and its `from` overrides the choice of pool. Without
    /// one, or with one that has no constraints, every predicate of the query counts as asked for.
    pub async fn audit(
        &mut self,
        sql: &str,
        request: Option<&Request>,
        options: &Options,
    ) -> Result<Report> {
        audit::audit(&mut self.connection, sql, request, options).await
    }

    /// What [`Database::audit`] would do. It reads no rows.
    pub async fn plan_audit(
        &mut self,
        sql: &str,
        request: Option<&Request>,
        options: &Options,
    ) -> Result<Plan> {
        let options = &options.for_a_dry_run();
        audit::plan_audit(&mut self.connection, sql, request, options).await
    }

    /// Audits each statement of a file with a budget of its own, and adds the results to `audits`.
    ///
    /// A statement's error is one of those results. The call itself fails only if it is cancelled
    /// or the database can't be reached.
    pub async fn audit_file(
        &mut self,
        file: &SqlFile,
        request: Option<&Request>,
        options: &Options,
        audits: &mut Audits,
    ) -> Result<()> {
        audit::audit_file(&mut self.connection, (file, Task::Audit), request, options, audits).await
    }

    /// What [`Database::audit_file`] would do. It reads no rows.
    pub async fn plan_audit_file(
        &mut self,
        file: &SqlFile,
        request: Option<&Request>,
        options: &Options,
        audits: &mut Audits,
    ) -> Result<()> {
        let options = &options.for_a_dry_run();
        audit::audit_file(&mut self.connection, (file, Task::Plan), request, options, audits).await
    }

    /// Draws rows for a judge, inside the budget. It is the only call that returns rows.
    pub async fn sample(
        &mut self,
        request: &Request,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Sample> {
        let request = &self.connection.with_a_pool(request);
        judge::sample(&mut self.connection, request, sampling, options).await
    }

    /// [`Database::measure`], with the inferred rates taken from a sample that was labelled.
    ///
    /// The file's `draw` column says how its rows were drawn. Only a file without one needs
    /// `sampling` and [`Options::seed`] to be what they were, as the rows are then drawn again.
    pub async fn measure_with_judgments(
        &mut self,
        request: &Request,
        judgments: &Judgments,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Report> {
        let request = &self.connection.with_a_pool(request);
        judge::measure_with_judgments(&mut self.connection, request, judgments, sampling, options)
            .await
    }

    /// [`Database::measure`], with the inferred rates taken from rows that `judge` labels.
    ///
    /// The rows and the counts share one budget. The judge is called after both, so no transaction
    /// is open and [`Options::timeout`] doesn't apply. Answers that its file holds are reused.
    pub async fn measure_with_judge(
        &mut self,
        request: &Request,
        judge: &Judge,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Report> {
        let request = &self.connection.with_a_pool(request);
        judge::measure_with_judge(&mut self.connection, request, judge, sampling, options).await
    }

    /// What [`Database::sample`] would do. It reads no rows.
    pub async fn plan_sample(
        &mut self,
        request: &Request,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Plan> {
        let request = &self.connection.with_a_pool(request);
        let options = &options.for_a_dry_run();
        judge::plan_sample(&mut self.connection, request, sampling, options).await
    }

    /// What [`Database::measure_with_judge`] would do. It reads no rows, and calls no judge.
    pub async fn plan_with_judge(
        &mut self,
        request: &Request,
        judge: &Judge,
        sampling: &Sampling,
        options: &Options,
    ) -> Result<Plan> {
        let request = &self.connection.with_a_pool(request);
        let options = &options.for_a_dry_run();
        judge::plan_with_judge(&mut self.connection, request, judge, sampling, options).await
    }

    /// The tables and views that the role can read, with their rough sizes.
    pub async fn tables(&mut self, options: &Options) -> Result<Vec<TableSummary>> {
        survey::tables(&mut self.connection, options).await
    }

    /// One relation's columns, with their statistics, and its indexes and foreign keys.
    pub async fn describe(&mut self, table: &str, options: &Options) -> Result<TableDescription> {
        survey::describe(&mut self.connection, table, options).await
    }
}
