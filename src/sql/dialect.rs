//! What differs between the SQL of one engine and another's.

use std::fmt::Debug;

use super::token::Lexed;

/// A dialect has no state, so one value of each serves every connection.
pub(crate) type DialectRef = &'static dyn Dialect;

/// What some functions do, and their names. A `*` at the end stands for any ending.
pub(crate) type Denied = &'static [(&'static str, &'static str)];

/// The SQL that an engine speaks. Nothing has a default, so a new engine inherits no other's habits.
pub(crate) trait Dialect: Debug + Sync {
    /// sqlparser's grammar for it.
    fn grammar(&self) -> &'static dyn sqlparser::dialect::Dialect;

    fn rules(&self) -> &'static Rules;

    /// The comment, string, quoted name, parameter or run of operators with which `rest` begins.
    /// `None` leaves it to the lexer, which knows words, numbers, brackets and `"names"`.
    fn token(&self, rest: &str) -> Option<Lexed>;

    /// The length of the first operator in a run. Each character after it is one of its own.
    fn first_operator(&self, run: &str) -> usize;

    /// Built-in functions that do more than compute a value.
    fn denied_functions(&self) -> Denied;

    /// A test that a date has a time of day. `None` if a value of that type can have none.
    fn has_time_of_day(&self, value: &str, declared_type: Option<&str>) -> Option<String>;

    /// A test, which never raises, that a value is a number or spells one. Inside a CASE on it,
    /// a cast to [`Rules::number_type`] is safe.
    fn is_number(&self, value: &str) -> String;

    /// A test for a value that is no number, and yet ranks above every number. `None` if a value of
    /// that type can't be one.
    fn not_a_number(&self, value: &str, declared_type: &str) -> Option<String>;

    /// A test of a text against a pattern in which `[0-9]` is any digit, and `*` is anything.
    fn glob(&self, value: &str, pattern: &str) -> String;

    /// `own IN (select)`, where NULL equals NULL as it does in GROUP BY. `theirs` are the names of
    /// the SELECT's columns.
    fn among_with_nulls(&self, own: &[String], theirs: &[String], select: &str) -> String;

    /// The statement that refreshes a table's statistics, if the engine keeps any.
    fn refresh_statistics(&self, table: &str) -> Option<String>;
}

/// The ways in which dialects differ that need no code.
#[derive(Debug)]
pub(crate) struct Rules {
    /// Names keep their spelling, and match in any ASCII case, quoted or not. Otherwise a name is
    /// folded to lower case unless it is quoted.
    pub(crate) names_ignore_case: bool,
    pub(crate) databases: Databases,
    /// The schema of every table, where there is only one.
    pub(crate) only_schema: Option<&'static str>,
    /// The schema of the built-in functions, where they have one.
    pub(crate) builtin_schema: Option<&'static str>,
    /// Keywords that may stand before a table in FROM.
    pub(crate) before_table: &'static [&'static str],
    /// `x IN name` reads a table.
    pub(crate) in_takes_table: bool,
    /// Every CTE of a WITH sees itself and the later ones, without RECURSIVE.
    pub(crate) ctes_see_all: bool,
    /// A comma in FROM binds as tightly as JOIN, so a RIGHT JOIN takes in all that is before it.
    pub(crate) commas_are_joins: bool,
    /// A result column that is a call or a cast takes the name of its function or its operand.
    pub(crate) names_calls: bool,
    /// The column of a function in a table's place, unless it is named as the table is.
    pub(crate) function_column: Option<&'static str>,
    /// The hidden columns that tell one stored row from another. Empty if there are none.
    pub(crate) row_address: &'static [&'static str],
    /// A test's result is the integer 0 or 1.
    pub(crate) tests_are_integers: bool,
    /// A sum of 64-bit integers is an integer too, so that dividing it drops the fraction.
    pub(crate) wide_sums_are_integers: bool,
    /// A subquery that only equalities tie to the outer row is run once, and hashed.
    pub(crate) hashes_subqueries: bool,
    /// A subquery that is tied to the outer row may have a HAVING.
    pub(crate) ties_having: bool,
    /// Whether NULL comes first in a rising order and in a falling one, unless ORDER BY says.
    pub(crate) null_leads: (bool, bool),
    pub(crate) dates: Dates,
    /// The type to which a text of digits is cast.
    pub(crate) number_type: &'static str,
    /// The types of floats that are shorter than the numbers with which they are compared.
    pub(crate) short_floats: &'static [&'static str],
    /// A name without brackets may call a function.
    pub(crate) calls_without_brackets: bool,
    /// `TABLE(f())`, and a function that is named with its schema, may reach another system.
    pub(crate) has_remote_functions: bool,
}

/// What may stand before the schema in a table's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Databases {
    Unnamed,
    /// Only the one that is connected.
    Own,
    /// Any of the server's, so it tells one table from another.
    Many,
}

/// How dates are stored, and so how they compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dates {
    Typed,
    Text,
}

impl dyn Dialect {
    /// An unquoted, folded name in the form in which the engine compares it.
    pub(crate) fn comparable(&self, name: &str) -> String {
        if self.rules().names_ignore_case { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    /// The name that a word without quotes spells.
    pub(crate) fn fold(&self, word: &str) -> String {
        if self.rules().names_ignore_case { word.to_owned() } else { word.to_ascii_lowercase() }
    }
}
