//! Which plans the planner is steered to.

use std::ops::BitOr;

/// What one page costs the planner under [`Steering::SEEK`].
pub(super) const RANDOM_PAGE_COST: f64 = 4.0;

/// Flags, which `|` joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Steering(u8);

impl Steering {
    /// The plans that the user's own query would get.
    pub(super) const NONE: Self = Self(0);
    pub(super) const NO_TABLE_SCANS: Self = Self(1);
    /// An index is then used by a bitmap, which visits each page once however its rows are ordered.
    pub(super) const NO_INDEX_SCANS: Self = Self(2);
    pub(super) const NO_BITMAPS: Self = Self(4);
    pub(super) const NO_NESTED_LOOPS: Self = Self(8);
    /// Conditions run in the order written, so that a read limit's go first.
    pub(super) const IN_ORDER: Self = Self(16);
    /// A plan's cost is that of its pages alone, and checks can prove that no row meets a condition.
    const BY_PAGES: Self = Self(32);
    /// No check proves anything, as none of a foreign table's is enforced.
    pub(super) const DISTRUST_CHECKS: Self = Self(64);
    pub(super) const ONLY_NESTED_LOOPS: Self = Self(128);

    pub(super) const NO_INDEXES: Self = Self::NO_INDEX_SCANS.and(Self::NO_BITMAPS);
    /// An index, however many rows the statistics expect.
    pub(super) const SEEK: Self = Self::NO_TABLE_SCANS.and(Self::BY_PAGES);

    pub(super) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// These flags if `wanted`, and else none.
    pub(super) fn when(self, wanted: bool) -> Self {
        if wanted { self } else { Self::NONE }
    }

    pub(super) fn sql(self) -> String {
        let page_cost = RANDOM_PAGE_COST.to_string();
        let off = |flag: Self| self.has(flag).then_some("off");
        let by_pages = |value| self.has(Self::BY_PAGES).then_some(value);
        let settings = [
            ("enable_seqscan", off(Self::NO_TABLE_SCANS)),
            ("enable_indexscan", off(Self::NO_INDEX_SCANS)),
            ("enable_bitmapscan", off(Self::NO_BITMAPS)),
            ("enable_nestloop", off(Self::NO_NESTED_LOOPS)),
            ("enable_hashjoin", off(Self::ONLY_NESTED_LOOPS)),
            // Only above zero is any condition cheap enough to go before a policy's.
            ("cpu_operator_cost", self.has(Self::IN_ORDER).then_some("0").or(by_pages("1e-9"))),
            ("random_page_cost", by_pages(&*page_cost)),
            ("constraint_exclusion", off(Self::DISTRUST_CHECKS).or(by_pages("on"))),
        ];
        let set = |(name, value): (&str, Option<&str>)| {
            format!("SET LOCAL {name} TO {};", value.unwrap_or("DEFAULT"))
        };
        settings.map(set).concat()
    }
}

impl BitOr for Steering {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}
