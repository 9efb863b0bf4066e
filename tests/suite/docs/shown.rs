//! Holding the output that a page shows against the real one.

use std::ops::Range;

/// Whether every run of shown lines is in the real output, in order. A line of `...` parts the runs.
pub fn matches(shown: &[String], real: &str) -> bool {
    let real = stable(real);
    let mut rest = real.as_str();
    shown.split(|line| is_gap(line)).all(|run| {
        let run = stable(&run.join("\n"));
        // The space that ends a run is also the one that may begin the next.
        rest.find(&run).map(|at| rest = &rest[at + run.len() - 1..]).is_some()
    })
}

/// The shown lines, with each run replaced by the real lines that it most resembles.
pub fn updated(shown: &[String], real: &str) -> Vec<String> {
    let real: Vec<String> = real.lines().map(str::to_owned).collect();
    if !shown.iter().any(|line| is_gap(line)) {
        return real;
    }
    let runs = shown.split(|line| is_gap(line)).map(|run| {
        let text = run.concat();
        let likeness =
            |lines: &Range<usize>| strsim::sorensen_dice(&real[lines.clone()].concat(), &text);
        let all = (0..real.len()).flat_map(|start| (start..=real.len()).map(move |end| start..end));
        let near = all.filter(|lines| lines.len() <= run.len() * 2 && lines.len() * 2 >= run.len());
        near.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
            .map_or(vec![], |best| real[best].to_vec())
    });
    runs.collect::<Vec<_>>().join(&"...".to_owned())
}

fn is_gap(line: &str) -> bool {
    matches!(line.trim(), "..." | "…")
}

/// The words, between single spaces, with a `*` for each that differs from run to run.
fn stable(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_clock = |word: &str| {
        let digits = word.replace(|letter: char| letter.is_ascii_digit(), "0");
        digits.contains("0000-00-00T00:00") || digits.starts_with("00:00")
    };
    let varies = |at: usize| {
        let after = words.get(at + 1).copied().unwrap_or_default();
        is_clock(words[at])
            || (is_clock(after) && words[at].matches('-').count() == 2)
            || after.trim_end_matches([',', '.']) == "ms"
            || words[at.saturating_sub(1)] == "\"milliseconds\":"
            || words[at].contains(std::env::temp_dir().to_str().unwrap())
            || words[at].contains("/tmp/")
    };
    let masked = (0..words.len()).map(|at| if varies(at) { "*" } else { words[at] });
    masked.fold(" ".to_owned(), |text, word| text + word + " ")
}

#[test]
fn only_gaps_clocks_and_wrapping_may_differ() {
    let real = "at 2025-03-01T09:30:00Z\nrows 941 of\n2,400\nsecond\nthird in 84 ms";
    let holds = |shown: &str| matches(&shown.lines().map(str::to_owned).collect::<Vec<_>>(), real);
    assert!(holds("at 2026-01-01T00:00:00Z\nrows 941 of 2,400\n...\nthird in 9 ms"));
    assert!(!holds("rows 94"));
    assert!(!holds("rows 941 of 2,400\nthird"));
    assert!(!holds("third\n...\nsecond"));
}
