//! What the reader must know, a sentence at a time. It opens the long formats, and is the whole of
//! the brief one.

use super::Format;
use super::Tone;
use super::band::fidelity;
use super::bits::Term;
use super::counts::{counted_and_unchecked, delivered, origin};
use super::page::Notice;
use super::trust::verdict;
use crate::model::{
    Among, ConstraintReport, ConstraintType, Figure, Finding, FindingCode, Judged, Level, Method,
    RateSource, Report, words,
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
    let mut notices = super::change::effects(report);
    notices.push(matching(report));
    notices.extend(super::further::notices(report, format));
    notices.push(score(report, format));
    notices.extend(narrowing(report, format));
    notices.extend(report.trust.as_ref().map(verdict));
    notices
}

pub(super) fn score(report: &Report, format: Format) -> Notice {
    let (terms, score) = (Term::all(&report.constraints), report.fidelity.fidelity_score);
    let footing = report.joint.and_then(|joint| match joint.method() {
        _ if joint.rate_source() == RateSource::Estimated => Some("the count is only a guess"),
        _ if counted_and_unchecked(report).1 > 0 => Some("some of them were not counted"),
        Method::Planner | Method::Catalog => Some("the count comes from statistics, not from rows"),
        _ => (!joint.is_measured() && joint.low() == 0).then_some("no matching row was seen"),
    });
    let mut notice = fidelity(score, report.fidelity_range, (&terms, footing), format);
    if score.is_some() && report.findings.iter().any(Finding::may_raise_the_score) {
        notice.text += " Settle the findings first: a wrong filter can raise the score.";
    }
    notice
}

/// The judged rates, the filters that nobody asked for, and the coverage.
pub(super) fn narrowing(report: &Report, format: Format) -> Vec<Notice> {
    let mut notices = Vec::new();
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
    notices
}

pub(super) fn matching(report: &Report) -> Notice {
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

/// The findings that matter, and one line for the notes on how the constraints relate, which change
/// neither count nor coverage.
pub(super) fn main_findings(report: &Report) -> (Vec<&Finding>, Option<Notice>) {
    let is_minor = |finding: &&Finding| {
        use FindingCode::{AlwaysTrue, Drift, Overlap, Redundant, SplitRange};
        finding.level == Level::Note
            && matches!(finding.code, AlwaysTrue | Drift | Overlap | Redundant | SplitRange)
    };
    let (minor, major): (Vec<_>, Vec<_>) = report.findings.iter().partition(is_minor);
    let codes = FindingCode::ALL.iter().filter(|code| minor.iter().any(|note| note.code == **code));
    let codes = words::list(&codes.map(|code| code.as_str().to_owned()).collect::<Vec<_>>());
    let remark = || Notice::new(Tone::Note, "note", format!("The full report remarks on {codes}."));
    (major, (!minor.is_empty()).then(remark))
}
