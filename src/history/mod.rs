//! The tool's own store of reports.
