//! A fresh database for one test, on either engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::{Cluster, Folder, Outcome, Server, Session, postgres_tool, process};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    Sqlite,
}

impl Engine {
    pub const ALL: [Self; 2] = [Self::Postgres, Self::Sqlite];

    /// Its name in reports and fixtures.
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::Sqlite => "sqlite",
        }
    }
}

/// A FROM item, for either engine, whose column `n` runs from 1 to `rows`.
pub fn series(rows: u64) -> String {
    format!(
        "(with recursive g(n) as (select 1 where {rows} > 0 union all \
         select n + 1 from g where n < {rows}) select n from g) series"
    )
}

/// The same, with `d`, which is `n % 10`, and 100 bytes of `pad`. About 8,000 rows fill a MiB.
pub fn events(rows: u64) -> String {
    format!("(select n, n % 10 as d, '{}' as pad from {}) events", "x".repeat(100), series(rows))
}

/// A table `big` of about 5 MiB, in which `n` runs from 1 to 20,000.
pub fn big(engine: Engine) -> Db {
    let (padding, rows) = ("x".repeat(220), series(20_000));
    Db::new(
        engine,
        &format!("create table big as select n, '{padding}' as pad from {rows}; analyze;"),
    )
}

enum Home {
    Postgres {
        server: Arc<Server>,
        name: String,
    },
    Sqlite(PathBuf),
    /// A schema, in each catalog that a test writes to.
    Trino(String),
}

/// A database that goes when it is dropped.
pub struct Db {
    home: Home,
    folder: Folder,
}

impl Db {
    /// A new database in which `setup` has run.
    #[track_caller]
    pub fn new(engine: Engine, setup: &str) -> Self {
        if engine == Engine::Postgres {
            return Self::on(&Server::shared(), setup);
        }
        let folder = Folder::new();
        let db = Self { home: Home::Sqlite(folder.path().join("test.db")), folder };
        db.execute(setup);
        db
    }

    /// The same, on a server of one's own.
    #[track_caller]
    pub fn on(server: &Arc<Server>, setup: &str) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", MADE.fetch_add(1, Ordering::Relaxed));
        server.session().execute(&format!("create database {name}"));
        let home = Home::Postgres { server: Arc::clone(server), name };
        let db = Self { home, folder: Folder::new() };
        db.execute(setup);
        db
    }

    /// A schema of the shared Trino cluster, whose tables are Iceberg's. Trino is not among
    /// [`Engine::ALL`], as `cargo test` must not need it.
    #[track_caller]
    pub fn on_trino(schema: &str, setup: &str) -> Self {
        let db = Self { home: Home::Trino(schema.to_owned()), folder: Folder::new() };
        db.execute(&format!("create schema if not exists {schema}; {setup}"));
        db
    }

    pub fn is_trino(&self) -> bool {
        matches!(self.home, Home::Trino(_))
    }

    pub fn engine(&self) -> Engine {
        match self.home {
            Home::Trino(_) => panic!("Trino has tests of its own"),
            Home::Postgres { .. } => Engine::Postgres,
            Home::Sqlite(_) => Engine::Sqlite,
        }
    }

    /// The value for `--db`: a superuser's URL, or the file's path.
    pub fn url(&self) -> String {
        match &self.home {
            Home::Postgres { server, name } => server.url("postgres", name),
            Home::Sqlite(path) => path.display().to_string(),
            Home::Trino(schema) => {
                format!("trino://ann@127.0.0.1:{}/iceberg/{schema}", Cluster::shared().port)
            }
        }
    }

    /// The URL for another Postgres role. Roles belong to the server, which tests share: `reader`
    /// is always there, and a test that creates another must give it a name of its own.
    pub fn url_as(&self, role: &str) -> String {
        self.server().url(role, self.name())
    }

    /// The Postgres database's name, or the Trino schema's.
    pub fn name(&self) -> &str {
        let (Home::Postgres { name, .. } | Home::Trino(name)) = &self.home else {
            panic!("SQLite has no such name")
        };
        name
    }

    pub fn server(&self) -> &Arc<Server> {
        let Home::Postgres { server, .. } = &self.home else { panic!("SQLite has no server") };
        server
    }

    /// The SQLite file.
    pub fn path(&self) -> &Path {
        let Home::Sqlite(path) = &self.home else { panic!("Postgres has no single file") };
        path
    }

    /// A folder for the test's own files, in which [`Self::run`] runs the binary.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in [`Self::folder`], and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.folder().join(name);
        fs::write(&path, contents).unwrap();
        path.display().to_string()
    }

    pub fn session(&self) -> Session {
        match &self.home {
            Home::Postgres { server, name } => Session::postgres(server.port(), name),
            Home::Sqlite(path) => Session::sqlite(path),
            Home::Trino(schema) => Session::trino(schema),
        }
    }

    /// Runs statements, each in a transaction of its own, so that `vacuum` may be among them.
    #[track_caller]
    pub fn execute(&self, sql: &str) {
        if self.is_trino() {
            let mut is_quoted = false;
            let statements = sql.split(|character| {
                is_quoted ^= character == '\'';
                character == ';' && !is_quoted
            });
            let statements = statements.filter(|statement| !statement.trim().is_empty());
            return statements.for_each(|statement| self.session().execute(statement));
        }
        if self.engine() == Engine::Sqlite {
            return self.session().execute(sql);
        }
        let mut psql = postgres_tool("psql");
        psql.args(["-Xq", "-v", "ON_ERROR_STOP=1", "-d", &self.url()]);
        psql.env("PGCLIENTENCODING", "UTF8");
        Outcome::from(assert_cmd::Command::from(psql).write_stdin(sql).output().unwrap()).success();
    }

    /// The whole number that `sql` returns.
    #[track_caller]
    pub fn count(&self, sql: &str) -> i64 {
        self.session().count(sql)
    }

    /// Runs `headcount COMMAND --db URL ARGS...`.
    pub fn run(&self, command: &str, args: &[&str]) -> Outcome {
        let mut headcount = process();
        headcount.current_dir(self.folder()).args([command, "--db", &self.url()]).args(args);
        Outcome::of(&mut headcount)
    }

    /// The report of a `measure` that must succeed. Unless `args` set a timeout it gets a long
    /// one, so that the figures don't depend on how busy the machine is.
    #[track_caller]
    pub fn measure(&self, args: &[&str]) -> Value {
        let timed = args.iter().any(|arg| arg.starts_with("--timeout"));
        let patience: &[&str] = if timed { &[] } else { &["--timeout", "120s"] };
        self.run("measure", &[&["--json"], patience, args].concat()).success().json()
    }
}

impl Drop for Db {
    fn drop(&mut self) {
        // The test may have failed because the server did.
        if let (Home::Postgres { server, name }, false) = (&self.home, std::thread::panicking()) {
            let _ = server.session().try_rows(&format!("drop database {name} with (force)"));
        }
    }
}
