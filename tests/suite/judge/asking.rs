//! `measure --judge`, with shell commands as the judges.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;

use super::*;
use crate::support::{headcount, process, wait_until};

/// Keeps what it was asked in `calls`, and says yes to the tickets that say "Hurry".
const FAIR: &str = r#"read -r line; printf '%s\n' "$line" >> calls
    case $line in *Hurry*) echo 'Yes, it does.' ;; *) echo no ;; esac"#;

fn ask(db: &Db, judge: &str, args: &[&str]) -> Outcome {
    run(db, "measure", &[&["--json", "--judge-timeout", "120s", "--judge", judge], args].concat())
}

fn read(db: &Db, file: &str) -> String {
    fs::read_to_string(db.folder().join(file)).unwrap_or_default()
}

fn is_running(pid: &str) -> bool {
    let state = Outcome::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

#[test]
fn the_judge_gets_the_question_the_labels_and_one_row() {
    for db in Engine::ALL.map(tickets) {
        let args = ["--runs", "2", "--columns", "note", "--judgments", "kept.jsonl"];
        let outcome = ask(&db, FAIR, &args).success();
        assert_says(&outcome.stderr, "Judged 200 of 200");
        let report = outcome.json();
        assert_eq!(report["constraints"][1]["rate_source"], "approximated");
        assert_near(&judged(&report)["rate"], 0.25);
        assert_eq!(judged(&report)["runs"], 2);

        let calls = json_lines(&read(&db, "calls"));
        assert_eq!(calls.len(), 200);
        assert_says(calls[0]["question"].as_str().unwrap(), "sounds urgent");
        assert_eq!(calls[0]["labels"], json!(["yes", "no"]));
        assert_eq!(calls[0]["row"].as_object().unwrap().keys().collect::<Vec<_>>(), ["note"]);

        // What was paid for can be read again, by `measure` and by `spread`.
        assert_eq!(judged(&measure_with(&db, read(&db, "kept.jsonl"), &[])), judged(&report));
        let mut spread = headcount();
        spread.args(["spread", "-", "--labels", "yes,no", "--json"]);
        let spread = Outcome::from(spread.write_stdin(read(&db, "kept.jsonl")).output().unwrap());
        assert_near(&spread.success().json()["wordings"][0]["distinct"], 1.0);
    }
}

#[test]
fn a_rows_contents_never_reach_a_shell() {
    let text = "$(touch ran) `touch ran`; touch ran\n' \" | touch ran #";
    for db in Engine::ALL.map(tickets) {
        db.execute(&format!("update tickets set note = '{}'", text.replace('\'', "''")));
        let judge = r#"cat > calls; { env; echo "$0 $*"; } > surroundings; echo yes"#;
        ask(&db, judge, &["-n", "1", "--inferred", "$(touch ran)=0.5", "--jobs", "1"]).success();
        assert_eq!(json_lines(&read(&db, "calls"))[0]["row"]["note"], text);
        assert!(!read(&db, "surroundings").contains("touch"));
        assert!(!db.folder().join("ran").exists());
    }
}

#[test]
fn a_judge_that_drifts_between_runs_gets_a_wider_interval() {
    let db = tickets(Engine::Sqlite);
    let width = |judge: &str| {
        let report = ask(&db, judge, &["-n", "20", "--runs", "2"]).success().json();
        let end = |name: &str| judged(&report)[name].as_f64().unwrap();
        end("rate_high") - end("rate_low")
    };
    let drifting = r#"grep -q '"run":1' && echo yes || echo no"#;
    assert!(width(drifting) > 1.5 * width(FAIR));
}

#[test]
fn calls_that_fail_count_as_unlabeled_and_never_as_a_no() {
    let db = tickets(Engine::Sqlite);
    let judge = r#"case $(cat) in
        *'"id":2,'*) echo no; exit 3 ;;
        *'"id":4,'*) ;;
        *'"id":6,'*) echo 'Hard to tell' ;;
        *'"id":8,'*) yes no ;;
        *) echo yes ;; esac"#;
    let args = ["--where", "id <= 20", "--judgments", "kept"];
    let report = ask(&db, judge, &args).success().json();
    let judged = &report["constraints"][2]["judged"];
    assert_eq!((&judged["rows_judged"], &judged["unlabeled"]), (&json!(6), &json!(4)));
    assert_near(&judged["rate"], 1.0);

    // The three failed calls are made again. The evasive one was answered, and paid for.
    ask(&db, FAIR, &args).success();
    assert_eq!(read(&db, "calls").lines().count(), 3);
}

#[test]
fn a_judge_that_always_fails_is_an_error_and_is_soon_given_up() {
    let db = tickets(Engine::Sqlite);
    for (judge, cause) in [
        ("echo >> calls; echo 'no API key' >&2; exit 1", "no API key"),
        ("./missing-judge", "missing-judge"),
        ("true", "said nothing"),
        ("cat", "only repeated its input"),
        ("echo perhaps", "answered `perhaps`"),
    ] {
        let error = &ask(&db, judge, &[]).exits(2).json()["error"];
        assert_eq!(error["code"], "judge-failed");
        assert_says(error["message"].as_str().unwrap(), cause);
    }
    assert_eq!(read(&db, "calls").lines().count(), 20);
}

#[test]
fn a_judge_is_not_given_up_because_its_failures_end_first() {
    let db = tickets(Engine::Sqlite);
    let first = sample(&db, &["-n", "1"])[0]["row"].clone();
    // Only the first row gets a label, and only once the next 19 calls have failed.
    let judge = format!(
        r#"grep -q '"key":{first}' || exit 1
           until [ $(wc -l < kept) -ge 19 ]; do sleep 0.05; done; echo yes"#
    );
    let report = ask(&db, &judge, &["-n", "30", "--judgments", "kept"]).success().json();
    assert_eq!(judged(&report)["rows_judged"], 1);
    assert_eq!(judged(&report)["unlabeled"], 29);
}

#[test]
fn an_echo_of_the_prompt_is_not_taken_for_a_yes() {
    let db = tickets(Engine::Sqlite);
    for echo in [r#"printf '%s\n' "$line""#, r#"printf '%s\n' "$line" | cut -d '"' -f 4"#] {
        let judge =
            format!("read -r line; {echo}; case $line in *Hurry*) echo yes ;; *) echo no ;; esac");
        assert_near(&judged(&ask(&db, &judge, &[]).success().json())["rate"], 0.25);
    }
}

#[test]
fn with_no_row_to_judge_the_guess_stands_and_no_file_is_made() {
    let db = tickets(Engine::Sqlite);
    let report = ask(&db, FAIR, &["--where", "id < 0", "--judgments", "kept"]).success().json();
    assert_says(&messages(&report, "unlabeled"), "No row was drawn");
    assert!(!db.folder().join("kept").exists());
}

#[test]
fn a_call_that_takes_too_long_is_ended_with_its_children() {
    let db = tickets(Engine::Sqlite);
    let judge = "sleep 600 & echo $! > child; wait";
    // On a busy machine the time can pass before the judge has started its child.
    let child = ["1s", "4s", "16s", "59s"].iter().find_map(|limit| {
        let outcome = ask(&db, judge, &["-n", "1", "--judge-timeout", limit]).exits(2);
        assert_says(&outcome.stdout, &format!("timed out after {limit}"));
        read(&db, "child").trim().parse::<u32>().ok()
    });
    wait_until("the judge's child has ended", || !is_running(&child.unwrap().to_string()));
}

#[test]
fn no_more_calls_run_at_once_than_allowed() {
    let db = tickets(Engine::Sqlite);
    // No call ends before three have begun, so fewer at once would never finish.
    let judge = "echo + >> log; until [ $(grep -c + log) -ge 3 ]; do sleep 0.05; done
        echo - >> log; echo yes";
    let report = ask(&db, judge, &["-n", "12", "--jobs", "3"]).success().json();
    assert_eq!(judged(&report)["rows_judged"], 12);
    let log = read(&db, "log");
    let running = log.lines().scan(0, |running, line| {
        *running += if line == "+" { 1 } else { -1 };
        Some(*running)
    });
    assert_eq!(running.max(), Some(3));
}

#[test]
fn an_interrupted_run_resumes_and_pays_for_no_answer_twice() {
    for db in Engine::ALL.map(tickets) {
        let stall =
            "if [ ! -e go ] && [ $(wc -l < calls) -ge 7 ]; then echo $$ > stalled; sleep 600; fi";
        let (judge, args) = (format!("{stall}\n{FAIR}"), ["-n", "20", "--jobs", "1"]);
        db.write("calls", "");
        let mut first = process();
        first.current_dir(db.folder()).args(["measure", "--db", &db.url(), "--timeout", "120s"]);
        first.args(OPEN).args(URGENT).args(["--judge-timeout", "1h", "--judge", &judge]).args(args);
        let first = first.stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the eighth call stalls", || read(&db, "stalled").ends_with('\n'));
        Outcome::of(Command::new("kill").args(["-INT", &first.id().to_string()])).success();
        let stopped = Outcome::from(first.wait_with_output().unwrap()).exits(130);
        assert_says(&stopped.stderr, "answers so far (7)");
        wait_until("the judge has ended", || !is_running(read(&db, "stalled").trim()));

        db.write("go", "");
        let resumed = ask(&db, &judge, &args).success();
        assert_says(&resumed.stderr, "Resuming: 7 of 20");
        assert_eq!(read(&db, "calls").lines().count(), 20);
        assert_eq!(judged(&resumed.json()), judged(&ask(&db, FAIR, &args).success().json()));
    }
}

#[test]
fn only_answers_that_are_lost_or_out_of_date_are_asked_again() {
    let db = tickets(Engine::Sqlite);
    let calls = |args: &[&str]| {
        db.write("calls", "");
        ask(&db, FAIR, &[&["--judgments", "kept"], args].concat()).success();
        read(&db, "calls").lines().count()
    };
    assert_eq!((calls(&["-n", "10"]), calls(&["-n", "10"])), (10, 0));
    let kept = read(&db, "kept");
    db.write("kept", &kept[..kept.len() - 30]);
    assert_eq!(calls(&["-n", "10"]), 1, "a line that a crash cut short");
    assert_eq!(calls(&["-n", "15"]), 5);
    assert_eq!(calls(&["-n", "15", "--runs", "2"]), 15);
    let row = &json_lines(&kept)[0]["row"];
    db.execute(&format!("update tickets set note = 'new' where id = {}", row.as_str().unwrap()));
    assert_eq!(calls(&["-n", "15", "--runs", "2"]), 2, "a row that changed");
}

#[test]
fn a_file_that_is_not_this_runs_own_is_left_as_it_is() {
    let db = tickets(Engine::Sqlite);
    ask(&db, FAIR, &["-n", "3", "--where", "id < 50", "--judgments", "other"]).success();
    for contents in [read(&db, "other"), "row,label\n2,yes\n".into(), "Dear diary".into()] {
        db.write("kept", &contents);
        assert_says(&ask(&db, FAIR, &["--judgments", "kept"]).exits(2).stdout, "can't resume");
        assert_eq!(read(&db, "kept"), contents);
    }
}

#[test]
fn no_call_is_made_for_a_dry_run_or_a_wrong_option() {
    let db = tickets(Engine::Sqlite);
    assert_says(&ask(&db, FAIR, &["--dry-run", "--runs", "3"]).success().stdout, "300 calls");
    for args in [["--runs", "0"], ["--jobs", "0"], ["--where", "nothing = 1"]] {
        ask(&db, FAIR, &args).exits(2);
    }
    let nothing_to_judge = db.run("measure", &[&OPEN[..], &["--judge", FAIR]].concat()).exits(2);
    assert_says(&nothing_to_judge.stderr, "no inferred constraint");
    assert_eq!(read(&db, "calls"), "");
}
