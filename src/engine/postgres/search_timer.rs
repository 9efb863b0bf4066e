//! Keeping a search of a large lossy index within its bytes by its time, as nothing else stops one.
//!
//! The first try gets so little time that the fastest search could not pass the budget. One that is
//! cut off shows its real pace, and the next gets what that allows.

use std::time::Duration;

use super::stored::IndexMethod;

/// The server takes its timeout in these.
const LEAST_TIME: Duration = Duration::from_millis(1);
/// A try gets at most this many times as long as the last, which may have been held up.
const GROWTH: f64 = 2.0;
const MOST_TRIES: u32 = 10;

#[derive(Debug, Clone, Copy)]
pub(super) struct SearchTimer {
    time: Duration,
    /// The pages that all the tries together may still touch.
    pages_left: f64,
    /// The most pages that any try has touched in a second.
    fastest: f64,
    tries: u32,
}

impl SearchTimer {
    /// For a search that is to be given up after `share` bytes, and must not pass `room`. `None`
    /// if no timeout is short enough.
    pub(super) fn new(method: IndexMethod, page_bytes: u64, share: f64, room: f64) -> Option<Self> {
        // A third or less of what a cached page was seen to take. SP-GiST reads a page in pieces.
        let page_time = Duration::from_micros(match method {
            IndexMethod::Gin | IndexMethod::Gist => 4,
            IndexMethod::Spgist | IndexMethod::Brin => 1,
            IndexMethod::Btree | IndexMethod::Hash | IndexMethod::Unknown => return None,
        });
        let pages = |bytes: f64| (bytes / page_bytes as f64).min(u32::MAX.into());
        let time = page_time.mul_f64(pages(share)).max(LEAST_TIME);
        let first = Self { time, pages_left: pages(share), fastest: 0.0, tries: 1 };
        (time <= page_time.mul_f64(pages(room))).then_some(first)
    }

    pub(super) fn time(&self) -> Duration {
        self.time
    }

    /// The next try, after one that touched this many pages and did not finish.
    pub(super) fn after_cutting_off(self, pages: u64) -> Option<Self> {
        let (pages, seconds) = (pages as f64, self.time.as_secs_f64());
        let (pages_left, fastest) = (self.pages_left - pages, self.fastest.max(pages / seconds));
        // One that never began says nothing of the pace.
        let longer = if pages > 0.0 { seconds * GROWTH } else { seconds };
        let can_get_further = pages_left > pages && self.tries < MOST_TRIES;
        can_get_further.then(|| Self {
            time: Duration::from_secs_f64(longer.min(pages_left / fastest)).max(LEAST_TIME),
            pages_left,
            fastest,
            tries: self.tries + 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: f64 = 8192.0;

    /// Whether a search of this many pages is finished, and the pages of all its tries.
    fn search(pages: u64, page_microseconds: u128) -> (bool, u64) {
        let mut timer = SearchTimer::new(IndexMethod::Gist, 8192, 1000.0 * PAGE, 3000.0 * PAGE);
        let mut touched = 0;
        while let Some(now) = timer {
            let reached = (now.time().as_micros() / page_microseconds) as u64;
            if reached >= pages {
                return (true, touched + pages);
            }
            touched += reached;
            timer = now.after_cutting_off(reached);
        }
        (false, touched)
    }

    #[test]
    fn a_short_search_is_finished_even_from_a_slow_disk() {
        for page_microseconds in [4, 40, 400, 2000] {
            assert!(search(200, page_microseconds).0, "{page_microseconds}");
        }
    }

    #[test]
    fn a_long_search_is_given_up_within_its_room_at_any_pace() {
        for page_microseconds in [4, 10, 40, 400, 4000, 400_000] {
            let (is_finished, touched) = search(1_000_000, page_microseconds);
            assert!(!is_finished && touched <= 3000, "{page_microseconds}: {touched}");
        }
    }
}
