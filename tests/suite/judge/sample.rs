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
fn a_dry_run_prints_its_statements_and_no_row() {
    for db in Engine::ALL.map(tickets) {
        let plan = run(&db, "sample", &["--dry-run", "--columns", "note"]).success().stdout;
        assert!(plan.contains("Draw 100 random rows") && !plan.contains("When you can"), "{plan}");
        assert_says(&plan, "\"note\"");
        // Draws by TABLESAMPLE can overlap, so twice as many rows take part.
        let overlaps = db.engine() == Engine::Postgres && db.server().version() < 14;
        assert_says(&plan, if overlaps { "LIMIT 200" } else { "LIMIT 100" });
        let misspelt = run(&db, "sample", &["--dry-run", "--columns", "ntoe"]);
        assert_says(&misspelt.exits(2).stderr, "Did you mean `note`?");
    }
    for db in Engine::ALL.map(super::chance::ordered) {
        let args = ["--from", "t", "--where", "flag = 1", "--max-read", "1MiB", "--dry-run"];
        let plan =
            db.run("sample", &[&args[..], &["--json", "--timeout=120s"]].concat()).success().json();
        let steps = plan["steps"].as_array().unwrap();
        let methods: Vec<_> = steps.iter().map(|step| step["method"].as_str().unwrap()).collect();
        assert_eq!(methods, ["index", "sample"]);
        assert!(steps.iter().all(|step| step["statement"].is_string()), "{plan}");
        assert!(plan["max_bytes"].as_u64().unwrap() <= 1 << 20, "{plan}");
    }
}

#[test]
fn survivors_that_lie_side_by_side_are_all_reached_through_their_index() {
    for db in Engine::ALL.map(super::chance::ordered) {
        db.execute("create index t_by_n on t (n); analyze");
        // A page for each would take several times the budget.
        for predicate in ["n between 18001 and 19000", "id between 18001 and 19000"] {
            let args = ["--from", "t", "--where", predicate, "-n", "1000", "--columns", "n"];
            let budget = ["--max-read", "2MiB", "--timeout", "120s"];
            let drawn = db.run("sample", &[&args[..], &budget].concat()).success();
            assert_eq!(drawn.stdout.lines().count(), 1000, "{:?}, {predicate}", db.engine());
        }
    }
}

#[test]
fn values_kept_out_of_line_count_against_the_budget() {
    let setup = format!(
        "create table t (id integer primary key, body text);
         alter table t alter body set storage external;
         insert into t select n, repeat('x', 100000) from {};
         create view v as select body, id from t;
         analyze",
        series(100)
    );
    let db = Db::new(Engine::Postgres, &setup);
    for from in ["t", "v"] {
        let args = ["--from", from, "--max-read", "2MiB", "--timeout", "120s"];
        let drawn = db.run("sample", &args).success();
        assert!((100_000..2 << 20).contains(&drawn.stdout.len()), "{}", drawn.stdout.len());
        assert_says(&drawn.stderr, "of 100 rows: the budget");
    }
    let args = ["--from", "t", "--columns", "id", "--max-read", "2MiB", "--timeout", "120s"];
    assert_eq!(db.run("sample", &args).success().stdout.lines().count(), 100);
}

#[test]
fn a_number_that_json_readers_would_refuse_or_round_stays_text() {
    let columns = "1e400 as big, 12345678901234567.89 as long, 12.50 as short, 1 / 3::float8 third";
    let db = Db::new(Engine::Postgres, &format!("create table t as select {columns}"));
    let drawn = db.run("sample", &["--from", "t", "--timeout", "120s"]).success();
    let row = &json_lines(&drawn.stdout)[0];
    assert_eq!(row["big"], format!("1{}", "0".repeat(400)));
    assert_eq!(row["long"], "12345678901234567.89");
    assert_eq!((&row["short"], &row["third"]), (&12.5.into(), &(1.0 / 3.0).into()));
}

#[test]
fn a_select_with_a_repeated_name_gives_its_other_columns() {
    let db = Db::new(Engine::Postgres, "create table t as select 1 as id, 2 as k");
    let from = "(select a.id, b.id, k from t a join t b using (k))";
    let drawn = db.run("sample", &["--from", from, "--timeout", "120s"]).success();
    assert_eq!(json_lines(&drawn.stdout)[0]["k"], 2);
}

#[test]
fn a_draw_pays_for_a_subquery_once() {
    let rows = |n| format!("select n, repeat('x', 100) as pad from {}", series(n));
    let setup =
        format!("create table t as {}; create table u as {}; analyze", rows(60_000), rows(16_000));
    let db = Db::new(Engine::Postgres, &setup);
    let request = ["--from", "t", "--where", "n / 10 in (select n from u)", "-n", "20"];
    let args = [&request[..], &["--max-read", "4MiB", "--timeout", "120s"]].concat();
    assert_eq!(json_lines(&db.run("sample", &args).success().stdout).len(), 20);
}

#[test]
fn a_large_table_named_with_its_database_is_sampled() {
    let setup = format!("create table t as select n from {}", series(100_000));
    let db = Db::new(Engine::Postgres, &setup);
    let from = format!("{}.public.t", db.session().text("select current_database()::text"));
    let args = ["--from", &from, "-n", "5", "--max-read", "1MiB", "--timeout", "120s"];
    assert_eq!(json_lines(&db.run("sample", &args).success().stdout).len(), 5);
}

#[test]
fn an_exact_draw_says_what_it_will_read_and_takes_short_statements() {
    for engine in Engine::ALL {
        let (padding, rows) = ("x".repeat(900), series(40_000));
        let setup = format!("create table t as select n, '{padding}' as padding from {rows}");
        let db = Db::new(engine, &setup);
        let args = ["--from", "t", "--method", "exact", "--columns", "n", "-n", "400"];
        let drawn = db.run("sample", &args).success();
        assert_says(&drawn.stderr, "An exact pass will read about");
        let mut quarters = [0; 4];
        for row in json_lines(&drawn.stdout) {
            quarters[(row["n"].as_u64().unwrap() as usize - 1) / 10_000] += 1;
        }
        // Four standard errors.
        assert!(quarters.iter().all(|rows| (65..=135).contains(rows)), "{quarters:?}");

        let judge =
            ["--inferred", "good=0.5", "--judge", "echo yes", "--judge-timeout=120s", "--json"];
        let report = db.run("measure", &[&args[..6], &["-n", "1"], &judge].concat()).success();
        let statements = report.json()["cost"]["sql"].to_string();
        let stretch = match engine {
            Engine::Sqlite => "?1",
            // It can't read a range of pages, so it takes the table whole.
            Engine::Postgres if db.server().version() < 14 => "FROM \\\"t\\\"",
            Engine::Postgres => "headcount_spans",
        };
        let mut draws = statements.split("\",\"").filter(|sql| sql.contains("headcount_lot"));
        assert!(draws.next().is_some_and(|sql| sql.contains(stretch)), "{statements}");
    }
}
