//! Counting pools and predicates that span large tables, by walking from row to row.
//!
//! A walk starts from random pages of one table and follows the joins, to the pages of another or
//! through its index. Each step goes on from as many rows as its bytes allow, favouring those that
//! still matter, and weights them by their chance. A group is reached by its key, and the user's
//! own SQL then computes it. `docs/method.md` has the whole method.

mod arrange;
mod draw;
mod few_groups;
mod join;
mod keyed;
mod legs;
mod lookups;
mod pages;
mod parents;
mod profile;
mod reader;
mod route;
mod setting;
mod start;
mod swarm;
mod tables;
mod walk;
mod walker;

pub(crate) use draw::WalkedRow;
pub(crate) use setting::Asked;
pub(crate) use tables::Tables;
pub(crate) use walker::Walker;
