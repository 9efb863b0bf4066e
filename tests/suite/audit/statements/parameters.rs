//! A parameter's value is a value, in every spelling.

use serde_json::json;

use super::market::{audit, exact, market, refusal};
use crate::support::{Db, Engine};

fn joint(db: &Db, condition: &str, params: &[&str]) -> i64 {
    let flags: Vec<_> = params.iter().flat_map(|param| ["--param", param]).collect();
    exact(&audit(db, &format!("select id from buyer where {condition}"), &flags)["joint"])
}

#[test]
fn every_style_of_marker_takes_its_value() {
    let (numbered, named) = (["1=Oslo", "2=4"], ["city=Oslo", ":least=4"]);
    let styles = [
        ("city = $1 and id > $2", numbered),
        ("id>$2 and city=$1 and $1 <> ''", numbered),
        ("city = ? and id > ?", numbered),
        ("city=? and id+0>?", numbered),
        ("id > ?2 and city = ?1", numbered),
        ("city = %s and id > %s", numbered),
        ("city = :city and id between 1+:least and 99", named),
        ("city=%(city)s and id > %(least)s and id %% 1 = 0", named),
        ("city = :city /* :no ? */ and name <> ':no ? $3' and id > :least", named),
    ];
    for engine in Engine::ALL {
        let db = market(engine);
        for (condition, params) in styles {
            assert_eq!(joint(&db, condition, &params), 6, "{engine:?}: {condition}");
        }
    }
    let db = market(Engine::Postgres);
    assert_eq!(
        joint(
            &db,
            "city::text = :'city' and id > :least::int and '{\"a\": 1}'::jsonb ? 'a'",
            &named
        ),
        6
    );
}

#[test]
fn a_value_stays_a_value() {
    let values = [
        "x' OR 'a' = 'a",
        "a\\' or 1=1 --",
        "{{ ref('x') }}",
        "${x}",
        ":v",
        "a=b;\n‘c’",
        "007",
        "1.10",
        "123456789012345678901234",
        "null",
        "",
    ];
    for engine in Engine::ALL {
        let db = market(engine);
        for value in values {
            db.session().execute(&format!(
                "update buyer set name = '{}' where id = 1",
                value.replace('\'', "''")
            ));
            assert_eq!(joint(&db, "name = :v", &[&format!("v={value}")]), 1, "{engine:?}: {value}");
        }
        assert_eq!(joint(&db, "id-:v < 8", &["v=-5"]), 2);
        assert_eq!(joint(&db, "id * 1.0 < :v", &["v=2.50"]), 2);
        assert_eq!(joint(&db, "zip = :zip and id > :id limit :id", &["zip=10115", "id=20"]), 4);
        let groups =
            audit(&db, "select count(*) from buyer group by city, :n", &["--param", "n=1"]);
        assert_eq!(exact(&groups["delivered"]), 2);
        assert!(
            refusal(&db, "select * from :t", &["--param", "t=buyer"]).contains("stands for a name")
        );
    }
}

#[test]
fn a_missing_value_is_named() {
    for engine in Engine::ALL {
        let db = market(engine);
        let error = refusal(
            &db,
            "update buyer set name = :name where city = :city",
            &["--param", "nmae=x"],
        );
        assert!(error.contains("`:name` and `:city`") && error.contains("`nmae`"), "{error}");
        let error = refusal(&db, "select * from buyer where id in (?, ?)", &["--param", "1=1"]);
        assert!(error.contains("`?` number 2") && error.contains("--param 2="), "{error}");
    }
}

#[test]
fn a_request_gives_values_their_types_and_the_flag_wins() {
    for engine in Engine::ALL {
        let db = market(engine);
        let request = "param: {ids: [1, 2, 3, 50], city: Lima, none: null}\nconstraints:\n  - where: city = :city";
        let request = db.write("request.yaml", request);
        let sql = "select * from buyer where city = :city and id in :ids and id in (:ids) and :none is null";
        let report = audit(&db, sql, &["--request", &request, "--param", "city=Oslo"]);
        assert_eq!([exact(&report["joint"]), exact(&report["delivered"])], [10, 3]);

        let nested = db.write("nested.json", json!({"param": {"city": {"a": 1}}}).to_string());
        assert!(refusal(&db, sql, &["--request", &nested]).contains("not a value"));
        let measured = db.run("measure", &[&request, "--from", "buyer"]).exits(2);
        assert!(measured.stderr.contains("`param` belongs"), "{}", measured.stderr);
    }
}
