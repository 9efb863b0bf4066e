//! Putting a condition on each table that a user's SQL reads, without changing what it means.
//!
//! `t AS a` becomes `(t AS a JOIN (SELECT) ... ON condition)`, in which the table keeps its names,
//! its keys and its grants, and the planner gives the condition to the table's own scan. From Postgres
//! 16 on it may move it up to a join, so a statement's bound goes by where its plan shows it.

use std::collections::HashMap;

use super::dialect::PostgresSql;
use crate::sql::{TableUses, quote_name};

/// Views within views are looked into this far.
pub(super) const MOST_DEPTH: usize = 6;
/// Views that each name the next twice would double the text at every level.
const MOST_TABLES: usize = 64;
/// Inside a join these must be qualified, and a bare one could come to mean an outer table's.
const SYSTEM_COLUMNS: [&str; 6] = ["ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"];

/// `views` has the text of those that may stand in their names' places.
pub(super) fn with_checkpoints(
    sql: &str,
    condition: &str,
    views: &HashMap<String, Option<String>>,
) -> String {
    Checkpoints { condition, views, placed: 0 }.place(sql, &[]).unwrap_or_else(|| sql.to_owned())
}

struct Checkpoints<'a> {
    condition: &'a str,
    views: &'a HashMap<String, Option<String>>,
    placed: usize,
}

impl Checkpoints<'_> {
    /// `None` if a WITH in one of the texts `around` this one might take the place of its tables.
    fn place(&mut self, sql: &str, around: &[&TableUses]) -> Option<String> {
        let uses = TableUses::of(sql, &PostgresSql);
        let mut defining = around.iter().filter(|outer| outer.names.contains("with"));
        if defining.any(|outer| uses.defined_by(outer)) {
            return None;
        }
        if SYSTEM_COLUMNS.iter().any(|name| uses.names.contains(*name)) {
            return around.is_empty().then(|| sql.to_owned());
        }
        let (mut text, mut copied) = (String::new(), 0);
        let around = [around, &[&uses]].concat();
        for table in &uses.tables {
            if self.placed >= MOST_TABLES {
                break;
            }
            self.placed += 1;
            text.push_str(sql.get(copied..table.whole.start)?);
            copied = table.whole.end;
            let view = self.views.get(&table.name.sql()).and_then(Option::as_deref);
            let view = view.filter(|_| around.len() <= MOST_DEPTH);
            text += &match (
                view.and_then(|view| self.place(view, &around)),
                &sql[table.name_end..copied],
            ) {
                (Some(view), "") => format!("(\n{view}\n) AS {}", quote_name(&table.name.name)),
                (Some(view), alias) => format!("(\n{view}\n) {alias}"),
                (None, _) => format!(
                    "({} JOIN (SELECT) AS headcount_check_{} ON {})",
                    &sql[table.whole.clone()],
                    self.placed,
                    self.condition
                ),
            };
        }
        Some(text + &sql[copied..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(sql: &str) -> String {
        let views = [("\"v\"".to_owned(), Some("select n from t".to_owned()))].into();
        with_checkpoints(sql, "ok", &views)
            .replace(" JOIN (SELECT) AS headcount_check_", " #")
            .replace('\n', "")
    }

    #[test]
    fn each_table_gets_one_and_keeps_its_alias() {
        assert_eq!(
            placed(
                "n in (select 1 from s.a, only b as x(c) left join \"C\" y using (c) where 'from t' > '')"
            ),
            "n in (select 1 from (s.a #1 ON ok), (only b as x(c) #2 ON ok) \
             left join (\"C\" y #3 ON ok) using (c) where 'from t' > '')"
        );
        assert_eq!(placed("from v"), "from (select n from (t #2 ON ok)) AS \"v\"");
    }

    #[test]
    fn what_would_change_its_meaning_is_left_alone() {
        for sql in
            ["(select ctid from t)", "(table t)", "from f(1)", "from t x tablesample system (1)"]
        {
            assert_eq!(placed(sql), sql);
        }
        // In the view's text, `t` would mean the CTE.
        assert_eq!(
            placed("(with t as (select 1) select 1 from v, t)"),
            "(with t as (select 1) select 1 from (v #1 ON ok), t)"
        );
    }
}
