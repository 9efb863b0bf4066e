//! Databases that fool counting tools, on both engines. `fixtures/corpus/README.md` describes the
//! cases' form.

mod case;
mod question;

pub use case::{run, run_with};
pub use question::Question;

use crate::support::Engine::{Postgres, Sqlite};

#[test]
fn traps_on_postgres() {
    run("traps.toml", Postgres);
}

#[test]
fn traps_on_sqlite() {
    run("traps.toml", Sqlite);
}

#[test]
fn predicates_on_postgres() {
    run("corpus/predicates.toml", Postgres);
}

#[test]
fn predicates_on_sqlite() {
    run("corpus/predicates.toml", Sqlite);
}

#[test]
fn names_on_postgres() {
    run("corpus/names.toml", Postgres);
}

#[test]
fn names_on_sqlite() {
    run("corpus/names.toml", Sqlite);
}

#[test]
fn statistics_on_postgres() {
    run("corpus/statistics.toml", Postgres);
}

#[test]
fn statistics_on_sqlite() {
    run("corpus/statistics.toml", Sqlite);
}

#[test]
fn dates_on_postgres() {
    run("corpus/dates.toml", Postgres);
}

#[test]
fn dates_on_sqlite() {
    run("corpus/dates.toml", Sqlite);
}

#[test]
fn side_effects_on_postgres() {
    run("corpus/side-effects.toml", Postgres);
}

#[test]
fn side_effects_on_sqlite() {
    run("corpus/side-effects.toml", Sqlite);
}

#[test]
fn traps_on_files() {
    case::run_on_files("traps.toml");
}

#[test]
fn predicates_on_files() {
    case::run_on_files("corpus/predicates.toml");
}

#[test]
fn names_on_files() {
    case::run_on_files("corpus/names.toml");
}

#[test]
fn statistics_on_files() {
    case::run_on_files("corpus/statistics.toml");
}

#[test]
fn dates_on_files() {
    case::run_on_files("corpus/dates.toml");
}

#[test]
fn side_effects_on_files() {
    case::run_on_files("corpus/side-effects.toml");
}
