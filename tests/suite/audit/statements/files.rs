//! Several files, folders, and files of several statements.

use std::fs;

use serde_json::{Value, json};

use super::market::{FAN_OUT, exact, market, run};
use crate::support::{Db, Engine};

/// The line and the outcome of each entry.
fn outline(entries: &Value) -> Value {
    entries.as_array().unwrap().iter().map(|one| json!([one["line"], one["outcome"]])).collect()
}

fn entries(db: &Db, script: &str, status: i32) -> Value {
    db.write("script.sql", script);
    run(db, &["script.sql", "--json"]).exits(status).json()
}

#[test]
fn a_migration_for_psql_is_parted_where_psql_would_part_it() {
    let script = r#"\set ON_ERROR_STOP on
begin; select pg_catalog.set_config('search_path', 'public', false);
create function f() returns int as $body$ delete from sale; select 1; $body$ language sql;
create function g() returns int begin atomic select case when true then 1 end; select 2; end;
create role app password 'hunter2';
copy archive from stdin;
1	it's; data
\.
-- The buyers; all of them.
delete from buyer where city = 'Oslo' and name <> ';';;
alter table sale add column paid boolean; update sale set paid = true where paid is null;
create table big as select * from sale where total > 900;
delete from big where total > 990;
select * from buyer \gset
commit"#;
    let entries = entries(&market(Engine::Postgres), &script.replace('\n', "\r\n"), 0);
    let lines = [1, 2, 2, 3, 4, 5, 6, 10, 11, 11, 12, 13, 14, 14, 15];
    let outcome = |at| if [7, 10, 12].contains(&at) { "pass" } else { "skipped" };
    let expected: Value =
        lines.iter().enumerate().map(|(at, line)| json!([line, outcome(at)])).collect();
    assert_eq!(outline(&entries), expected);
    assert_eq!([exact(&entries[7]["joint"]), exact(&entries[10]["joint"])], [10, 100]);
    assert!(entries[11]["reason"].as_str().unwrap().contains("script.sql:12"));
    assert!(!entries.to_string().contains("hunter2"));
}

#[test]
fn a_script_for_sqlite_keeps_its_triggers_whole() {
    let script = ".headers on\npragma foreign_keys = on;
create trigger t after delete on buyer begin delete from sale where id = case when old.id then 1 end; end;
create table fresh (id int); insert into fresh values (1);\nupdate or ignore fresh set id = 2;
update or ignore sale set total = 0 where id < 4";
    let entries = entries(&market(Engine::Sqlite), script, 0);
    let skipped = [1, 2, 3, 4, 4, 5].map(|line| json!([line, "skipped"]));
    assert_eq!(
        outline(&entries),
        skipped.into_iter().chain([json!([6, "pass"])]).collect::<Value>()
    );
}

#[test]
fn children_that_an_earlier_statement_removes_are_no_warning() {
    for engine in Engine::ALL {
        let db = market(engine);
        for (first, status) in
            [("delete from debt where buyer_id = 100", 0), ("select * from debt", 1)]
        {
            db.write("script.sql", format!("{first}; delete from buyer where id = 100"));
            run(&db, &["script.sql", "--fail-on", "warning"]).exits(status);
        }
    }
}

#[test]
fn a_bad_statement_is_an_error_and_the_rest_go_on() {
    for engine in Engine::ALL {
        let script = "select * form buyer;\ncreate table t (x int);\nselect * from bayer;\nselect * from buyer;\nselect 'open";
        let entries = entries(&market(engine), script, 2);
        let expected =
            json!([[1, "error"], [2, "skipped"], [3, "error"], [4, "pass"], [5, "error"]]);
        assert_eq!(outline(&entries), expected);
    }
}

#[test]
fn a_folder_is_a_list_in_the_order_of_its_numbers_and_one_statement_is_a_report() {
    let db = market(Engine::Sqlite);
    fs::create_dir_all(db.folder().join("all/inner")).unwrap();
    for name in ["all/V10.sql", "all/V2.SQL", "all/inner/a.sql", "all/notes.txt"] {
        db.write(name, "\u{feff}\n-- Everyone.\nselect * from buyer;\n-- The end.\n");
    }
    let listed = run(&db, &["all", "missing.sql", "--json"]).exits(2).json();
    let files: Vec<_> =
        listed.as_array().unwrap().iter().map(|one| json!([one["file"], one["line"]])).collect();
    assert_eq!(
        json!(files),
        json!([["all/V2.SQL", 3], ["all/V10.sql", 3], ["all/inner/a.sql", 3], ["missing.sql", 1]])
    );
    assert!(run(&db, &["all/inner", "--json"]).success().json().is_array());
    assert_eq!(exact(&run(&db, &["all/V10.sql", "--json"]).success().json()["joint"]), 100);
    assert_eq!(run(&db, &["all", "--dry-run", "--json"]).success().json()[2]["outcome"], "planned");

    assert_eq!(outline(&entries(&db, "drop table sale;", 0)), json!([[1, "skipped"]]));
    assert_eq!(entries(&db, "-- nothing", 2)["error"]["code"], "bad-sql");
}

#[test]
fn a_list_names_each_statement_and_each_fault_by_its_line() {
    let db = market(Engine::Sqlite);
    db.write("two.sql", format!("vacuum;\ndelete from country\nwhere code = 'no';\n\n{FAN_OUT};"));
    for format in ["table", "markdown", "html"] {
        let text = run(&db, &["two.sql", "--format", format]).success().stdout.replace('\\', "");
        for words in
            ["two.sql:1: vacuum", "two.sql:2: delete", "delete 1 row", "[fan-out]", "1 skipped"]
        {
            assert!(text.contains(words), "{format} lacks {words}:\n{text}");
        }
    }
    let brief = run(&db, &["two.sql", "--brief"]).success().stdout;
    assert!(brief.starts_with("two.sql:5: error: "), "{brief}");
}

#[test]
fn what_is_not_a_file_of_sql_gets_the_way_to_give_it() {
    let db = market(Engine::Sqlite);
    for words in [&["select * from buyer"][..], &["DELETE", "FROM", "buyer"]] {
        assert!(run(&db, words).exits(2).stderr.contains("--sql"));
    }
    db.write(
        "model.sql",
        "{# Don't edit. #}\n{{ config(tags='a') }}\nselect * from {{ ref('buyer') }}",
    );
    assert!(run(&db, &["model.sql"]).exits(2).stderr.contains("dbt compile"));
}
