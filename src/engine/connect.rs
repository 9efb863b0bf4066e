//! The one place that knows which engines there are.

use super::{Engine, postgres, sqlite};
use crate::model::{Error, ErrorCode, Options, Result};

/// Connects to whichever engine `target` names.
pub(crate) async fn connect(target: &str) -> Result<Box<dyn Engine>> {
    let from_environment = std::env::var("DATABASE_URL").unwrap_or_default();
    let target = if target.is_empty() { from_environment.trim() } else { target };
    if target.is_empty() && !std::env::vars_os().any(|(name, _)| is_postgres_variable(&name)) {
        return Err(Error::new(
            ErrorCode::BadOption,
            "No database was given.",
            "Pass --db with a Postgres URL or a SQLite file's path, or set DATABASE_URL or PGHOST.",
        ));
    }
    if target.is_empty() || !is_file_url(target) && postgres::recognizes(target) {
        Ok(Box::new(postgres::Postgres::connect(target).await?))
    } else {
        Ok(Box::new(sqlite::Sqlite::connect(target).await?))
    }
}

/// The options that suit the engine which `target` names.
pub(crate) fn default_options(_target: &str) -> Options {
    Options::default()
}

fn is_file_url(target: &str) -> bool {
    let scheme = target.trim_start().split_once(':').map(|(scheme, _)| scheme.to_lowercase());
    matches!(scheme.as_deref(), Some("sqlite" | "sqlite3" | "file"))
}

fn is_postgres_variable(name: &std::ffi::OsStr) -> bool {
    const NAMING_A_SERVER: [&str; 6] =
        ["PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE"];
    NAMING_A_SERVER.iter().any(|known| name == *known)
}

#[cfg(test)]
pub(crate) mod dialects {
    use super::{postgres, sqlite};
    use crate::sql::DialectRef;

    pub(crate) const POSTGRES: DialectRef = &postgres::PostgresSql;
    pub(crate) const SQLITE: DialectRef = &sqlite::SqliteSql;
}
