//! How far to trust a report.
