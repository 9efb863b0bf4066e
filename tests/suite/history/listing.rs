//! Listing and filtering runs, and a request's trend.

use super::{RECORD, ids, json, numbers, path, read, record, recorder};
use crate::support::{Engine, Outcome, Session};

#[test]
fn filters_narrow_the_list() {
    for engine in Engine::ALL {
        let db = numbers(engine);
        db.execute("create table other as select n from t");
        record(&db, "n < 9");
        record(&db, "n % 2 = 0");
        db.write("request.yaml", "label: nightly\nfrom: other\nexpect: {pool: {max: 5}}");
        db.run("check", &[&["request.yaml"], &RECORD[..]].concat()).exits(1);
        // 2001-09-09, at 01:46:40 UTC.
        Session::sqlite(&path(&db)).execute("update runs set unix_ms = 1e12 where id = 1");

        for (filters, expected) in [
            (&[][..], &[3, 2, 1][..]),
            (&["--limit", "2"], &[3, 2]),
            (&["--from", "T"], &[2, 1]),
            (&["--label", "nightly"], &[3]),
            (&["--search", "N %"], &[2]),
            (&["--outcome", "fail"], &[3]),
            (&["--outcome", "pass"], &[]),
            (&["--database", "test"], &[3, 2, 1]),
            (&["--database", "elsewhere"], &[]),
            (&["--since", "7d", "--from", "t"], &[2]),
            (&["--since", "2001-09-09", "--until", "2001-09-09T03:47:00+02:00"], &[1]),
            (&["--until", "2001-09-09 01:46"], &[]),
        ] {
            assert_eq!(ids(&db, filters), expected, "{filters:?}");
        }
        read(&db, &["history", "--since", "01/02/2024"]).exits(2);
        let none = read(&db, &["history", "--from", "none"]).success().stdout;
        assert!(none.starts_with("No runs match."), "{none}");

        let table = read(&db, &["history"]).success().stdout;
        assert!(table.contains("nightly") && table.contains("2001-09-09 01:46"), "{table}");
    }
}

#[test]
fn a_trend_follows_one_request() {
    for engine in Engine::ALL {
        let db = numbers(engine);
        record(&db, "n <= 10");
        record(&db, "n > 10");
        record(&db, "n <= 10");
        db.execute("update t set n = 1 where n > 970");
        record(&db, "n <= 10");

        let trend = json(&db, &["history", "1", "--trend"]);
        let column = |key: &str| -> serde_json::Value {
            trend.as_array().unwrap().iter().map(|run| run[key].clone()).collect()
        };
        assert_eq!(column("id"), serde_json::json!([1, 3, 4]));
        assert_eq!(column("verdict"), serde_json::json!([null, "same", "moved"]));
        assert_eq!(json(&db, &["history", "--trend"]), trend);
        assert!(read(&db, &["history", "--trend"]).success().stdout.contains("4×"));
    }
}

#[test]
fn a_file_has_one_trend_however_its_path_is_written() {
    let db = numbers(Engine::Sqlite);
    record(&db, "n < 9");
    Outcome::of(recorder(&db, "n < 9").args(["--db", "./test.db"])).success();
    assert_eq!(ids(&db, &["--trend"]), [1, 2]);
}
