//! Rows in place of tallies, for questions that span tables: the rows of some units, and those
//! that keys lead to.

use std::time::Instant;

use serde_json::Value;

use super::{Stop, Unit};
use crate::model::set::Set;
use crate::sql::Select;

/// What a name in a FROM stands for, as far as a question that spans tables needs to know.
#[derive(Debug, Clone)]
pub(crate) enum Joinable {
    /// A view, with a text that is proven to give the same rows, in columns of the same order.
    View(Select),
    /// A table that can be listed and looked into.
    Table {
        /// The columns whose values are equal just when their [`Scalar`]s are, each with the name
        /// of its family of types. That holds between two columns of one family too.
        comparable: Vec<(String, &'static str)>,
        /// The columns of each index that finds any row by `=` on its first ones.
        indexes: Vec<Vec<String>>,
        /// Its rows can be found by the dialect's row address.
        addressed: bool,
    },
}

impl Joinable {
    /// The families whose values, as a lookup's items, behave in all ways as their columns do.
    pub(crate) const PORTABLE: [&str; 6] =
        ["integer", "boolean", "date", "uuid", "timestamp", "instant"];
}

/// One value of a row, in a form in which the engine that gave it can take it back.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scalar {
    #[default]
    Null,
    /// Any value whose text is a whole number's, on an engine that gives values as text.
    Integer(i64),
    /// The bits of a float that is no whole number, on an engine that doesn't.
    Real(u64),
    Text(Box<str>),
}

impl Scalar {
    /// Text as the JSON that it spells. What a JSON reader would refuse or round, such as 1e400 or
    /// a long decimal, stays text.
    pub(crate) fn json(text: &str) -> Value {
        let is_rounded = |value: &Value| {
            let digits =
                text.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
            value.is_f64() && digits > f64::DIGITS as usize && *value.to_string() != *text
        };
        let value = serde_json::from_str(text).ok().filter(|value| !is_rounded(value));
        value.unwrap_or_else(|| text.into())
    }
}

/// Asks a probe for every row that it reaches.
#[derive(Clone, Copy)]
pub(crate) struct Listing<'a> {
    /// What a row must meet to be listed.
    pub(crate) among: Set,
    /// Expressions without subqueries, which may name the row's address.
    pub(crate) values: &'a [String],
}

#[derive(Debug, Default)]
pub(crate) struct Listed {
    pub(crate) rows: Vec<ListedRow>,
    /// One for each pick.
    pub(crate) units: Vec<Unit>,
    pub(crate) stop: Option<Stop>,
}

#[derive(Debug)]
pub(crate) struct ListedRow {
    /// The unit's position among the picks.
    pub(crate) unit: u32,
    pub(crate) meets: Set,
    pub(crate) nulls: Set,
    pub(crate) values: Vec<Scalar>,
}

/// One SELECT, run for each item in turn until the bytes or the time are spent. It is meant to
/// follow indexes from the item's values.
pub(crate) struct Lookups<'a> {
    /// It reads the item as `headcount_item.v0`, `.v1` and so on, and names its own columns `c0`,
    /// `c1` and so on. Where it holds [`Lookups::CHECKPOINT`], the engine may put a condition.
    pub(crate) select: &'a str,
    pub(crate) columns: usize,
    pub(crate) types: &'a [ValueType],
    pub(crate) items: &'a [Vec<Scalar>],
    pub(crate) bytes: u64,
    pub(crate) until: Option<Instant>,
}

impl Lookups<'_> {
    /// True of every row. It is the first condition on each table that the SELECT reads, so that an
    /// engine which must stop a statement from the inside can do so there.
    pub(crate) const CHECKPOINT: &'static str = "'headcount checkpoint' IS NOT NULL";
}

/// What kind of value an item holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ValueType {
    /// That of a column with this declared type.
    Declared(String),
    /// That of the part of a row's address with this name.
    Address(&'static str),
    /// A float.
    Number,
}

#[derive(Debug, Default)]
pub(crate) struct Found {
    /// The SELECT's rows for the first items: all of them, unless it was stopped.
    pub(crate) rows: Vec<Vec<Vec<Scalar>>>,
    /// `Failed` also when the engine refuses the SELECT.
    pub(crate) stop: Option<Stop>,
}
