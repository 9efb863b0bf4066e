//! The benchmarks. `cargo bench` runs them all, and `cargo bench -- counts mcp` some.

mod batch;
mod counts;
mod further;
mod history;
mod inputs;
mod mcp;
mod models;
mod neighbours;
mod spanning;
mod spread;
#[path = "../../tests/suite/support/mod.rs"]
mod support;

const BENCHMARKS: [(&str, fn()); 10] = [
    ("counts", counts::run),
    ("spanning", spanning::run),
    ("further", further::run),
    ("inputs", inputs::run),
    ("neighbours", neighbours::run),
    ("batch", batch::run),
    ("models", models::run),
    ("spread", spread::run),
    ("history", history::run),
    ("mcp", mcp::run),
];

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|a| !a.starts_with('-')).collect();
    for (name, run) in BENCHMARKS {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            println!("\n## {name}\n");
            run();
        }
    }
    // It needs `scripts/trino install`, so it runs only when it is named.
    if chosen.iter().any(|choice| choice == "trino") {
        println!("\n## trino\n");
        counts::warehouse::run();
    }
}
