//! One end of a range on numbers or dates.

use sqlparser::ast::Expr;

use super::aim::{Aim, Size};
use super::literal::{self, Turn, operand};
use super::scale::{Key, Scale, moment_at};
use crate::analysis::findings::Setting;
use crate::count::survey::Values;
use crate::model::further::ON_TARGET;
use crate::sql::Predicate;
use crate::sql::syntax::{Order, comparisons, numeral, typed_string};

/// A wider setting takes in this many times the rows that are missing, from this many places.
const BEYOND: (f64, usize) = (2.0, 3);
/// Rounding may change the distance to a bound by this share.
const ROUNDING: f64 = 0.1;
const DAY_SECONDS: f64 = 86_400.0;

#[derive(Debug, Clone)]
pub(super) struct Bound {
    subject: String,
    /// It keeps the values above it.
    is_lower: bool,
    is_inclusive: bool,
    /// The other end of its BETWEEN.
    between: Option<String>,
    /// Its own position and that of its range's other end, if they are literals.
    ends: [Option<f64>; 2],
    is_typed: bool,
    /// Its values may be short floats, which are seldom equal to the number that they show.
    is_single: bool,
}

/// A literal, whether it keeps a value equal to it, and how many steps it keeps.
type Cut = (String, bool, usize);

impl Bound {
    /// Those of one of a constraint's `parts`.
    pub(super) fn all_of(
        part: &Expr,
        parts: &[&Expr],
        subject: &Predicate,
        setting: &Setting<'_>,
    ) -> Vec<Self> {
        let ends = comparisons(part);
        let is_between = matches!(part, Expr::Between { .. });
        if matches!(part, Expr::Between { negated: true, .. }) || (is_between && ends.len() < 2) {
            return Vec::new();
        }
        let is_single = setting.dialect.rules().short_floats.iter().any(|kind| {
            let mut named = setting.columns.iter().filter(|column| subject.mentions(&column.name));
            subject.mentions(kind) || named.any(|column| column.declared_type == *kind)
        });
        let bounds = ends.iter().enumerate().filter_map(|(at, end)| {
            let (is_lower, is_inclusive) = match end.order {
                Order::Above => (true, false),
                Order::AtLeast => (true, true),
                Order::Below => (false, false),
                Order::AtMost => (false, true),
                Order::Equal | Order::Unequal => return None,
            };
            let closing = if is_lower {
                [Order::Below, Order::AtMost]
            } else {
                [Order::Above, Order::AtLeast]
            };
            let mut others = parts.iter().copied().flat_map(comparisons);
            let other = others.find(|it| it.subject == end.subject && closing.contains(&it.order));
            (end.subject == ends[0].subject).then(|| Self {
                subject: operand(end.subject),
                is_lower,
                is_inclusive,
                between: is_between.then(|| operand(ends[1 - at].value)),
                ends: [position(end.value), other.and_then(|other| position(other.value))],
                is_typed: literal::is_typed(end.value, setting.dialect),
                is_single,
            })
        });
        bounds.collect()
    }

    /// The condition that the other end of its BETWEEN makes.
    pub(super) fn other_end(&self) -> Option<String> {
        let operator = if self.is_lower { "<=" } else { ">=" };
        self.between.as_ref().map(|end| format!("{} {operator} {end}", self.subject))
    }

    pub(super) fn turn<'a>(&self, aim: &Aim, values: &'a Values) -> Option<Turn<'a>> {
        let scale = Scale::of(aim, values, self.is_lower)?;
        let even = self.even_cut(aim, &scale, 1.0);
        let is_spread = even.is_some();
        let ((value, is_inclusive, kept), is_certain) =
            even.map(|cut| (cut, false)).or_else(|| self.seen_cut(aim, &scale))?;
        let moved = &scale.steps[kept.min(scale.now)..kept.max(scale.now)];
        Some(Turn {
            sql: self.write(&value, is_inclusive),
            size: Size::Bound,
            moved: moved.iter().map(|(_, entry)| *entry).collect(),
            are_picked: false,
            is_spread,
            is_certain,
        })
    }

    /// A setting that most likely keeps more than the target, and not many more.
    pub(super) fn beyond(&self, aim: &Aim, values: &Values) -> Option<String> {
        let scale = Scale::of(aim, values, self.is_lower)?;
        let (first, missing) = scale.missing(aim);
        let (value, is_inclusive, _) = self.even_cut(aim, &scale, BEYOND.0).or_else(|| {
            Some(self.cut_at(&scale, scale.reaching(first, BEYOND.0 * missing, BEYOND.1)? + 1))
        })?;
        Some(self.write(&value, is_inclusive))
    }

    /// The best cut among the values that were seen, and whether the database would make the same.
    fn seen_cut(&self, aim: &Aim, scale: &Scale<'_>) -> Option<(Cut, bool)> {
        let settings = if aim.is_up { scale.now + 1..scale.rows.len() } else { 1..scale.now };
        let miss = |kept: usize| aim.miss(scale.rows[kept]);
        let best = settings.clone().min_by(|a, b| miss(*a).total_cmp(&miss(*b)))?;
        // Past the last value that was seen, nothing says how far a round number would reach.
        let will_do = |kept: usize| {
            settings.contains(&kept)
                && kept < scale.steps.len()
                && miss(kept) <= miss(best).max(ON_TARGET)
        };
        let round = self.round_cuts(scale, best).into_iter().find(|cut| will_do(cut.2));
        let is_certain = scale.is_certain && (round.is_some() || self.is_sharp(scale, best));
        Some((round.unwrap_or_else(|| self.cut_at(scale, best)), is_certain))
    }

    /// A cut that finds the missing rows `times` over, if the sample is too thin to place one.
    fn even_cut(&self, aim: &Aim, scale: &Scale<'_>, times: f64) -> Option<Cut> {
        let ((first, missing), origin) = (scale.missing(aim), self.ends[usize::from(!aim.is_up)]?);
        let distance = scale.evenly(first, origin, missing * times)?;
        let end = origin + distance;
        let is_close = |at: f64| (at - end).abs() <= ROUNDING * distance.abs();
        match scale.steps[first].0 {
            Key::Number(_) => {
                let is_whole =
                    |(key, _): &(Key<'_>, _)| matches!(key, Key::Number(it) if it.fract() == 0.0);
                let are_whole = scale.steps.iter().all(is_whole);
                let fits = |at: f64| is_close(at) && (!are_whole || at.fract() == 0.0);
                let (text, at) = round_numbers(end).into_iter().find(|(_, at)| fits(*at))?;
                Some((text, self.is_inclusive, scale.kept_by(Key::Number(at), self.is_inclusive)))
            }
            Key::Date(seen) => {
                let units = if literal::is_a_day(seen) {
                    &[DAY_SECONDS][..]
                } else {
                    &[DAY_SECONDS, 3600.0, 60.0]
                };
                let at = units
                    .iter()
                    .map(|unit| (end / unit).round() * unit)
                    .find(|at| is_close(*at))?;
                let moment = moment_at(at)?;
                let text = match moment.strip_suffix("T00:00:00") {
                    Some(day) => day.to_owned(),
                    None => moment.replace('T', seen.get(10..11)?),
                };
                let kept = scale.kept_by(Key::Date(&text), self.is_lower);
                Some((literal::text(&text, self.is_typed), self.is_lower, kept))
            }
        }
    }

    /// Literals near the cut after `best` steps, the roundest first.
    fn round_cuts(&self, scale: &Scale<'_>, best: usize) -> Vec<Cut> {
        let kept_by = |key: Key<'_>, is_inclusive: bool| scale.kept_by(key, is_inclusive);
        let sides = [best - 1, best].map(|at| scale.steps.get(at).map(|(key, _)| *key));
        let mut cuts = Vec::new();
        match sides {
            [Some(Key::Number(inner)), Some(Key::Number(outer))] => {
                let numbers = round_numbers(inner.midpoint(outer)).into_iter();
                // A short float that shows as this number may lie on either side of it.
                let is_clear = |number: f64| {
                    let key = Key::Number(number);
                    !self.is_single
                        || f64::from(number as f32) == number
                        || kept_by(key, true) == kept_by(key, false)
                };
                for (text, number) in numbers.filter(|(_, number)| is_clear(*number)) {
                    let kept = kept_by(Key::Number(number), self.is_inclusive);
                    cuts.push((text, self.is_inclusive, kept));
                }
            }
            // A day stands for its first moment, so it can only open a range, or close one before it.
            [Some(Key::Date(inner)), Some(Key::Date(outer))]
                if self.is_lower || !(self.is_inclusive && literal::is_a_day(inner)) =>
            {
                let later = inner.max(outer);
                for day in [
                    format!("{}-01-01", &later[..4]),
                    format!("{}-01", &later[..7]),
                    later[..10].to_owned(),
                ] {
                    let kept = kept_by(Key::Date(&day), self.is_lower);
                    cuts.push((literal::text(&day, self.is_typed), self.is_lower, kept));
                }
            }
            _ => {}
        }
        cuts
    }

    /// The cut at the last value that is kept.
    fn cut_at(&self, scale: &Scale<'_>, kept: usize) -> Cut {
        let value = match scale.steps[kept - 1].0 {
            Key::Number(number) => number.to_string(),
            Key::Date(date) => literal::text(date, self.is_typed),
        };
        (value, true, kept)
    }

    /// Whether the database takes that value back as it is, and has no other on its wrong side.
    fn is_sharp(&self, scale: &Scale<'_>, kept: usize) -> bool {
        /// Where clocks go back, the text of two moments sorts the wrong way.
        fn zone(time: &str) -> &str {
            let rest = time.get("YYYY-MM-DD HH:MM".len()..).unwrap_or_default();
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":.".contains(c))
        }
        match scale.steps[kept - 1].0 {
            Key::Number(number) => !self.is_single || f64::from(number as f32) == number,
            Key::Date(own) => scale.steps.iter().all(|(key, _)| match key {
                Key::Date(other) => other[..10] != own[..10] || zone(other) == zone(own),
                Key::Number(_) => false,
            }),
        }
    }

    fn write(&self, value: &str, is_inclusive: bool) -> String {
        let operator = match (self.is_lower, is_inclusive) {
            (true, true) => ">=",
            (true, false) => ">",
            (false, true) => "<=",
            (false, false) => "<",
        };
        let (subject, own) = (&self.subject, format!("{} {operator} {value}", self.subject));
        match (&self.between, self.other_end()) {
            (Some(high), _) if is_inclusive && self.is_lower => {
                format!("{subject} BETWEEN {value} AND {high}")
            }
            (Some(low), _) if is_inclusive => format!("{subject} BETWEEN {low} AND {value}"),
            (_, Some(other)) => format!("{other} AND {own}"),
            _ => own,
        }
    }
}

fn position(literal: &Expr) -> Option<f64> {
    match typed_string(literal) {
        Some(text) => Key::Date(text).position(),
        None => numeral(literal)?.parse().ok(),
    }
}

/// The numbers on either side of this one, in ever finer steps of 10, 5, 1, 0.5 and so on.
fn round_numbers(near: f64) -> Vec<(String, f64)> {
    const MOST_DIGITS: i32 = 12;
    let coarsest = if near == 0.0 { 0 } else { near.abs().log10().ceil() as i32 };
    let mut numbers = Vec::new();
    for power in (coarsest - MOST_DIGITS..=coarsest).rev().filter(|power| power.abs() <= 20) {
        for step in [5.0 * 10f64.powi(power), 10f64.powi(power)] {
            let (below, above) = ((near / step).floor() * step, (near / step).ceil() * step);
            let sides = if near - below <= above - near { [below, above] } else { [above, below] };
            for side in sides {
                let text = format!("{:.*}", (-power).max(0) as usize, side + 0.0);
                numbers.extend(text.parse().ok().map(|number: f64| (number.to_string(), number)));
            }
        }
    }
    numbers
}
