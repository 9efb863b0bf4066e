//! A SELECT seen as a function of some of its tables' rows.
//!
//! Where each row of a table gives its own rows of the result, whatever the other rows are, some
//! pages put in the table's place give a sample of the result. That holds for filters, expressions
//! and joins, and not for groups, windows, DISTINCT or LIMIT. A UNION ALL takes one table from each
//! branch, and their pages together are what is sampled.

mod search;
mod select;

pub(crate) use select::SampleableSelect;
