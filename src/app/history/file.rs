//! Opening a history file, and knowing one from any other before SQLite touches it.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqlSafeStr, Sqlite, SqliteConnection, Transaction};

use crate::model::{Error, ErrorCode};

/// Each migration's name and text, in order. Append to this; never edit what it names.
const MIGRATIONS: [(&str, &str); 1] = [("runs", include_str!("../../../migrations/0001_runs.sql"))];

/// The format that this release writes.
pub(super) const FORMAT: i64 = MIGRATIONS.len() as i64;

/// A write takes milliseconds, so this is room for hundreds of processes ahead in the queue.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// The files that SQLite keeps beside a database, and overwrites or deletes as it sees fit.
const SIDE_FILES: [&str; 3] = ["-journal", "-wal", "-shm"];

/// Why a history can't be used.
#[derive(Debug)]
pub(super) enum Fault {
    NotAHistory,
    Newer,
    Measured,
    Damaged(String),
    Busy,
    Access(String),
}

impl Fault {
    pub(super) fn at(self, path: &Path) -> Error {
        const ELSEWHERE: &str = "It was left untouched. Give --history another path.";
        let path = path.display();
        let bad = |message: String, help| Error::new(ErrorCode::BadHistory, message, help);
        match self {
            Self::NotAHistory => bad(format!("{path} is not a headcount history."), ELSEWHERE),
            Self::Measured => bad(format!("{path} is the database being measured."), ELSEWHERE),
            Self::Newer => bad(
                format!("{path} was written by a newer version of headcount."),
                "It was left untouched. Upgrade headcount, or give --history another path.",
            ),
            Self::Damaged(why) => bad(
                format!("The history {path} is damaged: {why}."),
                "Restore it from a copy, or move it away to start a new one.",
            ),
            Self::Busy => Error::new(
                ErrorCode::FileAccess,
                format!("The history {path} is locked by another program."),
                "Close that program, and try again.",
            ),
            Self::Access(why) => Error::new(
                ErrorCode::FileAccess,
                format!("The history {path} can't be used: {why}."),
                "Check the permissions and the free space, or give --history another path.",
            ),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Access(error.to_string())
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        use libsqlite3_sys::{SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_ERROR, SQLITE_NOTADB};
        let error = match error {
            sqlx::Error::Database(error) => error,
            sqlx::Error::Io(error) => return error.into(),
            other => return Self::Damaged(other.to_string()),
        };
        let extended = error.code().and_then(|code| code.parse::<i32>().ok());
        match extended.map(|code| code & 0xff) {
            Some(SQLITE_BUSY) => Self::Busy,
            Some(SQLITE_CORRUPT | SQLITE_NOTADB | SQLITE_ERROR) => {
                Self::Damaged(error.message().to_owned())
            }
            _ => Self::Access(error.message().to_owned()),
        }
    }
}

impl From<MigrateError> for Fault {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
            MigrateError::VersionMissing(_) => Self::Newer,
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// Whether there is a history at `path`, and not nothing or an empty file. Anything else is refused.
///
/// It reads the header itself, because SQLite may write to a database that it merely opens: to
/// roll back a journal, or to fold in a write-ahead log.
pub(super) fn exists(path: &Path) -> Result<bool, Fault> {
    // The places are those of SQLite's file format, and the values those of the first migration.
    const MAGIC: &[u8] = b"SQLite format 3\0";
    const USER_VERSION: usize = 60;
    const APPLICATION_ID: usize = 68;
    const OUR_ID: [u8; 4] = *b"hcnt";
    const HEADER_BYTES: u64 = 100;

    if SIDE_FILES.iter().any(|side| owner(path, side).is_some_and(|database| database.is_file())) {
        return Err(Fault::NotAHistory);
    }
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {}
        Ok(_) => return Err(Fault::NotAHistory),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        Err(error) => return Err(error.into()),
    }
    let mut header = Vec::new();
    fs::File::open(path)?.take(HEADER_BYTES).read_to_end(&mut header)?;
    let word = |at: usize| header.get(at..).and_then(<[u8]>::first_chunk::<4>).copied();
    if header.is_empty() {
        Ok(false)
    } else if !header.starts_with(MAGIC) || word(APPLICATION_ID) != Some(OUR_ID) {
        Err(Fault::NotAHistory)
    } else if word(USER_VERSION).is_some_and(|word| i64::from(u32::from_be_bytes(word)) > FORMAT) {
        Err(Fault::Newer)
    } else {
        Ok(true)
    }
}

/// The database whose side file `path` would be.
fn owner(path: &Path, side: &str) -> Option<PathBuf> {
    path.to_str()?.strip_suffix(side).map(PathBuf::from)
}

/// Refuses a history that is the measured file under any name, or that would write over it.
pub(super) fn keep_apart(history: &Path, measured: &Path) -> Result<(), Fault> {
    let owners = SIDE_FILES.iter().filter_map(|side| owner(measured, side));
    match owners.chain([measured.to_owned()]).any(|path| is_same_file(history, &path)) {
        true => Err(Fault::Measured),
        false => Ok(()),
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).map(|file| (file.dev(), file.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| fs::canonicalize(path);
    match (identity(a), identity(b)) {
        (Ok(a), Ok(b)) => a == b,
        _ => std::path::absolute(a).ok() == std::path::absolute(b).ok(),
    }
}

/// Makes the file if it is missing, for its owner alone: reports name tables and quote SQL.
pub(super) fn create(path: &Path) -> Result<(), Fault> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)?;
    Ok(())
}

/// Connects with SQLite's rollback journal, which keeps a history in one file that can be copied,
/// cached, or read from a read-only folder.
pub(super) async fn connect(path: &Path) -> Result<SqliteConnection, Fault> {
    // SQLite gives a meaning to relative names such as `:memory:` and `file:x`.
    let options = SqliteConnectOptions::new().filename(std::path::absolute(path)?);
    // A large first report would otherwise reach the file ahead of the header that marks it ours.
    let options = options.pragma("cache_spill", "off");
    Ok(options.busy_timeout(LONGEST_WAIT).connect().await?)
}

/// The last migration that was applied, or 0 if a kill cut the first one short.
pub(super) async fn format(connection: &mut SqliteConnection) -> Result<i64, Fault> {
    let stamped: i64 =
        sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *connection).await?;
    if stamped == 0 {
        return Ok(0);
    }
    let applied = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM _sqlx_migrations");
    match stamped.max(applied.fetch_one(connection).await?) {
        format if format > FORMAT => Err(Fault::Newer),
        format => Ok(format),
    }
}

/// Starts a write, and brings the schema up to date within it.
///
/// sqlx takes no lock to migrate SQLite, so without this one the processes that meet at a new file
/// would each try to create its tables.
pub(super) async fn begin_up_to_date(
    connection: &mut SqliteConnection,
) -> Result<Transaction<'_, Sqlite>, Fault> {
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    if format(&mut transaction).await? < FORMAT {
        let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, sql))| {
            Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
        });
        let migrator = Migrator::with_migrations(migrations.collect());
        // `run` would do, but its future is not `Send`.
        migrator.run_direct(None, &mut *transaction, false).await?;
    }
    Ok(transaction)
}
