//! A connection that stays open, to hold a lock or a transaction while the binary runs.

use std::path::Path;
use std::sync::LazyLock;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, SqliteConnection};
use tokio::runtime::{Builder, Runtime};

use super::{Cluster, Engine};

/// Runs `work` on another thread, so that async tests can call this too.
fn block_on<T: Send>(work: impl Future<Output = T> + Send) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    std::thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(work)).join().unwrap())
}

enum Link {
    Postgres(PgConnection),
    Sqlite(SqliteConnection),
    /// In this schema of the shared cluster.
    Trino(String),
}

/// A connection that may write. It is closed when dropped.
pub struct Session(Option<Link>);

impl Session {
    /// A superuser's connection to a test server.
    pub fn postgres(port: u16, database: &str) -> Self {
        let options = PgConnectOptions::new_without_pgpass()
            .host("127.0.0.1")
            .port(port)
            .username("postgres")
            .database(database)
            .application_name("tests")
            .ssl_mode(PgSslMode::Disable);
        let connection = block_on(PgConnection::connect_with(&options));
        Self(Some(Link::Postgres(connection.expect("the test server accepts connections"))))
    }

    /// Opens a SQLite file, and creates it if need be.
    pub fn sqlite(path: &Path) -> Self {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .with_regexp()
            .pragma("synchronous", "off");
        let connection = block_on(SqliteConnection::connect_with(&options));
        Self(Some(Link::Sqlite(connection.expect("the test file opens"))))
    }

    pub fn trino(schema: &str) -> Self {
        Self(Some(Link::Trino(schema.to_owned())))
    }

    pub fn trino_schema(&self) -> Option<&str> {
        if let Some(Link::Trino(schema)) = &self.0 { Some(schema) } else { None }
    }

    pub fn engine(&self) -> Engine {
        if matches!(self.0, Some(Link::Postgres(_))) { Engine::Postgres } else { Engine::Sqlite }
    }

    /// The rows that `sql` returns, as text. NULL is the empty string.
    pub fn try_rows(&mut self, sql: &str) -> Result<Vec<Vec<String>>, sqlx::Error> {
        fn cells<R: Row>(rows: Vec<R>, cell: fn(&R, usize) -> Option<String>) -> Vec<Vec<String>> {
            let line = |row: &R| (0..row.len()).map(|i| cell(row, i).unwrap_or_default()).collect();
            rows.iter().map(line).collect()
        }
        let query = sqlx::raw_sql(AssertSqlSafe(sql.to_owned()));
        Ok(match self.0.as_mut().expect("it is open until dropped") {
            Link::Postgres(link) => {
                cells(block_on(query.fetch_all(link))?, |row, i| row.get_unchecked(i))
            }
            Link::Sqlite(link) => {
                cells(block_on(query.fetch_all(link))?, |row, i| row.get_unchecked(i))
            }
            Link::Trino(schema) => {
                Cluster::shared().query(schema, sql).map_err(sqlx::Error::Protocol)?
            }
        })
    }

    #[track_caller]
    pub fn rows(&mut self, sql: &str) -> Vec<Vec<String>> {
        match self.try_rows(sql) {
            Ok(rows) => rows,
            Err(error) => panic!("{error}\nin: {sql}"),
        }
    }

    #[track_caller]
    pub fn execute(&mut self, sql: &str) {
        self.rows(sql);
    }

    /// The first value that `sql` returns.
    #[track_caller]
    pub fn text(&mut self, sql: &str) -> String {
        self.rows(sql).into_iter().flatten().next().expect("the query returns a value")
    }

    /// The whole number that `sql` returns.
    #[track_caller]
    pub fn count(&mut self, sql: &str) -> i64 {
        self.text(sql).parse().expect("the query returns a whole number")
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Left to itself, SQLite would give up its locks a moment later, on another thread.
        let _ = match self.0.take() {
            Some(Link::Postgres(link)) => block_on(link.close()),
            Some(Link::Sqlite(link)) => block_on(link.close()),
            Some(Link::Trino(_)) | None => Ok(()),
        };
    }
}
