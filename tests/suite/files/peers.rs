//! The files that other programs write give the counts that DuckDB gives.

use std::process::Command;

use crate::support::{Folder, Outcome, binary};

#[test]
#[ignore = "needs python3 with the packages duckdb, pyarrow and openpyxl; .ci/run runs it"]
fn files_from_pyarrow_duckdb_and_openpyxl_give_the_counts_that_duckdb_gives() {
    let (folder, mut python) = (Folder::new(), Command::new("python3"));
    python.args(["-c", include_str!("peers.py")]).arg(binary()).arg(folder.path());
    Outcome::of(&mut python).success();
}
