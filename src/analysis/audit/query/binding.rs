//! Names, and the expressions that they stand for.

use sqlparser::ast::Expr;

#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Output {
    pub(in crate::analysis::audit) name: String,
    pub(in crate::analysis::audit) expr: Expr,
}

/// A name in FROM, and what each of its columns stands for.
#[derive(Debug, Clone, Default)]
pub(in crate::analysis::audit) struct Binding {
    /// Empty for names that take no qualifier.
    pub(in crate::analysis::audit) alias: String,
    pub(in crate::analysis::audit) columns: Vec<Output>,
    /// Columns that USING merged into another, which `*` and a bare name pass over.
    pub(super) merged: Vec<String>,
}

impl Binding {
    pub(in crate::analysis::audit) fn new(alias: &str, columns: Vec<Output>) -> Self {
        Self { alias: alias.to_owned(), columns, merged: Vec::new() }
    }

    pub(super) fn visible(&self) -> impl Iterator<Item = &Output> {
        self.columns.iter().filter(|column| !self.merged.contains(&column.name))
    }
}
