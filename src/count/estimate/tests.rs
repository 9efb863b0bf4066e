//! Whatever the tallies, the figures agree with each other.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Answers, Caveats, Cell, Census, Evidence, Look};
use crate::engine::probe::{
    Filter, Forecast, Group, Outlook, Reading, SampleFrame, Size, Tally, Unit,
};
use crate::model::set::Set;
use crate::model::{Method, RateSource};

const PREDICATES: usize = 4;

fn set(bits: u8) -> Set {
    (0..PREDICATES).filter(|position| bits >> position & 1 == 1).collect()
}

fn all_sets() -> impl Iterator<Item = Set> + Clone {
    (0..1 << PREDICATES).map(set)
}

/// Each page's patterns, and the rows that show each.
type Table = Vec<Vec<(u8, u64)>>;

/// The groups of some pages as a probe would return them.
fn groups(table: &Table, pages: &[usize], given: Set, tested: Set) -> Vec<Group> {
    let of_page = |(unit, page): (u32, &usize)| {
        let patterns = table[*page].iter().filter(move |(bits, _)| set(*bits).includes(given));
        patterns.map(move |&(bits, rows)| Group {
            meets: set(bits) & tested,
            rows,
            unit,
            ..Group::default()
        })
    };
    (0..).zip(pages).flat_map(of_page).collect()
}

fn sample(evidence: &mut Evidence, table: &Table, step: usize, tested: Set) {
    let pages: Vec<_> = (0..table.len()).step_by(step).collect();
    let cell = |(slot, page): (usize, &usize)| {
        let (start, length) = (*page as u64, step.min(table.len() - page) as u64);
        Cell { start, length, unit: start, slot }
    };
    let cells = pages.iter().enumerate().map(cell).collect();
    let units = pages.iter().map(|page| Unit { scale: 1.0, place: Some(*page as i64) }).collect();
    let reading =
        Reading { groups: groups(table, &pages, Set::EMPTY, tested), units, ..Reading::default() };
    let frame = SampleFrame {
        units: table.len() as u64,
        unit_bytes: 1,
        unit_rows: 10.0,
        page_capacity: 300.0,
        most_thinning: u64::MAX,
        recorded_rows: None,
        divisible: false,
        signposts: (0, 0),
        scatter: None,
        uneven: None,
    };
    evidence.sample.add(
        &frame,
        Look { cells, tested, filter: Filter::default(), focus: None, risk: 0.05 },
        reading,
    );
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_tallies_give_an_incoherent_or_overclaimed_figure(
        table in prop::collection::vec(prop::collection::vec((0..16_u8, 1..200_u64), 0..4), 1..40),
        look in prop::option::of((1..12_usize, 0..16_u8)),
        censuses in prop::collection::vec((0..16_u8, 0..16_u8, prop::option::of(0..40_usize)), 0..3),
        shares in prop::collection::vec((prop::option::of(0.0..=1.0_f64), any::<bool>()), PREDICATES),
        believed_rows in prop::option::of(0.0..1e5_f64),
        wanted in prop::collection::vec(0..16_u8, 0..16),
    ) {
        let outlook = |&(share, informed)| Outlook { share, informed, ..Outlook::default() };
        let forecast = Forecast { outlooks: shares.iter().map(outlook).collect(), ..Forecast::default() };
        let basis = (RateSource::Approximated, Method::Catalog);
        let mut evidence = Evidence::new(Size { rows: believed_rows, basis, ..Size::UNKNOWN }, forecast, None);
        if let Some((step, tested)) = look {
            sample(&mut evidence, &table, step, set(tested));
        }
        for (given, tested, stop) in censuses {
            let pages: Vec<_> = (0..stop.unwrap_or(usize::MAX).min(table.len())).collect();
            let (given, tested) = (set(given), set(given | tested));
            let tally = Tally::new(groups(&table, &pages, given, tested));
            evidence.censuses.push(Census { given, tested, complete: stop.is_none(), method: Method::Index, tally, sightings: Default::default(), statement: String::new() });
        }
        let wanted: Vec<_> = wanted.into_iter().map(set).collect();
        let answers = Answers::new(Arc::new(evidence), &wanted, Caveats::default());

        let every_page: Vec<_> = (0..table.len()).collect();
        for whole in all_sets() {
            let figure = answers.figure(whole);
            let truth: u64 = groups(&table, &every_page, whole, whole).iter().map(|group| group.rows).sum();
            prop_assert!(figure.low() <= figure.count() && figure.count() <= figure.high().unwrap_or(u64::MAX));
            prop_assert!(answers.hits(whole) <= truth);
            if figure.is_measured() {
                prop_assert_eq!((figure.low(), figure.count(), figure.high()), (truth, truth, Some(truth)));
            } else {
                prop_assert!(figure.count() > 0);
            }
            let is_reported = |part: &Set| answers.wanted().contains(part) || answers.wanted().contains(&whole);
            for part in all_sets().filter(|part| part.includes(whole)).filter(is_reported) {
                prop_assert!(answers.figure(part).count() <= figure.count(), "{:?} in {:?}", part, whole);
            }
        }
    }
}
