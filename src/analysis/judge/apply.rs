//! Putting judged rates in place of a report's guesses.

use std::collections::HashMap;

use super::faults;
use super::judgments::Judgments;
use super::overlap::{self, Indicator};
use super::rate::{self, Votes};
use super::sample_spec::{SampleSpec, Topic};
use super::stamp::Stamp;
use super::tally::{Given, Tally};
use crate::formats::input::quoted;
use crate::model::{
    Among, Error, ErrorCode, Figure, Finding, FindingCode, Judged, Level, MaybeFigure, Method,
    RateSource, Report, Result, words,
};

/// Answers, and how their rows were drawn.
pub(super) struct Evidence<'a> {
    spec: &'a SampleSpec,
    stamps: &'a HashMap<String, Stamp>,
    tally: Tally<'a>,
    among: Among,
    file: &'a str,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(
        spec: &'a SampleSpec,
        judgments: &'a Judgments,
        stamps: &'a HashMap<String, Stamp>,
    ) -> Result<Self> {
        let file = judgments.name();
        let has = |among| stamps.values().any(|stamp| stamp.among == among);
        if has(Among::Pool) && has(Among::Survivors) {
            return Err(Error::new(
                ErrorCode::BadInput,
                format!(
                    "Some rows of {file} were drawn from the pool, and some from the survivors."
                ),
                "The two give different rates. Keep each draw in a file of its own.",
            ));
        }
        let among = if has(Among::Pool) { Among::Pool } else { Among::Survivors };
        Ok(Self { spec, stamps, tally: Tally::new(judgments, spec, stamps)?, among, file })
    }

    /// Sets the rates, and adds the findings and the correlations. The score is left as it was.
    pub(super) fn apply(&self, report: &mut Report) {
        report.findings.extend(faults::of_file(&self.tally, self.file));
        let topics = self.spec.topics.iter();
        let mut indicators: Vec<_> = topics.filter_map(|topic| self.judge(topic, report)).collect();
        report.findings.extend(overlap::advice(&indicators, self.stamps));
        if self.among == Among::Pool {
            indicators.extend(self.spec.filters.iter().enumerate().map(|(bit, filter)| {
                let rows = self.stamps.iter();
                let by_row = rows.map(|(key, s)| (key.as_str(), f64::from(s.meets.has(bit))));
                let (position, name) = (filter.position, filter.description.as_str());
                Indicator { position, name, by_row: by_row.collect() }
            }));
            report.correlation = Some(overlap::matrix(indicators));
        }
    }

    /// Refuses a report in which a constraint has neither labels nor a guess.
    pub(super) fn require_rates(&self, report: &Report) -> Result<()> {
        let judged =
            |topic: &Topic| report.constraints.get(topic.position_in(report)?)?.judged.as_ref();
        match self.spec.topics.iter().find(|topic| topic.lacks_rate && judged(topic).is_none()) {
            None => Ok(()),
            Some(topic) => Err(Error::new(
                ErrorCode::BadRequest,
                format!("{}, and it has no rate.", self.lack(topic)),
                "Have its rows judged, or give it an `estimated_survival_rate` or a `proxy_fit`.",
            )),
        }
    }

    /// Sets one constraint's rate, if any of its rows has a label.
    fn judge(&self, topic: &'a Topic, report: &mut Report) -> Option<Indicator<'a>> {
        let position = topic.position_in(report)?;
        let (mut answers, mut keys, mut votes) = (Vec::<Given<'_>>::new(), Vec::new(), Vec::new());
        let mut runs = 0;
        for (key, by_run) in self.tally.answers(&topic.question)? {
            let stamp = self.stamps.get(*key).filter(|stamp| stamp.meets.includes(topic.given));
            let Some(stamp) = stamp else { continue };
            answers.extend(by_run.values());
            runs = runs.max(by_run.len());
            let labels = by_run.iter().filter_map(|(run, given)| Some((*run, given.label()?)));
            let labels: Vec<_> = labels.collect();
            if !labels.is_empty() {
                keys.push(*key);
                votes.push(Votes { cluster: stamp.cluster, labels });
            }
        }
        let mut add = |finding: Finding| report.findings.push(finding.about([position]));
        if answers.is_empty() {
            add(self.unanswered(topic));
        }
        faults::of_answers(&topic.question, &answers, self.file).map(&mut add);
        let rate = rate::estimate(&votes)?;
        if rate.seen == 0.0 {
            add(no_yes(topic, votes.len(), rate.high));
        }

        let judged = Judged {
            among: self.among,
            rate: rate.rate,
            rate_low: rate.low,
            rate_high: rate.high,
            rows_judged: votes.len() as u64,
            rows_drawn: self.rows_drawn(topic) as u64,
            out_of: self.drawn_from(topic, report),
            unlabeled: answers.iter().filter(|given| given.label().is_none()).count() as u64,
            runs: runs as u64,
        };
        let constraint = report.constraints.get_mut(position)?;
        constraint.estimated_survival_rate = Some(rate.rate);
        constraint.figure = MaybeFigure::uncounted(RateSource::Approximated, Method::Sample);
        constraint.judged = Some(judged);
        let by_row = keys.into_iter().zip(votes.iter().map(Votes::share)).collect();
        Some(Indicator { position, name: &topic.question, by_row })
    }

    /// The rows that the question was for, those that were deleted from the file included.
    fn rows_drawn(&self, topic: &Topic) -> usize {
        let drawn = self.stamps.values().map(|stamp| stamp.drawn).max().unwrap_or(0);
        let others = self.stamps.values().filter(|stamp| !stamp.meets.includes(topic.given));
        drawn.max(self.stamps.len()) - others.count()
    }

    fn drawn_from(&self, topic: &Topic, report: &Report) -> Option<Figure> {
        let proxy = topic.given.iter().find_map(|filter| self.spec.filters.get(filter));
        match (self.among, proxy) {
            (Among::Survivors, _) => report.joint,
            (Among::Pool, Some(proxy)) => report.constraints.get(proxy.position)?.figure.get(),
            (Among::Pool, None) => Some(report.pool),
        }
    }

    fn unanswered(&self, topic: &Topic) -> Finding {
        let help = if self.stamps.is_empty() {
            "Loosen the verified constraints, raise the budget, or draw --among pool."
        } else if topic.given.is_empty() {
            "Draw the sample with this constraint in the request, and it gets a label column."
        } else {
            "Only rows that match the proxy count for its gap. Draw from the survivors, or \
             draw more."
        };
        let message = format!("{}, so its rate stays a guess.", self.lack(topic));
        Finding::new(FindingCode::Unlabeled, Level::Note, message, help)
    }

    /// Why a question has no label, as the start of a sentence.
    fn lack(&self, topic: &Topic) -> String {
        let question = quoted(&topic.question);
        if self.stamps.is_empty() {
            format!("No row was drawn on which to judge {question}")
        } else {
            format!("Nothing in {} answers {question}", self.file)
        }
    }
}

fn no_yes(topic: &Topic, rows: usize, high: f64) -> Finding {
    let message = format!(
        "None of the {} judged rows meets {}, which proves only that at most about {} do.",
        words::whole(rows as u64),
        quoted(&topic.question),
        words::percent(high),
    );
    Finding::new(FindingCode::NoHits, Level::Note, message, "Judge more rows, with a larger -n.")
}
