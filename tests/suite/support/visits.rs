//! Generated tables of people, their visits, the visits' lines and notes on the people, and
//! questions that span them.

use super::{Db, Engine, series};

/// How visits and notes are spread over people. The two have different busy people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skew {
    Uniform,
    /// The k-th busiest has about 1/k of what the busiest has.
    Zipf,
    /// One has two fifths.
    OneHot,
}

impl Skew {
    pub const ALL: [Self; 3] = [Self::Uniform, Self::Zipf, Self::OneHot];

    /// A person's id from the random numbers `x` and `y`. `stride` scatters the busy ones.
    fn person(self, people: u64, stride: u64) -> String {
        let band = format!("(1 << cast(y % {} as int))", people.ilog2());
        let rank = match self {
            Self::Uniform => "x".to_owned(),
            Self::Zipf => format!("({band} + x % {band})"),
            Self::OneHot => "(case when y % 5 < 2 then 7 else x end)".to_owned(),
        };
        format!("1 + {rank} % {people} * {stride} % {people}")
    }
}

/// A pool and its predicates.
pub struct Spanning {
    pub kind: &'static str,
    pub from: &'static str,
    pub predicates: &'static [&'static str],
}

impl Spanning {
    pub fn condition(&self) -> String {
        self.predicates.iter().map(|sql| format!("({sql})")).collect::<Vec<_>>().join(" and ")
    }
}

const LOOKUPS: &str = "(select l.quantity, v.amount, v.day, p.region from lines l \
    join visits v on v.id = l.visit_id join people p on p.id = v.person_id) j";
const MANY: &str = "(select v.amount, n.topic, p.region from people p \
    join visits v on v.person_id = p.id join notes n on n.person_id = p.id) j";
const BY_PERSON: &str = "(select person_id, count(*) as n, sum(amount) as spent from visits \
    where day >= 100 group by person_id) g";
const LATEST: &str = "(select *, row_number() over (partition by person_id order by day desc, id) \
    as recency from visits) w";

const fn question(
    kind: &'static str,
    from: &'static str,
    predicates: &'static [&'static str],
) -> Spanning {
    Spanning { kind, from, predicates }
}

pub const SPANNING: [Spanning; 12] = [
    question("Lookups", LOOKUPS, &["quantity > 2", "amount > 300"]),
    question("Lookups", LOOKUPS, &["day >= 500", "region < 7"]),
    question("Many-to-many", MANY, &["amount > 500", "topic = 1"]),
    question("Many-to-many", MANY, &["region <> 3", "topic > 0"]),
    question(
        "EXISTS and IN",
        "people",
        &[
            "region < 3",
            "exists (select 1 from notes n where n.person_id = people.id and topic < 2)",
        ],
    ),
    question(
        "EXISTS and IN",
        "people",
        &[
            "id in (select v.person_id from visits v join lines l on l.visit_id = v.id where quantity > 4 and amount > 700)",
        ],
    ),
    question("Groups", BY_PERSON, &["n >= 2", "spent > 900"]),
    question(
        "Groups",
        "(select visit_id, sum(quantity) as units from lines group by 1) g",
        &["units > 6"],
    ),
    question(
        "DISTINCT",
        "(select distinct person_id from visits where amount > 900) d",
        &["person_id % 2 = 0"],
    ),
    question(
        "DISTINCT",
        "(select distinct v.id from visits v join lines l on l.visit_id = v.id where day < 300 and quantity = 1) d",
        &["id > 0"],
    ),
    question("Latest row", LATEST, &["recency = 1", "amount < 600"]),
    question("Latest row", LATEST, &["recency <= 2", "day >= 200"]),
];

/// A tenth as many people as visits, half as many notes, and twice as many lines. A visit takes
/// about 100 bytes.
pub fn visits(engine: Engine, visits: u64, skew: Skew) -> Db {
    let people = visits / 10;
    // The offsets keep each step from being worked out again wherever it is used.
    let random = |rows: u64, salt: u64| {
        let numbers = match engine {
            Engine::Postgres => format!("(select generate_series(1, {rows}::int8) n) numbers"),
            Engine::Sqlite => series(rows),
        };
        let steps = [
            &format!("n, (n + {salt}) * 2654435761 % 2147483647 as w"),
            "n, (w * w + n) % 2147483629 as x",
            "n, x, (x * x + n) % 2147483587 as y",
            "n, x, y / 1000 as y, y % 1000 as z",
        ];
        let step =
            |from, list: &&str| format!("(select {list} from {from} limit {rows} offset 0) step");
        steps.iter().fold(numbers, step)
    };
    let (unlogged, finish) = match engine {
        // Vacuum vouches only for rows whose commit has reached the disk.
        Engine::Postgres => ("unlogged", "checkpoint; vacuum analyze"),
        Engine::Sqlite => ("", "analyze"),
    };
    let pad = "x".repeat(60);
    let setup = format!(
        "create {unlogged} table people(id integer primary key, region int, pad text);
         insert into people select n, x % 10, '{pad}' from {};
         create {unlogged} table visits(id integer primary key, person_id int, day int, amount int, pad text);
         insert into visits select n, {}, (n - 1) * 1000 / {visits}, z, '{pad}' from {};
         create {unlogged} table notes(id integer primary key, person_id int, topic int, pad text);
         insert into notes select n, {}, z % 4, '{pad}' from {};
         create {unlogged} table lines(id integer primary key, visit_id int, quantity int, pad text);
         insert into lines select n, 1 + (n - x % 2) / 2 % {visits}, 1 + z % 5, '{}' from {};
         create index visits_person on visits(person_id);
         create index notes_person on notes(person_id);
         create index lines_visit on lines(visit_id); {finish}",
        random(people, 1_000_003),
        skew.person(people, 7_919),
        random(visits, 0),
        skew.person(people, 104_729),
        random(visits / 2, 2_000_003),
        &pad[..30],
        random(visits * 2, 3_000_017),
    );
    Db::new(engine, &setup)
}
