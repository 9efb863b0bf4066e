//! A block's filters as predicates on one pool of rows. All of it is pure.

mod choose;
mod counted;
mod groups;
mod joins;
mod parts;
mod vocabulary;

pub(super) use choose::adopt;
pub(super) use counted::{Counted, Intent, counted, named_by};
pub(super) use parts::{CostModel, Part, Pool};
pub(super) use vocabulary::is_catch_all;
