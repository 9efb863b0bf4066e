//! Files and partitions as the units of a sample.
//!
//! An Iceberg table has as many units as files, but each unit stands for an equal stretch of its
//! rows. A pick names a random row of that stretch, and reads the file that holds it. So a file is
//! drawn in proportion to its rows, and many small files can't hide a few large ones.

use std::collections::BTreeMap;

use super::files::Fields;
use super::stored::{Listing, Stored};
use crate::engine::probe::{Picks, SampleFrame, Unit, Unsampled};
use crate::sql::{quote_name, quote_text};

/// With fewer draws, the differences between them say too little about the rest.
const LEAST_DRAWS: u64 = 10;
const LEAST_UNITS: u64 = 2 * LEAST_DRAWS;
/// No listing gives a partition's size. They are taken to differ by this share of their mean.
const PARTITION_SPREAD: f64 = 0.5;
/// A statement names each twice, and the server takes a million characters.
const MOST_IN_A_STATEMENT: usize = 400;
const PLACES_SHOWN: usize = 1;

/// How a relation's rows are told apart by unit.
pub(super) struct Units {
    /// The position of the table whose units they are.
    pub(super) stored: usize,
    /// The relation in FROM, with `keys` among its columns.
    pub(super) from: String,
    pub(super) keys: Vec<String>,
}

/// The different files or partitions that one statement reads.
pub(super) struct Batch {
    pub(super) places: Vec<Place>,
    /// That a row is in one of them.
    pub(super) test: String,
    /// Which, from 1.
    pub(super) number: String,
}

#[derive(Clone)]
pub(super) struct Place {
    /// Its position in the table's listing.
    pub(super) listed: usize,
    /// The positions of the picks that fell on it.
    pub(super) picks: Vec<u32>,
    /// How many of a unit's rows each of its rows stands for.
    pub(super) scale: f64,
}

impl Stored {
    pub(super) fn has_units(&self) -> bool {
        matches!(self.listing, Listing::Files(_) | Listing::Partitions(_))
    }

    /// The columns that say which unit a row is in.
    pub(super) fn unit_keys(&self) -> Vec<String> {
        match self.listing {
            Listing::Partitions(_) => {
                self.scan.partition_keys().iter().map(|name| quote_name(name)).collect()
            }
            _ => vec![quote_name("$path")],
        }
    }

    /// Its frame, if these bytes pay for a sample of it.
    pub(super) fn frame(&self, fields: &Fields, bytes: u64) -> Result<SampleFrame, Unsampled> {
        let (units, rows, (mean, spread)) = match (&self.listing, self.rows) {
            (Listing::Files(files), _) => {
                (files.all.len(), files.rows(), files.price_of_one(fields))
            }
            (Listing::Partitions(partitions), Some(rows)) => {
                let mean = rows * self.row_bytes / partitions.len() as f64;
                (partitions.len(), rows, (mean, mean * PARTITION_SPREAD))
            }
            (Listing::TooLong, _) => return Err(Unsampled::ManyUnits),
            (_, None) => return Err(Unsampled::NoSize),
            _ => return Err(Unsampled::NoUnits),
        };
        let (units, is_even) = (units as u64, self.files().is_some());
        if units < LEAST_UNITS {
            return Err(Unsampled::FewUnits);
        }
        let unit_rows = rows / units as f64;
        let frame = SampleFrame {
            units,
            unit_bytes: (mean.ceil() as u64).max(1),
            unit_rows,
            // One partition may hold nearly everything.
            page_capacity: if is_even { unit_rows } else { rows },
            most_thinning: 1,
            recorded_rows: (!is_even).then_some(rows),
            divisible: false,
            signposts: (0, 0),
            scatter: None,
            uneven: Some(spread as u64),
        };
        let least = frame.bytes(LEAST_DRAWS);
        if least <= bytes { Ok(frame) } else { Err(Unsampled::LargeUnits(least)) }
    }
}

impl Units {
    pub(super) fn batches(&self, table: &Stored, picks: &Picks) -> Vec<Batch> {
        let mut places = BTreeMap::new();
        for (position, pick) in (0..).zip(&picks.units) {
            let (listed, scale) = table.files().map_or((pick.unit as usize, 1.0), |files| {
                let (units, within) =
                    (files.all.len() as f64, f64::from(pick.luck) / 2_f64.powi(32));
                let listed = files.at((pick.unit as f64 + within) / units);
                (listed, files.rows() / units / files.all[listed].rows as f64)
            });
            let place = places.entry(listed).or_insert(Place { listed, picks: Vec::new(), scale });
            place.picks.push(position);
        }
        let places: Vec<_> = places.into_values().collect();
        places.chunks(MOST_IN_A_STATEMENT).map(|places| self.batch(table, places)).collect()
    }

    /// The same for a person to read, with only its first places.
    pub(super) fn abridged(&self, table: &Stored, batch: &Batch) -> Batch {
        let (first, rest) = batch.places.split_at(batch.places.len().min(PLACES_SHOWN));
        let more =
            if rest.is_empty() { String::new() } else { format!(" /* and {} more */", rest.len()) };
        let Batch { places, test, number } = self.batch(table, first);
        Batch { places, test: test + &more, number: number + &more }
    }

    fn batch(&self, table: &Stored, places: &[Place]) -> Batch {
        let (test, number) = match &table.listing {
            Listing::Partitions(all) => {
                let is_in = |place: &Place| {
                    let keys = self.keys.iter().zip(&all[place.listed]);
                    let tests = keys.map(|(key, value)| match value {
                        Some(value) => format!("{key} = {value}"),
                        None => format!("{key} IS NULL"),
                    });
                    tests.collect::<Vec<_>>().join(" AND ")
                };
                let tests: Vec<_> = places.iter().map(is_in).collect();
                let cases = (1..).zip(&tests).map(|(at, test)| format!(" WHEN {test} THEN {at}"));
                (any_of(&tests), format!("CASE{} END", cases.collect::<String>()))
            }
            _ => {
                let files = table.files().into_iter();
                let paths = files.flat_map(|files| {
                    places.iter().map(move |place| &files.all[place.listed].path)
                });
                let paths = paths.map(|path| quote_text(path)).collect::<Vec<_>>().join(", ");
                let key = self.keys.concat();
                (format!("{key} IN ({paths})"), format!("array_position(ARRAY[{paths}], {key})"))
            }
        };
        Batch { places: places.to_vec(), test, number }
    }
}

impl Batch {
    /// What its files take. `None` for partitions, which only a plan can price.
    pub(super) fn price(&self, table: &Stored, fields: &Fields) -> Option<u64> {
        let files = table.files()?;
        let each = self.places.iter().map(|place| files.all[place.listed].price(fields));
        Some(each.fold(table.delete_bytes(), u64::saturating_add))
    }
}

/// How each pick was read, in their order.
pub(super) fn as_read(batches: &[Batch]) -> Vec<Unit> {
    let places = batches.iter().flat_map(|batch| &batch.places);
    let each = places.flat_map(|place| {
        let unit = Unit { scale: place.scale, place: Some(place.listed as i64) };
        place.picks.iter().map(move |pick| (*pick, unit))
    });
    each.collect::<BTreeMap<_, _>>().into_values().collect()
}

/// In halves, as the server's parser recurses down a chain.
fn any_of(tests: &[String]) -> String {
    match tests.split_at(tests.len() / 2) {
        ([], only) => format!("({})", only.concat()),
        (first, rest) => format!("({} OR {})", any_of(first), any_of(rest)),
    }
}
