//! The ledger, the inflation audit, the scorecard and the action.

use super::Tone;
use super::name;
use super::page::{Bullet, Notice, Page};
use super::table::{Cell, Column, Table};
use crate::formats::saved;
use crate::model::{Because, Claimant, LedgerEntry, Scorecard, Tag, Trust, words};

/// The basis of a count is a whole statement, whose start is enough: the report holds the rest.
const LONGEST_BASIS: usize = 200;
/// A caller's source, or how a claim was checked, is worth reading to its end.
const LONGEST_CLAIM_BASIS: usize = 600;

pub(super) fn add(page: &mut Page, trust: &Trust) {
    page.heading("Ledger");
    let above = [None].into_iter().chain(trust.ledger.iter().map(Some));
    page.notices(trust.ledger.iter().zip(above).map(|(this, above)| entry(this, above)));
    if !trust.inflation.is_empty() {
        page.heading("Inflation: claims that were tagged too high");
        page.notices(trust.inflation.iter().map(|claim| {
            let change = format!("{} → {}", name(claim.from), name(claim.to));
            Notice::new(Tone::Warning, change, &claim.text).detail("reason", &claim.reason)
        }));
    }
    page.heading("Scorecard");
    page.table(scorecard(&trust.scorecard));
    page.heading(format!("Action: {}", name(trust.action.level)));
    page.steps(saved::steps(&trust.action));
}

/// The action's specifics, the ledger as a tally, and each claim that was tagged too high.
pub(super) fn in_brief(trust: &Trust) -> Vec<Notice> {
    let tagged = |tag| trust.ledger.iter().filter(|entry| entry.tag == tag).count();
    let tally =
        [Tag::Fact, Tag::Inference, Tag::Guess].map(|tag| format!("{} {}", tagged(tag), name(tag)));
    let next = |Bullet { text, command, .. }| match command {
        None => Notice::new(Tone::Plain, "next", text),
        Some(command) => Notice::new(Tone::Plain, "next", format!("{text} {command}")),
    };
    let steps = saved::steps(&trust.action).into_iter().map(Bullet::from).map(next);
    let ledger =
        Notice::new(Tone::Plain, "ledger", format!("Claims by tag: {}.", words::list(&tally)));
    steps.chain([ledger]).chain(inflation(trust)).collect()
}

/// A line for each claim that was tagged too high.
pub(super) fn inflation(trust: &Trust) -> impl Iterator<Item = Notice> {
    trust.inflation.iter().map(|claim| {
        let (text, from, to) = (words::quoted(&claim.text), name(claim.from), name(claim.to));
        Notice::new(Tone::Warning, "inflation", format!("{text} goes down from {from} to {to}."))
    })
}

/// The action, what decided it, and the confidence with its marks.
pub(super) fn verdict(trust: &Trust) -> Notice {
    let Scorecard { evidence, fragility, fit, confidence } = &trust.scorecard;
    let why = match trust.action.because {
        Some(Because::Fault) => {
            ", because a fault was found. The counts that show it have confidence"
        }
        Some(Because::Uncertainty) => ", because too little is known. Confidence",
        None => ". Confidence",
    };
    let text = format!(
        "{}{why} {confidence:.1} (evidence {}, fragility {}, fit {}, each out of 5).",
        name(trust.action.level),
        evidence.mark,
        fragility.mark,
        fit.mark,
    );
    Notice::new(trust.action.level, "action", text)
}

/// The same without the marks. Beside a fault, confidence in the counts would read as praise.
pub(super) fn short_verdict(trust: &Trust) -> Notice {
    let (level, confidence) = (name(trust.action.level), trust.scorecard.confidence);
    let text = match trust.action.because {
        Some(Because::Fault) => format!("{level}, because a fault was found."),
        Some(Because::Uncertainty) => {
            format!("{level}, because too little is known (confidence {confidence:.1}).")
        }
        None => format!("{level} (confidence {confidence:.1})."),
    };
    Notice::new(trust.action.level, "action", text)
}

fn entry(entry: &LedgerEntry, above: Option<&LedgerEntry>) -> Notice {
    let tone = match entry.tag {
        Tag::Fact => Tone::Measured,
        Tag::Inference => Tone::Approximated,
        Tag::Guess => Tone::Estimated,
    };
    let (text, longest) = match entry.claimant {
        Claimant::Caller => (format!("Claimed: {}", entry.text), LONGEST_CLAIM_BASIS),
        Claimant::Report => (entry.text.clone(), LONGEST_BASIS),
    };
    let notice = Notice::new(tone, name(entry.tag), text);
    if above.is_some_and(|above| (&above.basis, &above.risk) == (&entry.basis, &entry.risk)) {
        return notice
            .detail(if entry.risk.is_some() { "basis and risk" } else { "basis" }, "as above");
    }
    let risk = entry.risk.as_deref().unwrap_or_default();
    notice.detail("basis", &words::shorten(&entry.basis, longest)).detail("risk", risk)
}

fn scorecard(card: &Scorecard) -> Table {
    let mut table =
        Table::new([Column::label("Mark"), Column::number("Score"), Column::text("Why")]);
    for (name, mark) in
        [("Evidence", &card.evidence), ("Fragility", &card.fragility), ("Fit", &card.fit)]
    {
        table.row([name.into(), format!("{}/5", mark.mark).into(), mark.reason.as_str().into()]);
    }
    table.row([
        Cell::new(Tone::Strong, "Confidence"),
        Cell::new(Tone::Strong, format!("{:.1}", card.confidence)),
        "(evidence + fit - fragility) / 10: a rubric, not a probability.".into(),
    ]);
    table
}
