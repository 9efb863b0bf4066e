//! The manual says what the binary does: its `console` blocks run, and its links resolve.
//!
//! A page's commands run in order in one shell, in a folder that holds `examples/` and `demo.db`.
//! A command must succeed, unless it ends in `# exits N` or the page shows it giving an error.
//! One that ends in `# no CODE` is a mended query, and must not raise that finding.
//! `UPDATE_DOCS=1` rewrites the shown output that has gone stale.

mod page;
mod shown;

use std::fs;
use std::path::Path;
use std::process::Command;

use headcount::FindingCode;

use crate::support::{Outcome, binary, process};
use page::{Page, Step};

#[test]
fn every_command_does_what_the_page_shows() {
    let start = tempfile::tempdir().unwrap();
    Outcome::of(process().current_dir(&start).args(["demo", "--keep", "demo.db"])).success();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"), start.path());
    let (mut faults, mut commands) = (Vec::new(), 0);
    for mut page in Page::all() {
        let steps = page.steps();
        commands += steps.len();
        // Backwards, so that an update moves no lines that are still to be read.
        for (step, outcome) in steps.iter().zip(run(&steps, start.path())).rev() {
            faults.extend(fault(&mut page, step, &outcome).map(|fault| {
                let (path, line) = (page.path.display(), step.shown.start);
                format!("{path}:{line}: {fault}\n$ {}\n{}", step.command, outcome.stdout)
            }));
        }
    }
    assert!(commands > 0);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn fault(page: &mut Page, step: &Step, outcome: &Outcome) -> Option<String> {
    let shown = &page.lines[step.shown.clone()];
    let exits_as_implied = match step.command.split_once("# exits ") {
        Some((_, status)) => status.starts_with(&outcome.code.to_string()),
        None if shown.first().is_some_and(|line| line.starts_with("error:")) => outcome.code > 1,
        None => outcome.code == 0,
    };
    if !exits_as_implied {
        return Some(format!("it exits with {}", outcome.code));
    }
    if let Some((_, code)) = step.command.split_once("# no ") {
        if !FindingCode::ALL.iter().any(|known| known.as_str() == code) {
            return Some(format!("there is no finding {code}"));
        }
        if outcome.stdout.contains(code) {
            return Some(format!("it still raises {code}"));
        }
    }
    if shown::matches(shown, &outcome.stdout) {
        return None;
    }
    if std::env::var_os("UPDATE_DOCS").is_none() {
        return Some("it prints something else".to_owned());
    }
    let updated = shown::updated(shown, &outcome.stdout);
    page.lines.splice(step.shown.clone(), updated);
    fs::write(&page.path, page.lines.join("\n") + "\n").unwrap();
    None
}

/// Each step's status, and its two streams together as a terminal shows them.
fn run(steps: &[Step], start: &Path) -> Vec<Outcome> {
    if steps.is_empty() {
        return Vec::new();
    }
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("work");
    copy(start, &folder);
    // The `exit` in parentheses hands the status on, for a page that shows `echo $?`.
    let record = |step: &Step| {
        format!(
            "{{ {}\n}} 2>&1; status=$?; printf '\\0%s\\0' $status; (exit $status)\n",
            step.command
        )
    };
    let path =
        format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.env_clear().env("HOME", home.path()).env("PATH", path).current_dir(folder);
    let all = Outcome::of(bash.args([
        "-o",
        "pipefail",
        "-c",
        &steps.iter().map(record).collect::<String>(),
    ]));
    let parts: Vec<&str> = all.stdout.split('\0').collect();
    assert_eq!(parts.len(), 2 * steps.len() + 1, "the shell stopped early: {}", all.stderr);
    let outcome = |part: &[&str]| Outcome {
        code: part[1].parse().unwrap(),
        stdout: part[0].to_owned(),
        stderr: String::new(),
    };
    parts.chunks_exact(2).map(outcome).collect()
}

fn copy(from: &Path, to: &Path) {
    Outcome::of(Command::new("cp").arg("-R").args([from, to])).success();
}

#[test]
fn every_relative_link_resolves() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links().into_iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = || Page::read(target.clone()).anchors().contains(&anchor.to_owned());
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_links_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let links = Page::read(root.join("README.md")).links();
    for page in Page::all().iter().filter(|page| page.path.starts_with(root.join("docs"))) {
        assert!(links.iter().any(|link| page.path.ends_with(link)), "{}", page.path.display());
    }
}
