//! What moved between two runs, and what is noise.

use serde_json::Value;

use super::{RECORD, json, numbers, read, record};
use crate::support::{Db, Engine, series};

fn verdicts(diff: &Value) -> Vec<[&str; 2]> {
    let changes = diff["changes"].as_array().unwrap().iter();
    changes.map(|it| ["description", "verdict"].map(|key| it[key].as_str().unwrap())).collect()
}

#[test]
fn a_move_is_told_from_sampling_noise() {
    for engine in Engine::ALL {
        let columns = format!("n, cast(n as bigint) * n % 1009 as die, '{:200}' as pad", "");
        let table = format!("create table t as select {columns} from {}", series(20_000));
        let db = Db::new(engine, &format!("{table}; analyze"));
        let sample = |seed: &str, low: &str| {
            let request = format!(
                "from: t\nconstraints: [where: die % 2 = 0, {{description: Low, where: {low}}}]"
            );
            let file = db.write("request.yaml", request);
            db.measure(&[&[&file, "--max-read", "1MiB", "--seed", seed], &RECORD[..]].concat())
        };
        db.write("a.json", sample("1", "die < 100").to_string());
        db.write("b.json", sample("2", "die < 400").to_string());

        let diff = json(&db, &["diff", "1", "2"]);
        let expected = [["die % 2 = 0", "within-noise"], ["Low", "moved"], ["Joint", "moved"]];
        assert_eq!(verdicts(&diff)[1..4], expected);
        assert_eq!(json(&db, &["diff", "a.json", "b.json"]), diff);

        let table = read(&db, &["diff", "a.json", "2"]).success().stdout;
        let (moved, noise) = table.split_once("Within noise").unwrap();
        assert!(moved.contains("Low") && noise.contains("die % 2 = 0"), "{table}");
    }
}

#[test]
fn exact_figures_have_no_noise_and_planner_figures_prove_nothing() {
    for engine in Engine::ALL {
        let db = numbers(engine);
        record(&db, "n <= 500");
        db.execute("update t set n = 1 where n = 1000");
        record(&db, "n <= 500");
        let planned = ["--from", "t", "--where", "n <= 500", "--method", "planner"];
        db.measure(&[&planned[..], &RECORD].concat());

        let exact = json(&db, &["diff", "1", "2"]);
        assert_eq!(verdicts(&exact)[..2], [["Pool", "same"], ["n <= 500", "moved"]]);
        let brief = read(&db, &["diff", "1", "2", "--brief"]).success().stdout;
        assert!(brief.starts_with("n <= 500 moved from 50% to 50.1% (up 0.2%)."), "{brief}");
        assert_eq!(verdicts(&json(&db, &["diff", "2", "3"]))[1], ["n <= 500", "unknown"]);
    }
}

#[test]
fn constraints_and_findings_that_come_and_go_are_named() {
    let db = numbers(Engine::Sqlite);
    record(&db, "n < 9");
    record(&db, "n < 0");
    let diff = json(&db, &["diff", "1", "2"]);
    assert_eq!(
        [&diff["constraints_removed"][0], &diff["constraints_added"][0]],
        ["n < 9", "n < 0"]
    );
    assert_eq!(diff["findings_added"][0]["code"], "zero-match");

    let brief = read(&db, &["diff", "2", "1", "--brief"]).success().stdout;
    assert!(brief.contains("up from zero") && !brief.contains("NaN"), "{brief}");
    read(&db, &["diff", "1", "9"]).exits(2);
    read(&db, &["diff", "1", "missing.json"]).exits(2);
}
