//! Rewriting a query so that each part of it stands alone, and gives the same rows every time.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Cte, Expr, NamedWindowExpr, OrderByKind, Query, Select, SetExpr, TableAlias, TableFactor,
    VisitorMut, WindowType, With,
};

use super::names::{fold, last_name};
use super::tree::{Taken, print};
use crate::sql::syntax::bare;
use crate::sql::{self, DialectRef, walk};

/// CTEs that each use the one before twice double in size at each step.
const MOST_COPIED_BYTES: usize = 256 << 10;
/// The time to take a join apart grows with the cube of its tables, and no timeout stops that.
const MOST_COPIED_TABLES: usize = 48;

/// A query with no CTEs but recursive ones, no named windows, and nothing left to chance.
#[derive(Debug, Clone)]
pub(in crate::analysis::audit) struct Prepared {
    pub(in crate::analysis::audit) query: Query,
    /// Each TABLESAMPLE that was taken out, after its table's name.
    pub(in crate::analysis::audit) samples: Vec<(String, String)>,
    /// An ORDER BY random() was taken out.
    pub(in crate::analysis::audit) shuffled: bool,
}

pub(in crate::analysis::audit) fn prepare(query: &Query, dialect: DialectRef) -> Taken<Prepared> {
    let mut query = query.clone();
    let mut steady = Steady::default();
    let _ = walk::visit_mut(&mut query, &mut steady);
    let most_tables = tables_named(&query) + MOST_COPIED_TABLES;
    if walk::visit_mut(&mut query, &mut Inliner { dialect, copied: 0 }).is_break()
        || tables_named(&query) > most_tables
    {
        return Err("CTEs that are too large to write out");
    }
    // The guard bounds a tree's depth, and everything here recurses.
    let again = sql::Select::parse(&print(&query), dialect).ok();
    let query = again.as_ref().and_then(sql::Select::tree).ok_or("subqueries nested too deeply")?;
    Ok(Prepared { query: query.clone(), samples: steady.samples, shuffled: steady.shuffled })
}

fn tables_named(query: &Query) -> usize {
    let mut tables = 0;
    walk::any_relation(query, |_| {
        tables += 1;
        false
    });
    tables
}

#[derive(Default)]
struct Steady {
    samples: Vec<(String, String)>,
    shuffled: bool,
}

impl VisitorMut for Steady {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        if let Some(OrderByKind::Expressions(terms)) = query.order_by.as_mut().map(|o| &mut o.kind)
        {
            let before = terms.len();
            terms.retain(|term| !print(bare(&term.expr)).eq_ignore_ascii_case("random()"));
            self.shuffled |= terms.len() < before;
            if terms.is_empty() {
                query.order_by = None;
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<()> {
        for definition in select.named_window.iter().rev() {
            let NamedWindowExpr::WindowSpec(spec) = &definition.1 else { continue };
            let _ = walk::visit_expressions_mut(&mut select.projection, |expr| {
                if let Expr::Function(call) = expr
                    && matches!(&call.over, Some(WindowType::NamedWindow(n)) if *n == definition.0)
                {
                    call.over = Some(WindowType::WindowSpec(spec.clone()));
                }
                ControlFlow::<()>::Continue(())
            });
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        use sqlparser::ast::TableSampleKind::{AfterTableAlias, BeforeTableAlias};
        if let TableFactor::Table { name, sample, .. } = factor
            && let Some(BeforeTableAlias(sample) | AfterTableAlias(sample)) = sample.take()
        {
            self.samples.push((print(name), print(&*sample).trim().to_owned()));
        }
        ControlFlow::Continue(())
    }
}

struct Inliner {
    dialect: DialectRef,
    copied: usize,
}

impl VisitorMut for Inliner {
    type Break = ();

    // Inner queries come first, so that their own CTEs hide outer ones of the same name.
    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        let Some(mut with) = query.with.take() else { return ControlFlow::Continue(()) };
        let mut waiting = std::mem::take(&mut with.cte_tables);
        while !waiting.is_empty() {
            let cte = waiting.remove(0);
            let body = self.standalone(&with, &cte)?;
            let size = print(&body).len();
            let mut replace = Replace { inliner: self, cte: &cte.alias, body, size };
            walk::visit_mut(query, &mut replace)?;
            walk::visit_mut(&mut waiting, &mut replace)?;
        }
        ControlFlow::Continue(())
    }
}

impl Inliner {
    /// The CTE's query. One that reads itself keeps a WITH of its own.
    fn standalone(&self, with: &With, cte: &Cte) -> ControlFlow<(), Query> {
        let name = fold(&cte.alias.name, self.dialect);
        let reads_itself = walk::any_relation(&cte.query, |relation| {
            relation.0.len() == 1 && last_name(relation, self.dialect) == name
        });
        let may_recur = with.recursive || self.dialect.rules().ctes_see_all;
        if !may_recur || !reads_itself {
            return ControlFlow::Continue((*cte.query).clone());
        }
        let sql = format!("WITH RECURSIVE {} SELECT * FROM {}", print(cte), print(&cte.alias.name));
        let select = sql::Select::parse(&sql, self.dialect).ok();
        let tree = select.as_ref().and_then(sql::Select::tree);
        tree.map_or(ControlFlow::Break(()), |tree| ControlFlow::Continue(tree.clone()))
    }
}

struct Replace<'a> {
    inliner: &'a mut Inliner,
    cte: &'a TableAlias,
    body: Query,
    size: usize,
}

impl VisitorMut for Replace<'_> {
    type Break = ();

    fn post_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<()> {
        let dialect = self.inliner.dialect;
        let TableFactor::Table { name, alias, args: None, .. } = factor else {
            return ControlFlow::Continue(());
        };
        if name.0.len() > 1 || last_name(name, dialect) != fold(&self.cte.name, dialect) {
            return ControlFlow::Continue(());
        }
        self.inliner.copied += self.size;
        if self.inliner.copied > MOST_COPIED_BYTES {
            return ControlFlow::Break(());
        }
        let mut alias = alias.take().unwrap_or(TableAlias { columns: vec![], ..self.cte.clone() });
        alias.explicit = true;
        let mut body = self.body.clone();
        if body.with.is_none() && !self.cte.columns.is_empty() {
            rename(&mut body, self.cte, dialect)?;
        }
        let (subquery, alias) = (Box::new(body), Some(alias));
        *factor = TableFactor::Derived { lateral: false, subquery, alias, sample: None };
        ControlFlow::Continue(())
    }
}

/// Gives a query the names that follow its CTE's own. Not every engine takes a list after an alias.
fn rename(body: &mut Query, cte: &TableAlias, dialect: DialectRef) -> ControlFlow<()> {
    use sqlparser::ast::SelectItem::{ExprWithAlias, UnnamedExpr};
    if let (SetExpr::Select(select), None) = (&mut *body.body, &body.order_by)
        && select.projection.iter().all(|item| matches!(item, UnnamedExpr(_)))
    {
        for (item, column) in select.projection.iter_mut().zip(&cte.columns) {
            if let UnnamedExpr(expr) = item {
                *item = ExprWithAlias { expr: expr.clone(), alias: column.name.clone() };
            }
        }
        return ControlFlow::Continue(());
    }
    let names: Vec<_> = cte.columns.iter().map(|column| print(&column.name)).collect();
    let sql = format!("WITH named({}) AS ({}) SELECT * FROM named", names.join(", "), print(body));
    match sql::Select::parse(&sql, dialect).ok().as_ref().and_then(sql::Select::tree) {
        Some(tree) => *body = tree.clone(),
        None => return ControlFlow::Break(()),
    }
    ControlFlow::Continue(())
}
