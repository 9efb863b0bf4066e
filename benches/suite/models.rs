//! `audit FOLDER` on as many models as a large dbt project has, over one connection.

use std::fs;
use std::time::Instant;

use crate::batch::shop;
use crate::support::Engine;

const ORDERS: u64 = 1_000;
const MODELS: usize = 200;

pub fn run() {
    println!("{MODELS} files, each a query of the audit fixture, on a shop of {ORDERS} orders.\n");
    println!("| Engine | Models | Seconds | Statements sent | MiB read |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for engine in Engine::ALL {
        let (db, cases) = (shop::shop(engine, ORDERS), shop::cases(engine));
        fs::create_dir(db.folder().join("models")).unwrap();
        // Evenly from all the cases, so that the correct and the faulty both have their share.
        for model in 0..MODELS {
            db.write(&format!("models/{model}.sql"), &cases[model * cases.len() / MODELS].sql);
        }
        let start = Instant::now();
        let outcome = db.run("audit", &["models", "--json"]);
        let (seconds, entries) = (start.elapsed().as_secs_f64(), outcome.success().json());
        let entries = entries.as_array().unwrap();
        assert_eq!(entries.iter().filter(|entry| entry["outcome"] == "pass").count(), MODELS);
        let total =
            |key| entries.iter().filter_map(|entry| entry["cost"][key].as_u64()).sum::<u64>();
        let mebibytes = total("bytes_read") as f64 / f64::from(1 << 20);
        let (engine, statements) = (engine.name(), total("statements"));
        println!("| {engine} | {MODELS} | {seconds:.1} | {statements} | {mebibytes:.0} |");
    }
}
