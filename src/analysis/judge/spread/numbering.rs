//! Numbers that stand for texts.

use std::collections::HashMap;

/// Numbers texts from 0, in order of first appearance until they are sorted.
#[derive(Default)]
pub(super) struct Numbering(HashMap<Box<str>, usize>);

impl Numbering {
    pub(super) fn number(&mut self, text: &str) -> usize {
        if let Some(number) = self.0.get(text) {
            return *number;
        }
        let number = self.0.len();
        self.0.insert(text.into(), number);
        number
    }

    /// Numbers the texts anew, whole numbers by size and before words. Returns each old number's
    /// new one.
    pub(super) fn sort(&mut self) -> Vec<usize> {
        let mut entries: Vec<_> = self.0.iter_mut().collect();
        entries.sort_by_cached_key(|(text, _)| (text.parse().unwrap_or(i64::MAX), *text));
        let mut renumbered = vec![0; entries.len()];
        for (new, (_, number)) in entries.into_iter().enumerate() {
            if let Some(old) = renumbered.get_mut(std::mem::replace(number, new)) {
                *old = new;
            }
        }
        renumbered
    }

    /// The text of one number. It searches them all; `names` suits many look-ups.
    pub(super) fn name(&self, number: usize) -> &str {
        self.0.iter().find(|(_, known)| **known == number).map_or("", |(text, _)| text)
    }

    /// The texts, by number.
    pub(super) fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.0.iter().collect();
        names.sort_unstable_by_key(|(_, number)| **number);
        names.into_iter().map(|(text, _)| text.as_ref()).collect()
    }
}
