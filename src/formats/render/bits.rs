//! Where the score's bits come from.

use super::Tone;
use super::chart::Chart;
use super::name;
use super::page::Page;
use super::table::{Bar, Cell, Column, Table};
use crate::model::{
    ConstraintReport, ConstraintType, Fidelity, RateBasis, ScoredConstraint, words,
};

/// What a report's constraint and a score's have in common.
pub(super) struct Term<'a> {
    pub(super) description: &'a str,
    pub(super) kind: ConstraintType,
    pub(super) bits: Option<f64>,
    /// It stands for all the constraints of its kind in a merged report, whose label it bears.
    pub(super) is_part: bool,
}

impl<'a> Term<'a> {
    fn new(description: &'a str, kind: ConstraintType, bits: Option<f64>) -> Self {
        Self { description, kind, bits, is_part: false }
    }

    pub(super) fn all<T>(constraints: &'a [T]) -> Vec<Self>
    where
        &'a T: Into<Self>,
    {
        constraints.iter().map(Into::into).collect()
    }

    pub(super) fn in_a_sentence(&self) -> String {
        let quoted = words::quoted(self.description);
        if self.is_part { format!("the {} part of {quoted}", name(self.kind)) } else { quoted }
    }
}

impl<'a> From<&'a ConstraintReport> for Term<'a> {
    fn from(constraint: &'a ConstraintReport) -> Self {
        Self::new(&constraint.description, constraint.kind, constraint.bits)
    }
}

impl<'a> From<&'a ScoredConstraint> for Term<'a> {
    fn from(constraint: &'a ScoredConstraint) -> Self {
        Self::new(&constraint.description, constraint.kind, constraint.bits)
    }
}

/// The section on a score's bits, if it has any.
pub(super) fn add(page: &mut Page, terms: &[Term], score: &Fidelity, residual: Option<f64>) {
    if score.total_bits.is_none_or(|bits| bits <= 0.0) {
        return;
    }
    page.heading("Bits");
    page.chart(split(score));
    page.table(table(terms, score, residual));
    page.text(
        Tone::Faint,
        "Each bit halves the pool. Fidelity is the share of bits that are verified.",
    );
}

/// A row and a bar for each scored constraint, with the sum of each kind under its rows.
fn table(terms: &[Term], score: &Fidelity, residual: Option<f64>) -> Table {
    /// The counts above have the whole description.
    const LONGEST_NAME: usize = 60;
    let scored = terms.iter().filter(|term| term.kind != ConstraintType::Injected);
    let all: f64 = scored.filter_map(|term| term.bits).sum();
    let mut table = Table::new([
        Column::number("#"),
        Column::text("Constraint"),
        Column::number("Bits"),
        Column::label("Share"),
    ]);
    for (kind, name, sum) in [
        (ConstraintType::Verified, "Verified bits", score.verified_bits),
        (ConstraintType::Inferred, "Inferred bits", score.inferred_bits),
    ] {
        if !terms.iter().any(|term| term.kind == kind) {
            continue;
        }
        let verified = kind == ConstraintType::Verified;
        for (position, term) in terms.iter().enumerate().filter(|(_, term)| term.kind == kind) {
            let share = term.bits.filter(|_| all > 0.0).map(|bits| share(bits / all, verified));
            let name = words::shorten(term.description, LONGEST_NAME);
            table.row([
                number(position),
                name.into(),
                bits(term.bits).into(),
                share.unwrap_or_default(),
            ]);
        }
        let mut name = Cell::new(Tone::Strong, name);
        if verified && score.num_verified_constraints > 1 {
            match score.verified_rate_basis {
                RateBasis::Summed => name = name.note("summed, as if independent"),
                _ => table.row(adjustment(score, residual)),
            }
        }
        table.row([Cell::default(), name, Cell::new(Tone::Strong, bits(sum))]);
    }
    table
}

fn adjustment(score: &Fidelity, residual: Option<f64>) -> [Cell; 3] {
    let mut name = Cell::from("Adjustment for overlap");
    if score.num_verified_constraints > 2 && residual.is_some() {
        name = name.note(format!("residual beyond the pairs: {}", signed(residual)));
    }
    [Cell::default(), name, signed(score.correlation_adjustment_bits).into()]
}

fn share(share: f64, verified: bool) -> Cell {
    let percent = words::whole_percent(share).replace("under ", "<").replace("over ", ">");
    let tone = if verified { Tone::Verified } else { Tone::Estimated };
    Cell { bar: Some(Bar { share, solid: verified }), ..Cell::new(tone, percent) }
}

/// People count constraints from 1.
pub(super) fn number(position: usize) -> Cell {
    Cell::new(Tone::Faint, position.saturating_add(1).to_string())
}

/// "2.52".
pub(super) fn bits(bits: Option<f64>) -> String {
    let finite = bits.filter(|bits| bits.is_finite());
    finite.map_or(words::UNKNOWN.to_owned(), |bits| format!("{bits:.2}").replace("-0.00", "0.00"))
}

/// "+0.31" or "-1.20".
pub(super) fn signed(number: Option<f64>) -> String {
    let text = bits(number);
    if number.is_some_and(|number| number >= 0.005 && number.is_finite()) {
        format!("+{text}")
    } else {
        text
    }
}

fn split(score: &Fidelity) -> Option<Chart> {
    Some(Chart::Split {
        verified: bits(score.verified_bits),
        inferred: bits(score.inferred_bits),
        verified_share: (score.fidelity_score? * 1000.0).round() / 10.0,
    })
}
