//! Cutting a frame into stretches, with one random unit in each.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::count::estimate::Cell;
use crate::engine::probe::Pick;

/// Divides the cells of the last look into about `target`. A unit that has been read stays, as the
/// random one of the piece that it falls in. Returns the new cells, and the units to read.
pub(crate) fn divide(
    earlier: &[Cell],
    units: u64,
    target: u64,
    random: &mut ChaCha8Rng,
) -> (Vec<Cell>, Vec<Pick>) {
    let whole = [Cell { start: 0, length: units, unit: u64::MAX, slot: 0 }];
    let parents = if earlier.is_empty() { &whole[..] } else { earlier };
    let share = |total: u64, part: u64, parts: u64| {
        (u128::from(total) * u128::from(part) / u128::from(parts)) as u64
    };
    let (mut cells, mut picks) = (Vec::new(), Vec::new());
    for (index, parent) in (0..).zip(parents) {
        let count = parents.len() as u64;
        let pieces = (share(target, index + 1, count) - share(target, index, count))
            .min(parent.length)
            .max(1);
        for piece in 0..pieces {
            let [start, end] =
                [piece, piece + 1].map(|edge| parent.start + share(parent.length, edge, pieces));
            let (mut unit, mut slot) = (parent.unit, parent.slot);
            if !(start..end).contains(&unit) {
                (unit, slot) =
                    (random.random_range(start..end.max(start + 1)), earlier.len() + picks.len());
                picks.push(Pick { unit, luck: random.random() });
            }
            cells.push(Cell { start, length: end - start, unit, slot });
        }
    }
    (cells, picks)
}
