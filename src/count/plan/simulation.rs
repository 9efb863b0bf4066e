//! The ladder and the estimator on invented tables, many times over: do intervals hold the truth?

use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Ladder, Purpose, Receipt, Situation};
use crate::count::estimate::{Answers, Caveats, Evidence};
use crate::engine::probe::{
    Forecast, Group, OpenRelation, Outlook, Proven, Reach, Reading, SampleFrame, Size, Spent, Unit,
};
use crate::model::set::Set;
use crate::model::{Figure, Options, Source};

const PAGES: u64 = 20_000;
const PAGE_ROWS: u64 = 60;
const PAGE_BYTES: u64 = 8192;
const BUDGET_PAGES: u64 = 600;
const RUNS: u64 = 200;

/// For each page, its rows and how many of them meet the one predicate.
struct Table(Vec<(u64, u64)>);

impl Table {
    /// `share` gives each page's chance that a row meets the predicate.
    fn new(mut share: impl FnMut(u64, &mut ChaCha8Rng) -> f64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(7);
        let page = |number| {
            let share = share(number, &mut random);
            (PAGE_ROWS, (0..PAGE_ROWS).filter(|_| random.random_bool(share)).count() as u64)
        };
        Self((0..PAGES).map(page).collect())
    }

    fn truth(&self) -> u64 {
        self.0.iter().map(|(_, hits)| hits).sum()
    }

    /// The predicate's figure, and the pages that it took.
    fn survey(&self, seed: u64) -> (Figure, u64) {
        let subject = subject(Some(self.0.iter().map(|(rows, _)| *rows as f64).sum()));
        let options = Options { seed, ..Options::default() };
        let forecast = Forecast { outlooks: vec![Outlook::default()], ..Forecast::default() };
        let mut evidence = Evidence::new(subject.size, forecast.clone(), None);
        let (mut ladder, mut read, live) =
            (Ladder::new(&subject, &forecast, &options), 0, Set::of(0));
        loop {
            let answers = Answers::new(Arc::new(evidence.clone()), &[live], Caveats::default());
            let open = answers.too_wide(options.precision);
            let bytes = (BUDGET_PAGES - read) * PAGE_BYTES;
            let now =
                Situation { answers: &answers, open: &open, live, bytes, time: None, eager: true };
            let Some(step) = ladder.next(&now) else { return (answers.figure(live), read) };
            let (Reach::Units(picks), Purpose::Look(look)) = (&step.reach, &step.purpose) else {
                panic!("only a look fits the budget: {step:?}")
            };
            let mut reading = Reading::default();
            for (unit, pick) in (0..).zip(&picks.units) {
                let (rows, hits) = self.0[pick.unit as usize];
                let patterns = [(live, hits), (Set::EMPTY, rows - hits)].into_iter();
                let kept = patterns.filter(|(meets, rows)| *rows > 0 && picks.filter.keeps(*meets));
                reading.groups.extend(kept.map(|(meets, rows)| Group {
                    meets,
                    rows,
                    unit,
                    ..Group::default()
                }));
                reading.units.push(Unit { scale: 1.0, place: Some(pick.unit as i64) });
            }
            let pages = picks.units.len() as u64;
            read += pages;
            ladder.learn(
                &step,
                &Receipt { bytes: pages * PAGE_BYTES, time: Duration::ZERO, spent: None },
            );
            evidence.sample.add(&subject.frame.unwrap(), look.clone(), reading);
        }
    }

    #[track_caller]
    fn assert_covered(&self) -> Vec<Figure> {
        self.assert_covered_in(RUNS)
    }

    #[track_caller]
    fn assert_covered_in(&self, runs: u64) -> Vec<Figure> {
        let figures: Vec<_> = (0..runs).map(|seed| self.survey(seed).0).collect();
        let truth = self.truth();
        let holds = |figure: &&Figure| (figure.low()..=figure.high().unwrap()).contains(&truth);
        let coverage = figures.iter().filter(holds).count() as f64 / runs as f64;
        assert!(coverage >= 0.95, "{coverage} of the intervals hold {truth}");
        assert!(figures.iter().all(|figure| !figure.is_measured() && figure.count() > 0));
        figures
    }
}

fn subject(recorded_rows: Option<f64>) -> OpenRelation {
    let frame = SampleFrame {
        units: PAGES,
        unit_bytes: PAGE_BYTES,
        unit_rows: recorded_rows.map_or(PAGE_ROWS as f64, |rows| rows / PAGES as f64),
        page_capacity: 291.0,
        most_thinning: u64::MAX,
        recorded_rows,
        divisible: true,
        signposts: (0, 0),
        scatter: None,
        uneven: None,
    };
    OpenRelation {
        handle: 0,
        kind: "table",
        columns: Vec::new(),
        indexes: Vec::new(),
        proven: Proven::default(),
        source: Source::default(),
        size: Size::UNKNOWN,
        frame: Some(frame),
        stoppable: false,
        narrowed: false,
        row_security: false,
        zone_assumed: false,
    }
}

fn median_width(figures: &[Figure]) -> f64 {
    let mut widths: Vec<_> = figures.iter().map(Figure::width_bits).collect();
    widths.sort_by(f64::total_cmp);
    widths[widths.len() / 2]
}

#[test]
fn uniform_rows_are_covered_narrowly_by_one_look() {
    let table = Table::new(|_, _| 0.2);
    assert!(median_width(&table.assert_covered()) < 0.3);
    assert!(table.survey(1).1 <= BUDGET_PAGES / 4);
}

#[test]
fn rare_rows_are_covered_at_every_rarity() {
    for share in [3e-3, 1e-3, 3e-4, 1e-4, 2e-5] {
        Table::new(|_, _| share).assert_covered();
    }
}

#[test]
fn rows_that_fill_scattered_pages_are_covered() {
    for pages in [0.1, 0.02, 0.005] {
        Table::new(|_, random| f64::from(random.random_bool(pages))).assert_covered();
    }
}

#[test]
fn clusters_of_unequal_size_are_covered() {
    for power in [8, 40, 200] {
        Table::new(|_, random| random.random::<f64>().powi(power)).assert_covered();
    }
}

#[test]
fn a_table_in_order_is_covered_more_narrowly_than_a_shuffled_one() {
    let ordered = Table::new(|page, _| f64::from((3000..5000).contains(&page)));
    let shuffled = Table::new(|_, random| f64::from(random.random_bool(0.1)));
    assert!(median_width(&ordered.assert_covered()) < median_width(&shuffled.assert_covered()));
}

#[test]
fn a_short_run_of_pages_is_covered_wherever_it_lies() {
    for run in [0..50, 7010..7200, 19_600..20_000] {
        Table::new(|page, _| f64::from(run.contains(&page))).assert_covered();
    }
}

#[test]
fn a_pocket_that_no_sample_finds_is_admitted() {
    let figures = Table::new(|page, _| f64::from((9000..9005).contains(&page))).assert_covered();
    assert!(figures.iter().filter(|figure| figure.low() == 0).count() as u64 > RUNS / 2);
}

#[test]
fn a_pocket_among_scattered_rows_is_admitted_too() {
    Table::new(|page, _| if (9000..9040).contains(&page) { 1.0 } else { 0.001 }).assert_covered();
}

#[test]
fn pages_far_fuller_than_any_that_was_read_are_admitted_when_the_statistics_count_them() {
    let page = |number| if (9000..9030).contains(&number) { (280, 280) } else { (4, 0) };
    Table((0..PAGES).map(page).collect()).assert_covered();
}

#[test]
fn a_pattern_that_repeats_does_not_fool_the_strata() {
    for period in [34, 136] {
        // Coverage is close to 95% here, so it takes more runs to tell.
        let table = Table::new(|page, _| if page % period == 0 { 0.9 } else { 0.01 });
        table.assert_covered_in(5 * RUNS);
    }
}

#[test]
fn no_survey_passes_its_budget_and_a_seed_repeats_itself() {
    let table = Table::new(|_, _| 1e-5);
    let (figure, pages) = table.survey(3);
    assert!((BUDGET_PAGES * 9 / 10..=BUDGET_PAGES).contains(&pages), "{pages}");
    assert_eq!(table.survey(3), (figure, pages));
}

/// The units of the first look that ends in time, on a simulated clock.
fn units_sampled(row_time: Duration, fits_the_budget: bool) -> Option<usize> {
    let (subject, options, live) = (subject(None), Options::default(), Set::of(0));
    let (outlooks, scan_bytes) = (vec![Outlook::default()], Some(PAGES * PAGE_BYTES));
    let forecast = Forecast { outlooks, scan_bytes, ..Forecast::default() };
    let evidence = Evidence::new(subject.size, forecast.clone(), None);
    let answers = Answers::new(Arc::new(evidence), &[live], Caveats::default());
    let bytes = PAGE_BYTES * if fits_the_budget { 2 * PAGES } else { PAGES / 5 };
    let (mut ladder, mut left) =
        (Ladder::new(&subject, &forecast, &options), Duration::from_secs(5));
    loop {
        let time = Some(left);
        let now = Situation { answers: &answers, open: &[live], live, bytes, time, eager: true };
        let step = ladder.next(&now)?;
        let (units, thin) = match &step.reach {
            Reach::Units(picks) => (picks.units.len(), picks.thin),
            _ => (PAGES as usize, 1),
        };
        let unit_time = row_time.mul_f64(PAGE_ROWS as f64 / thin as f64);
        let time = left.mul_f64(step.time_share);
        let reached = time.div_duration_f64(unit_time);
        if reached >= units as f64 {
            return Some(units);
        }
        left -= time;
        let bytes = reached.ceil() as u64 * PAGE_BYTES;
        ladder.learn(&step, &Receipt { bytes, time, spent: Some(Spent::Time) });
    }
}

#[test]
fn a_slow_predicate_still_gets_a_sample() {
    for microseconds in [100, 1000, 5000] {
        for fits_the_budget in [true, false] {
            let units = units_sampled(Duration::from_micros(microseconds), fits_the_budget);
            assert!(units >= Some(16), "{units:?} units at {microseconds} microseconds a row");
        }
    }
}
