//! SQLite as another engine uses it: with no file, and only tables that are fed to it.

use std::sync::Arc;

use super::feed::{Collation, Feed, Gauge, StandIn};
use super::file::DatabaseFile;
use super::session::{Session, query};
use super::{Sqlite, ffi, statement};
use crate::engine::opened;
use crate::engine::probe::{OpenRelation, Probe};
use crate::model::{Error, ErrorCode, Result};

impl Sqlite {
    /// `name` is what reports call the database.
    pub(in crate::engine) async fn without_a_file(name: &str) -> Result<Self> {
        Ok(Self { session: Session::on(DatabaseFile::in_memory(name)).await?, tables: Vec::new() })
    }

    pub(in crate::engine) fn gauge(&self) -> Gauge {
        Gauge(Arc::clone(&self.session.state))
    }

    /// Lifts the last probe's limits, for reads that aren't of rows.
    pub(in crate::engine) fn limit_to_the_catalog(&mut self) {
        self.session.limit(None, self.session.account.catalog_deadline());
    }

    /// Brings the account up to what was read outside a statement.
    pub(in crate::engine) fn settle(&mut self) {
        self.session.charge();
    }

    /// Adds tables, which last until the run ends.
    pub(in crate::engine) async fn feed(
        &mut self,
        feeds: Vec<(String, Arc<dyn Feed>)>,
        by_moment: Collation,
    ) -> Result<()> {
        self.settle();
        if feeds.is_empty() {
            return Ok(());
        }
        let (gauge, is_first) =
            (self.gauge(), !std::mem::replace(&mut self.session.is_altered, true));
        let is_done = self.session.connection.lock_handle().await.is_ok_and(|mut handle| {
            (!is_first || ffi::register_collation(&mut handle, by_moment))
                && feeds
                    .into_iter()
                    .all(|(name, feed)| ffi::register_feed(&mut handle, &name, feed, gauge.clone()))
        });
        is_done.then_some(()).ok_or_else(|| {
            Error::new(ErrorCode::DatabaseFailed, "The tables can't be set up.", "Try again.")
        })
    }

    /// Plans a pass over a relation, so that each feed hears what the expression would want of it.
    pub(in crate::engine) async fn rehearse(
        &mut self,
        subject: &OpenRelation,
        expression: &str,
    ) -> Result<()> {
        let from = &opened(&self.tables, subject)?.from;
        let sql = format!("EXPLAIN QUERY PLAN SELECT count({expression}) FROM {from}");
        self.session.catalog(query(sql)).await.map(drop)
    }

    pub(in crate::engine) async fn accepts(&mut self, from: &str) -> Result<bool> {
        Ok(self.session.steps(from, "1", "1").await?.is_some())
    }

    /// Has the probes that follow read something else in a relation's place, or itself again.
    /// `rowid` names a column that tells its rows apart.
    pub(in crate::engine) fn replace(
        &mut self,
        subject: &OpenRelation,
        stand_in: Option<StandIn>,
        rowid: Option<&'static str>,
    ) {
        if let Some(table) = self.tables.get_mut(subject.handle) {
            (table.stand_in, table.fed_rowid) = (stand_in, rowid);
        }
    }

    /// The statement of a probe, for a dry run.
    pub(in crate::engine) fn statement_over(
        &self,
        subject: &OpenRelation,
        probe: &Probe<'_>,
        stand_in: Option<&StandIn>,
    ) -> Option<String> {
        let source = stand_in.map_or(statement::Source::Named, statement::Source::StandIn);
        Some(statement::build(opened(&self.tables, subject).ok()?, probe, None, source))
    }
}
