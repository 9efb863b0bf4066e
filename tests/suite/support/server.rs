//! Throwaway Postgres servers, from the machine's own binaries.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use super::daemon::{isolated, unprivileged};
use super::{Daemon, Folder, Outcome, Session, free_port, wait_until};

/// Nothing here needs to survive a crash, and statistics change only when a test says so.
/// Commits stay synchronous, or it would be chance which pages a vacuum can vouch for.
const SETTINGS: &str = "
    listen_addresses = '127.0.0.1'
    fsync = off
    full_page_writes = off
    autovacuum = off
    timezone = 'UTC'
    max_locks_per_transaction = 256
    max_wal_size = 512MB
";

/// Another process may take a free port before the server does.
const PORTS_TO_TRY: usize = 5;

static BINARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    let has_server = |folder: &PathBuf| {
        ["initdb", "postgres", "psql"].iter().all(|name| folder.join(name).is_file())
    };
    if let Some(chosen) = env::var_os("HEADCOUNT_PG_BIN").map(PathBuf::from) {
        assert!(has_server(&chosen), "HEADCOUNT_PG_BIN: no Postgres in {}", chosen.display());
        return chosen.canonicalize().unwrap();
    }
    // Debian, Red Hat and Homebrew keep the server's programs off the PATH, a folder per version.
    let mut versions: Vec<PathBuf> =
        ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"]
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
            .map(|entry| entry.path().join("bin"))
            .collect();
    versions.sort();
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).chain(versions.into_iter().rev()).find(has_server).expect(
        "these tests need Postgres 13 or later: install it (`apt-get install postgresql`, \
         `brew install postgresql`), or set HEADCOUNT_PG_BIN to the folder that holds initdb",
    )
});

/// One of the programs that come with Postgres, such as `pgbench`.
pub fn postgres_tool(name: &str) -> Command {
    let mut command = Command::new(BINARIES.join(name));
    isolated(&mut command);
    command
}

/// A server on loopback and on a Unix socket. It trusts everybody, and has the superuser
/// `postgres` and the role `reader`, which has been granted nothing.
pub struct Server {
    // Declared first, so that it stops before its folder goes.
    daemon: Daemon,
    folder: Folder,
    port: u16,
}

impl Server {
    /// The server that all tests share, started on first use.
    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Server>> = LazyLock::new(|| Server::start(Folder::new(), ""));
        Arc::clone(&SHARED)
    }

    /// A server of one's own, with `settings` as further lines of `postgresql.conf`. It uses the
    /// data that an earlier server left in `folder`, if there is any.
    pub fn start(folder: Folder, settings: &str) -> Arc<Self> {
        let data = folder.path().join("data");
        let fresh = !data.exists();
        if fresh {
            let mut initdb = postgres_tool("initdb");
            initdb.args([
                "--no-sync",
                "--no-locale",
                "-E",
                "UTF8",
                "-A",
                "trust",
                "-U",
                "postgres",
            ]);
            Outcome::of(unprivileged(initdb.arg(&data))).success();
        }
        let server = Self::launch(folder, settings);
        if fresh {
            server.session().execute("create role reader login");
        }
        server
    }

    /// A hot standby of this server.
    pub fn standby(&self) -> Arc<Self> {
        let folder = Folder::new();
        let mut backup = postgres_tool("pg_basebackup");
        backup.args(["--no-sync", "-R", "-c", "fast", "-d", &self.url("postgres", "postgres")]);
        Outcome::of(unprivileged(backup.arg("-D").arg(folder.path().join("data")))).success();
        Self::launch(folder, "")
    }

    fn launch(folder: Folder, settings: &str) -> Arc<Self> {
        let home = folder.path().to_str().expect("the folder's name is text").to_owned();
        let data = format!("{home}/data");
        folder.write("data/postgresql.conf", format!("{SETTINGS}{settings}\n"));
        for _ in 0..PORTS_TO_TRY {
            let port = free_port();
            let args = ["-D", &data, "-k", &home, "-p", &port.to_string()];
            // SIGINT is a clean shutdown, which unlogged tables in a kept folder need.
            let daemon = Daemon::start(&folder, &BINARIES.join("postgres"), &args, "INT");
            let ready = || daemon.log().contains("is ready to accept");
            let failed = || ["FATAL", "denied"].iter().any(|word| daemon.log().contains(word));
            wait_until("Postgres starts", || ready() || failed());
            if ready() {
                return Arc::new(Self { daemon, folder, port });
            }
            assert!(daemon.log().contains("could not bind"), "Postgres said:\n{}", daemon.log());
        }
        panic!("Postgres found no free port");
    }

    /// Waits until this standby has replayed all that `primary` has committed.
    pub fn catch_up_with(&self, primary: &Self) {
        // A commit that waits for the disk sends everything before it on its way.
        let mut session = primary.session();
        session.execute("alter role reader login");
        let position = session.text("select pg_current_wal_flush_lsn()");
        let replayed = format!("select (pg_last_wal_replay_lsn() >= '{position}')::int");
        wait_until("the standby catches up", || self.session().count(&replayed) == 1);
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The folder that holds its Unix socket.
    pub fn socket_folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self, role: &str, database: &str) -> String {
        format!("postgres://{role}@127.0.0.1:{}/{database}", self.port)
    }

    /// A superuser's connection to the database `postgres`.
    pub fn session(&self) -> Session {
        Session::postgres(self.port, "postgres")
    }

    /// The major version, such as 15.
    pub fn version(&self) -> i64 {
        self.session().count("select current_setting('server_version_num')::int / 10000")
    }

    /// All that the server has logged.
    pub fn log(&self) -> String {
        self.daemon.log()
    }
}
