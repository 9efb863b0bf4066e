//! What users see, in each format.

pub mod reports;

use headcount::{Format, Report, Request, Style};
use insta::assert_snapshot;
use unicode_width::UnicodeWidthStr;

use crate::support::{Db, Engine, Outcome, headcount};

const FOR_PEOPLE: [Format; 4] = [Format::Table, Format::Brief, Format::Markdown, Format::Html];
const RATES: &str = r#"{"pool_size": 1e6, "constraints": [
    {"description": "Paid", "type": "verified", "estimated_survival_rate": 0.5, "rate_source": "measured"},
    {"description": "Large", "type": "verified", "estimated_survival_rate": 0.04, "rate_source": "approximated"},
    {"description": "Looks like a gift", "type": "inferred", "estimated_survival_rate": 0.2},
    {"description": "Only this year", "type": "injected"}]}"#;

fn show(report: &Report, format: Format) -> String {
    let mut style = Style::default();
    style.verbose = report.audited.is_some();
    report.render(format, style)
}

fn every_report() -> [Report; 6] {
    use reports::{complete, failed, mixed, saying, small, wide};
    [small(), mixed(), complete(), failed(), wide(20), saying(&"東京 x".repeat(90))]
}

fn score(args: &[&str], environment: &[(&str, &str)]) -> String {
    let mut command = headcount();
    command.arg("score").args(args).envs(environment.iter().copied()).write_stdin(RATES);
    Outcome::from(command.output().unwrap()).success().stdout
}

#[test]
fn tables() {
    assert_snapshot!("table-small", show(&reports::small(), Format::Table));
    assert_snapshot!("table-complete", show(&reports::complete(), Format::Table));
    assert_snapshot!("table-audit", reports::complete().render(Format::Table, Style::default()));
    assert_snapshot!("table-failed", show(&reports::failed(), Format::Table));
    assert_snapshot!("table-wide", show(&reports::wide(7), Format::Table));
    assert_snapshot!("table-narrow", reports::mixed().render(Format::Table, Style::new(false, 50)));
    assert_snapshot!("table-plan", reports::plan().render(Format::Table, Style::default()));
    assert_snapshot!("table-score", score(&[], &[]));
}

#[test]
fn sentences() {
    assert_snapshot!("brief-mixed", show(&reports::mixed(), Format::Brief));
    assert_snapshot!("brief-complete", show(&reports::complete(), Format::Brief));
    assert_snapshot!("brief-unseen", show(&reports::unseen(), Format::Brief));
    assert_snapshot!("brief-plan", reports::plan().render(Format::Brief, Style::default()));
    assert_snapshot!("brief-score", score(&["--brief"], &[]));
}

#[test]
fn markdown() {
    assert_snapshot!("markdown-complete", show(&reports::complete(), Format::Markdown));
}

#[test]
fn a_page_has_the_ledger_unasked() {
    let db = Db::new(Engine::Sqlite, "create table t as select 1 as n union select 2;");
    let page = db.run("measure", &["--from", "t", "--where", "n > 1", "--format", "html"]);
    assert!(page.success().stdout.contains("<h2>Ledger</h2>"));
}

#[test]
fn a_statement_keeps_only_the_line_breaks_that_matter() {
    let mut report = reports::small();
    let [plain, comment, string] = ["f(\na\n)", "g(\na -- why\n)", "h(\na = (\n'(\nb')\n)"];
    report.cost.sql = [plain, comment, string].map(str::to_owned).into();
    let page = show(&report, Format::Html);
    assert!(page.contains("f(a)") && page.contains(comment) && page.contains("(\nb"), "{page}");
}

#[test]
fn an_error_points_at_its_place() {
    let request = "from: orders\nconstraints:\n  - wher: total > 250\n";
    let error = Request::parse(request, Some("request.yaml")).unwrap_err();
    assert_snapshot!("error", error.render(Format::Table, Style::default()));
    assert_snapshot!("error-json", error.render(Format::Json, Style::default()));
}

#[test]
fn json_reads_back_as_the_same_report() {
    for report in every_report() {
        assert_eq!(serde_json::from_str::<Report>(&show(&report, Format::Json)).unwrap(), report);
    }
}

#[test]
fn a_table_fits_its_terminal() {
    for report in every_report() {
        for width in [40, 53, 80, 100] {
            for line in report.render(Format::Table, Style::new(false, width)).lines() {
                assert!(line.width() <= width, "wider than {width}: {line}");
                assert_eq!(line, line.trim_end());
            }
        }
    }
}

#[test]
fn colour_changes_nothing_else() {
    for report in every_report() {
        let coloured = report.render(Format::Table, Style::new(true, 80));
        assert!(coloured.contains('\u{1b}'));
        assert_eq!(
            anstream::adapter::strip_str(&coloured).to_string(),
            report.render(Format::Table, Style::default())
        );
    }
}

#[test]
fn a_pipe_gets_colour_only_when_it_is_forced() {
    let is_coloured = |environment| score(&[], environment).contains('\u{1b}');
    assert!(!is_coloured(&[("TERM", "xterm")]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn every_format_names_what_narrowed_the_answer_and_how_far_to_trust_it() {
    for format in FOR_PEOPLE {
        let text = show(&reports::complete(), format);
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        for part in [
            "Refunds left out",
            "Only the largest were read",
            "30 of 941 matching rows",
            "null-loss",
            "proceed-with-safeguards",
            "The backfill takes a day",
            "at most 5,000 matching rows",
            "13% to 29%",
            "-0.31",
            "The pool is the only table.",
            "Branch 1",
        ] {
            assert!(text.contains(part), "{format:?} lacks {part:?}:\n{text}");
        }
    }
}

#[test]
fn the_joint_is_not_said_to_meet_a_constraint_that_nobody_counted() {
    for format in FOR_PEOPLE {
        let text = show(&reports::unchecked(), format);
        assert!(text.contains("meet both counted constraints"), "{text}");
        assert!(!text.contains("all verified") && !text.contains("1.1%"), "{text}");
    }
}

#[test]
fn a_brief_has_whole_percentages_and_no_bits_or_boxes() {
    for report in every_report() {
        let brief = show(&report, Format::Brief);
        let mut percentages = brief.split_whitespace().filter(|word| word.contains('%'));
        assert!(percentages.all(|word| !word.split('%').next().unwrap().contains('.')), "{brief}");
        assert!(!brief.contains(" bits"), "{brief}");
        assert!(!brief.contains(|letter| ('\u{2500}'..='\u{25ff}').contains(&letter)), "{brief}");
    }
}

#[test]
fn markup_and_control_characters_stay_text() {
    let report = reports::saying(reports::MARKUP);
    for format in FOR_PEOPLE {
        let text = show(&report, format);
        let obeyed = |letter: char| letter.is_control() && letter != '\n' || letter == '\u{202e}';
        assert!(!text.contains(obeyed), "{format:?} has a control character");
        assert!(text.contains("onerror=alert(1)"), "{format:?} dropped the text");
    }
    assert!(!show(&report, Format::Html).contains("<img"));
    let markdown = show(&report, Format::Markdown);
    let prose: String = markdown.split("```").step_by(2).collect();
    for live in ["<img", "</table", "[a](", "**b**", "\n# d"] {
        assert!(!prose.contains(live), "Markdown has {live:?}:\n{markdown}");
    }
}
