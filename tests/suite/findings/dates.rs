//! Dates that don't mean what they seem to.

use serde_json::json;

use super::{assert_lacks, assert_says, everywhere, finding};
use crate::support::{Db, Engine};

#[test]
fn a_range_of_timestamps_that_ends_at_a_date_loses_that_day() {
    everywhere(|at| {
        for sql in ["at between '2024-01-10' and '2024-01-31'", "at <= '2024-01-31'"] {
            let found = at.raises("last-day", &[sql]);
            assert_says(&found, "at < '2024-02-01'");
            if !at.is_sampled {
                // As text, midnight itself comes after the bare date.
                at.assert_counts(&found, if at.db.engine() == Engine::Sqlite { 480 } else { 479 });
            }
        }
        for sql in [
            "on_day between '2024-01-10' and '2024-01-31'",
            "at >= '2024-01-10' and at < '2024-02-01'",
            "at <= '2024-01-31 23:59:59'",
            "date(at) <= '2024-01-31'",
        ] {
            at.is_silent("last-day", &[sql]);
        }
    });
}

#[test]
fn a_timestamp_equals_a_date_only_at_midnight() {
    everywhere(|at| {
        for sql in ["at = '2024-01-31'", "'2024-01-31' = at", "at in ('2024-01-31', '2024-02-02')"]
        {
            if at.db.engine() == Engine::Sqlite {
                at.raises("date-format", &[sql]);
                continue;
            }
            let found = at.raises("last-day", &[sql]);
            assert_says(&found, "at >= '2024-01-31' AND at < '2024-02-01'");
            if !at.is_sampled {
                at.assert_counts(&found, 479);
            }
        }
        for sql in
            ["on_day = '2024-01-31'", "date(at) = '2024-01-31'", "at = '2024-01-31 00:00:00'"]
        {
            at.is_silent("last-day", &[sql]);
        }
    });
}

#[test]
fn sqlite_compares_dates_as_text() {
    everywhere(|at| {
        if at.db.engine() == Engine::Postgres {
            at.is_silent("date-format", &["at >= '2024-01-10T12:00'", "on_day = '01/10/2024'"]);
            return at.is_silent("date-format", &["cast(at as date) = '2024-01-10'"]);
        }
        for (sql, advice) in [
            ("at >= '2024-01-10T12:00'", "not in the form of '2024-01-10T12:00'"),
            ("at = '2024-01-10'", "date(...)"),
            ("on_day = '01/10/2024'", "exactly as the column stores it"),
            ("at > 2024-01-10", "Write '2024-01-10'"),
            ("cast(at as date) = '2024-01-10'", "date(...) in place of the cast"),
        ] {
            assert_says(&at.raises("date-format", &[sql]), advice);
        }
        for sql in ["at >= '2024-01-10 12:00'", "at >= '2024-01-10'", "n > 2024 - 100 - 1"] {
            at.is_silent("date-format", &[sql]);
        }
    });
}

#[test]
fn a_count_that_depends_on_an_assumed_zone_says_so() {
    let db = Db::new(
        Engine::Postgres,
        "create table t as select timestamptz '2024-05-01 20:00Z' as instant, \
         timestamp '2024-05-01 20:00' as wall",
    );
    let measure =
        |sql: &str, more: &[&str]| db.measure(&[&["--from", "t", "--where", sql], more].concat());
    for sql in ["instant::date = '2024-05-01'", "instant < '2024-05-02'", "wall < current_date"] {
        assert_eq!(finding(&measure(sql, &[]), "time-zone")["constraints"], json!([0]));
        assert_lacks(&measure(sql, &["--timezone", "Asia/Tokyo"]), "time-zone");
    }
    for sql in [
        "wall < '2024-05-02'",
        "instant < '2024-05-02 00:00+09'",
        "instant < now()",
        "(instant at time zone 'Asia/Tokyo')::date = '2024-05-02'",
    ] {
        assert_lacks(&measure(sql, &[]), "time-zone");
    }
}
