//! One survey: plan, probe, update, stop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{OpenRelation, Question, Rule, Run};
use crate::count::estimate::{Answers, Caveats, Census, Evidence};
use crate::count::plan::{Ladder, Purpose, Receipt, Situation, Step};
use crate::count::spanning::{Tables, Walker};
use crate::engine::Engine;
use crate::engine::probe::{
    Expressions, FetchPlan, Forecast, Lottery, Probe, Reach, Reading, Sightings, Spent, Stop, Tally,
};
use crate::model::set::Set;
use crate::model::{Error, ErrorCode, Fetch, Method, Options, Progress, Result, Strategy};
use crate::sql::{Predicate, Relation};

/// With less time than this, no statement could finish.
const LEAST_TIME: Duration = Duration::from_millis(2);

pub(super) struct Survey<'a> {
    pub(super) engine: &'a mut dyn Engine,
    pub(super) options: &'a Options,
    pub(super) subject: Arc<OpenRelation>,
    /// What the subject was opened from.
    pub(super) relation: Option<&'a Relation>,
    pub(super) tables: &'a mut Tables,
    pub(super) question: &'a Question,
    /// The predicates, and then the value.
    pub(super) all: Vec<Predicate>,
    pub(super) evidence: Arc<Evidence>,
    pub(super) caveats: Caveats,
    fetch: Option<(Set, FetchPlan)>,
    /// The run's bytes at which this survey's share ends.
    limit: u64,
}

impl<'a> Survey<'a> {
    pub(super) async fn prepare(
        run: &'a mut Run<'_>,
        subject: &'a OpenRelation,
        question: &'a Question,
    ) -> Result<Self> {
        let all: Vec<_> = question.predicates.iter().chain(&question.value).cloned().collect();
        if all.len() > Set::CAPACITY {
            let message =
                format!("One run can count {} conditions, not {}.", Set::CAPACITY, all.len());
            return Err(Error::new(ErrorCode::LimitExceeded, message, "Split the request."));
        }
        run.keep_to_tables(&all)?;
        let account = run.engine.account();
        let allowance = (account.bytes_left() as f64 * question.share.clamp(0.0, 1.0)) as u64;
        let limit = account.bytes().saturating_add(allowance);

        let expressions = Expressions {
            all: &all,
            value: question.value.as_ref().map(|_| question.predicates.len()),
        };
        let forecast =
            run.engine.forecast_with(subject, expressions, &question.columns, allowance).await;
        let mut forecast = forecast.map_err(|error| run.without_other_tables(error))?;
        let subject = Arc::new(forecast.applied_to(subject));
        for facet in &question.facets {
            if let Some(outlook) = forecast.outlooks.get_mut(facet.position) {
                (outlook.share, outlook.informed, outlook.indexed) = (Some(1.0), true, false);
            }
            forecast.facets.extend(run.engine.tallies_facets().then(|| facet.clone()));
        }
        let failures = forecast.outlooks.iter().enumerate();
        let caveats = Caveats {
            failures: failures
                .filter_map(|(position, outlook)| Some((position, outlook.failure.clone()?)))
                .collect(),
            row_security: subject.row_security
                || forecast.outlooks.iter().any(|outlook| outlook.row_security),
            zone_assumed: subject.zone_assumed,
            reads_uncounted: !subject.proven.reads_are_counted,
            // A view reads more for the columns that are asked about than for none.
            exact_bytes: subject
                .size
                .bytes
                .map(|least| least.max(forecast.scan_bytes.unwrap_or(0))),
            unsampled: subject.frame.is_none(),
            why_unsampled: forecast.cut.and_then(|cut| cut.frame.err()),
            takes_indexes: run.engine.takes_indexes() && !subject.narrowed,
            ..Caveats::default()
        };
        let failed = forecast.those(|outlook| outlook.failure.is_some());
        let mut fetch = None;
        if let Some(set) = question.fetch.filter(|set| !set.meets(failed)) {
            fetch =
                run.engine.fetch_plan(&subject, expressions, set).await?.map(|plan| (set, plan));
        }
        let mut evidence = Evidence::new(subject.size, forecast, expressions.value);
        evidence.planned = fetch.and_then(|(set, plan)| Some((set, plan.share?)));
        let is_filled = |name: &str| {
            let mut named = subject.columns.iter().filter(|it| it.name.eq_ignore_ascii_case(name));
            named.next().is_some_and(|column| column.not_null) && named.next().is_none()
        };
        evidence.never_null =
            (0..all.len()).filter(|at| all[*at].is_never_null(is_filled)).collect();
        let (engine, evidence) = (&mut *run.engine, Arc::new(evidence));
        let opened = run.relations.iter().find(|(_, known)| known.handle == subject.handle);
        Ok(Self {
            engine,
            options: run.options,
            subject,
            relation: opened.map(|(relation, _)| relation),
            tables: &mut run.tables,
            question,
            all,
            evidence,
            caveats,
            fetch,
            limit,
        })
    }

    pub(super) async fn run(
        mut self,
        rule: Option<Rule<'_>>,
        finer: Option<Rule<'_>>,
    ) -> Result<Answers> {
        let (subject, forecast) = (self.subject.clone(), self.forecast().clone());
        let mut ladder = Ladder::new(&subject, &forecast, self.options);
        let (mut walker, mut has_tried_walking) = (None::<Walker>, false);
        let mut timed_out = false;
        if self.options.strategy == Strategy::Exact {
            self.announce_exact_pass();
        }
        loop {
            let answers = self.answers();
            let mut open = self.open(&answers, rule);
            if let Some(finer) = finer.filter(|_| self.tallies_facets() && walker.is_none()) {
                open.extend(self.open(&answers, Some(finer)));
                open.sort_unstable();
                open.dedup();
            }
            let now = self.situation(&answers, &open, rule.is_none());
            let out_of_time = now.time.is_some_and(|time| time < LEAST_TIME);
            if !has_tried_walking && !out_of_time && ladder.may_need_a_walk(&now) {
                (walker, has_tried_walking) = (self.walker(self.focus()).await?, true);
                ladder.is_beside_a_walk = walker.is_some();
                continue;
            }
            let step = if out_of_time { None } else { self.next(&mut ladder, &now).await? };
            if let Some(own) = walker.as_mut().filter(|_| step.is_none() && !out_of_time)
                && let Some(round) = self.next_round(own, &answers, &open)
            {
                drop(answers);
                ladder.is_beside_a_walk = self.walk(own, round).await?;
                timed_out |= own.timed_out;
                walker = walker.filter(|_| ladder.is_beside_a_walk);
                continue;
            }
            let Some(step) = step else {
                let sample = &self.evidence.sample;
                let is_read_out = |set: Set| sample.is_exhausted() && sample.follows(set);
                let unfinished = self.options.strategy != Strategy::Planner
                    && !now.worth_sampling().all(is_read_out);
                let spent = if timed_out || out_of_time { Spent::Time } else { Spent::Bytes };
                let path_budgets = ladder.path_budgets(&now);
                let mut answers = self.conclude(answers, unfinished.then_some(spent));
                answers.caveats.path_budgets = path_budgets;
                return Ok(answers);
            };
            // The evidence can be changed in place only once nothing else holds it.
            drop(answers);
            timed_out |= self.take(step, &mut ladder).await? == Some(Spent::Time);
        }
    }

    fn tallies_facets(&self) -> bool {
        !self.forecast().facets.is_empty() && self.evidence.has_read()
    }

    pub(super) fn announce_exact_pass(&self) {
        self.options.observer.tell(Progress::ExactPass { bytes: self.pass_bytes() });
    }

    /// The most that a pass over all the rows reads, unless that depends on what they lead to.
    pub(super) fn pass_bytes(&self) -> Option<u64> {
        let is_sure = self.reads_only_pages(self.live()) && !self.forecast().scan_is_estimated;
        let own = self.caveats.exact_bytes.filter(|_| is_sure);
        self.forecast().pass_bytes.or(own)
    }

    /// Whether testing these expressions reads nothing but the pages of the rows.
    pub(super) fn reads_only_pages(&self, tested: Set) -> bool {
        let forecast = self.forecast();
        !forecast.cached && (forecast.base + forecast.overhead(tested)).is_nothing()
    }

    pub(super) fn forecast(&self) -> &Forecast {
        &self.evidence.forecast
    }

    pub(super) fn answers(&self) -> Answers {
        Answers::new(Arc::clone(&self.evidence), &self.question.wanted, self.caveats.clone())
    }

    pub(super) fn open(&self, answers: &Answers, rule: Option<Rule<'_>>) -> Vec<Set> {
        let mut open = match rule {
            _ if !self.evidence.has_read() => return answers.wanted().to_vec(),
            Some(rule) => rule(answers),
            None if self.options.strategy == Strategy::Exact => answers.wanted().to_vec(),
            None => answers.too_wide(self.options.precision),
        };
        open.retain(|set| answers.count(*set).is_some_and(|figure| !figure.is_measured()));
        open
    }

    pub(super) fn situation<'b>(
        &self,
        answers: &'b Answers,
        open: &'b [Set],
        eager: bool,
    ) -> Situation<'b> {
        let time = self.engine.account().time_left();
        Situation { answers, open, live: self.live(), bytes: self.bytes_left(), time, eager }
    }

    pub(super) fn live(&self) -> Set {
        let failed: Set = self.caveats.failures.iter().map(|(position, _)| *position).collect();
        (0..self.all.len()).collect::<Set>() - failed
    }

    pub(super) fn bytes_left(&self) -> u64 {
        let account = self.engine.account();
        self.limit.saturating_sub(account.bytes() + account.reserve())
    }

    pub(super) fn expressions(&self) -> Expressions<'_> {
        Expressions { all: &self.all, value: self.evidence.value }
    }

    pub(super) async fn path(&mut self, given: Set) -> Result<Option<crate::engine::probe::Path>> {
        let expressions = Expressions { all: &self.all, value: self.evidence.value };
        self.engine.path(&self.subject, expressions, given).await
    }

    pub(super) async fn next(
        &mut self,
        ladder: &mut Ladder<'_>,
        now: &Situation<'_>,
    ) -> Result<Option<Step>> {
        loop {
            // Planning a path may have spent some.
            let now = &Situation { bytes: now.bytes.min(self.bytes_left()), ..*now };
            let candidates = ladder.wants_paths(now);
            if candidates.is_empty() {
                return Ok(ladder.next(now));
            }
            let expressions = Expressions { all: &self.all, value: self.evidence.value };
            self.engine.expect_paths(&self.subject, expressions, &candidates).await?;
            for given in candidates {
                self.path(given).await?.into_iter().for_each(|path| ladder.add_path(path));
            }
        }
    }

    /// Runs a step, and adds what it saw to the evidence. Returns what ran out, if anything did.
    async fn take(&mut self, step: Step, ladder: &mut Ladder<'_>) -> Result<Option<Spent>> {
        let (before, started) = (self.engine.account().bytes(), Instant::now());
        let mut reading = self.read(&step, None).await?;
        let (bytes, time) = (self.engine.account().bytes() - before, started.elapsed());
        let spent = match reading.stop.take() {
            Some(Stop::Failed(message)) => {
                return self.isolate(&step, message, bytes, ladder).await.map(|()| None);
            }
            Some(Stop::Spent(spent)) => Some(spent),
            None => None,
        };
        ladder.learn(&step, &Receipt { bytes, time, spent });
        let rests = matches!(step.purpose, Purpose::Stretch { last: false });
        self.record(step, reading, spent.is_none());
        if rests {
            self.rest().await;
        }
        Ok(spent)
    }

    pub(super) fn probe<'b>(&'b self, step: &Step) -> Probe<'b> {
        probe(self.expressions(), self.forecast(), step, self.engine.account().time_left())
    }

    pub(super) async fn read(
        &mut self,
        step: &Step,
        lottery: Option<&Lottery<'_>>,
    ) -> Result<Reading> {
        let rows_reached = match step.reach {
            Reach::Through(given) => Some(self.answers().figure(given)),
            _ => None,
        };
        let rows_reached = rows_reached.map_or((0, None), |rows| (rows.low(), rows.high()));
        let expressions = Expressions { all: &self.all, value: self.evidence.value };
        let probe =
            probe(expressions, &self.evidence.forecast, step, self.engine.account().time_left());
        let reading =
            self.engine.read(&self.subject, &Probe { lottery, rows_reached, ..probe }).await?;
        let of = if step.bytes.is_some() { Some(self.options.max_read) } else { self.pass_bytes() };
        self.options.observer.tell(Progress::Read { bytes: self.engine.account().bytes(), of });
        Ok(reading)
    }

    fn record(&mut self, step: Step, mut reading: Reading, finished: bool) {
        // What stands for a facet is true of every row, so an engine need not test it.
        let facets: Set = self.question.facets.iter().map(|facet| facet.position).collect();
        reading
            .groups
            .iter_mut()
            .for_each(|group| group.meets = group.meets | (facets & step.tested));
        let evidence = Arc::make_mut(&mut self.evidence);
        let (given, tested) = (step.reach.given(), step.tested);
        let (method, complete, (mut tally, mut sightings)) =
            match (step.purpose, self.subject.frame) {
                (Purpose::Look(look), Some(frame)) if finished => {
                    return evidence.sample.add(&frame, look, reading);
                }
                (Purpose::Look(_) | Purpose::Pilot, _) => return,
                (Purpose::Census(method), _) => (method, finished, <(Tally, Sightings)>::default()),
                (Purpose::Stretch { last }, _) => {
                    let earlier =
                        evidence.censuses.pop().map(|census| (census.tally, census.sightings));
                    (Method::Scan, finished && last, earlier.unwrap_or_default())
                }
            };
        tally.merge(reading.groups);
        sightings.absorb(reading.sightings, 0);
        let statement = self.engine.account().last_statement().into();
        evidence.censuses.push(Census {
            given,
            tested,
            complete,
            method,
            tally,
            sightings,
            statement,
        });
    }

    pub(super) async fn rest(&self) {
        let left = self.engine.account().time_left();
        let time = left.map_or(self.options.pace, |left| left.min(self.options.pace));
        if !time.is_zero() {
            // The next statement notices that it was cancelled.
            let _ = tokio::time::timeout(time, self.options.cancel.cancelled()).await;
        }
    }

    fn conclude(&self, mut answers: Answers, spent: Option<Spent>) -> Answers {
        answers.caveats.spent = spent;
        answers.caveats.unpinned = self.engine.account().unpinned.iter().cloned().collect();
        answers.fetch = self.fetch.and_then(|(set, plan)| {
            let rows = answers.count(set)?.count() as f64;
            // An index leads to at least the pages of the rarest predicate that it could serve.
            let indexed = (set & self.forecast().those(|outlook| outlook.indexed)).iter();
            let visits = indexed.map(|position| answers.figure(Set::of(position)).count()).min();
            let visited = self
                .subject
                .frame
                .zip(visits)
                .map(|(frame, rows)| frame.bytes(rows.clamp(1, frame.units)));
            let bytes_returned = plan.row_bytes.map(|bytes| (bytes * rows) as u64);
            Some(Fetch {
                access: plan.access,
                bytes_scanned: plan.bytes_scanned.or(visited),
                bytes_returned,
            })
        });
        answers
    }
}

fn probe<'a>(
    expressions: Expressions<'a>,
    forecast: &'a Forecast,
    step: &Step,
    time_left: Option<Duration>,
) -> Probe<'a> {
    let until =
        time_left.and_then(|time| Instant::now().checked_add(time.mul_f64(step.time_share)));
    Probe {
        expressions,
        forecast,
        tested: step.tested,
        reach: step.reach.clone(),
        bytes: step.bytes,
        until,
        rows_reached: (0, None),
        lottery: None,
    }
}
