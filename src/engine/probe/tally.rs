//! How many rows showed each pattern of true, false and null.

use crate::model::set::Set;

/// The rows of one unit that showed one pattern.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Group {
    pub(crate) meets: Set,
    pub(crate) nulls: Set,
    pub(crate) rows: u64,
    /// The sum of the question's value over them.
    pub(crate) sum: f64,
    /// The unit's position among the picks.
    pub(crate) unit: u32,
}

impl Group {
    /// Leaves one group for each unit and pattern.
    pub(crate) fn combine(groups: &mut Vec<Self>) {
        let key = |group: &Self| (group.unit, group.meets, group.nulls);
        groups.sort_by_key(key);
        groups.dedup_by(|next, kept| {
            let same = key(next) == key(kept);
            if same {
                kept.rows += next.rows;
                kept.sum += next.sum;
            }
            same
        });
    }
}

/// Groups, with a bitmap per predicate, so that thousands of conjunctions are quick to count.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    groups: Vec<Group>,
    bitmaps: Vec<Vec<u64>>,
}

const WORD: usize = u64::BITS as usize;

impl Tally {
    pub(crate) fn new(groups: Vec<Group>) -> Self {
        let mut tally = Self::default();
        tally.extend(groups);
        tally
    }

    pub(crate) fn extend(&mut self, mut groups: Vec<Group>) {
        let first = self.groups.len();
        for (index, group) in (first..).zip(&groups) {
            for position in group.meets.iter() {
                if self.bitmaps.len() <= position {
                    self.bitmaps.resize(position + 1, Vec::new());
                }
                let bitmap = &mut self.bitmaps[position];
                bitmap.resize(index / WORD + 1, 0);
                bitmap[index / WORD] |= 1 << (index % WORD);
            }
        }
        if first == 0 { self.groups = groups } else { self.groups.append(&mut groups) }
    }

    /// Adds groups whose units don't matter, keeping one group for each pattern.
    pub(crate) fn merge(&mut self, mut groups: Vec<Group>) {
        groups.append(&mut self.groups);
        groups.iter_mut().for_each(|group| group.unit = 0);
        Group::combine(&mut groups);
        *self = Self::new(groups);
    }

    /// The groups whose rows meet all of `set`.
    pub(crate) fn meeting(&self, set: Set) -> impl Iterator<Item = &Group> {
        self.groups.chunks(WORD).enumerate().flat_map(move |(word, groups)| {
            let bits_of = |position: usize| self.bitmaps.get(position)?.get(word).copied();
            let bits = set.iter().try_fold(u64::MAX, |bits, position| {
                Some(bits & bits_of(position)?).filter(|bits| *bits != 0)
            });
            std::iter::successors(bits, |bits| Some(bits & (bits - 1)).filter(|bits| *bits != 0))
                .map_while(move |bits| groups.get(bits.trailing_zeros() as usize))
        })
    }

    pub(crate) fn rows(&self, set: Set) -> u64 {
        self.meeting(set).map(|group| group.rows).sum()
    }
}
