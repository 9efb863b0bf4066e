//! No value of a row reaches an agent, whichever way a call fails.

use serde_json::{Value, json};

use crate::support::{Agent, Db, Engine, request, series};

const WORD: &str = "quokka";
const NUMBER: &str = "7391842";

fn vault(engine: Engine) -> Db {
    let extras = match engine {
        Engine::Postgres => {
            "create view broken as select id, secret, secret::int as pin from vault;
             create function shout(text) returns int immutable language plpgsql
                 as $$ begin raise exception '%', $1 using hint = $1, detail = $1; end $$;
             create function misname(text) returns int immutable language plpgsql
                 as $$ begin raise exception '%', $1 using errcode = '42703'; end $$;
             create function peek() returns int stable language sql
                 as $$ select secret::int from vault limit 1 $$;"
        }
        Engine::Sqlite => {
            "create view broken as select id, secret, json_extract('{}', secret) as pin from vault;"
        }
    };
    let setup = format!(
        "create table vault (id integer primary key, secret text, pin integer);
         insert into vault select n, '{WORD}' || (n % 3), {NUMBER} from {};
         create index some_of_vault on vault (id) where secret <> '{WORD}1';
         create index vault_by_secret on vault (secret);
         {extras} analyze;",
        series(300),
    );
    Db::new(engine, &setup)
}

/// Numeric expressions whose error, in the database's own words, quotes a row.
fn failing(engine: Engine) -> &'static [&'static str] {
    match engine {
        Engine::Postgres => &[
            "secret::int",
            "length(secret::json::text)",
            "length(secret::date::text)",
            "length(pin::text::uuid::text)",
            "pin::text::smallint",
            "(select secret from vault limit 1)::int",
            // These fail with the codes of a wrong name or wrong syntax, as the agent's SQL might.
            "secret::regclass::oid::int",
            "secret::regtype::oid::int",
            "secret::regproc::oid::int",
            "length((secret || ' ' || secret)::tsquery::text)",
            "length(current_setting(secret))",
            "length(date_trunc(secret, now())::text)",
            "has_column_privilege('vault', secret, 'select')::int",
            "shout(secret)",
            "misname(secret)",
            // The planner runs this one.
            "peek()",
        ],
        Engine::Sqlite => &[
            "json_extract('{}', secret)",
            "json_extract('{}', pin)",
            "json_extract('{}', (select secret from vault limit 1))",
        ],
    }
}

/// Calls that evaluate `sql` in each place where a call can hold SQL.
fn calls_with(sql: &str) -> Vec<(&'static str, Value)> {
    let test = format!("id = {sql}");
    let measure = |rest| ("measure", request("vault", &["id > 0", &test], rest));
    let pool = |from: String| ("measure", request(&from, &["id > 0"], json!({})));
    let claim = |claim| ("measure", json!({"from": "vault", "claims": [claim]}));
    let audit = |sql: String| ("audit", json!({"sql": sql}));
    let asked = json!({"constraints": [{"where": test}]});
    vec![
        measure(json!({})),
        measure(json!({"method": "sample", "expect": {"joint": {"max": 1}}})),
        measure(json!({"method": "planner", "consequence": "high"})),
        pool(format!("(select id from vault where {test}) v")),
        pool(format!("(select {sql} as id from vault) v")),
        claim(json!({"text": "Some", "count": 1, "where": test})),
        claim(json!({"text": "Some", "mean": 1, "of": sql})),
        audit(format!("select id from vault where {test}")),
        audit(format!("select secret from vault group by secret having max({sql}) > 0")),
        audit(format!(
            "select v.id from vault v join (select {sql} as k from vault) w on k = v.id"
        )),
        ("audit", json!({"sql": "select id from vault", "request": asked})),
    ]
}

#[track_caller]
fn assert_discreet(agent: &mut Agent, tool: &str, call: Value) {
    let answer = agent.try_call(tool, call.clone()).unwrap_or_else(|error| error);
    let text = answer.to_string().to_lowercase().replace(',', "");
    assert!(!text.contains(WORD) && !text.contains(NUMBER), "{tool} {call}\ngave {answer:#}");
}

#[test]
fn no_error_quotes_a_row() {
    for engine in Engine::ALL {
        let db = vault(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        for sql in failing(engine) {
            let said = db.session().try_rows(&format!("select {sql} from vault")).unwrap_err();
            let said = format!("{said:?}");
            assert!(said.contains(WORD) || said.contains(NUMBER), "{sql} tests nothing: {said}");
            for (tool, call) in calls_with(sql) {
                assert_discreet(&mut agent, tool, call);
            }
        }
        assert_discreet(&mut agent, "measure", request("broken", &["pin > 0"], json!({})));
    }
}

#[test]
fn no_description_finding_or_verdict_quotes_a_row() {
    for engine in Engine::ALL {
        let db = vault(engine);
        let mut agent = Agent::start(&db.url(), &[]);
        let mean = json!({"text": "It is 5", "tag": "fact", "mean": 5, "of": "pin"});
        for (tool, call) in [
            ("describe", json!({"table": "vault"})),
            (
                "measure",
                request("vault", &["secret like 'QUO%'", "secret > '2024-01-01'"], json!({})),
            ),
            ("measure", request("vault", &["id = 1"], json!({"claims": [mean]}))),
            ("measure", json!({"from": "vault", "claims": [mean], "method": "sample"})),
            ("audit", json!({"sql": "select secret, sum(pin) from vault group by 1 limit 1"})),
            ("audit", json!({"sql": "select sum(a.pin) from vault a join vault b using (secret)"})),
        ] {
            agent.call(tool, call.clone());
            assert_discreet(&mut agent, tool, call);
        }
    }
}

#[test]
fn no_result_says_where_the_database_is() {
    for engine in Engine::ALL {
        let db = vault(engine);
        let call =
            request("vault", &["id > 5"], json!({"consequence": "high", "method": "planner"}));
        let result = Agent::start(&db.url(), &[]).call("measure", call);
        assert!(result["action"].to_string().contains("call again"), "{result}");
        assert!(!result.to_string().contains(&db.url()), "{result}");
    }
}
