//! Time and memory of `spread` on a million responses, and on a tenth of them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::support::{Folder, peak_memory};

const LABELS: [&str; 5] = ["billing", "outage", "meter", "tariff", "repair"];
const WORDINGS: usize = 4;
const RUNS: usize = 10;
const SIZES: [usize; 2] = [100_000, 1_000_000];
const TARGET_SECONDS: f64 = 5.0;
/// The fastest of these counts, as the rest is noise from the machine.
const TRIES: usize = 3;

pub fn run() {
    println!("| Responses | File | Texts | Time | Memory | Under {TARGET_SECONDS} s |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let folder = Folder::new();
    let path = folder.path().join("responses");
    for (csv, all_differ) in [(false, false), (false, true), (true, false)] {
        for responses in SIZES {
            write(&path, responses, csv, all_differ);
            let tries = (0..TRIES).map(|_| time(&path, responses));
            let (seconds, memory) = tries.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            println!(
                "| {responses} | {}, {} MiB | {} | {seconds:.2} s | {} MiB | {} |",
                if csv { "CSV" } else { "JSON Lines" },
                path.metadata().unwrap().len() >> 20,
                if all_differ { "all different" } else { "repeated" },
                memory >> 20,
                if seconds < TARGET_SECONDS { "yes" } else { "no" },
            );
        }
    }
}

fn time(path: &Path, responses: usize) -> (f64, u64) {
    let start = Instant::now();
    let args = ["spread", path.to_str().unwrap(), "--labels", &LABELS.join(","), "--json"];
    let (outcome, memory) = peak_memory(&args);
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(outcome.success().json()["wordings"][0]["rows"], responses / WORDINGS / RUNS);
    (seconds, memory)
}

fn write(path: &Path, responses: usize, csv: bool, all_differ: bool) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    if csv {
        writeln!(file, "wording,row,run,response,truth,tokens_in,tokens_out").unwrap();
    }
    for line in 0..responses {
        // A whole run at a time, as a judge's answers arrive.
        let rows = responses / WORDINGS / RUNS;
        let (row, run, wording) = (line % rows, line / rows % RUNS, line / rows / RUNS);
        let truth = LABELS[row % LABELS.len()];
        let said = [truth, truth, LABELS[line % 3], "something else"][random.random_range(0..4)];
        let reference = if all_differ { line } else { random.random_range(0..3) };
        let response = format!("This ticket seems to be about {said}, see note {reference}.");
        let text = if csv {
            format!("wording {wording},{row},{run},\"{response}\",{truth},40,12")
        } else {
            let wording = format!("wording {wording}");
            json!({"wording": wording, "row": row, "run": run, "response": response,
                   "truth": truth, "tokens_in": 40, "tokens_out": 12})
            .to_string()
        };
        writeln!(file, "{text}").unwrap();
    }
    file.flush().unwrap();
}
