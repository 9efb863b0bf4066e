//! A generated table of sales, skewed and correlated, and requests on it whose truth is known.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::support::{Db, Engine, series};

/// From most rows to one in a hundred thousand. Only `customer` has an index.
pub const PREDICATES: [&str; 24] = [
    "day >= 700",
    "region = 0",
    "product < 10",
    "channel = 2",
    "refund is not null",
    "day between 200 and 260",
    "day < 500",
    "region in (3, 4, 5)",
    "region <> 1",
    "store < 35",
    "store % 10 = 0",
    "product = 0",
    "product > 500",
    "product between 20 and 60",
    "channel = 0",
    "channel <> 1",
    "refund > 100",
    "store = 41",
    "product + day > 1500",
    "region = 19",
    "day = 815",
    "product = 343",
    "customer = 1234",
    "customer between 20000 and 20019",
];

/// The predicate that only a pocket meets.
const POCKET: usize = 21;
const POCKET_ROWS: u64 = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// In the order of its days.
    Plain,
    /// In the order of its regions and stores.
    Ordered,
    /// With 800 more bytes in a row.
    Wide,
    /// With all of one product's rows together, and no index to find them.
    Pocket,
}

pub struct Sales {
    pub db: Db,
    pub rows: u64,
    shape: Shape,
    /// How many rows meet just each set of predicates, which has a bit for each.
    patterns: Vec<(u32, i64)>,
}

impl Sales {
    pub fn new(engine: Engine, rows: u64, shape: Shape) -> Self {
        Self::on(Db::new(engine, ""), rows, shape, |db| db.execute(&setup(engine, rows, shape)))
    }

    /// `fill` makes the table.
    pub fn on(db: Db, rows: u64, shape: Shape, fill: impl FnOnce(&Db)) -> Self {
        fill(&db);
        let bit = |(at, sql)| format!("case when {sql} then {} else 0 end", 1 << at);
        let pattern = PREDICATES.iter().enumerate().map(bit).collect::<Vec<_>>().join(" + ");
        let tally = db.session().rows(&format!("select {pattern}, count(*) from sales group by 1"));
        let patterns = tally.iter().map(|row| (row[0].parse().unwrap(), row[1].parse().unwrap()));
        Self { patterns: patterns.collect(), db, rows, shape }
    }

    /// The table's size, without its index.
    pub fn bytes(&self) -> u64 {
        self.db.count(match self.db.engine() {
            Engine::Postgres => "select pg_relation_size('sales')",
            Engine::Sqlite => "select sum(pgsize) from dbstat where name = 'sales'",
        }) as u64
    }

    pub fn truth(&self, predicates: &[usize]) -> i64 {
        let wanted: u32 = predicates.iter().map(|at| 1 << at).sum();
        let meeting = self.patterns.iter().filter(|(pattern, _)| pattern & wanted == wanted);
        meeting.map(|(_, rows)| rows).sum()
    }

    /// Seeded requests of four, three and five predicates in turn, which some row meets.
    pub fn requests(&self, count: usize) -> Vec<Vec<usize>> {
        let request = |number: usize| {
            let mut random = ChaCha8Rng::seed_from_u64(number as u64);
            let mut all: Vec<usize> = (0..PREDICATES.len()).collect();
            loop {
                all.shuffle(&mut random);
                let request = &all[..[4, 3, 5][number % 3]];
                let is_apt = self.shape != Shape::Pocket || request.contains(&POCKET);
                if is_apt && self.truth(request) > 0 {
                    return request.to_vec();
                }
            }
        };
        (0..count).map(request).collect()
    }
}

/// The figures that a request asks for: its singles, its pairs and its joint.
pub fn figures(request: &[usize]) -> Vec<Vec<usize>> {
    let singles = request.iter().map(|&a| vec![a]);
    let pairs = request.iter().enumerate();
    let pairs = pairs.flat_map(|(at, &a)| request[at + 1..].iter().map(move |&b| vec![a, b]));
    singles.chain(pairs).chain([request.to_vec()]).collect()
}

pub fn conjunction(predicates: &[usize]) -> String {
    predicates.iter().map(|&at| format!("({})", PREDICATES[at])).collect::<Vec<_>>().join(" and ")
}

fn setup(engine: Engine, rows: u64, shape: Shape) -> String {
    let (unlogged, numbers, finish) = match engine {
        Engine::Postgres => {
            let numbers = format!("(select generate_series(1, {rows}::int8) n) numbers");
            ("unlogged", numbers, "vacuum analyze sales")
        }
        Engine::Sqlite => ("", series(rows), "analyze"),
    };
    let (pad_column, pad) = match shape {
        Shape::Wide => (", pad text", format!(", '{}'", "x".repeat(800))),
        _ => ("", String::new()),
    };
    let rows = rows_from(numbers, rows, shape, (&format!("limit {rows} offset 0"), &pad));
    format!(
        "create {unlogged} table sales(customer int, day smallint, region smallint, store smallint,
             product smallint, channel smallint, refund smallint{pad_column});
         insert into sales {rows};
         create index by_customer on sales(customer); {finish}"
    )
}

/// Every engine gets the same rows, from whole-number arithmetic alone. `fence` keeps each step
/// from being worked out again wherever it is used, and `more` adds outputs.
pub fn rows_from(numbers: String, rows: u64, shape: Shape, (fence, more): (&str, &str)) -> String {
    let steps = [
        "n, n * 2654435761 % 2147483647 as w",
        "n, (w * w + n) % 2147483629 as x",
        "n, x, (x * x + n) % 2147483587 as y",
        &format!(
            "n, x / 1000 as x, y / 1000 as y, y % 1000 as z, (n - 1) * 1000 / {rows} as day, \
             (x % 1000) * (x % 1000) / 50000 as region"
        ),
    ];
    let step = |from, list: &&str| format!("(select {list} from {from} {fence}) step");
    let from = steps.iter().fold(numbers, step);

    let mut product = "z * z * z / 1000000".to_owned();
    let mut order = "";
    match shape {
        Shape::Plain | Shape::Wide => {}
        Shape::Ordered => order = "order by 4",
        Shape::Pocket => {
            let (first, last) = (rows * 3 / 4, rows * 3 / 4 + POCKET_ROWS - 1);
            product = format!(
                "case when n between {first} and {last} then 343 \
                 else coalesce(nullif({product}, 343), 344) end"
            );
        }
    }
    format!(
        "select region * 5000 + x % 5000, day, region, region * 10 + (y % 100) * (y % 100) / 1000,
             {product},
             case when y / 100 % 1000 < day then 2 else region % 2 end,
             case when x / 5000 % 100 < 2 + z * z / 50000 then z / 4 + y % 20 end{more}
         from {from} {order}"
    )
}
