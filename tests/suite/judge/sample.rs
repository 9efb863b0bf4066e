//! What `sample` prints.

use std::collections::BTreeSet;

use super::*;

#[test]
fn it_prints_different_survivors_with_the_chosen_columns() {
    for db in Engine::ALL.map(tickets) {
        let rows = sample(&db, &["-n", "30", "--columns", "ID,cost"]);
        assert_eq!(rows.iter().map(id).collect::<BTreeSet<_>>().len(), 30);
        for row in &rows {
            assert_eq!(row.keys().collect::<Vec<_>>(), ["row", "id", "cost", "draw", "label"]);
            assert_eq!(id(row) % 2, 0);
            assert_eq!(row["row"], id(row).to_string());
            assert_near(&row["cost"], id(row) as f64 / 2.0);
            assert!(row["label"].is_null());
        }
    }
}

#[test]
fn the_seed_alone_decides_the_rows() {
    for db in Engine::ALL.map(tickets) {
        let keys = |args: &[&str]| -> Vec<Value> {
            sample(&db, args).iter().map(|row| row["row"].clone()).collect()
        };
        let twenty = keys(&["-n", "20"]);
        assert_eq!(keys(&["-n", "20", "--columns", "note"]), twenty);
        assert_eq!(keys(&["-n", "5"]), twenty[..5]);
        assert_ne!(keys(&["-n", "20", "--seed", "99"]), twenty);
    }
}

#[test]
fn a_draw_from_the_pool_says_which_constraints_each_row_meets() {
    for db in Engine::ALL.map(tickets) {
        let rows = sample(&db, &["--among", "pool", "-n", "200", "--where", "nullif(id, 9) < 50"]);
        assert_eq!(rows.len(), 200);
        for row in &rows {
            assert_eq!(row["meets: state = 'open'"], id(row).is_multiple_of(2));
            assert_eq!(row["meets: nullif(id, 9) < 50"], id(row) < 50 && id(row) != 9);
        }
    }
}

#[test]
fn it_says_when_there_are_no_more_rows() {
    for db in Engine::ALL.map(tickets) {
        let all = run(&db, "sample", &["-n", "150"]).success();
        assert_eq!(all.stdout.lines().count(), 100);
        assert_says(&all.stderr, "only 100 of 150 rows: no more meet");

        let none = run(&db, "sample", &["--where", "id < 0", "--format", "csv"]).success();
        assert_eq!(none.stdout, "row,id,state,note,cost,draw,label\n");
        assert_says(&none.stderr, "only 0 of 100 rows");
    }
}

#[test]
fn it_says_when_the_budget_yields_too_few_rows_or_places() {
    for engine in Engine::ALL {
        let db = super::chance::ordered(engine);
        let args = ["--from", "t", "--where", "n % 100 = 0", "-n", "300", "--max-read", "512KiB"];
        let drawn = db.run("sample", &[&args[..], &["--timeout", "120s"]].concat()).success();
        let rows = drawn.stdout.lines().count();
        assert!((1..300).contains(&rows), "{rows}");
        assert_says(&drawn.stderr, &format!("only {rows} of 300 rows: the budget"));

        let args = ["--from", "t", "-n", "500", "--max-read", "512KiB", "--timeout", "120s"];
        assert_says(&db.run("sample", &args).success().stderr, "places in the table");
    }
}

#[test]
fn rows_without_a_primary_key_still_get_keys_of_their_own() {
    for db in Engine::ALL.map(tickets) {
        db.execute(
            "create table bare as select state from tickets;
             create view alike as select state from tickets;
             create table pairs (a text, b integer, primary key (a, b));
             insert into pairs select state, id from tickets",
        );
        for from in ["bare", "alike", "pairs", "(select state from tickets)"] {
            let draw = || db.run("sample", &["--from", from, "--timeout", "120s"]).success().stdout;
            let rows = json_lines(&draw());
            let keys: BTreeSet<_> = rows.iter().map(|row| row["row"].as_str().unwrap()).collect();
            assert_eq!(keys.len(), 100, "{from}");
            assert_eq!(json_lines(&draw()), rows, "{from}");
        }
    }
}

#[test]
fn csv_holds_nothing_that_a_spreadsheet_would_run() {
    let setup = r#"create table t (id integer primary key, "=head" text, label text, n integer);
        insert into t values (1, '=1+1', 'a', -5), (2, '@SUM(A1)', 'a', -5), (3, ' +1', 'a', -5),
                             (4, '-2+3', 'a', -5), (5, 'a;=1+1', 'a', -5), (6, 'say "a,
b"', 'a', -5)"#;
    for engine in Engine::ALL {
        let args = ["--from", "t", "--format", "csv", "--timeout", "120s"];
        let text = Db::new(engine, setup).run("sample", &args).success().stdout;
        assert!(text.starts_with("row,id,'=head,column: label,n,draw,label\n"), "{text}");
        assert!(text.contains("\"a;=1+1\""), "{text}");

        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let mut rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        rows.sort_by_key(|row| row[0].to_owned());
        let cells: Vec<_> = rows.iter().map(|row| &row[2]).collect();
        assert_eq!(cells, ["'=1+1", "'@SUM(A1)", "' +1", "'-2+3", "a;=1+1", "say \"a,\nb\""]);
        assert!(rows.iter().all(|row| &row[4] == "-5" && row[6].is_empty()));
    }
}

#[test]
fn wrong_options_are_refused_with_their_cause() {
    let db = tickets(Engine::Sqlite);
    for (args, cause) in [
        (["--columns", "ntoe"], "Did you mean `note`?"),
        (["--columns", "id; drop table tickets"], "There is no column"),
        (["-n", "0"], "from 1 to"),
        (["--method", "planner"], "reads none"),
    ] {
        assert_says(&run(&db, "sample", &args).exits(2).stderr, cause);
    }
}

#[test]
fn a_dry_run_prints_no_row() {
    for db in Engine::ALL.map(tickets) {
        let plan = run(&db, "sample", &["--dry-run"]).success().stdout;
        assert!(plan.contains("Draw 100 random rows") && !plan.contains("When you can"), "{plan}");
    }
}
