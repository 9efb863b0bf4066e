//! Faults of the protocol, which a real coordinator can't be made to show on demand.

use serde_json::{Value, json};

use super::mock::{Mock, failure, http, ok};
use crate::support::{Figure, Outcome, finding_codes, free_port, process};

#[track_caller]
fn assert_exact(outcome: Outcome) {
    let report = outcome.success().json();
    let joint = Figure::of(&report["joint"]);
    assert!(joint.is_measured() && joint.count == 3 && report["pool"]["count"] == 10, "{report}");
}

#[track_caller]
fn assert_error(outcome: Outcome, status: i32, code: &str, words: &str) {
    let result = outcome.exits(status).json();
    assert!(result["error"]["code"] == code && result["joint"].is_null(), "{result}");
    assert!(result["error"].to_string().contains(words), "{result}");
}

fn cut(reply: &Value) -> String {
    let whole = ok(reply);
    whole[..whole.len() - 20].to_owned()
}

#[test]
fn a_run_is_one_read_only_transaction_under_our_name_with_a_warehouses_limits() {
    let mock = Mock::start(|_, _| None);
    assert_exact(mock.measure(&[]));
    let posts: Vec<_> = mock.requests().into_iter().filter(|it| it.method == "POST").collect();
    assert!(posts.iter().all(|post| post.head.contains("x-trino-source: headcount")));
    assert_eq!(
        (&*posts[1].sql, &*posts[posts.len() - 1].sql),
        ("START TRANSACTION READ ONLY", "ROLLBACK")
    );
    assert!(posts[2..].iter().all(|post| post.head.contains("x-trino-transaction-id: one")));
    let count = posts.iter().find(|post| post.sql.starts_with("SELECT headcount_unit")).unwrap();
    assert!(count.head.contains("query_max_scan_physical_bytes=10737418240b,query_max_run_time="));
}

#[test]
fn a_request_that_is_put_off_or_cut_short_is_repeated_and_counts_once() {
    let mock = Mock::start(|request, reply| match (request.repeats, request.page) {
        (0, 0) => Some(http("503 Service Unavailable", "", "")),
        (0, _) if request.is_count(1) => Some(cut(&reply)),
        (1, _) if request.is_count(1) => Some(String::new()),
        (0, _) if request.is_count(2) => {
            Some(http("429 Too Many Requests", "Retry-After: 1\r\n", ""))
        }
        (1, _) if request.is_count(2) => Some(http("502 Bad Gateway", "", "")),
        (2, _) if request.is_count(2) => Some(http("504 Gateway Timeout", "", "")),
        _ => None,
    });
    assert_exact(mock.measure(&[]));
}

#[test]
fn rows_without_their_querys_end_are_no_figure() {
    type Spoilt = fn(&Value) -> String;
    let endings: [(Spoilt, &str); 5] = [
        (cut, "cut short"),
        (|_| http("200 OK", "", "{\"stats\": {\"sta"), "cut short"),
        (|_| ok(&json!({"stats": {"state": "RUNNING"}})), "before the query did"),
        (|_| http("410 Gone", "", ""), "410"),
        (|_| failure("REMOTE_HOST_GONE", "INTERNAL_ERROR", "No node"), "lost a worker"),
    ];
    for (ending, words) in endings {
        let mock = Mock::start(move |request, reply| request.is_count(2).then(|| ending(&reply)));
        assert_error(mock.measure(&[]), 3, "connection-lost", words);
    }
}

#[test]
fn a_limit_that_the_server_enforces_gives_a_weaker_label_and_is_charged() {
    for limit in ["EXCEEDED_SCAN_LIMIT", "EXCEEDED_TIME_LIMIT"] {
        let mock = Mock::start(move |request, _| {
            request.is_count(2).then(|| failure(limit, "INSUFFICIENT_RESOURCES", "Exceeded"))
        });
        let report = mock.measure(&[]).success().json();
        assert!(!Figure::of(&report["joint"]).is_measured() && report["joint"]["low"] == 0);
        assert!(finding_codes(&report).contains(&"budget-spent"));
        assert_eq!(report["cost"]["bytes_read"], 77);
    }
}

#[test]
fn a_query_that_outlasts_the_timeout_is_cancelled() {
    let mock = Mock::start(|request, _| {
        request.is_count(2).then(|| http("429 Too Many Requests", "Retry-After: 30\r\n", ""))
    });
    let report = mock.measure(&["--timeout", "3s"]).success().json();
    assert!(!Figure::of(&report["joint"]).is_measured());
    assert!(mock.requests().iter().any(|request| request.method == "DELETE"));
}

#[test]
fn a_server_that_is_starting_absent_or_something_else_is_named_so() {
    let starting =
        failure("SERVER_STARTING_UP", "INTERNAL_ERROR", "Trino server is still initializing");
    for (reply, words) in [
        (starting, "still initializing"),
        (http("404 Not Found", "", ""), "If it is starting"),
        (http("200 OK", "", "<html>"), "not that of a Trino"),
        (http("302 Found", "Location: /elsewhere\r\n", ""), "302"),
        (http("429 Too Many Requests", "Retry-After: 3600\r\n", ""), "too many requests"),
    ] {
        assert_error(
            Mock::start(move |_, _| Some(reply.clone())).measure(&[]),
            3,
            "cannot-connect",
            words,
        );
    }
    let url = format!("trino://ann@127.0.0.1:{}", free_port());
    let absent = Outcome::of(
        process().args(["measure", "--json", "--db", &url, "--from", "t", "--where", "a"]),
    );
    assert_error(absent, 3, "cannot-connect", "refused");
}

#[test]
fn no_statement_goes_to_a_proxy() {
    let [mock, proxy] = [(); 2].map(|()| Mock::start(|_, _| None));
    let args = ["measure", "--json", "--db", &mock.url(), "--from", "t", "--where", "n > 7"];
    let through = format!("http://127.0.0.1:{}", proxy.port);
    assert_exact(Outcome::of(process().args(args).env("HTTP_PROXY", through)));
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_server_that_starts_no_transaction_gets_no_statement() {
    let mock = Mock::start(|request, reply| {
        request.sql.starts_with("START").then(|| http("200 OK", "", &reply.to_string()))
    });
    assert_error(mock.measure(&[]), 3, "database-failed", "expected");
    assert!(mock.requests().iter().all(|request| !request.sql.contains("FROM")));
}

#[test]
fn a_secret_is_neither_sent_without_tls_nor_printed() {
    const SECRET: &str = "hunter2-hunter2";
    let mock = Mock::start(|_, _| None);
    let (plain, tls) = (mock.url(), mock.url().replace("trino:", "trinos:"));
    let cases: [(&str, &[&str], i32, &str); 7] = [
        (&plain, &["TRINO_PASSWORD"], 2, "never sent without TLS"),
        (&plain, &["TRINO_TOKEN"], 2, "never sent without TLS"),
        (&tls, &["TRINO_PASSWORD", "TRINO_TOKEN"], 2, "Both"),
        (&tls, &["TRINO_PASSWORD"], 3, "one without needs trino://"),
        (&tls.replace("ann@", &format!("ann:{SECRET}@")), &[], 2, "TRINO_PASSWORD"),
        (&tls.replace("ann@", &format!("ann:{SECRET}/@")), &[], 2, "can't be read"),
        (&format!("{tls}?accessToken={SECRET}"), &[], 2, "no parameters"),
    ];
    for (url, variables, status, words) in cases {
        let mut command = process();
        command.args(["measure", "--json", "--db", url, "--from", "t", "--where", "n > 7"]);
        let outcome = Outcome::of(command.envs(variables.iter().map(|name| (name, SECRET))));
        assert!(!format!("{outcome:?}").contains(SECRET), "{outcome:?}");
        assert_error(
            outcome,
            status,
            if status == 2 { "bad-option" } else { "cannot-connect" },
            words,
        );
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn what_could_pass_text_on_or_leave_its_brackets_is_never_sent() {
    let mock = Mock::start(|_, _| None);
    for predicate in [
        "exists (select 1 from table(pg.system.query(query => 'delete from t')))",
        "n in (select * from TABLE /* */ (sequence(1, 2)))",
        "lake.shop.udf(n)",
        "\"ai_gen\"('a') = 'b'",
        "rand() < 0.5",
        "fail('x')",
        "n = 1 /* /* */ ) or (true --*/",
        "n = 1 --\r; drop table t",
        "'\\' = s); drop table t --'",
    ] {
        let args = ["measure", "--json", "--db", &mock.url(), "--from", "t", "--where", predicate];
        Outcome::of(process().args(args)).exits(2);
    }
    assert!(mock.requests().iter().all(|request| !request.sql.contains("WHERE")));
}
