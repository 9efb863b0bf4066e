//! The demo, run in an empty folder as an installed binary would be.

use std::fs;
use std::process::Command;

use crate::support::{Folder, Outcome, Session, finding_codes, process};

fn run(folder: &Folder, args: &[&str]) -> Outcome {
    Outcome::of(process().current_dir(folder.path()).env("TMPDIR", folder.path()).args(args))
}

#[test]
fn it_ends_with_a_command_that_runs_on_the_same_file() {
    let folder = Folder::new();
    let demo = run(&folder, &["demo"]).success();
    assert_eq!(demo.stderr, "");
    assert!(demo.stdout.contains("[fan-out]"), "{}", demo.stdout);
    let command = demo.stdout.rsplit("\n\n").next().unwrap();
    assert!(command.contains(folder.path().to_str().unwrap()), "{command}");
    let patiently = format!("{} --timeout=120s", command.trim_end());
    let next = Outcome::of(Command::new("sh").args(["-c", &patiently])).success();
    assert!(next.stdout.contains("null-loss"), "{}", next.stdout);
}

#[test]
fn a_kept_database_shows_every_label_and_an_overlap() {
    let folder = Folder::new();
    let name = "it's my demo.db";
    let demo = || run(&folder, &["demo", "--json", "--keep", name]).success();
    let report = demo().json();
    let constraints = report["constraints"].as_array().unwrap();
    for label in ["measured", "approximated", "estimated"] {
        assert!(constraints.iter().any(|one| one["rate_source"] == label), "no {label} rate");
    }
    assert!(finding_codes(&report).contains(&"overlap"));

    let path = folder.path().join(name);
    let mut session = Session::sqlite(&path);
    for constraint in constraints.iter().filter(|one| one["where"].is_string()) {
        let sql = constraint["where"].as_str().unwrap();
        let truth = session.count(&format!("select count(*) from orders where {sql}"));
        let [low, high] = ["low", "high"].map(|end| constraint[end].as_i64().unwrap());
        assert!((low..=high).contains(&truth), "{truth} rows meet {constraint:#}");
    }

    let built = fs::metadata(&path).unwrap().modified().unwrap();
    assert_eq!(demo().json()["constraints"], report["constraints"]);
    assert_eq!(fs::metadata(&path).unwrap().modified().unwrap(), built);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn it_overwrites_nothing_and_makes_no_folder() {
    let folder = Folder::new();
    fs::write(folder.path().join("mine.db"), "precious").unwrap();
    for path in ["mine.db", "missing/demo.db", "."] {
        let refused = run(&folder, &["demo", "--json", "--keep", path]).exits(2);
        assert_eq!(refused.json()["error"]["code"], "file-access");
    }
    assert_eq!(fs::read_to_string(folder.path().join("mine.db")).unwrap(), "precious");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
