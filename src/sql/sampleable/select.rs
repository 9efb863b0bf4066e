//! A SELECT's text with a gap for each table, and how such texts nest.

use sqlparser::tokenizer::Location;

use crate::sql::{TableName, quote_name};

/// A SELECT's text, cut open where it names some tables.
#[derive(Debug, Clone, Default)]
pub(crate) struct SampleableSelect {
    /// What stands before each table.
    pub(super) before: Vec<String>,
    pub(super) bases: Vec<Base>,
    /// What follows the last.
    pub(super) after: String,
    /// The CTEs that a name in a table's place could mean, in lower case.
    pub(super) ctes: Vec<String>,
    /// Whether an output's subquery has an aggregate. If that names only outer columns, it sums up
    /// the outer rows, which only the engine can tell.
    pub(crate) may_aggregate: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Base {
    pub(super) name: TableName,
    /// Its rows are joined to others.
    pub(super) joined: bool,
    /// That happens inside a branch, so one of its pages may give far more rows than another's.
    pub(super) joined_apart: bool,
}

impl SampleableSelect {
    /// Each table or view that is looked into costs a few statements.
    pub(crate) const MOST_TRIED: usize = 16;
    /// Every statement repeats every branch.
    pub(super) const MOST_BASES: usize = 100;

    /// The byte of `text` at one of sqlparser's locations.
    pub(crate) fn offset(text: &str, location: Location) -> Option<usize> {
        let lines = text.split_inclusive('\n').take(location.line.checked_sub(1)? as usize);
        let start: usize = lines.map(str::len).sum();
        let characters = text[start..].chars().take(location.column.checked_sub(1)? as usize);
        Some(start + characters.map(char::len_utf8).sum::<usize>())
    }

    pub(crate) fn bases(&self) -> impl Iterator<Item = &TableName> {
        self.bases.iter().map(|base| &base.name)
    }

    /// Whether a sample of tables of these sizes can be trusted. It may miss a small one, and an
    /// interval allows only for pages like those that were seen. `multiplies` says that something
    /// other than a join may make many rows of one.
    pub(crate) fn shows_every_branch(&self, sizes: &[u64], multiplies: bool) -> bool {
        /// The least first look reads two places in a table that is one part in this many.
        const SEEN_PARTS: u64 = 16;
        /// Among many branches, one this much below the mean is still like the others.
        const ALIKE: u64 = 4;
        let total: u64 = sizes.iter().sum();
        let least = total / SEEN_PARTS.max(ALIKE * sizes.len() as u64);
        let is_missed = |(base, size): (&Base, &u64)| {
            (multiplies || base.joined_apart) && (1..least).contains(size)
        };
        !self.bases.iter().zip(sizes).any(is_missed)
    }

    /// The SELECT, in parentheses, with a parenthesised one in each table's place.
    pub(crate) fn over(&self, rows: impl IntoIterator<Item = String>) -> String {
        let pieces = self.before.iter().zip(rows).map(|(before, rows)| format!("{before}{rows}"));
        format!("(\n{}{}\n)", pieces.collect::<String>(), self.after)
    }

    /// This SELECT seen through the views among its tables. For each table, `views` has the view's
    /// own ways, or `None` if it is stored.
    pub(crate) fn through(&self, views: &[Option<Vec<Self>>]) -> Vec<Self> {
        let ways: Vec<Vec<_>> = views
            .iter()
            .map(|view| match view {
                Some(selects) => {
                    selects.iter().filter(|inner| self.admits(inner)).map(Some).collect()
                }
                None => vec![None],
            })
            .collect();
        let selects = abreast(&ways).into_iter().map(|inner| self.with(&inner));
        selects.filter(|select| select.bases.len() <= Self::MOST_BASES).collect()
    }

    /// Whether no CTE here would take the place of a table that a view reads.
    fn admits(&self, view: &Self) -> bool {
        let text = view.over(view.bases().map(|name| format!(" {} ", name.sql())));
        let text = text.to_lowercase();
        self.ctes.iter().all(|name| uses(&text, name) == 0)
    }

    fn with(&self, views: &[Option<&Self>]) -> Self {
        let (ctes, may_aggregate) = (self.ctes.clone(), self.may_aggregate);
        let mut select = Self { ctes, may_aggregate, ..Self::default() };
        for ((before, base), view) in self.before.iter().zip(&self.bases).zip(views) {
            select.after.push_str(before);
            match view {
                Some(view) => {
                    let first = select.bases.len();
                    select.push_select("(\n", view, "\n)");
                    for inner in select.bases.iter_mut().skip(first) {
                        inner.joined_apart |=
                            base.joined_apart || (inner.joined && self.bases.len() > 1);
                        inner.joined |= base.joined;
                    }
                }
                None => select.push_base(base.clone()),
            }
        }
        select.after.push_str(&self.after);
        select
    }

    /// The same rows under these column names.
    pub(crate) fn renamed(&self, columns: &[String]) -> Self {
        let names: Vec<_> = columns.iter().map(|name| quote_name(name)).collect();
        let opening = format!("WITH headcount_view({}) AS (\n", names.join(", "));
        let mut select = Self::default();
        select.push_select(&opening, self, "\n) SELECT * FROM headcount_view");
        select
    }

    pub(super) fn push_base(&mut self, base: Base) {
        self.before.push(std::mem::take(&mut self.after));
        self.bases.push(base);
    }

    fn push_select(&mut self, opening: &str, inner: &Self, closing: &str) {
        self.after.push_str(opening);
        for (before, base) in inner.before.iter().zip(&inner.bases) {
            self.after.push_str(before);
            self.push_base(base.clone());
        }
        self.after.extend([&*inner.after, closing]);
        self.ctes.extend_from_slice(&inner.ctes);
        self.may_aggregate |= inner.may_aggregate;
    }
}

/// The first way of every branch, then the second of every branch, and so on. Branches are mostly
/// written alike, and all the combinations would be too many.
pub(super) fn abreast<T: Clone>(ways: &[Vec<T>]) -> Vec<Vec<T>> {
    let most = ways.iter().map(Vec::len).max().unwrap_or(0);
    let nth = |n: usize| ways.iter().map(|own| own.get(n).or(own.first()).cloned()).collect();
    (0..most).filter_map(nth).collect()
}

/// How often a name stands in a text, other than before a dot. Both are in lower case.
pub(super) fn uses(text: &str, name: &str) -> usize {
    let name = name.replace('"', "\"\"");
    let is_use = |(at, _): &(usize, &str)| {
        let in_word = |c: char| c.is_alphanumeric() || c == '_';
        let after = text[at + name.len()..].trim_start_matches('"');
        !text[..*at].ends_with(in_word) && !after.starts_with(|c| in_word(c) || c == '.')
    };
    text.match_indices(&name).filter(is_use).count()
}
