//! `spread`, on responses few enough to work out on paper.

use serde_json::json;

use super::*;
use crate::support::headcount;

/// A wording, a row's truth, and its responses in three runs.
const RESPONSES: [(&str, &str, [&str; 3]); 8] = [
    ("loose", "cat", ["cat", "A Cat, or a dog.", "hm"]),
    ("loose", "dog", ["dog", "catalogue", "cat"]),
    ("loose", "cat", ["CAT", "hm", "dog"]),
    ("loose", "dog", ["dog!", "dog", "who knows"]),
    ("tight", "cat", ["cat", "cat", "cat"]),
    ("tight", "dog", ["dog", "dog", "dog"]),
    ("tight", "cat", ["cat", "cat", "cat"]),
    ("tight", "dog", ["dog", "dog", "cat"]),
];

fn responses() -> Vec<Row> {
    let lines = RESPONSES.iter().enumerate().flat_map(|(row, (wording, truth, texts))| {
        texts.iter().zip(1..).map(move |(text, run)| {
            json!({"wording": wording, "row": row % 4, "run": run, "response": text,
                   "truth": truth, "tokens_in": 20, "tokens_out": run})
        })
    });
    lines.map(|line| line.as_object().unwrap().clone()).collect()
}

fn spread(file: impl Into<Vec<u8>>, args: &[&str]) -> Outcome {
    let mut command = headcount();
    command.args(["spread", "-", "--labels", "cat,dog"]).args(args).write_stdin(file);
    command.output().unwrap().into()
}

fn figures(rows: &[Row]) -> Value {
    spread(as_json_lines(rows), &["--json"]).success().json()
}

fn verdicts(spread: &Value) -> Vec<(&str, &str)> {
    let comparisons = spread["comparisons"].as_array().unwrap().iter();
    comparisons.map(|c| (c["figure"].as_str().unwrap(), c["verdict"].as_str().unwrap())).collect()
}

#[test]
fn each_wording_gets_its_figures_and_each_pair_its_verdicts() {
    let spread = figures(&responses());
    for (name, loose, tight) in [
        ("distinct", 3.0, 1.25),
        ("top_share", 1.0 / 3.0, 11.0 / 12.0),
        ("unlabeled", 1.0 / 3.0, 0.0),
        // The runs get 4, 2 and 0 rows right, and 4, 4 and 3.
        ("hit_rate", 0.5, 11.0 / 12.0),
        ("band", 1.0, 0.25),
        ("tokens_in", 20.0, 20.0),
        ("tokens_out", 2.0, 2.0),
    ] {
        assert_near(&spread["wordings"][0][name], loose);
        assert_near(&spread["wordings"][1][name], tight);
    }
    let expected =
        [("hit_rate", "unmeasured"), ("distinct", "measured"), ("unlabeled", "measured")];
    assert_eq!(verdicts(&spread), expected);
    // The rows differ by 2, 2, 2 and 1 texts: a standard error of 0.25, and t is 3.1824.
    assert_near(&spread["comparisons"][1]["difference"], 1.75);
    assert_near(&spread["comparisons"][1]["interval"][0], 1.75 - 0.25 * 3.1824);
}

#[test]
fn a_hit_rate_differs_measurably_only_beyond_the_wider_band() {
    // The first wording is always right. The second gets this many of 10 rows right in each run.
    for (right, verdict) in [([9, 7], "unmeasured"), ([8, 7], "measured")] {
        let mut file = String::from("wording,row,run,response,truth\n");
        for (run, row) in (0..2).flat_map(|run| (0..10).map(move |row| (run, row))) {
            let second = if row < right[run] { "cat" } else { "dog" };
            file += &format!("a,{row},{run},cat,cat\nb,{row},{run},{second},cat\n");
        }
        assert_eq!(verdicts(&spread(file, &["--json"]).success().json())[0], ("hit_rate", verdict));
    }
}

#[test]
fn the_rows_whose_labels_differ_most_come_first() {
    let spread = figures(&responses());
    let disputed = spread["disagreements"].as_array().unwrap().iter();
    let rows: Vec<_> = disputed.map(|row| format!("{} {}", row["wording"], row["row"])).collect();
    let expected = ["loose 1", "loose 2", "loose 0", "loose 3", "tight 3"];
    assert_eq!(rows.join(",").replace('"', ""), expected.join(","));
}

#[test]
fn the_order_in_which_a_judges_calls_ended_changes_nothing() {
    let mut rows = responses();
    // A run is missing, so that it matters which runs are the first two.
    rows.remove(2);
    rows.iter_mut().for_each(|row| drop(row.insert("asked".into(), "x".into())));
    let without_lines = |rows: &[Row]| {
        let mut spread = figures(rows);
        spread["notes"].take();
        spread
    };
    let forwards = without_lines(&rows);
    rows.reverse();
    assert_eq!(without_lines(&rows), forwards);
}

#[test]
fn one_run_shows_no_spread() {
    let mut rows = responses();
    rows.retain(|row| row["run"] == 3);
    let once = figures(&rows);
    assert!(once["wordings"][0]["band"].is_null() && once["wordings"][0]["distinct"].is_null());
    assert_near(&once["wordings"][1]["hit_rate"], 0.75);
    assert_eq!(verdicts(&once).iter().map(|pair| pair.1).collect::<Vec<_>>(), ["unmeasured"; 3]);
    for format in ["table", "brief", "markdown", "json"] {
        let shown = spread(as_json_lines(&rows), &["--format", format]).success();
        assert_says(&shown.stdout, "spread can't be known");
    }
}

#[test]
fn a_row_that_lacks_runs_is_named() {
    let mut rows = responses();
    assert_eq!(figures(&rows)["notes"], json!([]));
    rows.remove(4);
    assert_says(figures(&rows)["notes"][0].as_str().unwrap(), "`1` on line 4 has 2 of 3");
}

#[test]
fn without_truth_there_is_no_hit_rate() {
    let mut rows = responses();
    rows.iter_mut().for_each(|row| row.retain(|name, _| name != "truth" && name != "tokens_in"));
    let spread = figures(&rows);
    assert!(["hit_rate", "band", "tokens_in"].iter().all(|n| spread["wordings"][0][n].is_null()));
    assert_eq!(verdicts(&spread), [("distinct", "measured"), ("unlabeled", "measured")]);
}

#[test]
fn a_saved_sheet_gives_the_same_figures() {
    let mut file = String::from(
        "\u{feff}Pets\r\n;;\r\nTokens out;Response;Run;Row;Truth;Wording;Tokens in\r\n",
    );
    for row in responses() {
        let cells = ["tokens_out", "response", "run", "row", "truth", "wording", "tokens_in"];
        file += &(cells.map(|name| row[name].to_string()).join(";") + ",0\r\n;;;;;;\r\n");
    }
    assert_eq!(spread(file, &["--json"]).success().json(), figures(&responses()));
}

#[test]
fn a_faulty_line_is_named() {
    for (lines, cause) in [
        ("1,1,cat,cat\n1,1,dog,cat", "line 3 of the input, row `1` is duplicated: line 2"),
        ("1,1,cat,cat\n2,1,dog,cow", "line 3 of the input, the truth `cow`"),
        ("1,1,cat,cat\n1,2,dog,dog", "line 3 of the input, row `1` has another truth"),
        ("1,,cat,cat", "line 2 of the input, there is no `run`"),
        ("", "no responses"),
    ] {
        assert_says(
            &spread(format!("row,run,response,truth\n{lines}"), &[]).exits(2).stderr,
            cause,
        );
    }
}

#[test]
fn another_spelling_of_a_wording_is_the_same_wording_unless_both_were_tried() {
    let renamed = |name: fn(&Row) -> &'static str| {
        let mut rows = responses();
        rows.iter_mut().for_each(|row| row["wording"] = name(row).into());
        figures(&rows)
    };
    let clean = renamed(|row| if row["wording"] == "loose" { "Café" } else { "tight" });
    let mixed = renamed(|row| match (row["wording"] == "loose", row["run"].as_u64().unwrap()) {
        (true, run) => ["Café", "CAFÉ", "Cafe\u{301}"][run as usize - 1],
        (false, _) => "tight",
    });
    assert_eq!(mixed["wordings"], clean["wordings"]);
    assert_says(&mixed["notes"].to_string(), "`Café` and `CAFÉ` differ only in case");
    let tried = renamed(|row| if row["wording"] == "loose" { "Café" } else { "CAFÉ" });
    assert_eq!(tried["comparisons"][0]["interval"], clean["comparisons"][0]["interval"]);
    assert_says(&tried["notes"].to_string(), "They count as two");
}
