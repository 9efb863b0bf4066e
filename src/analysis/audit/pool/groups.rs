//! Groups as a pool, and conditions on a group as conditions on its entity.

use sqlparser::ast::Expr;

use super::joins::{Grouped, bundles};
use super::parts::{Part, Pool, Shape};
use crate::analysis::audit::query::*;

const GROUPS: &str = "every_group";

impl Pool {
    fn keys(&self) -> &[Expr] {
        self.block.group_keys()
    }

    /// The keys' names in the pool of groups.
    fn key_names(&self) -> Vec<String> {
        let own: Vec<_> = self.keys().iter().map(|key| Some(as_column(key)?.1)).collect();
        let is_clear = |name: &&str| {
            own.iter().flatten().filter(|other| other.eq_ignore_ascii_case(name)).count() == 1
        };
        let names = own.iter().zip(numbered(self.keys()).1);
        names.map(|(own, numbered)| own.filter(is_clear).map_or(numbered, name)).collect()
    }

    /// The one source that holds every key, if there is one.
    fn key_source(&self) -> Option<&Source> {
        let sources = sources_of(&self.keys().to_vec());
        let source = self.block.source(sources.first()?)?;
        (sources.len() == 1 && source.can_be_pool()).then_some(source)
    }

    pub(super) fn groups(&self) -> String {
        let rows = match self.key_source() {
            Some(source) => format!("FROM {}", source.sql()),
            None => self.block.rows([]),
        };
        let items = self.keys().iter().zip(self.key_names()).map(|(key, label)| {
            let is_named = as_column(key).is_some_and(|(_, column)| name(column) == label);
            if is_named { print(key) } else { format!("{} AS {label}", print(key)) }
        });
        format!("(SELECT DISTINCT {} {rows}) AS {GROUPS}", items.collect::<Vec<_>>().join(", "))
    }

    pub(super) fn parts_of_groups(&self, filters: &[&Filter]) -> Vec<Part> {
        let names = self.key_names();
        let label = |column: &Expr| names.get(self.keys().iter().position(|key| key == column)?);
        let (of_keys, of_rows): (Vec<&Filter>, Vec<&Filter>) = filters.iter().partition(|filter| {
            filter.is_simple() && filter.columns().iter().all(|column| label(column).is_some())
        });
        let naming =
            |alias: &str, name: &str| label(&column(alias, name)).cloned().unwrap_or_default();
        let of_keys = of_keys.into_iter().map(|filter| Part::of(filter, filter.sql(&naming)));
        let has_join = self.block.sources.iter().filter(|source| !source.is_outer()).count() > 1;
        let of_rows = bundles(&of_rows, has_join && self.key_source().is_some(), |some| {
            let texts: Vec<_> = some.iter().map(|filter| filter.text.clone()).collect();
            Part {
                sql: self.among(&self.kept(some, None)),
                description: match some {
                    [] => "Has a row that the joins keep".to_owned(),
                    _ => format!("Has a row with {}", texts.join(" AND ")),
                },
                holds: texts.into_iter().chain(self.block.aliases()).collect(),
                injected: some.iter().any(|filter| filter.injected),
                is_plain: false,
            }
        });
        of_keys.chain(of_rows).collect()
    }

    /// The condition that an entity lies in a group which passes `test`. Of `all`, the filters of
    /// earlier stages decide what the group holds.
    pub(super) fn in_kept_group(&self, test: &Filter, all: &[&Filter]) -> String {
        let on_rows: Vec<_> = all.iter().copied().filter(|f| f.stage == Stage::Row).collect();
        let keyed = self.source().filter(|source| self.block.is_keyed_by(source));
        match (keyed, test.stage) {
            (Some(root), Stage::Group) => {
                let others = &self.block.aliases() - &only(&root.alias);
                let grouped = Grouped { keys: self.keys(), having: Some(&test.expr) };
                self.exists(&root.alias, &others, &on_rows, grouped)
            }
            (_, Stage::Late) => {
                let earlier = all.iter().filter(|filter| filter.stage == Stage::Group);
                let having = all_of(earlier.map(|filter| filter.operand()));
                let rows = self.grouping(&on_rows, Some(having));
                self.among(&kept_by_window(self.keys(), &test.expr, &rows))
            }
            _ => self.among(&self.kept(&on_rows, Some(print(&test.expr)))),
        }
    }

    fn grouping(&self, filters: &[&Filter], having: Option<String>) -> String {
        let rows = self.block.rows(filters.iter().copied());
        match (having, self.keys()) {
            (None, _) => rows,
            (Some(having), []) => format!("{rows} HAVING {having}"),
            (Some(having), keys) => format!("{rows} GROUP BY {} HAVING {having}", listed(keys)),
        }
    }

    /// A SELECT of the keys of the groups that are kept.
    fn kept(&self, filters: &[&Filter], having: Option<String>) -> String {
        let items =
            if self.keys().is_empty() { "count(*)".into() } else { numbered(self.keys()).0 };
        format!("SELECT {items} {}", self.grouping(filters, having))
    }

    /// The condition that an entity's keys are among those that a SELECT gives.
    fn among(&self, select: &str) -> String {
        let keys = self.keys();
        let own: Vec<String> = match &self.shape {
            _ if keys.is_empty() => return format!("EXISTS ({select})"),
            Shape::Groups => self.key_names().iter().map(|n| format!("{GROUPS}.{n}")).collect(),
            _ => keys.iter().map(|key| print(&enclosed(key.clone()))).collect(),
        };
        let condition = if keys.iter().all(|key| self.block.is_never_null(key)) {
            format!("{} IN ({select})", tuple(&own))
        } else {
            self.costs.dialect.among_with_nulls(&own, &numbered(keys).1, select)
        };
        let Some(root) = self.source().map(|source| &source.alias) else { return condition };
        if sources_of(&keys.to_vec()).is_subset(&only(root)) {
            return condition;
        }
        // The keys lie in other sources, which have to be joined first.
        let mut conditions: Vec<_> = self.block.row_filters().map(Filter::operand).collect();
        conditions.push(condition);
        let others = &self.block.aliases() - &only(root);
        format!("EXISTS (SELECT 1 {})", self.block.joined(&others, &only(root), &conditions))
    }
}
