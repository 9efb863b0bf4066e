//! The reference pages leave nothing out.

use std::collections::BTreeSet;

use headcount::{ErrorCode, FindingCode, Plan, Report};
use schemars::schema_for;
use serde_json::Value;

use crate::support::{Outcome, process};

const COMMANDS: &str = include_str!("../../../docs/commands.md");
const FINDINGS: &str = include_str!("../../../docs/findings.md");
const REPORT: &str = include_str!("../../../docs/report.md");

/// The code in the first cell of each row of a page's tables.
fn rows(page: &str) -> BTreeSet<&str> {
    page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect()
}

fn help(command: &[&str]) -> String {
    Outcome::of(process().args(command).arg("--help")).success().stdout
}

#[test]
fn every_finding_code_has_an_entry_that_shows_its_message() {
    let entries =
        FINDINGS.split("\n##").filter_map(|part| part.strip_prefix("# `")?.split_once('`'));
    let mut codes = BTreeSet::new();
    for (code, entry) in entries {
        assert!(entry.contains(&format!("[{code}]\n")), "the entry for {code} shows no message");
        codes.insert(code);
    }
    assert_eq!(codes, FindingCode::ALL.iter().map(|code| code.as_str()).collect());
}

#[test]
fn every_error_code_has_a_row() {
    let schema = schema_for!(ErrorCode).to_value();
    let codes =
        schema["oneOf"].as_array().unwrap().iter().map(|one| one["const"].as_str().unwrap());
    let (_, errors) = FINDINGS.split_once("\n## Errors\n").unwrap();
    assert_eq!(rows(errors), codes.collect());
}

#[test]
fn every_command_and_option_is_described() {
    let top = help(&[]);
    let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let commands: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"measure"), "{top}");

    let words: BTreeSet<_> = COMMANDS.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let mut missing = Vec::new();
    for command in commands.into_iter().filter(|command| *command != "help") {
        if !COMMANDS.contains(&format!("\n## {command}\n")) {
            missing.push(command.to_owned());
        }
        let help = help(&[command]);
        let lines = help.lines().take_while(|line| *line != "Examples:");
        let options = lines.filter(|line| line.starts_with("      --") || line.starts_with("  -"));
        let options =
            options.filter_map(|line| line.split([' ', ',']).find(|w| w.starts_with("--")));
        missing.extend(options.filter(|o| !words.contains(o)).map(|o| format!("{command} {o}")));
    }
    assert_eq!(missing, [""; 0], "missing from docs/commands.md");
}

#[test]
fn every_key_of_a_report_and_a_plan_is_described() {
    fn keys(schema: &Value) -> Vec<String> {
        let own =
            schema["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned());
        let inner = schema.as_object().into_iter().flat_map(|object| object.values());
        own.chain(inner.chain(schema.as_array().into_iter().flatten()).flat_map(keys)).collect()
    }
    let all = [schema_for!(Report), schema_for!(Plan)].map(|one| keys(one.as_value())).concat();
    assert!(all.iter().any(|key| key == "null_rows"));
    let missing: BTreeSet<_> =
        all.iter().filter(|key| !REPORT.contains(&format!("`{key}`"))).collect();
    assert!(missing.is_empty(), "missing from docs/report.md: {missing:?}");
}
