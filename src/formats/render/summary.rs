//! What the reader must know, a sentence at a time. It opens the long formats, and is the whole of
//! the brief one.

use super::Tone;
use super::band::fidelity;
use super::bits::Term;
use super::counts::{counted_and_unchecked, delivered, origin};
use super::page::Notice;
use super::{Format, name};
use crate::model::{
    Among, ConstraintReport, ConstraintType, Figure, Finding, Judged, Method, RateSource, Report,
    words,
};

/// The most of a limit's order that is shown.
const LONGEST_ORDER: usize = 80;
/// The most of an injected filter's own words that is shown.
const LONGEST_FILTER: usize = 400;

/// A line for each notice, unwrapped, so that it can be quoted as it is.
pub(super) fn brief(notices: impl IntoIterator<Item = Notice>) -> String {
    let line =
        |notice: Notice| format!("{}: {}\n", capital(&notice.label), words::plain(&notice.text));
    notices.into_iter().map(line).collect()
}

/// The count, the score, what else narrowed the answer, and the verdict.
pub(super) fn of_report(report: &Report, format: Format) -> Vec<Notice> {
    let terms = Term::all(&report.constraints);
    let mut score = fidelity(report.fidelity.fidelity_score, report.fidelity_range, &terms, format);
    let misleads = report.findings.iter().any(Finding::may_raise_the_score);
    if report.fidelity.fidelity_score.is_some() && misleads {
        score.text += " Settle the findings first: a wrong filter can raise the score.";
    }
    let mut notices = vec![matching(report), score];
    for constraint in &report.constraints {
        notices.extend(constraint.judged.as_ref().map(|sample| judged(constraint, sample, format)));
    }
    let unasked = report.constraints.iter().filter(|c| c.kind == ConstraintType::Injected);
    notices.extend(unasked.map(|constraint| {
        let effect = match (constraint.limit, constraint.figure.get()) {
            (Some(limit), _) => {
                limited(&constraint.description, limit, constraint.order_by.as_deref())
            }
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
    let (counted, unchecked) = counted_and_unchecked(report);
    let kind = if unchecked > 0 { "counted" } else { "verified" };
    let constraints = match counted {
        1 => format!("the {kind} constraint"),
        2 => format!("both {kind} constraints"),
        many => format!("all {many} {kind} constraints"),
    };
    let text = match report.joint {
        _ if counted == 0 => {
            format!("The pool holds {pool} ({}). No constraint was counted.", how(report.pool))
        }
        // "About 1 row" would say that there is one.
        Some(joint) if is_unseen(joint) => format!(
            "Perhaps none of {pool} meet {constraints} ({}; the best guess is {}).",
            how(joint),
            words::digits(joint)
        ),
        Some(joint) => format!(
            "{} {} of {pool} {} {constraints} ({}).",
            match joint.rate_source() {
                RateSource::Measured => "Exactly",
                RateSource::Approximated => "About",
                RateSource::Estimated => "Perhaps",
            },
            words::digits(joint),
            if joint.count() == 1 { "meets" } else { "meet" },
            how(joint)
        ),
        None => format!("The pool holds {pool}. How many meet {constraints} could not be counted."),
    };
    Notice::new(Tone::Strong, "rows", text)
}

fn is_unseen(figure: Figure) -> bool {
    !figure.is_measured() && figure.low() == 0 && figure.method() == Method::Sample
}

/// "measured", or "approximated from a sample: 900 to 1,500".
pub(super) fn how(figure: Figure) -> String {
    let label = figure.rate_source().as_str();
    match figure.method() {
        _ if figure.is_measured() => label.to_owned(),
        _ if figure.low() == 0 && figure.high().is_none() => {
            format!("{label} {}", origin(figure.method()))
        }
        method => format!("{label} {}: {}", origin(method), words::interval(figure)),
    }
}

fn judged(constraint: &ConstraintReport, sample: &Judged, format: Format) -> Notice {
    let percent = if format == Format::Brief { words::whole_percent } else { words::percent };
    let [rate, low, high] = [sample.rate, sample.rate_low, sample.rate_high].map(percent);
    let rows = if sample.among == Among::Survivors { "the matching rows" } else { "the pool" };
    let judged = match sample.out_of {
        Some(all) => format!("{} of {}", words::whole(sample.rows_judged), words::rows(all)),
        None => words::plural(sample.rows_judged, "row"),
    };
    let runs = if sample.runs > 1 { format!(" in {} runs", sample.runs) } else { String::new() };
    let mut text = format!(
        "{} holds for {} ({low} to {high}) of {rows}, judged on {judged}{runs}.",
        words::quoted(&constraint.description),
        if rate.starts_with(char::is_numeric) { format!("about {rate}") } else { rate },
    );
    if sample.unlabeled > 0 {
        text += &format!(" {} held no label.", words::plural(sample.unlabeled, "answer"));
    }
    Notice::new(Tone::Note, "judged", text)
}

/// A filter that nobody asked for, and what is known of its effect.
pub(super) fn injected(description: &str, effect: &str) -> Notice {
    let description = words::shorten(description, LONGEST_FILTER);
    let effect = if effect.is_empty() { String::new() } else { format!("; {effect}") };
    Notice::new(Tone::Warning, "injected", format!("{description} (not asked for{effect})."))
}

/// What a limit does, unless its description already says so.
pub(super) fn limited(description: &str, limit: u64, order_by: Option<&str>) -> String {
    let numbers = description.replace(',', "");
    let says_how_many = numbers.split_whitespace().any(|word| word == limit.to_string());
    let order = match order_by {
        Some(order) if says_how_many && description.contains(order) => return String::new(),
        Some(order) => format!("by {}", words::shorten(order, LONGEST_ORDER)),
        None if says_how_many => return "in no set order".to_owned(),
        None => "in no set order".to_owned(),
    };
    format!("keeps the first {}, {order}", words::plural(limit, "row"))
}

fn coverage(report: &Report) -> Option<Notice> {
    let (delivered, joint) = delivered(report).zip(report.joint)?;
    let is_the_limit = report.constraints.iter().any(|c| c.limit == Some(delivered.count()));
    let kept = match is_the_limit {
        true if delivered.low() == delivered.count() => words::whole(delivered.count()),
        true => format!("Up to {}", words::whole(delivered.count())),
        false => capital(&words::count(delivered)),
    };
    let text = format!("{kept} of {} matching rows are delivered.", words::count(joint));
    Some(Notice::new(Tone::Warning, "coverage", text))
}

pub(super) fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
