//! Statements as people have them: in files of several, with parameters, and changing data.
//!
//! `script` parts a file into statements, `parameters` writes the values in, and `form` finds the
//! clauses. What comes out is always a SELECT, which the guard then judges like any other.

mod assignment;
mod change;
mod clauses;
mod form;
mod generated;
mod parameters;
mod parsed;
mod references;
mod rewritten;
mod scan;
mod script;
mod silence;
mod skipped;

pub(crate) use change::{Change, Rows};
pub(crate) use parameters::{Numbers, bind};
pub(crate) use parsed::Statement;
pub(crate) use references::references;
pub(crate) use script::{Part, split};
pub(crate) use silence::Silence;
pub(crate) use skipped::{changed_names, created_names, mentions, nothing_to_count};
