//! The one place that knows which engines there are.

use super::{Engine, files, postgres, sqlite, trino};
use crate::model::{Error, ErrorCode, Options, Result};

/// Connects to whichever engine `target` names.
pub(crate) async fn connect(target: &str) -> Result<Box<dyn Engine>> {
    let target = &*or_from_environment(target);
    if target.is_empty() && !std::env::vars_os().any(|(name, _)| is_postgres_variable(&name)) {
        return Err(Error::new(
            ErrorCode::BadOption,
            "No database was given.",
            "Pass --db with a database's URL or a file's path, or set DATABASE_URL or PGHOST.",
        ));
    }
    if trino::recognizes(target) {
        Ok(Box::new(trino::Trino::connect(target).await?))
    } else if files::recognizes(target) {
        Ok(Box::new(files::Files::connect(target).await?))
    } else if target.is_empty() || !is_file_url(target) && postgres::recognizes(target) {
        if postgres::has_other_scheme(target) {
            // The target may hold a password, so it is not quoted.
            return Err(Error::new(
                ErrorCode::BadOption,
                "The database URL is of no kind that headcount reads.",
                "It must begin with postgres://, postgresql://, trino://, trinos:// or sqlite:.",
            ));
        }
        Ok(Box::new(postgres::Postgres::connect(target).await?))
    } else {
        Ok(Box::new(sqlite::Sqlite::connect(target).await?))
    }
}

/// The options that suit the engine which `target` names.
pub(crate) fn default_options(target: &str) -> Options {
    let is_warehouse = trino::recognizes(&or_from_environment(target));
    if is_warehouse { trino::default_options() } else { Options::default() }
}

fn or_from_environment(target: &str) -> String {
    match target {
        "" => std::env::var("DATABASE_URL").unwrap_or_default().trim().to_owned(),
        given => given.to_owned(),
    }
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
