//! Holding reports against expectations.
