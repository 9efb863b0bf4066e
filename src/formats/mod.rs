//! Bytes to requests, and results to bytes.

pub(crate) mod input;
pub(crate) mod render;
pub(crate) mod sheet;
