//! Which plans the planner is steered to.

use std::ops::BitOr;

/// What one page costs the planner under [`Steering::SEEK`].
pub(super) const RANDOM_PAGE_COST: f64 = 4.0;

/// Flags, which `|` joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Steering(u8);

impl Steering {
    /// The plans that the user's own query would get.
    pub(super) const NONE: Self = Self(0);
    pub(super) const NO_TABLE_SCANS: Self = Self(1);
    /// An index is then used by a bitmap, which visits each page once however its rows are ordered.
    pub(super) const NO_INDEX_SCANS: Self = Self(2);
    pub(super) const NO_BITMAPS: Self = Self(4);
    pub(super) const NO_NESTED_LOOPS: Self = Self(8);
    /// Conditions cost nothing, so that they run in the order written, and constraints can prove
    /// that no row meets them.
    const FREE_CONDITIONS: Self = Self(16);

    pub(super) const NO_INDEXES: Self = Self(Self::NO_INDEX_SCANS.0 | Self::NO_BITMAPS.0);
    /// An index, however many rows the statistics expect.
    pub(super) const SEEK: Self = Self(Self::NO_TABLE_SCANS.0 | Self::FREE_CONDITIONS.0);

    pub(super) fn sql(self) -> String {
        let page_cost = RANDOM_PAGE_COST.to_string();
        let settings = [
            (Self::NO_TABLE_SCANS, "enable_seqscan", "off"),
            (Self::NO_INDEX_SCANS, "enable_indexscan", "off"),
            (Self::NO_BITMAPS, "enable_bitmapscan", "off"),
            (Self::NO_NESTED_LOOPS, "enable_nestloop", "off"),
            // At zero no condition is cheap enough to go before a policy's, as a read limit must.
            (Self::FREE_CONDITIONS, "cpu_operator_cost", "1e-9"),
            (Self::FREE_CONDITIONS, "random_page_cost", &*page_cost),
            (Self::FREE_CONDITIONS, "constraint_exclusion", "on"),
        ];
        let set = |(flag, name, value): (Self, &str, &str)| {
            let value = if self.0 & flag.0 == 0 { "DEFAULT" } else { value };
            format!("SET LOCAL {name} TO {value};")
        };
        settings.map(set).concat()
    }
}

impl BitOr for Steering {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
