//! The many ways to write such a question.

use serde_json::Value;

use crate::support::{Db, Engine, Figure, Skew, assert_coherent, items, visits, wheres};

/// The same number of pages on each engine.
fn budget(db: &Db) -> [&'static str; 2] {
    ["--max-read", if db.engine() == Engine::Postgres { "10MiB" } else { "5MiB" }]
}

/// Pools and predicates whose joint is sampled, holds the truth and is within 2× of it.
const SAMPLED: [(&str, &str); 32] = [
    ("by_region", "amount > 500"),
    ("(select * from visits v, people p where p.id = v.person_id) j", "region < 5"),
    (
        "(select region, topic from (select id as person_id, region from people) p join notes using (person_id)) j",
        "topic = region",
    ),
    (
        "(with big as (select * from visits where amount > 500) select b.day, p.region from big b join people p on p.id = b.person_id) j",
        "day + region * 100 > 900",
    ),
    (
        "(select p.id, n.id as note from people p left join notes n on n.person_id = p.id and n.topic = 0) j",
        "note is null",
    ),
    (
        "(select p.region, coalesce(n.topic, 9) as topic from people p left join notes n on n.person_id = p.id and n.topic = 0) j",
        "topic = 9",
    ),
    (
        "(select a.day, b.day as other from visits a join visits b on a.person_id = b.person_id and a.id < b.id) j",
        "other - day < 300",
    ),
    ("(select v.day, n.topic from visits v join notes n on n.topic = v.amount) j", "day < 500"),
    (
        "(select p.region, g.n from people p join (select person_id, count(*) as n from visits group by 1) g on g.person_id = p.id) j",
        "n > 10",
    ),
    (
        "(select p.id, p.region, count(v.id) as n from people p left join visits v on v.person_id = p.id and v.amount > 900 group by p.id) g",
        "n = 0",
    ),
    (
        "(select person_id from visits group by person_id having max(amount) > 950) g",
        "person_id > 0",
    ),
    (
        "(select person_id, amount / 500 as half, count(*) as n from visits group by person_id, half) g",
        "n > 5",
    ),
    (
        "(select person_id, rank() over w as place from visits window w as (partition by person_id order by amount)) w",
        "place <= 3",
    ),
    (
        "(select * from (select amount, row_number() over (partition by person_id order by id) as k from visits) w where k = 1) f",
        "amount < 400",
    ),
    // Groups that no index finds.
    ("(select amount / 100 as band, count(*) as n from visits group by 1) g", "band >= 4"),
    (
        "(select amount * amount / 100000 as band, count(*) as n from visits group by 1) g",
        "n > 7000",
    ),
    ("(select distinct amount, day / 100 as era from visits) d", "era < 5"),
    (
        "(select distinct n from (select person_id, count(*) as n from notes group by 1) g) d",
        "n < 9",
    ),
    ("people", "id in (select person_id from visits group by person_id having sum(amount) > 6000)"),
    ("people", "(select count(*) from notes where person_id = people.id) > 5"),
    ("people p", "not exists (select 1 from visits where person_id = p.id and amount > 900)"),
    // Survivors too rare to meet from the pool's side.
    ("lines", "exists (select 1 from visits v where v.id = lines.visit_id and v.amount < 2)"),
    ("lines l", "l.visit_id in (select id from visits where amount = 7 or amount = 70)"),
    (
        "(select l.id from lines l, visits v where (v.id = l.visit_id and amount = 1 and quantity < 5) or (v.id = l.visit_id and amount = 2 and quantity > 1)) j",
        "id > 0",
    ),
    // An index leads to none of the rows that a LEFT JOIN pads.
    (
        "(select v.id, l.id as line from visits v left join lines l on l.visit_id = v.id and l.quantity = 1) j",
        "line is null",
    ),
    // A rewrite keeps the meaning of a name, of a division of whole numbers, and of NULL.
    (
        "(select id, amount / 200 as value from visits) j",
        "id not in (select visit_id from lines where quantity > value and visit_id between j.id - 1 and j.id + 1)",
    ),
    ("lines", "quantity >= (select count(*) / 22000 from visits)"),
    (
        "(select distinct nullif(quantity, 1) as k from lines) d",
        "k in (select nullif(quantity, 1) as k from lines where quantity < 3)",
    ),
    // A row with two matches is still one row.
    ("visits v", "exists (select 1 from lines l where l.visit_id = v.id and quantity > 0)"),
    ("visits", "amount > (select 1.5 * avg(amount) from visits)"),
    (
        "(select person_id from visits group by 1 having sum(amount) > (select sum(amount) / 8000 from visits)) g",
        "1 = 1",
    ),
    (
        "(select v.id from visits v join lines l on l.visit_id = v.id) j",
        "id in (select visit_id from lines where quantity = 5)",
    ),
];

fn database(engine: Engine) -> Db {
    let db = visits(engine, 100_000, Skew::Uniform);
    db.execute("create view by_region as select v.amount, p.region from visits v join people p on p.id = v.person_id where p.region > 1");
    db
}

fn measure(db: &Db, from: &str, predicates: &[&str]) -> Value {
    measure_by(db, from, predicates, "1")
}

fn measure_by(db: &Db, from: &str, predicates: &[&str], seed: &str) -> Value {
    let flags = ["--from", from, "--seed", seed];
    let report = db.measure(&[&flags[..], &budget(db), &wheres(predicates)].concat());
    assert_coherent(&report);
    report
}

/// One interval in twenty misses by chance, so two seeds of three must do.
fn are_sampled(db: &Db) {
    let mut wrong = Vec::new();
    for (from, predicate) in SAMPLED {
        let truth = db.count(&format!("select count(*) from {from} where {predicate}"));
        let joint = |seed| Figure::of(&measure_by(db, from, &[predicate], seed)["joint"]);
        let is_off = |joint: &Figure| {
            joint.rate_source == "estimated"
                || !joint.holds(truth)
                || !joint.is_within_a_bit_of(truth)
        };
        let off: Vec<_> = ["1", "2", "3"].into_iter().map(joint).filter(is_off).collect();
        if off.len() > 1 {
            wrong.push(format!("{from} where {predicate}: {truth}, but {off:?}"));
        }
    }
    assert!(wrong.is_empty(), "on {}:\n{}", db.engine().name(), wrong.join("\n"));
}

fn keep_the_meaning_of_null(db: &Db) {
    db.execute("update notes set person_id = null where id = 1");
    let never = "id not in (select person_id from notes)";
    let report = measure(db, "people", &[never]);
    assert_eq!(Figure::of(&report["joint"]).low, 0, "{report}");
    let nulls = db.count(&format!("select count(*) from people where ({never}) is null"));
    assert!(Figure::of(&report["constraints"][0]["null_rows"]).holds(nulls), "{report}");
}

fn stay_exact_through_an_index(db: &Db) {
    let from = "(select v.person_id, l.quantity from visits v join lines l on l.visit_id = v.id) j";
    let joint = Figure::of(&measure(db, from, &["person_id = 77", "quantity > 1"])["joint"]);
    let truth =
        db.count(&format!("select count(*) from {from} where person_id = 77 and quantity > 1"));
    assert_eq!((joint.count, joint.is_measured()), (truth, true));
}

fn find_a_rare_match_from_its_own_table(db: &Db) {
    let on = |test: &str| format!("exists (select 1 from visits where id = l.visit_id and {test})");
    let predicates = [&*on("amount < 30"), &*on("amount % 15 = 0"), "quantity > 1"];
    let report = measure(db, "lines l", &predicates);
    let truth =
        db.count(&format!("select count(*) from lines l where {}", predicates.join(" and ")));
    let joint = Figure::of(&report["joint"]);
    assert!(joint.low > 0 && joint.holds(truth) && joint.is_within_a_bit_of(truth), "{joint:?}");
    let mut singles = items(&report["constraints"]).iter().map(Figure::of);
    assert!(singles.all(|one| one.rate_source == "approximated"), "{report}");
}

/// Only a key that holds for every row spares the lookups, and a row without a key has no match.
fn trust_only_a_validated_key(db: &Db) {
    let from = "(select l.quantity from lines l join visits v on v.id = l.visit_id) j";
    let reads_visits = |rows: i64| {
        let report = measure(db, from, &["quantity > 0"]);
        assert!(Figure::of(&report["pool"]).holds(rows), "{rows}, but {}", report["pool"]);
        report["cost"]["sql"].to_string().contains("visits")
    };
    db.execute(
        "update lines set visit_id = -visit_id where id % 2 = 0;
         alter table lines add constraint known foreign key (visit_id) references visits not valid",
    );
    assert!(reads_visits(100_000));
    db.execute(
        "update lines set visit_id = null where visit_id < 0;
         alter table lines validate constraint known; vacuum full lines; vacuum analyze lines",
    );
    assert!(!reads_visits(100_000));
    db.execute(
        "create table parts(id int primary key, pad text) partition by range (id);
         create table early partition of parts for values from (1) to (30001);
         create table late partition of parts default;
         insert into parts select id, pad from visits;
         alter table lines add foreign key (visit_id) references parts; analyze",
    );
    let from = "(select l.quantity from lines l join early e on e.id = l.visit_id) j";
    let pool = Figure::of(&measure(db, from, &["quantity > 0"])["pool"]);
    assert!(pool.holds(db.count(&format!("select count(*) from {from}"))), "{pool:?}");
}

fn give_rows_to_a_judge(db: &Db) {
    let latest = "(select id, amount, row_number() over (partition by person_id order by id desc) as recency from visits) w";
    let noted = "exists (select 1 from notes where person_id = people.id and topic = 1)";
    for (from, predicate, column) in [
        (latest, "recency = 1", "id"),
        ("(select person_id, count(*) as n from visits group by 1) g", "n > 10", "person_id"),
        ("people", noted, "id"),
    ] {
        let flags = ["--from", from, "--where", predicate, "-n", "10", "--timeout", "120s"];
        let lines = db.run("sample", &[&flags[..], &budget(db)].concat()).success().stdout;
        let value = |line| {
            serde_json::from_str::<Value>(line).unwrap()[column].as_i64().unwrap().to_string()
        };
        let drawn = lines.lines().map(value).collect::<Vec<_>>().join(", ");
        let survivors =
            format!("select count(*) from {from} where {predicate} and {column} in ({drawn})");
        assert_eq!(db.count(&survivors), 10, "{from}: {lines}");
    }
}

fn are_not_stopped_by_an_audit(db: &Db) {
    for (sql, rows) in [
        ("select amount / 100, count(*) from visits where day > 500 group by 1", 10),
        (
            "select p.region, sum(v.amount) from people p join visits v on v.person_id = p.id where v.day < 200 and p.region < 4 group by 1",
            4,
        ),
    ] {
        let flags = ["--sql", sql, "--json", "--timeout", "120s"];
        let report = db.run("audit", &[&flags[..], &budget(db)].concat()).success().json();
        assert_ne!(report["action"]["level"], "do-not-execute", "{sql}: {}", report["scorecard"]);
        assert_eq!(report["joint"]["count"], rows, "{sql}");
    }
}

fn say_in_a_dry_run_what_they_will_read(db: &Db) {
    let flags = ["--from", "by_region", "--where", "amount > 5", "--dry-run", "--json"];
    let plan = db.run("measure", &[&flags[..], &budget(db)].concat()).success().json();
    let walks = |step: &Value| step["description"].as_str().unwrap().contains("follow their keys");
    assert!(items(&plan["steps"]).iter().any(walks), "{plan}");
    let most = if db.engine() == Engine::Postgres { 10 << 20 } else { 5 << 20 };
    assert!(plan["max_bytes"].as_u64().unwrap() <= most);
}

fn on_each_engine(check: fn(&Db)) {
    Engine::ALL.into_iter().for_each(|engine| check(&database(engine)));
}

#[test]
fn each_is_sampled_on_sqlite() {
    are_sampled(&database(Engine::Sqlite));
}

#[test]
fn each_is_sampled_on_postgres() {
    are_sampled(&database(Engine::Postgres));
}

#[test]
fn an_index_keeps_a_join_exact() {
    on_each_engine(stay_exact_through_an_index);
}

#[test]
fn a_rare_match_is_found() {
    on_each_engine(find_a_rare_match_from_its_own_table);
}

#[test]
fn rows_are_drawn() {
    on_each_engine(give_rows_to_a_judge);
}

#[test]
fn an_audit_lets_them_run() {
    on_each_engine(are_not_stopped_by_an_audit);
}

#[test]
fn a_dry_run_shows_the_walk() {
    on_each_engine(say_in_a_dry_run_what_they_will_read);
}

#[test]
fn null_keeps_its_meaning() {
    on_each_engine(keep_the_meaning_of_null);
}

#[test]
fn only_a_validated_key_is_trusted() {
    trust_only_a_validated_key(&database(Engine::Postgres));
}

/// It may give several rows for one, which no walk would see.
#[test]
fn a_function_among_the_outputs_is_not_walked() {
    let from = "(select unnest(array[1, 2, 3]) as k, v.amount from visits v join people p on p.id = v.person_id) j";
    let report = measure(&database(Engine::Postgres), from, &["amount >= 0"]);
    assert!(Figure::of(&report["pool"]).holds(300_000));
}
