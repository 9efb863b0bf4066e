//! Random databases. Each has a table `t`, the tables around it, and views with `t`'s columns.

use super::dice::Dice;
use crate::support::{Engine, series};

/// What every pool has, so that any predicate fits any of them.
const COLUMNS: &str = "id, parent_id, a, b, c, s, name, body";
const PARENTS: u64 = 2_000;

/// Each is a view, and may also be given to `--from` as it stands.
pub const SELECTS: [(&str, &str); 14] = [
    ("filtered", "select * from t where b <> 1"),
    ("nested", "select * from filtered where c is not null"),
    ("with_parent", "select t.* from t join parent p on p.id = t.parent_id where p.kind < 5"),
    ("with_children", "select t.* from t join child k on k.t_id = t.id"),
    ("left_joined", "select t.* from t left join child k on k.t_id = t.id and k.qty = 1"),
    ("crossed", "select t.* from t, few"),
    ("childless", "select * from t where id not in (select t_id from child)"),
    ("doubled", "select * from t where a = 1 union all select * from t where b < 3"),
    ("merged", "select * from t where a = 1 union select * from t where c = 1"),
    ("first_rows", "select * from t order by id limit 5000"),
    ("common", "with x as (select * from t where a <> 2) select x.* from x join x y using (id)"),
    (
        "grouped",
        "select min(id) as id, parent_id, max(a) as a, cast(count(*) as int) as b, min(c) as c, min(s) as s, \
         min(s) as name, min(s) as body from t group by parent_id",
    ),
    ("different", "select distinct a as id, a as parent_id, a, b, c, s, name, s as body from t"),
    (
        "ranked",
        "select id, parent_id, a, \
         cast(row_number() over (partition by parent_id order by id) as int) as b, c, s, name, body from t",
    ),
];

const INDEXES: [&str; 9] = [
    "create index by_a on t(a)",
    "create index by_b_and_c on t(b, c desc)",
    "create index by_parent on t(parent_id)",
    "create index by_name on t(name)",
    "create index by_some_s on t(s) where a = 1",
    "create index by_lower_s on t(lower(s))",
    "create unique index by_id on t(id)",
    "create index child_by_t on child(t_id)",
    "create index parent_by_kind on parent(kind)",
];
const POSTGRES_INDEXES: [&str; 8] = [
    "create index hashed on t using hash(c)",
    "create index summarised on t using brin(id, a)",
    "create index inverted on t using gin((array[a, b]))",
    "create index ranged on t using gist(int4range(c, c + 2))",
    "create index prefixed on t using spgist(s)",
    "create index patterned on t(s text_pattern_ops)",
    "create index covering on t(c) include (a, b)",
    "create index bytewise on t(name collate \"C\")",
];
const SQLITE_INDEXES: [&str; 4] = [
    "create index covering on t(c, a, b)",
    "create index folded on t(s collate nocase)",
    "create index bytewise on t(name collate binary)",
    "create unique index named on t(name collate binary, id)",
];

/// They come after the statistics and the vacuum, so both are out of date.
const CHANGES: [&str; 8] = [
    "update t set a = b where id % 50 = 0",
    "update t set c = 1, s = 'v1' where id % 7 = 0",
    "delete from t where id % 1000 < 300",
    "delete from t where a = 1",
    "delete from t where id > 500",
    "delete from child where t_id % 3 = 0",
    "update parent set kind = 1 where id % 2 = 0",
    "insert into few values (null)",
];

/// Letter case doesn't count in it, where the server has ICU.
const POSTGRES_COLLATION: &str = "do $$ begin
    create collation nocase (provider = icu, locale = '@colStrength=secondary', deterministic = false);
    exception when others then create collation nocase from \"C\"; end $$";

/// The statements that make a database.
pub fn schema(engine: Engine, dice: &mut Dice) -> String {
    let rows = dice.pick(&[0, 1, 60, 3_000, 8_000, 8_000, 20_000, 20_000, 20_000, 40_000]);
    let (mut statements, own_indexes) = match engine {
        Engine::Postgres => (postgres_table(dice), &POSTGRES_INDEXES[..]),
        Engine::Sqlite => (sqlite_table(dice), &SQLITE_INDEXES[..]),
    };
    let (values, late) = (row(engine, dice), dice.pick(&[0, 0, 0, rows / 10, rows - rows / 50]));
    let insert = |which: &str| {
        let (series, early) = (series(rows), rows - late);
        format!(
            "insert into t({COLUMNS}, pad) select {values} from {series} where n {which} {early}"
        )
    };
    statements.push(insert("<="));
    statements.extend(neighbours(dice, rows));
    statements.extend(dice.some(2, &INDEXES));
    statements.extend(dice.some(3, own_indexes));
    statements.extend(SELECTS.map(|(name, select)| format!("create view {name} as {select}")));
    statements.extend((!dice.one_in(4)).then(|| "vacuum".to_owned()));
    statements.extend((!dice.one_in(4)).then(|| "analyze".to_owned()));
    statements.push(insert(">"));
    statements.extend(dice.some(4, &CHANGES));
    statements.extend(dice.some(5, &["analyze"]));
    statements.join(";\n") + ";"
}

fn columns(dice: &mut Dice) -> String {
    let collation = dice.pick(&["", " collate nocase"]);
    format!("parent_id int, a int, b int, c int, s text, name text{collation}, body text, pad text")
}

fn postgres_table(dice: &mut Dice) -> Vec<String> {
    let (columns, key) = (columns(dice), dice.pick(&["", " not null", " primary key"]));
    let table = format!("create table t(id int{key}, {columns})");
    let partitioned = |by: &str, bounds: &[&str]| {
        let part = |(at, bound)| format!("; create table t{at} partition of t {bound}");
        let parts: String = bounds.iter().enumerate().map(part).collect();
        format!("{table} partition by {by}{parts}")
    };
    let table = match dice.below(8) {
        0 => partitioned(
            "range(id)",
            &["for values from (0) to (2000)", "for values from (2000) to (9000)", "default"],
        ),
        1 => partitioned(
            "hash(id)",
            &[
                "for values with (modulus 2, remainder 0)",
                "for values with (modulus 2, remainder 1)",
            ],
        ),
        // The child repeats keys of its parent, and neither one's index stops it.
        2 => format!(
            "{table}; create table old_t() inherits (t); insert into old_t(id, parent_id, a, b, c, s) \
             select n, n % 9, n % 3, 1, 2, 'v1' from {}",
            series(2_500)
        ),
        3 => format!("{table} with (fillfactor = 30)"),
        _ => table.clone(),
    };
    // Long values stay as they are, out of line.
    let external = "alter table t alter body set storage external";
    vec![POSTGRES_COLLATION.to_owned(), table, external.to_owned()]
}

fn sqlite_table(dice: &mut Dice) -> Vec<String> {
    let (id, rest) = dice.pick(&[
        ("int", ")"),
        ("int", ", rowid text)"),
        ("int primary key", ")"),
        ("integer primary key", ")"),
        ("integer primary key", ") strict"),
        ("integer primary key desc", ")"),
        ("int primary key", ") without rowid"),
        ("real primary key", ") without rowid"),
        ("int", ", primary key (id desc)) without rowid"),
        ("int", ", primary key (name, id)) without rowid"),
        ("int", ", primary key (name collate binary, id)) without rowid"),
        ("int", ", primary key (name collate nocase, id desc)) without rowid"),
    ]);
    let page_bytes = dice.pick(&[1024, 4096, 4096, 4096, 16384]);
    let mut statements = vec![format!("pragma page_size = {page_bytes}")];
    statements.extend(dice.some(
        6,
        &["pragma encoding = 'UTF-16le'", "pragma auto_vacuum = full", "pragma journal_mode = wal"],
    ));
    statements.push(format!("create table t(id {id}, {}{rest}", columns(dice)));
    statements
}

/// The values of row `n`.
fn row(engine: Engine, dice: &mut Dice) -> String {
    let id = dice.pick(&["n", "n", "n * 3", "case when n % 100 = 0 then n + 1000000 else n end"]);
    let parent = dice.pick(&["n * 7919 % 2003", "n / 20", "2000 / (1 + n * 31 % 997)"]);
    let [a, b, c, s] = [(); 4].map(|()| number(dice));
    let name = "case when n % 3 = 0 then 'N' else 'n' end || (n * 13 % 500)";
    let long = match engine {
        Engine::Postgres => "repeat('0', 9000)",
        Engine::Sqlite => "hex(zeroblob(4500))",
    };
    let every = dice.pick(&[40, 400, 1_000_000, 1_000_000]);
    let body = format!("case when n % {every} = 0 then {long} else '' end || (n % 7)");
    let pad = "x".repeat(dice.pick(&[0, 60, 200]));
    format!("{id}, {parent}, {a}, {b}, {c}, 'v' || ({s}), {name}, {body}, '{pad}'")
}

/// A small number for row `n`: cyclic, scattered, in runs, skewed, or in one pocket.
fn number(dice: &mut Dice) -> String {
    let size = dice.pick(&[2, 7, 40, 1000]);
    let value = match dice.below(5) {
        0 => format!("n % {size}"),
        1 => format!("n * 7919 % 10007 % {size}"),
        2 => format!("n / {}", 20_000 / size),
        3 => format!("{size} / (1 + n * 31 % 997)"),
        _ => format!("case when n between {size} and {} then 1 else 0 end", size + 30),
    };
    match dice.pick(&[0, 0, 1, 3, 3, 50, 50]) {
        0 => value,
        every => format!("case when n % {every} <> 0 then {value} end"),
    }
}

/// The tables that `t` is joined with: one that it points at, one that points at it, a tiny one.
fn neighbours(dice: &mut Dice, rows: u64) -> [String; 3] {
    let note = "y".repeat(dice.pick(&[0, 0, 400]));
    let t_id =
        dice.pick(&["n", "n / 3", "n * 7919 % 10007", "case when n % 4 = 0 then 77 else n end"]);
    [
        format!(
            "create table parent(id integer primary key, kind int, note text); \
             insert into parent select n, n % 9, '{note}' from {}",
            series(PARENTS)
        ),
        format!(
            "create table child(t_id int not null, qty int); \
             insert into child select {t_id}, n % 4 from {}",
            series(dice.pick(&[rows / 10, rows]))
        ),
        "create table few(a int); insert into few values (1), (3), (3)".to_owned(),
    ]
}
