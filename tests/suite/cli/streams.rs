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
    use crate::support::{binary, wait_until};

    let db = shop(Engine::Sqlite);
    // The work lasts until the test lets it end.
    db.write("judge.sh", "until [ -e seen ] || [ ! -e judge.sh ]; do sleep 0.05; done; echo yes");
    let command = "\"$HEADCOUNT\" measure --db \"$DB\" --from orders --inferred nice=0.5 --json \
                   --timeout 120s --judge 'sh judge.sh' --judge-timeout 1h >report.json";
    let start = |program: &mut Command| {
        program.current_dir(db.folder()).env("HEADCOUNT", binary()).env("DB", db.url());
        Outcome::of(program.env("TERM", "xterm").env("SHELL", "sh")).success()
    };
    let read = |file: &str| std::fs::read_to_string(db.folder().join(file)).unwrap_or_default();
    let terminal = std::thread::scope(|scope| {
        // util-linux's `script` lends it a terminal.
        let run = scope.spawn(|| start(Command::new("script").args(["-qfec", command, "screen"])));
        wait_until("the line is drawn", || read("screen").contains("Judged 0 of 2 ["));
        db.write("seen", "");
        run.join().unwrap().stdout
    });
    assert!(terminal.ends_with("\u{1b}[2K"), "the line was not cleared: {terminal:?}");
    assert!(serde_json::from_str::<serde_json::Value>(&read("report.json")).is_ok());

    let piped = start(Command::new("sh").args(["-c", &format!("{command} --runs 2")])).stderr;
    assert!(piped.contains("Judged 4 of 4") && !piped.contains(['\u{1b}', '\r']), "{piped:?}");
}
