//! `headcount describe`.

use serde_json::json;

use crate::support::{Agent, Db, Engine, Figure, series};

fn library(engine: Engine) -> Db {
    let setup = format!(
        "create table shelf (id integer primary key);
         insert into shelf select n from {};
         create table book (id integer primary key, shelf integer not null references shelf (id), genre text);
         insert into book select n, n % 20 + 1, case when n % 4 > 0 then 'g' || n % 5 end from {};
         create index by_shelf on book (shelf);
         create view thin as select id from book;
         analyze;",
        series(20),
        series(1000),
    );
    Db::new(engine, &setup)
}

#[test]
fn it_gives_statistics_and_keys_and_says_what_the_tool_does() {
    for engine in Engine::ALL {
        let db = library(engine);
        let describe =
            |args: &[&str]| db.run("describe", &[args, &["--json"]].concat()).success().json();
        let book = describe(&["book"]);
        let values = |at: usize| Figure::of(&book["columns"][at]["distinct"]);
        assert_eq!((values(0).count, values(1).count), (1000, 20), "{book}");
        assert!(!values(1).is_measured() && book["columns"][1]["null_share"] == 0.0);
        // SQLite keeps statistics only for indexes.
        let genre = (&book["columns"][2]["null_share"], &book["columns"][2]["distinct"]["count"]);
        match engine {
            Engine::Postgres => assert_eq!(genre, (&json!(0.25), &json!(5))),
            Engine::Sqlite => assert_eq!(genre, (&json!(null), &json!(null))),
        }
        let key = json!([{"table": "book", "columns": ["shelf"], "references": "shelf", "referenced_columns": ["id"]}]);
        assert_eq!((&book["foreign_keys"], &describe(&["shelf"])["referenced_by"]), (&key, &key));

        let mut agent = Agent::start(&db.url(), &[]);
        assert_eq!(agent.call("describe", json!({})), describe(&[]));
        for table in ["book", "thin", "(select 1 as one)"] {
            assert_eq!(agent.call("describe", json!({"table": table})), describe(&[table]));
        }
        for format in ["table", "brief", "markdown", "html"] {
            let shown = |args: &[&str]| {
                db.run("describe", &[args, &["--format", format]].concat()).success().stdout
            };
            assert!(
                shown(&["book"]).contains("book (shelf) references shelf (id)")
                    && shown(&[]).contains("thin")
            );
        }
        assert!(db.run("describe", &["bok"]).exits(2).stderr.contains("book"));
    }
}

#[test]
fn no_key_names_a_table_that_the_operator_left_out() {
    for engine in Engine::ALL {
        let db = library(engine);
        let book = Agent::start(&db.url(), &["--tables", "book"])
            .call("describe", json!({"table": "book"}));
        assert_eq!(book["foreign_keys"], json!([]));
    }
}
