//! Drawing rows by lot, where rows have no address and `random()` takes no seed.
//!
//! Rows that are alike in all that is drawn of them are grouped. A hash gives each group the lowest
//! lot of its rows, by which the server picks the groups that can win. The lots of their other rows
//! follow here.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::reply::{ResultColumn, Row};
use super::statement;
use super::table::Table;
use super::units::{Batch, Place};
use crate::engine::probe::{Lottery, Probe, Scalar, Ticket};
use crate::sql::quote_name;

/// The bits of a hash that make a number between 0 and 1.
const BITS: u32 = 52;

/// After the keys, its columns are the group's rows, its hash, and the columns that were drawn.
pub(super) fn build(
    table: &Table,
    probe: &Probe<'_>,
    lottery: &Lottery<'_>,
    batch: Option<&Batch>,
) -> String {
    let drawn = lottery.columns.iter().enumerate();
    let more = drawn.map(|(at, name)| format!("{} AS headcount_column_{at}", quote_name(name)));
    let rows = statement::rows(table, probe, batch, more.collect());
    let keys = statement::keys(probe).join(", ");
    let columns: String =
        (0..lottery.columns.len()).map(|at| format!(", headcount_column_{at}")).collect();
    let places = batch.map_or(&[][..], |batch| &batch.places);
    // No two statements of a draw may share lots.
    let salt = (lottery.seed ^ places.first().map_or(0, |place| place.listed as u64).reverse_bits())
        as i64;
    let hash = format!(
        "from_big_endian_64(xxhash64(checksum(ROW({keys}{columns})) || to_big_endian_64(BIGINT '{salt}')))"
    );
    let chance =
        format!("(bitwise_right_shift(headcount_hash, {}) + 0.5E0) / {}", 64 - BITS, 1_u64 << BITS);
    let weights = places.iter().map(|place| format!("{:E}", weight(place)));
    let weights =
        weights.reduce(|all, one| format!("{all}, {one}")).unwrap_or_else(|| "1".to_owned());
    format!(
        "SELECT * FROM (SELECT {keys}, count(*) AS headcount_rows, {hash} AS headcount_hash{columns} \
         FROM {rows} GROUP BY {keys}{columns}) \
         ORDER BY (1 - exp(ln({chance}) / headcount_rows)) / ARRAY[{weights}][headcount_unit] LIMIT {}",
        lottery.n
    )
}

/// A large file is likelier to be drawn, so its rows must be less likely to win.
pub(super) fn weight(place: &Place) -> f64 {
    place.scale * place.picks.len() as f64
}

/// Adds the tickets of one statement's result to those of the others, and keeps the winners.
pub(super) fn decode(
    (rows, columns): (&[Row], &[ResultColumn]),
    (probe, lottery): (&Probe<'_>, &Lottery<'_>),
    batch: Option<&Batch>,
    tickets: &mut Vec<Ticket>,
) -> Option<()> {
    let columns = columns.get(columns.len().checked_sub(lottery.columns.len())?..)?;
    let mut worst = f64::INFINITY;
    for row in rows {
        let (place, group, rest) = statement::decode_keys(probe, row)?;
        let [alike, hash, values @ ..] = rest else { return None };
        let (alike, hash) = (alike.as_u64()?, hash.as_i64()? as u64);
        let place = match batch {
            Some(batch) => Some(batch.places.get(place)?),
            None => None,
        };
        let (unit, weight) = place.map_or((0, 1.0), |place| (place.picks[0], weight(place)));
        let values: Vec<_> =
            values.iter().zip(columns).map(|(value, own)| plain(value, own)).collect();
        let (mut random, mut bits, mut wait) = (ChaCha8Rng::seed_from_u64(hash), hash, 0.0_f64);
        // The gaps between ordered exponential waits are themselves exponential.
        for left in (1..=alike).rev().take(lottery.n) {
            wait -=
                (((bits >> (64 - BITS)) as f64 + 0.5) / (1_u64 << BITS) as f64).ln() / left as f64;
            let lot = -(-wait).exp_m1() / weight;
            if lot > worst {
                break;
            }
            let (key, values) = (format!("{bits:016x}"), values.clone());
            tickets.push(Ticket { lot, key, unit, meets: group.meets, values, withheld: false });
            bits = random.random();
        }
        if tickets.len() > 2 * lottery.n {
            lottery.keep_winners(tickets);
            worst = tickets.last().map_or(worst, |last| last.lot);
        }
    }
    lottery.keep_winners(tickets);
    Some(())
}

/// Numbers as numbers, and JSON as JSON. The protocol sends both as text.
fn plain(value: &Value, column: &ResultColumn) -> Value {
    let is_spelt = column.declared_type.starts_with("decimal") || column.declared_type == "json";
    value.as_str().filter(|_| is_spelt).map_or_else(|| value.clone(), Scalar::json)
}
