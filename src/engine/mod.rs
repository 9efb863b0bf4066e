//! The only code that talks to a measured database. An engine is one folder that implements
//! [`Engine`] and a dialect, and one line in `connect`.

mod account;
mod advice;
mod connect;
mod contract;
mod files;
mod missing;
mod postgres;
pub(crate) mod probe;
mod sqlite;
mod trino;

pub(crate) use account::Account;
#[cfg(test)]
pub(crate) use connect::dialects;
pub(crate) use connect::{connect, default_options};
pub(crate) use contract::Engine;
use contract::opened;
