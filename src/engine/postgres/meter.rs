//! The server's own count of the pages that this transaction has touched.

use std::collections::HashMap;

use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow};

pub(super) const SQL: &str = include_str!("sql/meter.sql");

/// What commands that end with [`SQL`] give.
pub(super) type Answer = Vec<SimpleQueryMessage>;

#[derive(Default)]
pub(super) struct Meter {
    /// The pages of each relation that this server process has touched, in earlier runs too.
    touched: HashMap<i64, u64>,
    /// The relations whose counts grew at the last reading.
    pub(super) grown: Vec<i64>,
}

impl Meter {
    pub(super) fn pages_of(&self, oid: i64) -> u64 {
        self.touched.get(&oid).copied().unwrap_or(0)
    }

    /// Takes a reading, and returns the pages touched since the last.
    pub(super) fn update(&mut self, answer: &Answer) -> u64 {
        let count = |row: &SimpleQueryRow| {
            Some((row.try_get(0).ok()??.parse().ok()?, row.try_get(1).ok()??.parse().ok()?))
        };
        let mut pages = 0;
        self.grown.clear();
        for (oid, now) in rows(answer).filter_map(count) {
            let before = self.touched.insert(oid, now).unwrap_or(0);
            pages += u64::saturating_sub(now, before);
            self.grown.extend((now > before).then_some(oid));
        }
        pages
    }
}

pub(super) fn rows(answer: &Answer) -> impl Iterator<Item = &SimpleQueryRow> {
    answer.iter().filter_map(|message| match message {
        SimpleQueryMessage::Row(row) => Some(row),
        _ => None,
    })
}
