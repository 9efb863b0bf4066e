//! Pipes, full disks and terminals.

use std::process::Command;

use super::shop;
use crate::support::{Db, Engine, Outcome, process};

fn measure(db: &Db, table: &str) -> Command {
    let mut command = process();
    command.args(["measure", "--db", &db.url(), "--from", table, "--timeout", "120s"]);
    command
}

/// A pipe whose reader has left.
fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_none() {
    let db = shop(Engine::Sqlite);
    let left = Outcome::of(measure(&db, "orders").stdout(closed_pipe())).success();
    assert_eq!(left.stderr, "");
    Outcome::of(process().arg("--help").stdout(closed_pipe())).success();
    let mut failing = measure(&db, "missing");
    Outcome::of(failing.arg("--json").stdout(closed_pipe()).stderr(closed_pipe())).exits(2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let outcome = Outcome::of(measure(&shop(Engine::Sqlite), "orders").stdout(full)).exits(2);
    assert!(outcome.stderr.contains("could not be written"), "{}", outcome.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn slow_work_shows_progress_on_a_terminal_only() {
    use crate::support::{binary, series};

    let db =
        Db::new(Engine::Sqlite, &format!("create view t as select n from {}", series(1 << 40)));
    let args = ["--from", "t", "--json", "--timeout", "2500ms"];
    let command = format!("\"$HEADCOUNT\" measure --db \"$DB\" {} >report.json", args.join(" "));
    // util-linux's `script` lends it a terminal.
    let mut script = Command::new("script");
    script.args(["-qec", &command, "/dev/null"]).current_dir(db.folder());
    script.env("HEADCOUNT", binary()).env("DB", db.url()).env("TERM", "xterm").env("SHELL", "sh");
    let (terminal, piped) = std::thread::scope(|scope| {
        let piped = scope.spawn(|| db.run("measure", &args));
        (Outcome::of(&mut script).success().stdout, piped.join().unwrap())
    });
    assert!(terminal.contains("Working") || terminal.contains("Read "), "{terminal:?}");
    assert!(terminal.ends_with("\u{1b}[2K"), "the line was not cleared: {terminal:?}");
    let report = std::fs::read_to_string(db.folder().join("report.json")).unwrap();
    assert!(serde_json::from_str::<serde_json::Value>(&report).is_ok(), "{report}");
    assert_eq!(piped.success().stderr, "");
}
