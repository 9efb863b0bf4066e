//! What CI systems and people read.

use super::{PATIENT, check, joint, run};
use crate::support::{Db, Engine, Outcome, process};

const REQUEST: &str = r#"from: jobs
constraints:
  - where: id > 0
    expect:
      count: {min: 2}
  - description: "<b>100% & \"]]>\"\n::error::\e[0m"
    where: id = 1
    expect:
      count: {max: 0}
  - description: A guess
    estimated_survival_rate: 0.5
    expect: {rate: {max: 0.9}}
  - {description: Only the first, type: injected, limit: 1}
"#;

/// A pass, a failure, an open question, and a second file that is wrong on its third line.
fn output(format: &str) -> String {
    let setup = "create table jobs (id integer); insert into jobs values (1), (2)";
    let db = Db::new(Engine::Sqlite, setup);
    db.write("a,b.yaml", REQUEST);
    db.write("broken.yaml", "from: jobs\nexpect:\n  jiont: {max: 1}\n");
    run(&db, &["./a,b.yaml", "broken.yaml", "--format", format]).exits(2).stdout
}

#[test]
fn junit_has_a_case_for_each_expectation() {
    let xml = output("junit");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let totals = ["tests", "failures", "errors"].map(|it| document.root_element().attribute(it));
    assert_eq!(totals, ["4", "1", "2"].map(Some));

    let cases: Vec<_> = document.descendants().filter(|it| it.has_tag_name("testcase")).collect();
    let results = cases.iter().map(|case| {
        (case.attribute("line").unwrap(), case.first_element_child().unwrap().tag_name().name())
    });
    let expected = [("5", "system-out"), ("9", "failure"), ("12", "error"), ("3", "error")];
    assert_eq!(results.collect::<Vec<_>>(), expected);
    assert!(cases[1].attribute("name").unwrap().contains("<b>100% & \"]]>\""), "{xml}");
}

#[test]
fn annotations_point_at_the_line_that_asked() {
    let commands = output("github");
    let lines: Vec<&str> = commands.lines().collect();
    let starts = [
        "::error file=a%2Cb.yaml,line=9,title=Failed expectation::Expected that the count of \"<b>100%25",
        "::warning file=a%2Cb.yaml,line=12,",
        "::error file=broken.yaml,line=3,",
        "1 failed, 1 inconclusive, 1 passed, 1 request could not be checked.",
    ];
    assert_eq!(lines.len(), starts.len(), "{commands}");
    for (line, start) in lines.iter().zip(starts) {
        assert!(line.starts_with(start), "{commands}");
    }
}

#[test]
fn annotations_name_the_file_from_the_root_of_the_repository() {
    let db = Db::new(Engine::Sqlite, "create table jobs (id integer)");
    let step = db.folder().join("data");
    std::fs::create_dir(&step).unwrap();
    db.write("data/a.yaml", "from: jobs\nexpect: {pool: {min: 1}}");
    let mut check = process();
    check.current_dir(step).env("GITHUB_WORKSPACE", db.folder());
    check.args(["check", "a.yaml", PATIENT, "--db", "../test.db", "--format", "github"]);
    let commands = Outcome::of(&mut check).exits(1).stdout;
    assert!(commands.starts_with("::error file=data/a.yaml,line=2,"), "{commands}");
}

#[test]
fn the_formats_for_people_keep_markup_as_text_and_name_what_was_injected() {
    for format in ["table", "brief", "markdown", "html"] {
        let shown = output(format);
        for words in ["inconclusive", "Only the first", "jiont", "1 passed"] {
            assert!(shown.contains(words), "no {words:?} in:\n{shown}");
        }
        assert_eq!(shown.contains("Did you mean"), format != "brief", "{shown}");
        assert!(!shown.contains('\x1b'), "{shown}");
        let is_markup = matches!(format, "markdown" | "html");
        assert_eq!(shown.contains("\"<b>100"), !is_markup, "{shown}");
    }
}

#[test]
fn the_page_of_one_request_has_its_verdict_and_the_ledger() {
    let db = Db::new(Engine::Sqlite, "create table jobs as select 1 as id union select 2");
    let page = check(&db, &joint("id = 1", "{max: 0}"), &["--format", "html"]).exits(1).stdout;
    for part in [r#"<b class="bad">fail</b>"#, "found: 1 row", "<h2>Ledger</h2>"] {
        assert!(page.contains(part), "no {part} in:\n{page}");
    }
}
