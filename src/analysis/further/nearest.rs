//! The values that exist, for a constraint whose own matches nothing.

use std::cmp::Ordering;

use sqlparser::ast::{Expr, InTarget};

use super::scene::Scene;
use crate::analysis::findings::{Test, found_nothing, is_date, is_none};
use crate::count::follow_up::attempt;
use crate::count::survey::{Answers, Datum, Entry, Question, Run};
use crate::model::set::Set;
use crate::model::{Method, Nearest, Plan, PlanStep, Result, Strategy};
use crate::sql::Predicate;
use crate::sql::syntax::{Order, comparisons, conjuncts, numeral, print, string, typed_string};

const MOST_SHOWN: usize = 5;
const MOST_CONSTRAINTS: usize = 8;
/// Enough to read a table of names whole. Of a larger one, a first look is all that is taken.
const MOST_BYTES: u64 = 8 << 20;
/// With less than this, planning the look could take as much as making it.
const LEAST_BYTES: f64 = (40 << 10) as f64;
/// The rest is for the findings that say why nothing matches.
const SHARE: f64 = 0.3;
/// Two texts are alike if at least this share of their letters need no change,
const LEAST_LIKENESS: f64 = 0.6;
/// or if one holds the other, and that has this many letters.
const SHORTEST_PART: usize = 3;
/// Comparing two texts takes the product of their lengths.
const LONGEST_SOUGHT: usize = 100;

/// An expression, and the values that a constraint looks for in it.
struct Search {
    subject: Predicate,
    sought: Vec<Datum>,
    /// It names words, which may be misspelt, and no number, date or range.
    is_of_words: bool,
}

/// The nearest values for each constraint that found nothing, by the constraint's position.
pub(crate) async fn find(
    run: &mut Run<'_>,
    scene: &Scene<'_>,
    answers: &Answers,
    share: f64,
) -> Result<Vec<(usize, Nearest)>> {
    let mut question = Question::new(Vec::new(), Vec::new());
    let mut asked = Vec::new();
    for test in scene.setting.tests.iter().filter(|_| may_look(scene) && !is_none(answers.pool())) {
        let rows = answers.count(Set::of(test.position)).filter(|rows| found_nothing(*rows));
        // That a sample has no row of a number or a range says only that they are rare.
        let search = rows.and_then(|rows| {
            Search::of(test, scene).filter(|search| search.is_of_words || is_none(rows))
        });
        if let Some(search) = search.filter(|_| asked.len() < MOST_CONSTRAINTS) {
            let listed = scene.list(&mut question, &search.subject, Set::EMPTY)?;
            asked.push((test.constraint, search, listed));
        }
    }
    let left = run.options().max_read.saturating_sub(run.cost().bytes_read).max(1);
    let share = (share * SHARE).min(MOST_BYTES as f64 / left as f64);
    // A survey that found nothing has kept a few pages back.
    if asked.is_empty() || share * (left as f64) < LEAST_BYTES {
        return Ok(Vec::new());
    }
    question.share = share;
    let glance = run.survey_until(scene.subject, &question, &|_| Vec::new()).await;
    let Ok(glance) = attempt(glance)? else { return Ok(Vec::new()) };

    let (mut found, share) = (Vec::new(), share / asked.len() as f64);
    for (constraint, search, listed) in &asked {
        let rows = (Set::EMPTY, Set::EMPTY);
        let values = scene.values(run, (&question, &glance), listed, rows, share).await?;
        found.extend(values.and_then(|it| Some((*constraint, search.nearest(it.entries())?))));
    }
    Ok(found)
}

/// Adds that look to a plan.
pub(crate) fn add_to_plan(scene: &Scene<'_>, plan: &mut Plan) {
    let (mut tests, options) = (scene.setting.tests.iter(), &scene.setting.options);
    if !may_look(scene) || !tests.any(|test| Search::of(test, scene).is_some()) {
        return;
    }
    let bytes = plan.max_bytes.unwrap_or(MOST_BYTES).min(MOST_BYTES);
    plan.steps.push(PlanStep {
        method: Method::Sample,
        description: "Look for the nearest values, if a constraint matches nothing".to_owned(),
        statement: None,
        max_bytes: Some(bytes),
    });
    let limit = if options.strategy == Strategy::Exact { u64::MAX } else { options.max_read };
    plan.max_bytes = plan.max_bytes.map(|most| most.saturating_add(bytes).min(limit).max(most));
}

fn may_look(scene: &Scene<'_>) -> bool {
    match scene.setting.options.strategy {
        _ if scene.setting.options.hide_values => false,
        Strategy::Planner => false,
        // No budget would bound a second pass.
        Strategy::Exact => {
            !scene.subject.narrowed
                && scene.subject.rough_bytes().is_some_and(|it| it <= MOST_BYTES)
        }
        _ => true,
    }
}

impl Search {
    /// `None` unless the whole constraint holds one expression against literals.
    fn of(test: &Test<'_>, scene: &Scene<'_>) -> Option<Self> {
        let parts = conjuncts(test.predicate).into_iter().map(sought_by);
        let parts: Vec<_> =
            parts.collect::<Option<_>>().filter(|_| !test.predicate.has_subquery())?;
        let (subject, ..) = *parts.first()?;
        let sought: Vec<_> = parts.iter().flat_map(|(_, sought, _)| sought.clone()).collect();
        let is_word = |value: &Datum| value.as_text().is_some_and(|text| !is_date(text));
        let is_of_words = parts.iter().all(|part| part.2) && sought.iter().all(is_word);
        parts.iter().all(|part| part.0 == subject).then_some(())?;
        let subject = Predicate::parse(&print(subject), scene.setting.dialect).ok()?;
        Some(Self { subject, sought, is_of_words })
    }

    fn nearest(&self, entries: &[Entry]) -> Option<Nearest> {
        let mut entries: Vec<_> = entries.iter().filter(|it| it.value != Datum::Null).collect();
        if self.is_of_words && entries.iter().any(|entry| self.sought.contains(&entry.value)) {
            return None;
        }
        entries.sort_by(|a, b| b.rows.total_cmp(&a.rows));
        let mut values =
            if self.is_of_words { self.alike(&entries) } else { self.beside(&entries) };
        let alike = !values.is_empty();
        if !alike {
            values = entries.iter().map(|entry| &entry.value).collect();
        }
        let values: Vec<_> = values.into_iter().take(MOST_SHOWN).map(Datum::json).collect();
        (!values.is_empty()).then_some(Nearest { values, alike })
    }

    /// The texts that resemble one that is sought, the most alike first.
    fn alike<'a>(&self, entries: &[&'a Entry]) -> Vec<&'a Datum> {
        let tidy = |text: &str| text.trim().to_lowercase();
        let sought = self.sought.iter().filter_map(Datum::as_text).take(MOST_SHOWN).map(tidy);
        let sought: Vec<_> = sought.filter(|text| text.len() <= LONGEST_SOUGHT).collect();
        let scored = entries.iter().filter_map(|entry| {
            let text = tidy(entry.value.as_text()?);
            let best = sought.iter().map(|sought| likeness(sought, &text)).reduce(f64::max)?;
            (best >= LEAST_LIKENESS).then_some((best, &entry.value))
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, value)| value).collect()
    }

    /// The values on either side of the first that is sought, in order.
    fn beside<'a>(&self, entries: &[&'a Entry]) -> Vec<&'a Datum> {
        let Some(sought) = self.sought.first() else { return Vec::new() };
        let values = entries.iter().map(|entry| &entry.value);
        let mut values: Vec<_> = values.filter(|value| order(value, sought).is_some()).collect();
        values.sort_by(|a, b| order(a, b).unwrap_or(Ordering::Equal));
        let place = values.partition_point(|value| order(value, sought) == Some(Ordering::Less));
        let first = place.saturating_sub(MOST_SHOWN / 2);
        values.split_off(first.min(values.len().saturating_sub(MOST_SHOWN)))
    }
}

/// What one test is about, its literals, and whether it is met by those and not by a range.
fn sought_by(part: &Expr) -> Option<(&Expr, Vec<Datum>, bool)> {
    let literal = |value: &Expr| {
        typed_string(value).map(Datum::text).or_else(|| Some(Datum::parse(&numeral(value)?)))
    };
    if let Expr::Like { expr, pattern, negated: false, .. }
    | Expr::ILike { expr, pattern, negated: false, .. } = part
    {
        return Some((expr, vec![Datum::text(string(pattern)?.trim_matches('%'))], true));
    }
    let all = comparisons(part);
    let first = all.first().filter(|first| first.order != Order::Unequal)?;
    let values: Vec<_> = match part {
        Expr::In { target: InTarget::List(values), .. } => values.iter().collect(),
        _ => all.iter().map(|one| one.value).collect(),
    };
    let values = values.into_iter().map(literal).collect::<Option<_>>()?;
    let is_row = matches!(first.subject, Expr::Tuple(_));
    (!is_row).then_some((first.subject, values, first.order == Order::Equal))
}

fn likeness(a: &str, b: &str) -> f64 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let is_part = short.chars().count() >= SHORTEST_PART && long.contains(short);
    let by_edits = match short.len() as f64 >= long.len() as f64 * LEAST_LIKENESS {
        true => 1.0 - strsim::osa_distance(a, b) as f64 / long.chars().count().max(1) as f64,
        false => 0.0,
    };
    if is_part { by_edits.max(LEAST_LIKENESS) } else { by_edits }
}

/// How two numbers or two texts compare.
fn order(a: &Datum, b: &Datum) -> Option<Ordering> {
    match (a.number(), b.number()) {
        (Some(a), Some(b)) => Some(a.total_cmp(&b)),
        _ => Some(a.as_text()?.cmp(b.as_text()?)),
    }
}
