//! Random requests and budgets, for the databases of `schema`.

use super::dice::Dice;
use super::schema::SELECTS;
use crate::support::Engine;

const KIB: u64 = 1 << 10;
/// No generated database comes near it, so every figure must be exact.
pub const AMPLE: u64 = 16 << 30;

pub struct Request {
    pub question: Question,
    pub budget: u64,
    pub method: &'static str,
    seed: u32,
}

pub enum Question {
    /// The pool is always called `r`.
    Measure {
        from: String,
        predicates: Vec<String>,
    },
    Audit {
        query: String,
    },
}

impl Request {
    pub fn new(engine: Engine, dice: &mut Dice) -> Self {
        let predicates: Vec<_> =
            (0..dice.pick(&[1, 1, 2, 2, 3, 4])).map(|_| predicate(engine, dice, 2)).collect();
        let question = if dice.one_in(6) {
            Question::Audit { query: query(dice, &predicates[..predicates.len().min(2)]) }
        } else {
            Question::Measure { from: format!("{} r", pool(dice)), predicates }
        };
        let method = match dice.below(12) {
            0 => "sample",
            1 => "planner",
            2 => "exact",
            _ => "auto",
        };
        let budget = match dice.pick(&[128, 256, 512, 512, 1024, 1024, 2048, 4096, 0]) {
            0 => AMPLE,
            kibibytes => kibibytes * KIB,
        };
        Self { question, budget, method, seed: dice.below(1000) }
    }

    /// The binary's arguments, but for `--db`.
    pub fn args(&self) -> Vec<String> {
        let mut args = match &self.question {
            Question::Audit { query } => vec!["audit", "--sql", query],
            Question::Measure { from, predicates } => {
                [vec!["measure", "--from", from], crate::support::wheres(predicates)].concat()
            }
        };
        let (budget, seed) = (format!("{}KiB", self.budget / KIB), self.seed.to_string());
        args.extend(["--max-read", &budget, "--method", self.method, "--seed", &seed]);
        // So that the figures don't depend on how busy the machine is.
        args.extend(["--timeout", "120s", "--json"]);
        args.into_iter().map(str::to_owned).collect()
    }
}

fn pool(dice: &mut Dice) -> String {
    let (view, select) = dice.pick(&SELECTS);
    match dice.below(5) {
        0 => view.to_owned(),
        1 => format!("({select})"),
        _ => "t".to_owned(),
    }
}

/// A query whose rows are the entities that an audit of it counts.
fn query(dice: &mut Dice, predicates: &[String]) -> String {
    let condition = format!("({})", predicates.join(") and ("));
    let key = dice.pick(&["id", "name", "parent_id", "name, id"]);
    match dice.below(4) {
        0 => format!("select distinct {key} from t r where {condition}"),
        1 => format!("select {key}, count(*) from t r where {condition} group by {key}"),
        _ => format!("select * from t r where {condition}"),
    }
}

fn predicate(engine: Engine, dice: &mut Dice, depth: u32) -> String {
    let [x, y] = [(); 2].map(|()| dice.pick(&["a", "b", "c"]));
    let (value, row) = (dice.pick(&[0, 1, 1, 2, 3, 6, 39, 500]), dice.pick(&[1, 50, 2_900]));
    let compare = dice.pick(&["=", "=", "=", "<>", "<", ">="]);
    let not = dice.pick(&["", "", "not "]);
    match dice.below(if depth == 0 { 20 } else { 23 }) {
        0..=4 => format!("{x} {compare} {value}"),
        5 => format!("{x} {compare} {y}"),
        6 => format!("{x} is {not}null"),
        7 => format!("{x} {not}in ({value}, {})", dice.pick(&["5", "null"])),
        8 => format!("id between {row} and {}", row + value * dice.pick(&[1, 30])),
        9 => format!("parent_id {compare} {value}"),
        10 => format!("{} {compare} 'v{value}'", dice.pick(&["s", "lower(s)"])),
        11 => format!("s {not}like 'v{value}%'"),
        12 => format!("name {compare} '{}{value}'", dice.pick(&["n", "N"])),
        13 => format!("body {not}like '%{}'", value % 7),
        14 => format!("coalesce({x}, 0) + {y} {compare} {value}"),
        15 if engine == Engine::Postgres && dice.one_in(2) => {
            format!("array[a, b] @> array[{value}]")
        }
        15 if engine == Engine::Postgres => format!("int4range(c, c + 2) @> {value}"),
        // SQLite takes any value for a condition, and compares text with numbers.
        15 => dice.pick(&["a", "b - 1", "body", "c = '1'", "s > 5", "c / 2.0"]).to_owned(),
        16..=19 => subquery(dice, x, value, not),
        20 => format!("not ({})", predicate(engine, dice, depth - 1)),
        _ => {
            let [left, right] = [(); 2].map(|()| predicate(engine, dice, depth - 1));
            format!("{left} {} {right}", dice.pick(&["and", "or"]))
        }
    }
}

fn subquery(dice: &mut Dice, x: &str, value: u32, not: &str) -> String {
    match dice.below(8) {
        0 => format!("{x} {not}in (select a from few)"),
        1 => format!("{not}exists (select 1 from few f where f.a = r.id % 5 + {value})"),
        2 => format!("parent_id {not}in (select id from parent where kind = {value})"),
        3 => format!("(select kind from parent p where p.id = r.parent_id) = {value}"),
        4 => format!("id {not}in (select t_id from child where qty = {value})"),
        5 => format!("id in (select id from t where body like '%{}')", value % 7),
        6 => format!("{x} > (select avg({x}) from t)"),
        _ => format!(
            "id in (select k.t_id from child k join t u on u.id = k.t_id \
             join parent p on p.id = u.parent_id where p.kind <> {value})"
        ),
    }
}
