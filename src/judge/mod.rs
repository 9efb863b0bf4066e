//! Judged samples and their spread.
