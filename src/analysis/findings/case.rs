//! What findings are drawn from.

use sqlparser::ast::Expr;

use super::variant::{Purpose, Variant};
use crate::count::survey::Answers;
use crate::model::set::Set;
use crate::model::{Column, Figure, Index, Options, Report, words};
use crate::sql::syntax::column_name;
use crate::sql::{DialectRef, Predicate, spell_name};

/// A constraint that has a `where`.
pub(crate) struct Test<'a> {
    /// Its position in the report.
    pub(crate) constraint: usize,
    /// Its predicate's position in the survey.
    pub(crate) position: usize,
    pub(crate) predicate: &'a Predicate,
}

/// What is known before any row is read.
pub(crate) struct Setting<'a> {
    pub(crate) tests: Vec<Test<'a>>,
    /// The positions of the verified predicates.
    pub(crate) verified: Set,
    pub(crate) columns: &'a [Column],
    pub(crate) indexes: &'a [Index],
    pub(crate) dialect: DialectRef,
    pub(crate) options: Options,
}

/// What is known afterwards.
pub(crate) struct Case<'a> {
    pub(crate) setting: &'a Setting<'a>,
    pub(crate) report: &'a Report,
    pub(crate) answers: &'a Answers,
    pub(crate) variants: &'a [Variant],
}

impl Setting<'_> {
    /// The pool's column that the expression is, if it is nothing more.
    pub(crate) fn column(&self, expr: &Expr) -> Option<&Column> {
        let name = column_name(expr)?;
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }

    /// The pool's columns that a test names.
    pub(super) fn columns_of(&self, test: &Test) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| test.predicate.mentions(&column.name))
    }
}

impl Case<'_> {
    pub(super) fn tests(&self) -> impl Iterator<Item = &Test<'_>> + Clone {
        self.setting.tests.iter()
    }

    pub(super) fn verified(&self) -> impl Iterator<Item = &Test<'_>> + Clone {
        self.tests().filter(|test| self.setting.verified.has(test.position))
    }

    /// A constraint as a sentence names it.
    pub(super) fn name(&self, constraint: usize) -> String {
        let description = self.report.constraints.get(constraint).map(|one| &one.description);
        words::quoted(description.map_or("", String::as_str))
    }

    /// How SQL names the one column that a test reads, or else a word to stand for it.
    pub(super) fn column_in(&self, test: &Test) -> String {
        match self.setting.columns_of(test).collect::<Vec<_>>()[..] {
            [only] => spell_name(&only.name),
            _ => "COLUMN".to_owned(),
        }
    }

    /// The rows that meet a test, unless it failed.
    pub(super) fn rows(&self, test: &Test) -> Option<Figure> {
        self.report.constraints.get(test.constraint)?.figure.get()
    }

    /// The rows that meet every other verified constraint.
    pub(super) fn without(&self, test: &Test) -> Option<Figure> {
        self.report.constraints.get(test.constraint)?.without
    }

    /// The variants of a test, counted or not.
    pub(super) fn variants_of(&self, test: &Test) -> impl Iterator<Item = &Variant> {
        self.variants.iter().filter(|variant| variant.constraint == test.constraint)
    }

    /// The rows of a test's variant, if any were seen.
    pub(super) fn seen(&self, test: &Test, purpose: &Purpose) -> Option<Figure> {
        self.variants_of(test).filter(|variant| variant.purpose == *purpose).find_map(Variant::seen)
    }
}

/// Whether there are exactly no such rows.
pub(crate) fn is_none(figure: Figure) -> bool {
    figure.is_measured() && figure.count() == 0
}

/// Whether such a row is known to exist.
pub(crate) fn is_seen(figure: Figure) -> bool {
    figure.low() > 0
}
