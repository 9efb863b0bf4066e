//! Taking a whole SELECT apart, measuring its pieces, and holding it against what was asked.
//!
//! `query` turns the text into blocks of sources and filters, and `pool` turns a block into
//! predicates on one kind of entity. `draft` makes a request of those, which is measured like any
//! other. `asked` and `checks` take the further counts that an audit's findings need.
//!
//! `files` parts a file into statements, and `one` finds the SELECT that stands for each. `amend` then
//! adds what belongs to the statement: its cascades (`change`), and what its comments silence.

mod amend;
mod asked;
mod behind;
mod change;
mod checks;
mod complete;
mod draft;
mod examine;
mod files;
mod further;
mod job;
mod keys;
mod located;
mod one;
mod opened;
mod pool;
mod query;
mod reading;
mod sets;
mod silenced;
mod unbuilt;

pub(crate) use files::{Task, audit_file};
pub(crate) use one::{audit, plan_audit};
