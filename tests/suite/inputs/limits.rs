//! Input at the limits is measured, and input past them is refused in little memory.

use serde_json::json;

use crate::support::{Db, Engine, peak_memory, series};

/// What docs/requests.md promises for a refusal.
const MEMORY_CAP: u64 = 256 << 20;

fn request(predicates: impl IntoIterator<Item = String>) -> String {
    let constraints: Vec<_> = predicates.into_iter().map(|sql| json!({"where": sql})).collect();
    json!({"from": "t", "constraints": constraints}).to_string()
}

fn numbers(engine: Engine) -> Db {
    Db::new(engine, &format!("create table t as select n from {}", series(200)))
}

#[test]
fn the_most_constraints_are_measured() {
    for db in Engine::ALL.map(numbers) {
        let file = db.write("request.json", request((1..=100).map(|n| format!("n > {n}"))));
        let report = db.measure(&[&file]);
        assert_eq!(report["constraints"][63]["count"], 136);
        assert_eq!(report["joint"]["count"], 100);
    }
}

#[test]
fn long_and_deep_predicates_are_measured() {
    let evens = |count| (1..=count).map(|n: u32| (2 * n).to_string()).collect::<Vec<_>>();
    for db in Engine::ALL.map(numbers) {
        let predicates = [
            format!("n in ({})", evens(50_000).join(", ")),
            format!("n = {}", evens(500).join(" or n = ")),
            format!("{}n <= 100{}", "(".repeat(200), ")".repeat(200)),
            format!("n > 100 and '{}' <> ''", "a".repeat(1 << 20)),
        ];
        let report = db.measure(&[&db.write("request.json", request(predicates))]);
        for position in 0..4 {
            assert_eq!(report["constraints"][position]["count"], 100);
        }
    }
}

#[test]
fn past_a_limit_the_refusal_names_it_and_takes_little_memory() {
    let db = numbers(Engine::Sqlite);
    let aliases: String = (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let long_list = format!("n in ({}1)", "1,".repeat(1_000_000));
    let mut lists_then_too_deep = vec![format!("n in ({}1)", "1,".repeat(100_000)); 8];
    lists_then_too_deep.push("(".repeat(201));
    for (text, says) in [
        (request(lists_then_too_deep), "limit of 200 brackets"),
        (request((0..101).map(|n| format!("n > {n}"))), "limit of 100"),
        (request([format!("{long_list} or {long_list}")]), "limit of 2 MiB"),
        (request(vec![long_list; 5]), "limit of 8 MiB"),
        (request(["(".repeat(2_000_000)]), "limit of 200 brackets"),
        (format!("{{\"from\": {}", "[".repeat(1_000_000)), "limit of 64 levels"),
        (format!("from: {}", "[".repeat(1_000_000)), "limit of 64 levels"),
        ("- ".repeat(1_000_000), "limit of 64 levels"),
        (format!("{{\"from\": [{}1]}}", "{\"a\":1},".repeat(1_000_000)), "limit of 500000"),
        (format!("k0: &a0 [x]\n{aliases}"), "aliases expand past the limit"),
    ] {
        assert_refused(&db, &db.write("request", text), says);
    }
    let huge = db.write("huge", "");
    std::fs::File::create(&huge).unwrap().set_len(8 << 30).unwrap();
    assert_refused(&db, &huge, "limit of 32 MiB");
    assert_refused(&db, "/dev/zero", "limit of 32 MiB");
}

#[test]
fn a_huge_value_in_place_of_a_number_takes_little_memory() {
    let text = json!([{"type": "inferred", "estimated_survival_rate": ",".repeat(16 << 20)}]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text.to_string()).unwrap();
    let (outcome, memory) = peak_memory(&["score", file.path().to_str().unwrap()]);
    assert!(outcome.exits(2).stderr.contains("not a rate") && memory < MEMORY_CAP, "{memory}");
}

#[track_caller]
fn assert_refused(db: &Db, file: &str, says: &str) {
    let (outcome, memory) = peak_memory(&["measure", "--json", "--db", &db.url(), file]);
    let outcome = outcome.exits(2);
    let error = &outcome.json()["error"];
    assert!(error["message"].as_str().unwrap().contains(says), "{says}: {error}");
    assert_eq!(error["code"], "limit-exceeded");
    assert!(outcome.stderr.len() < 2_000 && memory < MEMORY_CAP, "{says}: {memory} bytes");
}
