//! The library's entry points.

pub(crate) mod database;
pub(crate) mod demo;
pub(crate) mod history;
