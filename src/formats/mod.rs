//! Bytes to requests, and results to bytes.

pub(crate) mod ci;
pub(crate) mod input;
pub(crate) mod phrase;
pub(crate) mod render;
pub(crate) mod rounding;
pub(crate) mod saved;
pub(crate) mod sheet;
pub(crate) mod shell;
