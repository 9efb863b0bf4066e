//! Values that don't compare as they look.

use serde_json::Value;

use super::{ROWS, SMALL_BUDGET, Setting, assert_lacks, finding};
use crate::support::{Db, Engine, series};

/// In a tenth of the rows `mm` is no number, and `day` has another form. `laps` and `zip` are text.
fn readings(engine: Engine) -> Db {
    let no_number = if engine == Engine::Postgres { "cast('NaN' as real)" } else { "''" };
    let setup = format!(
        "create table t (n integer primary key, mm real, clean real, laps text, zip text, day text,
                         due text, padding text);
         insert into t
         select n, case when n % 10 = 0 then {no_number} else n % 50 end, n % 50,
                cast(n % 200 as text), cast(10000 + n * 7 % 80000 as text),
                case when n % 10 = 0 then '03/04/2024' else '2024-0' || (1 + n % 9) || '-15' end,
                '2025-03-0' || (3 + n % 3) || 'T08:00:00', '{padding}'
         from {series};
         create table owners (id integer primary key, n integer);
         insert into owners select n, n from t where n <= 100;
         analyze",
        padding = "x".repeat(100),
        series = series(ROWS),
    );
    Db::new(engine, &setup)
}

fn everywhere(test: impl Fn(&Setting, bool)) {
    for engine in Engine::ALL {
        let db = readings(engine);
        for is_sampled in [false, true] {
            println!("on {engine:?}, sampled: {is_sampled}");
            test(&Setting { db: &db, is_sampled }, engine == Engine::Sqlite);
        }
    }
}

#[test]
fn a_value_that_is_no_number_passes_a_lower_bound() {
    everywhere(|at, is_sqlite| {
        for sql in [
            "mm > 30",
            "30 <= mm",
            "not (mm < 30)",
            "mm not between 0 and 30",
            "coalesce(mm, 0) > clean",
        ] {
            at.assert_counts(&at.raises("not-a-number", &[sql]), ROWS / 10);
        }
        let guard = if is_sqlite { "typeof(mm) = 'real'" } else { "mm <> 'NaN'" };
        let guarded = format!("mm > 30 and {guard}");
        for sound in [
            &["mm < 30"][..],
            &["clean > 30"],
            &["mm between 30 and 40"],
            &["mm > 30", "mm < 100"],
            &["mm > 30", guard],
            &[&guarded],
        ] {
            at.is_silent("not-a-number", sound);
        }
    });
}

#[test]
fn digits_that_are_compared_as_text_are_counted() {
    everywhere(|at, is_sqlite| {
        // 4 to 9 pass, and 100 to 199 don't.
        at.assert_counts(&at.raises("number-as-text", &["laps > '30'"]), ROWS / 200 * 106);
        at.raises("number-as-text", &["laps between '10' and '50'"]);
        at.raises("number-as-text", &["trim(laps) <= '30'"]);
        if is_sqlite {
            at.assert_counts(&at.raises("number-as-text", &["laps > 30"]), ROWS / 200 * 106);
            at.assert_counts(&at.raises("number-as-text", &["strftime('%Y', due) = 2025"]), ROWS);
            at.is_silent("number-as-text", &["laps = 30"]);
        }
        for sound in [
            "cast(laps as integer) > 30",
            "laps = '30'",
            "clean > '30'",
            "zip >= '50000'",
            "zip >= '1' and zip < '2'",
            "due >= '2025'",
        ] {
            at.is_silent("number-as-text", &[sound]);
        }
    });
}

#[test]
fn dates_in_two_forms_are_found_where_they_change_a_comparison() {
    everywhere(|at, is_sqlite| {
        at.assert_counts(&at.raises("date-format", &["day >= '2024-03-01'"]), ROWS / 10);
        at.is_silent("date-format", &["due >= '2025-03-04'"]);
        if is_sqlite {
            let found = at.raises("date-format", &["due < datetime('2025-03-05 12:00', '-1 day')"]);
            at.assert_counts(&found, ROWS / 3);
            at.assert_counts(&at.raises("date-format", &["day < due"]), ROWS / 10);
            at.raises("date-format", &["day >= date('2024-03-05', '-1 day')"]);
            for sound in [
                "due < datetime('2025-03-09 12:00')",
                "due >= date('2025-03-05', '-1 day')",
                "datetime(due) < datetime('2025-03-04 12:00')",
                "laps < zip",
            ] {
                at.is_silent("date-format", &[sound]);
            }
        }
    });
}

#[test]
fn an_audit_finds_them_in_its_pool_and_in_a_joined_table() {
    everywhere(|at, _| {
        let audit = |sql: &str| -> Value {
            let budget = if at.is_sampled { SMALL_BUDGET } else { "32MiB" };
            let args = ["--json", "--timeout=120s", "--max-read", budget, "--sql", sql];
            at.db.run("audit", &args).success().json()
        };
        for (condition, code) in
            [("t.mm > 30", "not-a-number"), ("t.laps > '30'", "number-as-text")]
        {
            let found = finding(&audit(&format!("select n from t where {condition}")), code);
            assert_eq!(found["place"]["column"], 23);
            if !at.is_sampled {
                let joined =
                    format!("select o.id from owners o join t on t.n = o.n where {condition}");
                finding(&audit(&joined), code);
            }
            assert_lacks(&audit("select n from t where clean > 30 and zip > '50000'"), code);
        }
    });
}
