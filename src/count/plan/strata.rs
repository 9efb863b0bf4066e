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
    let count = parents.len() as u64;
    let quotas = (0..count).map(|index| quota(target, index, count));
    cut(parents, earlier.len(), quotas, random)
}

/// The same, but the cells that are `favoured` get `extra` of the new units among themselves.
pub(super) fn divide_unevenly(
    earlier: &[Cell],
    favoured: &[bool],
    (target, extra): (u64, u64),
    random: &mut ChaCha8Rng,
) -> (Vec<Cell>, Vec<Pick>) {
    let inside = favoured.iter().filter(|is_in| **is_in).count() as u64;
    // The units, the cells and the cells so far: of the others, and of the favoured.
    let mut kinds = [
        (target.saturating_sub(inside + extra), earlier.len() as u64 - inside, 0),
        (inside + extra, inside, 0),
    ];
    let quotas = favoured.iter().map(|is_in| {
        let (units, cells, index) = &mut kinds[usize::from(*is_in)];
        *index += 1;
        quota(*units, *index - 1, *cells)
    });
    cut(earlier, earlier.len(), quotas, random)
}

fn share(total: u64, part: u64, parts: u64) -> u64 {
    (u128::from(total) * u128::from(part) / u128::from(parts)) as u64
}

/// What one of `parts` gets when `total` is dealt out evenly.
fn quota(total: u64, part: u64, parts: u64) -> u64 {
    share(total, part + 1, parts) - share(total, part, parts)
}

/// Cuts each parent into its quota of cells. `slots` units have been read so far.
fn cut(
    parents: &[Cell],
    slots: usize,
    quotas: impl Iterator<Item = u64>,
    random: &mut ChaCha8Rng,
) -> (Vec<Cell>, Vec<Pick>) {
    let (mut cells, mut picks) = (Vec::new(), Vec::new());
    for (parent, quota) in parents.iter().zip(quotas) {
        let pieces = quota.min(parent.length).max(1);
        for piece in 0..pieces {
            let [start, end] =
                [piece, piece + 1].map(|edge| parent.start + share(parent.length, edge, pieces));
            let (mut unit, mut slot) = (parent.unit, parent.slot);
            if !(start..end).contains(&unit) {
                (unit, slot) =
                    (random.random_range(start..end.max(start + 1)), slots + picks.len());
                picks.push(Pick { unit, luck: random.random() });
            }
            cells.push(Cell { start, length: end - start, unit, slot });
        }
    }
    (cells, picks)
}
