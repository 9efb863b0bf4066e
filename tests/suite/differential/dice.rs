//! Seeded choices.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    pub fn below(&mut self, end: u32) -> u32 {
        self.0.random_range(0..end)
    }

    pub fn one_in(&mut self, cases: u32) -> bool {
        self.below(cases) == 0
    }

    /// Each choice, in order, with a chance of one in `cases`.
    pub fn some(&mut self, cases: u32, choices: &[&str]) -> Vec<String> {
        choices.iter().filter(|_| self.one_in(cases)).map(|&choice| choice.to_owned()).collect()
    }
}
