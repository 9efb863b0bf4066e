//! A spread in words and tables.

use super::{Cell, Column, Format, Notice, Page, Style, Table, Tone};
use crate::model::{
    Comparison, Disagreement, Significance, Spread, SpreadFigure, WordingSpread, words,
};

/// A figure's name, its decimal places, and where to find it.
type Shown = (&'static str, usize, fn(&WordingSpread) -> Option<f64>);

const FIGURES: [Shown; 7] = [
    ("distinct", 2, |wording| wording.distinct),
    ("top_share", 4, |wording| wording.top_share),
    ("unlabeled", 4, |wording| Some(wording.unlabeled)),
    ("hit_rate", 4, |wording| wording.hit_rate),
    ("band", 4, |wording| wording.band),
    ("in", 1, |wording| wording.tokens_in),
    ("out", 1, |wording| wording.tokens_out),
];

impl Spread {
    /// The spread as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => super::json(self),
            Format::Brief => self.sentences().map(|line| words::plain(&line) + "\n").collect(),
            _ => self.page().render(format, style),
        }
    }

    fn page(&self) -> Page {
        let most = |of: fn(&WordingSpread) -> u64| self.wordings.iter().map(of).max().unwrap_or(0);
        let sizes = [
            words::plural(self.wordings.len() as u64, "wording"),
            words::plural(most(|wording| wording.rows), "row"),
            words::plural(most(|wording| wording.runs), "run"),
        ];
        let mut page = Page::new("The judge's spread", sizes.join(", "));
        page.notices(self.notes.iter().map(|note| Notice::new(Tone::Note, "note", note)));
        page.table(self.figures());
        if !self.comparisons.is_empty() {
            page.heading("Differences, the first wording minus the second");
            page.table(self.differences());
        }
        if !self.disagreements.is_empty() {
            page.heading("Where the judge disagrees with itself most");
            let columns = [Column::text("Wording"), Column::text("Row"), Column::number("Texts")];
            let mut table = Table::new(columns.into_iter().chain([Column::text("Labels")]));
            for row in &self.disagreements {
                let cells =
                    [row.wording.clone(), row.row.clone(), words::whole(row.distinct), labels(row)];
                table.row(cells.map(Cell::from));
            }
            page.table(table);
        }
        page
    }

    /// A line for each wording, and a column for each figure that any of them has.
    fn figures(&self) -> Table {
        let known =
            || FIGURES.iter().filter(|(.., of)| self.wordings.iter().any(|w| of(w).is_some()));
        let names = known().map(|(name, ..)| Column::number(*name));
        let mut table = Table::new([Column::text("Wording")].into_iter().chain(names));
        for wording in &self.wordings {
            let cells = known().map(|(_, places, of)| match of(wording) {
                Some(value) => format!("{value:.places$}").into(),
                None => Cell::new(Tone::Faint, "unknown"),
            });
            table.row([wording.wording.as_str().into()].into_iter().chain(cells));
        }
        table
    }

    fn pairs(&self) -> impl Iterator<Item = (&Comparison, &[Comparison])> {
        let pairs = self.comparisons.chunk_by(|x, y| x.a == y.a && x.b == y.b);
        pairs.filter_map(|figures| Some((figures.first()?, figures)))
    }

    fn differences(&self) -> Table {
        let all = [SpreadFigure::HitRate, SpreadFigure::Distinct, SpreadFigure::Unlabeled];
        let known = || all.iter().filter(|f| self.comparisons.iter().any(|c| c.figure == **f));
        let names = known().map(|figure| Column::label(name(*figure)));
        let mut table = Table::new([Column::text("Wordings")].into_iter().chain(names));
        for (pair, figures) in self.pairs() {
            let cells = known().map(|figure| {
                figures
                    .iter()
                    .find(|found| found.figure == *figure)
                    .map(verdict)
                    .unwrap_or_default()
            });
            table.row([format!("{} vs {}", pair.a, pair.b).into()].into_iter().chain(cells));
        }
        table
    }

    fn sentences(&self) -> impl Iterator<Item = String> {
        let wordings = self.wordings.iter().map(|wording| {
            let share = words::whole_percent;
            let facts = [
                wording.distinct.map(|texts| format!("{texts:.1} different responses a row")),
                Some(format!("{} with no label", share(wording.unlabeled))),
                wording.hit_rate.map(|rate| format!("{} right", share(rate))),
            ];
            let facts: Vec<_> = facts.into_iter().flatten().collect();
            format!("{}: {}.", wording.wording, facts.join(", "))
        });
        let pairs = self.pairs().map(|(pair, figures)| {
            let measured = figures.iter().filter(|found| found.verdict == Significance::Measured);
            let names: Vec<_> = measured.map(|found| name(found.figure).to_owned()).collect();
            let verdict = if names.is_empty() {
                "every difference is unmeasured".to_owned()
            } else {
                format!("a measured difference in {}", words::list(&names))
            };
            format!("{} vs {}: {verdict}.", pair.a, pair.b)
        });
        self.notes.iter().cloned().chain(wordings).chain(pairs)
    }
}

fn name(figure: SpreadFigure) -> &'static str {
    match figure {
        SpreadFigure::HitRate => "hit_rate",
        SpreadFigure::Distinct => "distinct",
        SpreadFigure::Unlabeled => "unlabeled",
    }
}

fn verdict(comparison: &Comparison) -> Cell {
    let gap = comparison.difference.map(|gap| format!("{gap:+.2} ")).unwrap_or_default();
    match comparison.verdict {
        Significance::Measured => Cell::new(Tone::Measured, format!("{gap}measured")),
        Significance::Unmeasured => Cell::new(Tone::Faint, format!("{gap}unmeasured")),
    }
}

fn labels(row: &Disagreement) -> String {
    let counts = row.labels.iter();
    let counts =
        counts.map(|c| format!("{} {}", c.count, c.label.as_deref().unwrap_or("unlabeled")));
    counts.collect::<Vec<_>>().join(", ")
}
