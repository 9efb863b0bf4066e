//! `target`: changes to one constraint that bring the joint near a number.
//!
//! A constraint's dials are the parts of it that can be turned: its bounds and its lists. The values
//! of what a dial tests, on the rows that meet everything else, give the joint at every setting.

mod aim;
mod bound;
mod dial;
mod list;
mod literal;
mod scale;

use self::aim::{Aim, Proposal};
use self::dial::Dial;
use super::scene::Scene;
use crate::count::follow_up::{affordable, attempt};
use crate::count::survey::{Answers, Question, Run, Values};
use crate::model::set::Set;
use crate::model::{Adjustment, Result, Strategy};
use crate::sql::Predicate;

/// Each slows a pass about as much as a constraint does.
const MOST_DIALS: usize = 24;
/// A draw reads its rows anew, so only a few dials can have one.
const MOST_DRAWS: usize = 3;
/// If this many rows show no other setting for a dial, any that it has would change little.
const ENOUGH_TO_GIVE_UP: u64 = 200;

pub(super) struct Target {
    rows: u64,
    dials: Vec<Dial>,
    /// It has left out dials, as their settings would show values.
    pub(super) hides_changes: bool,
}

impl Target {
    pub(super) fn new(rows: u64, scene: &Scene<'_>, question: &mut Question) -> Self {
        let setting = scene.setting;
        let verified = setting.tests.iter().filter(|test| setting.verified.has(test.position));
        let mut parts = verified.flat_map(|test| dial::parts(test, setting)).take(MOST_DIALS);
        if setting.options.hide_values {
            return Self { rows, dials: Vec::new(), hides_changes: parts.next().is_some() };
        }
        let dials = parts.filter_map(|part| Dial::new(part, scene, question)).collect();
        Self { rows, dials, hides_changes: false }
    }

    pub(super) fn open(&self, scene: &Scene<'_>, answers: &Answers) -> Vec<Set> {
        let Some(aim) = Aim::new(self.rows, scene.setting.verified, answers) else {
            return Vec::new();
        };
        let seen: Vec<_> = self.dials.iter().map(|dial| dial.tallied(&aim, answers)).collect();
        let (turns, drops) = (self.turns(&aim, &seen), aim.drops(scene.setting, answers));
        if turns.iter().flatten().chain(&drops).any(|one| aim.is_sure(one))
            || self.nearer_look(scene, &aim, &seen).is_some()
        {
            return Vec::new();
        }
        let is_settled = |at: usize| match (&turns[at], &seen[at]) {
            (Some(turn), _) => turn.is_known(),
            (None, values) => values.as_ref().is_some_and(|it| it.seen() >= ENOUGH_TO_GIVE_UP),
        };
        let dials = self.dials.iter().enumerate();
        let unsettled =
            dials.filter(|(at, dial)| dial.may_reach(&aim, answers) && !is_settled(*at));
        let of_dials = unsettled.map(|(_, dial)| dial.listed.on(aim.among(dial.position)));
        let doubtful = drops.iter().filter(|drop| aim.may_be_near(drop) && !drop.is_known());
        of_dials.chain(doubtful.map(|drop| aim.among(drop.position))).collect()
    }

    pub(super) async fn answer(
        &self,
        run: &mut Run<'_>,
        scene: &Scene<'_>,
        (question, answers): (&Question, &Answers),
        share: f64,
    ) -> Result<Vec<Adjustment>> {
        let Some(aim) = Aim::new(self.rows, scene.setting.verified, answers) else {
            return Ok(Vec::new());
        };
        let mut seen: Vec<_> = self.dials.iter().map(|dial| dial.tallied(&aim, answers)).collect();
        let unseen = (0..seen.len())
            .filter(|at| seen[*at].is_none() && self.dials[*at].may_reach(&aim, answers));
        let unseen: Vec<_> = unseen.take(MOST_DRAWS).collect();
        for (done, at) in unseen.iter().enumerate() {
            if self.turns(&aim, &seen).iter().flatten().any(|one| aim.is_sure(one)) {
                break;
            }
            let (dial, share) = (&self.dials[*at], share / (unseen.len() - done) as f64);
            let rows = (aim.among(dial.position), Set::of(dial.position));
            seen[*at] = scene.values(run, (question, answers), &dial.listed, rows, share).await?;
        }

        let (mut turns, drops) = (self.turns(&aim, &seen), aim.drops(scene.setting, answers));
        if !turns.iter().flatten().chain(&drops).any(|one| aim.is_sure(one))
            && let Some((at, wider)) = self.nearer_look(scene, &aim, &seen)
            && let Some(nearer) =
                look_nearer(run, scene, &aim, (&self.dials[at], wider), share).await?
            && turns[at].as_ref().is_none_or(|rough| aim.risk(&nearer) < aim.risk(rough))
        {
            turns[at] = Some(nearer);
        }
        Ok(aim.best(turns.into_iter().flatten().chain(drops).collect()))
    }

    /// The best setting of each dial.
    fn turns(&self, aim: &Aim, seen: &[Option<Values>]) -> Vec<Option<Proposal>> {
        self.dials.iter().zip(seen).map(|(dial, values)| dial.turn(aim, values.as_ref()?)).collect()
    }

    /// A dial whose rows an index could count, and a setting that most likely takes in the target.
    fn nearer_look(
        &self,
        scene: &Scene<'_>,
        aim: &Aim,
        seen: &[Option<Values>],
    ) -> Option<(usize, Predicate)> {
        let may_use_index = scene.setting.options.strategy == Strategy::Auto;
        self.dials.iter().zip(seen).enumerate().find_map(|(at, (dial, values))| {
            let values = values.as_ref().filter(|values| may_use_index && !values.is_whole())?;
            Some((at, dial.beyond(aim, values, scene)?))
        })
    }
}

/// Tallies a dial's values again, on no more rows than a wider setting keeps.
async fn look_nearer(
    run: &mut Run<'_>,
    scene: &Scene<'_>,
    aim: &Aim,
    (dial, wider): (&Dial, Predicate),
    share: f64,
) -> Result<Option<Proposal>> {
    let Some(share) = affordable(run, share) else { return Ok(None) };
    let predicates = scene.setting.tests.iter().map(|test| test.predicate.clone()).collect();
    let mut question = Question { share, ..Question::new(predicates, Vec::new()) };
    let Some(wider) = question.push(wider) else { return Ok(None) };
    let among = scene.setting.verified.without(dial.position) | Set::of(wider);
    question.wanted.push(among);
    let Some(dial) = dial.again(scene, &mut question, among) else { return Ok(None) };

    let turn = |answers: &Answers| {
        dial.turn(aim, &dial.listed.tallied(answers, among, Set::of(dial.position))?)
    };
    let open = |answers: &Answers| match turn(answers) {
        Some(turn) if aim.is_sure(&turn) || turn.is_known() => Vec::new(),
        _ => vec![dial.listed.on(among)],
    };
    let answers = run.survey_until(scene.subject, &question, &open).await;
    Ok(attempt(answers)?.ok().as_ref().and_then(turn))
}
