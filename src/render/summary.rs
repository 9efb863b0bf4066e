//! What the reader must know, a sentence at a time. It opens the long formats, and is the whole of
//! the brief one.

use super::bits::Term;
use super::counts::{delivered, origin};
use super::page::{Notice, Tone};
use super::{Format, name};
use crate::model::{
    ActionLevel, Among, ConstraintReport, ConstraintType, Figure, Finding, FindingCode, Judged,
    Level, Report,
};
use crate::words;

/// The least score at which results can be checked against the criteria.
const CHECKABLE: f64 = 0.8;
/// Under this score a result is mostly judgment.
const PARTLY_CHECKABLE: f64 = 0.4;
/// The most of a description that a sentence quotes.
const LONGEST_QUOTE: usize = 80;
/// The most of an injected filter's own words that is shown.
const LONGEST_FILTER: usize = 400;

/// A line for each notice, unwrapped, so that it can be quoted as it is.
pub(super) fn brief(notices: impl IntoIterator<Item = Notice>) -> String {
    let line =
        |notice: Notice| format!("{}: {}\n", capital(&notice.label), words::plain(&notice.text));
    notices.into_iter().map(line).collect()
}

pub(super) fn finding(finding: &Finding) -> Notice {
    let text = format!("{} [{}]", finding.message, finding.code.as_str());
    Notice::new(finding.level, finding.level.as_str(), text)
}

/// The count, the score, what else narrowed the answer, and the verdict.
pub(super) fn of_report(report: &Report, format: Format) -> Vec<Notice> {
    let terms = Term::all(&report.constraints);
    let mut score = fidelity(report.fidelity.fidelity_score, report.fidelity_range, &terms, format);
    let misleads = |finding: &Finding| {
        finding.level == Level::Error
            || matches!(finding.code, FindingCode::ZeroMatch | FindingCode::Unsatisfiable)
    };
    if report.fidelity.fidelity_score.is_some() && report.findings.iter().any(misleads) {
        score.text += " Settle the findings first: a wrong filter can raise the score.";
    }
    let mut notices = vec![matching(report), score];
    for constraint in &report.constraints {
        notices.extend(constraint.judged.as_ref().map(|sample| judged(constraint, sample, format)));
    }
    let unasked = report.constraints.iter().filter(|c| c.kind == ConstraintType::Injected);
    notices.extend(unasked.map(|constraint| {
        let effect = match (constraint.limit, constraint.figure.get()) {
            (Some(limit), _) => limited(limit, constraint.order_by.as_deref()),
            (None, Some(figure)) => format!("keeps {} of the pool", words::rows(figure)),
            (None, None) => "its effect was not counted".to_owned(),
        };
        injected(&constraint.description, &effect)
    }));
    notices.extend(coverage(report));
    notices.extend(report.trust.as_ref().map(|trust| {
        let (tone, level) = (Tone::from(trust.action.level), name(trust.action.level));
        let card = &trust.scorecard;
        let marks = [card.evidence.mark, card.fragility.mark, card.fit.mark];
        let [evidence, fragility, fit] = marks;
        let text = format!(
            "{level}. Confidence {:.1} (evidence {evidence}, fragility {fragility}, fit {fit}, each \
             out of 5).",
            card.confidence
        );
        Notice::new(tone, "action", text)
    }));
    notices
}

fn matching(report: &Report) -> Notice {
    let pool = words::rows(report.pool);
    let verified = match report.fidelity.num_verified_constraints {
        0 => {
            let text =
                format!("No constraint is verified. The pool holds {pool}{}.", how(report.pool));
            return Notice::new(Tone::Strong, "rows", text);
        }
        1 => "the verified constraint".to_owned(),
        2 => "both verified constraints".to_owned(),
        many => format!("all {many} verified constraints"),
    };
    let text = match report.joint {
        Some(joint) => format!(
            "{} of {pool} {} {verified}{}.",
            capital(&words::count(joint)),
            if joint.count() == 1 { "meets" } else { "meet" },
            how(joint)
        ),
        None => format!("The pool holds {pool}. How many meet {verified} could not be counted."),
    };
    Notice::new(Tone::Strong, "rows", text)
}

/// " (measured)", or " (900 to 1,500; approximated from a sample)".
fn how(figure: Figure) -> String {
    let label = figure.rate_source().as_str();
    if figure.is_measured() {
        return format!(" ({label})");
    }
    format!(" ({}; {label}, {})", words::interval(figure), origin(figure.method()))
}

/// The score, worded for its band.
pub(super) fn fidelity(
    score: Option<f64>,
    range: Option<[f64; 2]>,
    terms: &[Term],
    format: Format,
) -> Notice {
    let Some(score) = score else {
        let text =
            "No score: it takes a pool of two rows or more, and a rate for every constraint.";
        return Notice::new(Tone::Strong, "fidelity", text);
    };
    let percent = |score| match format {
        Format::Brief => words::whole_percent(score),
        _ => score_percent(Some(score)),
    };
    let range = match range.map(|ends| ends.map(percent)) {
        Some([low, high]) if low != high => format!(" ({low} to {high} across the intervals)"),
        _ => String::new(),
    };
    Notice::new(
        Tone::Strong,
        "fidelity",
        format!("{}{range}. {}", percent(score), band(score, terms)),
    )
}

fn band(score: f64, terms: &[Term]) -> String {
    let of_kind = |kind| terms.iter().filter(move |term| term.kind == kind);
    let named =
        |kind| words::list(&of_kind(kind).map(|t| quote(t.description)).collect::<Vec<_>>());
    if score >= CHECKABLE {
        "The results can be checked against the stated criteria.".to_owned()
    } else if score >= PARTLY_CHECKABLE {
        let (filters, judgments) =
            (named(ConstraintType::Verified), named(ConstraintType::Inferred));
        format!("Filtered by {filters}; the rest is judgment: {judgments}.")
    } else {
        let weight = |term: &Term| term.bits.unwrap_or(0.0);
        // Reversed, so that the first of equals wins.
        let inferred = of_kind(ConstraintType::Inferred).rev();
        let heaviest = inferred.max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let heaviest = heaviest.map_or("it".to_owned(), |term| quote(term.description));
        format!("This is mostly judgment; an objective proxy for {heaviest} would help most.")
    }
}

/// A score to the three places that it is rounded to.
pub(super) fn score_percent(score: Option<f64>) -> String {
    let percent = |score: f64| format!("{:.1}%", score * 100.0).replace(".0%", "%");
    score.filter(|score| score.is_finite()).map_or(words::UNKNOWN.to_owned(), percent)
}

fn judged(constraint: &ConstraintReport, sample: &Judged, format: Format) -> Notice {
    let percent = if format == Format::Brief { words::whole_percent } else { words::percent };
    let [rate, low, high] = [sample.rate, sample.rate_low, sample.rate_high].map(percent);
    let out_of =
        sample.out_of.map(|rows| format!(" of {}", words::count(rows))).unwrap_or_default();
    let rows = if sample.among == Among::Survivors { "matching rows" } else { "rows of the pool" };
    let runs = if sample.runs > 1 { format!(", in {} runs", sample.runs) } else { String::new() };
    let text = format!(
        "{} holds for {} ({low} to {high}); {}{out_of} {rows} judged{runs}; {} held no label.",
        quote(&constraint.description),
        if rate.starts_with(char::is_numeric) { format!("about {rate}") } else { rate },
        words::whole(sample.rows_judged),
        words::plural(sample.unlabeled, "answer"),
    );
    Notice::new(Tone::Note, "judged", text)
}

/// A filter that nobody asked for, and what is known of its effect.
pub(super) fn injected(description: &str, effect: &str) -> Notice {
    let description = words::shorten(description, LONGEST_FILTER);
    let effect = if effect.is_empty() { String::new() } else { format!("; {effect}") };
    Notice::new(Tone::Warning, "injected", format!("{description} (not asked for{effect})."))
}

pub(super) fn limited(limit: u64, order_by: Option<&str>) -> String {
    let order = order_by.map(|order| format!("by {}", words::shorten(order, LONGEST_QUOTE)));
    let order = order.unwrap_or_else(|| "in no set order".to_owned());
    format!("keeps the first {}, {order}", words::plural(limit, "row"))
}

fn coverage(report: &Report) -> Option<Notice> {
    let (delivered, joint) = delivered(report).zip(report.joint)?;
    let is_the_limit = report.constraints.iter().any(|c| c.limit == Some(delivered.count()));
    let kept = match delivered.is_measured() {
        false if is_the_limit => format!("Up to {}", words::whole(delivered.count())),
        _ => capital(&words::count(delivered)),
    };
    let text = format!("{kept} of {} matching rows are delivered.", words::count(joint));
    Some(Notice::new(Tone::Warning, "coverage", text))
}

pub(super) fn quote(description: &str) -> String {
    format!("“{}”", words::shorten(description, LONGEST_QUOTE))
}

pub(super) fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

impl From<ActionLevel> for Tone {
    fn from(level: ActionLevel) -> Self {
        match level {
            ActionLevel::DoNotExecute => Self::Bad,
            ActionLevel::ProceedWithSafeguards => Self::Warning,
            ActionLevel::ExecuteWithMonitoring => Self::Good,
        }
    }
}
