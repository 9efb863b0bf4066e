//! A pool and its predicates as tables, the equalities between them, and conditions on their rows.
//!
//! Views, CTEs and subqueries in FROM are opened up. One that groups, de-duplicates or ranks rows
//! stays whole, as a node of its own. Whatever is not recognised gives no graph at all.

mod catalog;
mod conditions;
mod from;
mod grouping;
mod lowering;
mod matches;
mod parts;
mod scope;
mod shape;
mod subqueries;
mod subset;
mod term;
mod threshold;

pub(crate) use catalog::{Catalog, Entry, tables_in};
pub(crate) use parts::{Graph, Grouping, Rows, Summary};
pub(crate) use shape::Shape;
pub(crate) use term::{Column, Term, alias, item};
pub(crate) use threshold::Threshold;
