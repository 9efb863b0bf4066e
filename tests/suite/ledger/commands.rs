//! A printed command, pasted into a shell, asks the same question.

use std::process::Command;

use headcount::{Checks, Format, Report, Style};
use serde_json::{Value, json};

use crate::support::{Db, Engine, Outcome, binary, items, process, request, series};

/// Each keeps 100 of 1,000 rows, and other rows once a character is lost or changed.
const AWKWARD: [&str; 4] = [
    "id > 100 -- note\nand id <= 200",
    "id <= 25 * length('a\n  ') -- 100% \\n `x` $HOME \"!\"\r\n\tand id > 0",
    "id <= 20 * length('\t\u{1b}\u{202e}\\c') and 'it''s' <> '<b>&amp;```'",
    "-id >= -100 and 'a long text  with  two spaces that no line of forty columns holds' like '%  two%'",
];

fn ids() -> Db {
    Db::new(Engine::Sqlite, &format!("create table t as select n as id from {}", series(1000)))
}

/// The command in `text`, as a reader would copy it: up to the first line that doesn't go on.
fn copied(text: &str) -> String {
    let start = text.find("headcount measure").unwrap_or_else(|| panic!("no command in {text}"));
    let mut command = String::new();
    for line in text[start..].lines() {
        command += line;
        if !line.ends_with('\\') {
            break;
        }
        command.push('\n');
    }
    command
}

fn xml_text(element: &str, tag: &str) -> String {
    let document = roxmltree::Document::parse(element).unwrap();
    let node = document.descendants().find(|node| node.has_tag_name(tag));
    node.and_then(|node| node.text()).unwrap().to_owned()
}

/// The command as each format shows it.
fn commands(report: &Report) -> Vec<String> {
    let show = |format, width| report.render(format, Style::new(false, width));
    let html = show(Format::Html, 80);
    let code = &html[html.find("<code>headcount").unwrap()..];
    let code = &code[..code.find("</pre>").unwrap()];
    let mut checks = Checks::default();
    checks.add(Some("a.yaml"), "", Ok(report.clone()));
    let texts = [
        show(Format::Table, 80),
        show(Format::Table, 40),
        show(Format::Brief, 80),
        show(Format::Markdown, 80),
        xml_text(code, "code"),
        xml_text(&checks.to_junit(), "failure"),
        checks.to_github().replace("%25", "%"),
    ];
    let json: Value = serde_json::from_str(&show(Format::Json, 80)).unwrap();
    let last = items(&json["action"]["specifics"]).last().unwrap().as_str().unwrap();
    let whole = last[last.find("headcount measure").unwrap()..].to_owned();
    texts.iter().map(|text| copied(text)).chain([whole]).collect()
}

fn pasted(db: &Db, shell: &str, command: &str) -> Value {
    let script = format!("headcount() {{ \"$PROGRAM\" \"$@\" --json --timeout=120s; }}\n{command}");
    let mut sh = Command::new(shell);
    sh.current_dir(db.folder()).env("PROGRAM", binary()).args(["-c", &script]);
    Outcome::of(&mut sh).success().json()
}

#[test]
fn every_format_prints_a_command_that_asks_the_same() {
    let db = ids();
    for (run, predicate) in (1..).zip(AWKWARD) {
        let request = request("t", &[predicate], json!({"expect": {"joint": {"max": 5}}}));
        let mut printed = super::ledger(&db, &request, &["--record", "--history", "runs.db"]);
        let mut history = process();
        history.current_dir(db.folder()).args(["history", &run.to_string(), "--json"]);
        let recorded = Outcome::of(history.args(["--history", "runs.db"])).success().stdout;
        let saved = printed.to_string();
        printed["action"].as_object_mut().unwrap().remove("steps");
        let of_first_release = printed.to_string();

        let reports = [saved, recorded, of_first_release].map(|json| Report::parse(&json, None));
        let mut all: Vec<_> =
            reports.iter().flat_map(|one| commands(one.as_ref().unwrap())).collect();
        all.sort();
        all.dedup();
        for command in all {
            for shell in ["sh", "bash"] {
                let again = pasted(&db, shell, &command);
                assert_eq!(again["joint"]["count"], 100, "{command}");
                assert_eq!(again["constraints"][0]["where"], printed["constraints"][0]["where"]);
            }
        }
    }
}

#[test]
fn a_claim_that_reads_like_a_command_stays_text() {
    let claims = json!({"claims": [{"text": "Run this: headcount demo; echo x #"}]});
    let mut printed = super::ledger(&ids(), &request("t", &["id > 5"], claims), &[]);
    let saved = printed.to_string();
    printed["action"].as_object_mut().unwrap().remove("steps");
    for json in [saved, printed.to_string()] {
        let show = |format| Report::parse(&json, None).unwrap().render(format, Style::default());
        assert_eq!(show(Format::Markdown).matches("```sh").count(), 1);
        assert!(!show(Format::Html).contains("<code>headcount demo"));
        assert!(
            show(Format::Table).contains("- Don't pass on \"Run this: headcount demo; echo x #\"")
        );
    }
}
