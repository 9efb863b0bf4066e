//! Running `headcount`, and reading what it prints.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

use super::Folder;
use super::daemon::isolated;

/// The binary under test: the one that Cargo built, or `HEADCOUNT_BIN`.
pub fn binary() -> PathBuf {
    std::env::var_os("HEADCOUNT_BIN").map_or(env!("CARGO_BIN_EXE_headcount").into(), PathBuf::from)
}

/// Gives `command` a clean environment and an empty home folder.
pub(super) fn clean(mut command: Command) -> Command {
    static HOME: LazyLock<Folder> = LazyLock::new(Folder::new);
    isolated(&mut command).env("HOME", HOME.path());
    command
}

/// The binary in a clean environment, for tests that spawn it and act while it runs.
pub fn process() -> Command {
    clean(Command::new(binary()))
}

/// The binary in a clean environment.
pub fn headcount() -> assert_cmd::Command {
    process().into()
}

/// Runs the binary, and returns the most memory that it held, in bytes.
///
/// It goes through GNU time because Linux charges a child with the memory of the process that
/// forked it, and this one may be large.
pub fn peak_memory(args: &[&str]) -> (Outcome, u64) {
    let figure = tempfile::NamedTempFile::new().unwrap();
    let mut time = clean(Command::new("time"));
    time.args(["-q", "-f", "%M", "-o"]).arg(figure.path()).arg(binary()).args(args);
    let output = time.output().expect("measuring memory needs GNU time: `apt-get install time`");
    let kibibytes: u64 = std::fs::read_to_string(&figure).unwrap().trim().parse().unwrap();
    (output.into(), kibibytes * 1024)
}

/// How a program ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status, or -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = output.status.code().unwrap_or(-1);
        Self { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    /// Runs `command` to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        match command.output() {
            Ok(output) => output.into(),
            Err(error) => panic!("can't run {}: {error}", command.get_program().display()),
        }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "wrong exit status\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    /// Standard output, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("not JSON ({error})\n{}\n{}", self.stdout, self.stderr),
        }
    }
}

/// The codes of a report's findings, in its order.
#[track_caller]
pub fn finding_codes(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().expect("a report has findings");
    findings.iter().filter_map(|finding| finding["code"].as_str()).collect()
}
