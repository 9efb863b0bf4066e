//! Reaching a Postgres server as psql would.
//!
//! No message here quotes a connection string or any part that failed to parse, since a malformed
//! string may have its password anywhere.

mod address;
mod connection;
mod conninfo;
mod failure;
mod host;
mod parameters;
mod passfile;
mod service;
mod session_attrs;
mod settings;
mod socket;
mod tls;
mod trust;

pub(super) use address::Address;
pub(super) use connection::Connection;
pub(in crate::engine) use conninfo::has_other_scheme;
