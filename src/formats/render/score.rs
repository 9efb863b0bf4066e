//! A score from rates in hand, and one merged from several reports.

use super::Tone;
use super::band::{self, score_percent};
use super::bits::{self, Term, bits};
use super::counts::{described, known, rate_cell};
use super::page::{Notice, Page};
use super::table::{Cell, Column, Table};
use super::{Format, Style, json, name, summary};
use crate::model::{
    ConstraintType, MergedScore, RateBasis, RateSource, Score, ScoredConstraint, words,
};

impl Score {
    /// The score as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        let (score, terms) = (&self.fidelity, Term::all(&self.constraints));
        let mut verified = self.constraints.iter().filter(|c| c.kind == ConstraintType::Verified);
        let is_guessed = score.verified_rate_basis != RateBasis::JointMeasured
            && verified.any(|one| one.rate_source == Some(RateSource::Estimated));
        let footing = is_guessed.then_some("some of their rates are only guesses");
        let mut lead = vec![band::fidelity(score.fidelity_score, None, (&terms, footing), format)];
        if score.verified_rate_basis == RateBasis::Summed && score.num_verified_constraints > 1 {
            let text = "With no joint count, the verified constraints are taken as independent.";
            lead.push(Notice::new(Tone::Note, "note", text));
        }
        let unasked = self.constraints.iter().filter(|c| c.kind == ConstraintType::Injected);
        lead.extend(unasked.map(injected));
        match format {
            Format::Json => json(self),
            Format::Brief => summary::brief(lead),
            _ => {
                let pool = match score.pool_size {
                    Some(rows) => format!("A pool of {}", words::plural(rows, "row")),
                    None => "A pool of unknown size".to_owned(),
                };
                let cap = score
                    .max_constraint_bits
                    .map(|cap| format!("; a constraint earns at most {} bits", bits(Some(cap))));
                let title = self.label.as_deref().unwrap_or("Fidelity score");
                let mut page = Page::new(title, pool + &cap.unwrap_or_default());
                page.notices(lead);
                if !self.constraints.is_empty() {
                    page.heading("Rates");
                    page.table(self.rates());
                }
                bits::add(&mut page, &terms, score, None);
                page.render(format, style)
            }
        }
    }

    fn rates(&self) -> Table {
        let mut table = Table::new([
            Column::number("#"),
            Column::text("Constraint"),
            Column::number("Rate"),
            Column::label("Known"),
        ]);
        let rate = |share: Option<f64>, label| match share {
            Some(share) => [rate_cell(share, label), known(label, None)],
            None => [Cell::default(), Cell::new(Tone::Faint, "not counted")],
        };
        for (position, constraint) in self.constraints.iter().enumerate() {
            let [share, label] = rate(constraint.estimated_survival_rate, constraint.rate_source);
            let name = described(&constraint.description, constraint.kind);
            table.row([bits::number(position), name, share, label]);
        }
        if let Some(joint) = self.fidelity.verified_joint_survival_rate {
            let label = match self.fidelity.verified_rate_basis {
                RateBasis::JointMeasured => RateSource::Measured,
                _ => RateSource::Approximated,
            };
            let [share, label] = rate(Some(joint), Some(label));
            table.row([
                Cell::default(),
                Cell::new(Tone::Strong, "Joint: all verified"),
                share,
                label,
            ]);
        }
        table
    }
}

/// A report that is scored again still has its limit among the keys that are passed through.
fn injected(constraint: &ScoredConstraint) -> Notice {
    let order_by = constraint.extra.get("order_by").and_then(|order| order.as_str());
    let limit = constraint.extra.get("limit").and_then(|limit| limit.as_u64());
    let effect = limit
        .map(|limit| summary::limited(&constraint.description, limit, order_by))
        .unwrap_or_default();
    summary::injected(&constraint.description, &effect)
}

impl MergedScore {
    /// The score as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        let mut lead =
            vec![band::fidelity(self.fidelity_score, None, (&self.terms(), None), format)];
        lead.extend(self.injected_descriptions.iter().map(|filter| summary::injected(filter, "")));
        lead.push(Notice::new(Tone::Note, "note", &self.note));
        match format {
            Format::Json => json(self),
            Format::Brief => {
                let parts = self.sub_questions.iter().map(|part| {
                    let score =
                        part.fidelity_score.map_or(words::UNKNOWN.into(), words::whole_percent);
                    Notice::new(
                        Tone::Plain,
                        "part",
                        format!("{} scores {score}.", words::quoted(&part.label)),
                    )
                });
                summary::brief(lead.into_iter().chain(parts))
            }
            _ => {
                let reports = words::plural(self.sub_questions.len() as u64, "report");
                let mut page = Page::new("Merged fidelity score", format!("From {reports}"));
                page.notices(lead);
                page.heading("Bits");
                page.table(self.parts());
                page.render(format, style)
            }
        }
    }

    /// A report stands for its own constraints, of either kind.
    fn terms(&self) -> Vec<Term<'_>> {
        let parts = self.sub_questions.iter().flat_map(|part| {
            [
                (ConstraintType::Verified, part.verified_bits),
                (ConstraintType::Inferred, part.inferred_bits),
            ]
            .map(|(kind, bits)| Term {
                description: &part.label,
                kind,
                bits,
                is_part: true,
            })
        });
        let parts = parts.filter(|term| term.bits.is_some_and(|bits| bits > 0.0));
        parts.chain(Term::all(&self.bridge_constraints)).collect()
    }

    fn parts(&self) -> Table {
        let mut table = Table::new([
            Column::text("Part"),
            Column::number("Verified"),
            Column::number("Inferred"),
            Column::number("Fidelity"),
            Column::label("Basis"),
        ]);
        for part in &self.sub_questions {
            let (verified, inferred) = (bits(part.verified_bits), bits(part.inferred_bits));
            let (score, basis) =
                (score_percent(part.fidelity_score), name(part.verified_rate_basis));
            table.row([part.label.clone(), verified, inferred, score, basis].map(Cell::from));
        }
        for bridge in &self.bridge_constraints {
            let of = |kind| if bridge.kind == kind { bits(bridge.bits) } else { String::new() };
            let (verified, inferred) = (of(ConstraintType::Verified), of(ConstraintType::Inferred));
            let row =
                [bridge.description.clone(), verified, inferred, String::new(), "bridge".into()];
            table.row(row.map(Cell::from));
        }
        let (verified, inferred) = (bits(self.verified_bits), bits(self.inferred_bits));
        let total = ["Total".to_owned(), verified, inferred, score_percent(self.fidelity_score)];
        table.row(total.map(|text| Cell::new(Tone::Strong, text)));
        table
    }
}
