//! A SELECT as sources, the links between them, and filters. All of it is pure.
//!
//! `prepare` writes each CTE out where it is used. `lower` then merges what subqueries in FROM it
//! can, and binds every name to a source, so that a condition can be moved or printed on its own.

mod aggregates;
mod appended;
mod binding;
mod block;
mod catalog;
mod choice;
mod collapse;
mod correlated;
mod cte_names;
mod expansion;
mod filter;
mod from;
mod grain;
mod integers;
mod limit;
mod lower;
mod names;
mod nested;
mod nulls;
mod prepare;
mod quotients;
mod references;
mod rename;
mod scope;
mod simplified;
mod sort;
mod tree;
mod values;
mod windows;
mod wrapping;

pub(super) use aggregates::Aggregate;
pub(super) use binding::{Binding, Output};
pub(super) use block::{Block, Collapsed, Join, Role, Source, Usage};
pub(super) use catalog::{Catalog, Table, TableColumn, tables_in};
pub(super) use choice::{Choice, any_branch, is_test};
pub(super) use cte_names::cte_names;
pub(super) use expansion::functions_in;
pub(super) use filter::{Filter, Stage, ranges};
pub(super) use grain::Grounds;
pub(super) use limit::{Limit, limit_constraint};
pub(super) use lower::{Parts, Simplified, take_apart};
pub(super) use nested::branches;
pub(super) use nulls::{rejects_null, rejects_null_if};
pub(super) use prepare::{Prepared, prepare};
pub(super) use quotients::Quotient;
pub(super) use references::{Reference, are_related};
pub(super) use scope::Scope;
pub(super) use simplified::simplified;
pub(super) use sort::{Cut, is_descending, sorted_by};
pub(super) use tree::*;
pub(super) use values::is_numeric;
pub(super) use windows::Ranked;
