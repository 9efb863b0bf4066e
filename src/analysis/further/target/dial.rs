//! The parts of a constraint that can be turned.

use sqlparser::ast::{BinaryOperator, Expr};

use super::aim::{Aim, Proposal};
use super::bound::Bound;
use super::list::List;
use crate::analysis::findings::{Setting, Test};
use crate::analysis::further::scene::Scene;
use crate::count::survey::{Answers, Listed, Question, Values};
use crate::model::set::Set;
use crate::sql::Predicate;
use crate::sql::syntax::{comparisons, conjuncts, print};

/// A longer predicate is a machine's, and each dial has a copy of it.
const LONGEST_PREDICATE: usize = 64 << 10;

#[derive(Debug, Clone)]
enum Kind {
    Bound(Bound),
    List(List),
}

/// A bound or a list, within the other conditions of its constraint.
#[derive(Debug, Clone)]
pub(super) struct Part {
    constraint: usize,
    position: usize,
    kind: Kind,
    /// What it tests.
    subject: Predicate,
    /// The conditions before it and after it.
    around: [Vec<String>; 2],
}

pub(super) struct Dial {
    part: Part,
    /// That of the constraint's predicate.
    pub(super) position: usize,
    pub(super) listed: Listed,
}

/// A subquery would be run once more for each dial, so a constraint with one has none.
pub(super) fn parts(test: &Test<'_>, setting: &Setting<'_>) -> Vec<Part> {
    if test.predicate.has_subquery() || test.predicate.text().len() > LONGEST_PREDICATE {
        return Vec::new();
    }
    let conjuncts = conjuncts(test.predicate);
    let spell = |parts: &[&Expr]| parts.iter().copied().map(conjunct).collect();
    let of_conjunct = |(at, own): (usize, &&Expr)| {
        let subject = comparisons(own).first().map(|first| first.subject);
        let subject = subject.filter(|subject| !matches!(subject, Expr::Tuple(_)))?;
        let subject = Predicate::parse(&print(subject), setting.dialect).ok()?;
        let bounds = Bound::all_of(own, &conjuncts, &subject, setting).into_iter().map(Kind::Bound);
        let kinds: Vec<_> = bounds.chain(List::of(own).map(Kind::List)).collect();
        let (constraint, position) = (test.constraint, test.position);
        Some(kinds.into_iter().map({
            let around = [spell(&conjuncts[..at]), spell(&conjuncts[at + 1..])];
            move |kind| Part {
                constraint,
                position,
                kind,
                subject: subject.clone(),
                around: around.clone(),
            }
        }))
    };
    let some = conjuncts.iter().enumerate().take(Set::CAPACITY);
    some.filter_map(of_conjunct).flatten().collect()
}

fn conjunct(part: &Expr) -> String {
    match part {
        Expr::BinaryOp { op: BinaryOperator::Or, .. } => format!("({})", print(part)),
        _ => print(part),
    }
}

impl Part {
    /// What it tests, or NULL on a row that the rest of its constraint keeps out at any setting.
    fn facet(&self) -> String {
        let other_end = if let Kind::Bound(bound) = &self.kind { bound.other_end() } else { None };
        let rest: Vec<_> = self.around.iter().flatten().cloned().chain(other_end).collect();
        match rest.is_empty() {
            true => self.subject.text().to_owned(),
            false => format!("CASE WHEN {} THEN {} END", rest.join(" AND "), self.subject.text()),
        }
    }

    /// The whole constraint, with this in its place.
    fn with(&self, own: String) -> String {
        let [before, after] = &self.around;
        [&before[..], &[own], after].concat().join(" AND ")
    }
}

impl Dial {
    pub(super) fn new(part: Part, scene: &Scene<'_>, question: &mut Question) -> Option<Self> {
        let among = scene.setting.verified.without(part.position);
        Self::among(part, scene, question, among)
    }

    /// The same dial in another question, whose first predicates are the request's.
    pub(super) fn again(
        &self,
        scene: &Scene<'_>,
        question: &mut Question,
        among: Set,
    ) -> Option<Self> {
        Self::among(self.part.clone(), scene, question, among)
    }

    fn among(part: Part, scene: &Scene<'_>, question: &mut Question, among: Set) -> Option<Self> {
        let facet = Predicate::parse(&part.facet(), scene.setting.dialect).ok()?;
        let listed = scene.list(question, &facet, among).ok()?;
        Some(Self { position: part.position, part, listed })
    }

    pub(super) fn tallied(&self, aim: &Aim, answers: &Answers) -> Option<Values> {
        self.listed.tallied(answers, aim.among(self.position), Set::of(self.position))
    }

    /// Whether it turns the way that is wanted, and may have enough rows to choose from.
    pub(super) fn may_reach(&self, aim: &Aim, answers: &Answers) -> bool {
        let is_stuck = matches!(&self.part.kind, Kind::List(list) if list.is_stuck(aim));
        !is_stuck && aim.may_reach(self.position, answers)
    }

    /// The setting that comes nearest to the target.
    pub(super) fn turn(&self, aim: &Aim, values: &Values) -> Option<Proposal> {
        let turn = match &self.part.kind {
            Kind::Bound(bound) => bound.turn(aim, values)?,
            Kind::List(list) => list.turn(aim, values, self.listed.tells_apart(values))?,
        };
        let (joint, doubt) = aim.after(values, &turn.moved, turn.are_picked);
        let (joint, doubt) = if turn.is_spread { aim.if_even(joint) } else { (joint, doubt) };
        Some(Proposal {
            constraint: self.part.constraint,
            position: self.position,
            sql: Some(self.part.with(turn.sql)),
            size: turn.size,
            joint: if turn.is_certain { joint } else { aim.unproven(joint, values) },
            doubt,
        })
    }

    /// The constraint with a bound that most likely keeps more than the target, if an index may
    /// lead to its rows.
    pub(super) fn beyond(
        &self,
        aim: &Aim,
        values: &Values,
        scene: &Scene<'_>,
    ) -> Option<Predicate> {
        let Kind::Bound(bound) = &self.part.kind else { return None };
        let is_indexed = self.part.subject.is_plain() && scene.has_index_for(&self.part.subject);
        let own = is_indexed.then(|| bound.beyond(aim, values))??;
        Predicate::parse(&self.part.with(own), scene.setting.dialect).ok()
    }
}
