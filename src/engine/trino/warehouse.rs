//! A run's view of the cluster: the tables that it has met, each held at one snapshot.
//!
//! A transaction holds an Iceberg table where it first saw it, through views too. Any error ends
//! the transaction, so in the next one a table that has moved on is named with its old snapshot.

use std::collections::HashMap;
use std::sync::Arc;

use super::dialect::TrinoSql;
use super::fault::{self, Fault};
use super::plan::{EXPLAIN, Plan};
use super::reply::{ResultColumn, Row};
use super::session::{Limits, Session, Sink};
use super::stored::Stored;
use crate::model::{Error, ErrorCode, Options, Result};
use crate::sql::{TableName, TableUses};

pub(super) struct Warehouse {
    pub(super) session: Session,
    pub(super) stored: Vec<Stored>,
    plans: HashMap<String, Arc<Plan>>,
    /// How many of the tables this transaction is known to hold.
    held: usize,
}

impl Warehouse {
    pub(super) fn new(session: Session) -> Self {
        Self { session, stored: Vec::new(), plans: HashMap::new(), held: 0 }
    }

    pub(super) async fn begin(&mut self, options: &Options) -> Result<()> {
        (self.stored, self.plans, self.held) = (Vec::new(), HashMap::new(), 0);
        self.session.begin(options).await
    }

    /// Takes in a table that this transaction has just planned a scan of.
    pub(super) fn keep(&mut self, table: Stored) -> usize {
        self.held += usize::from(self.held == self.stored.len());
        self.stored.push(table);
        self.stored.len() - 1
    }

    pub(super) fn explain(&self, fault: Fault) -> Error {
        fault.explain(&self.session.account)
    }

    /// `None` where the run can go on without the statement.
    pub(super) fn unless_refused<T>(&self, outcome: Result<T, Fault>) -> Result<Option<T>, Fault> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(Fault::Server(error)) if error.error_type == "USER_ERROR" => Ok(None),
            Err(Fault::Time) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    pub(super) async fn run(
        &mut self,
        sql: &str,
        limits: Limits,
        sink: Sink<'_>,
    ) -> Result<Vec<ResultColumn>, Fault> {
        if limits.until.is_some_and(|until| until <= std::time::Instant::now()) {
            return Err(Fault::Time);
        }
        self.hold().await?;
        let sql = self.pinned(sql);
        self.session.run(&sql, limits, sink).await
    }

    /// The result of a statement that reads no table's rows.
    pub(super) async fn catalog(&mut self, sql: &str) -> Result<Vec<Row>, Fault> {
        let mut rows = Vec::new();
        self.run(sql, self.session.catalog_limits(), &mut |row| rows.push(row)).await?;
        Ok(rows)
    }

    pub(super) async fn plan(&mut self, select: &str) -> Result<Arc<Plan>, Fault> {
        if let Some(plan) = self.plans.get(select).filter(|_| self.session.is_in_transaction()) {
            return Ok(Arc::clone(plan));
        }
        let plan = Arc::new(read_plan(self.catalog(&format!("{EXPLAIN}{select}")).await?)?);
        if plan.scans.iter().any(|scan| scan.catalog() == "system") {
            let message = "The SQL reads the `system` catalog, which shows other users' queries.";
            return Err(Error::new(ErrorCode::RefusedSql, message, "Use another catalog.").into());
        }
        self.plans.insert(select.to_owned(), Arc::clone(&plan));
        Ok(plan)
    }

    /// A name with the parts that the connection supplies, as the server compares it.
    pub(super) fn qualified(&self, name: &TableName) -> TableName {
        let address = &self.session.client.address;
        let part = |own: &Option<String>, usual: &Option<String>| {
            own.as_ref().or(usual.as_ref()).map(|part| part.to_lowercase())
        };
        TableName {
            database: part(&name.database, &address.catalog),
            schema: part(&name.schema, &address.schema),
            name: name.name.to_lowercase(),
        }
    }

    /// Starts a new transaction if the last has ended, and sees which tables have moved since.
    async fn hold(&mut self) -> Result<(), Fault> {
        if !self.session.is_in_transaction() {
            (self.plans, self.held) = (HashMap::new(), 0);
            self.session.start_transaction().await?;
        }
        while let Some(table) = self.stored.get_mut(self.held) {
            if table.scan.snapshot().is_some() && !table.has_moved {
                let sql = format!("{EXPLAIN}SELECT * FROM {}", table.name.sql());
                let (limits, mut rows) = (self.session.catalog_limits(), Vec::new());
                self.session.run(&sql, limits, &mut |row| rows.push(row)).await?;
                let scans = read_plan(rows)?.scans;
                table.has_moved = scans.iter().all(|scan| scan.table != table.scan.table);
            }
            self.held += 1;
        }
        Ok(())
    }

    /// Only a table that has moved gets the clause, as that also takes its columns back in time.
    fn pinned(&self, sql: &str) -> String {
        let mut pinned = sql.to_owned();
        if self.stored.iter().all(|table| !table.has_moved) {
            return pinned;
        }
        for used in TableUses::of(sql, &TrinoSql).tables.iter().rev() {
            let name = self.qualified(&used.name);
            let moved = self.stored.iter().find(|table| table.has_moved && table.name == name);
            let next = sql[used.name_end..].split_whitespace().next().unwrap_or_default();
            if let Some(id) = moved.and_then(|table| table.scan.snapshot())
                && !next.eq_ignore_ascii_case("for")
            {
                pinned.insert_str(used.name_end, &format!(" FOR VERSION AS OF {id} "));
            }
        }
        pinned
    }
}

fn read_plan(rows: Vec<Row>) -> Result<Plan> {
    let json = rows.first().and_then(|row| row.first()?.as_str());
    json.and_then(Plan::read).ok_or_else(fault::unexpected)
}
