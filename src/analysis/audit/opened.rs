//! A query that the guard and the database have accepted, and the tables that it names.

use super::pool::CostModel;
use super::query::{
    Catalog, Prepared, Table, Taken, cte_names, functions_in, prepare, print, tables_in,
};
use crate::count::follow_up::attempt;
use crate::count::survey::Run;
use crate::model::{Request, Result, Strategy};
use crate::sql::statement::Statement;
use crate::sql::{Predicate, Relation, Select};

/// An audit may read its tables whole about this many times before looking keys up is cheaper.
const PASSES: u64 = 8;

pub(super) struct Opened {
    pub(super) statement: Statement,
    /// The SELECT that stands for it.
    pub(super) text: String,
    pub(super) prepared: Taken<Prepared>,
    /// The query's own rows.
    pub(super) result: Table,
    pub(super) catalog: Catalog,
    pub(super) costs: CostModel,
}

impl Opened {
    /// Vets the whole query, and looks its tables and the request's up. It reads no rows.
    pub(super) async fn open(
        run: &mut Run<'_>,
        statement: &Statement,
        request: &Request,
    ) -> Result<Self> {
        let (dialect, blame) = (run.dialect(), |error| statement.blame(error));
        let select = Select::parse(&statement.select.text, dialect).map_err(blame)?;
        let prepared = select.tree().ok_or("syntax that only the database knows");
        let prepared = prepared.and_then(|tree| prepare(tree, dialect));
        // The database would refuse random() as volatile, and would count a sample's rows.
        let steady = prepared.as_ref().ok().filter(|one| one.shuffled || !one.samples.is_empty());
        let steady = steady.map_or_else(|| select.sql(), |one| format!("({})", print(&one.query)));
        let result = describe(run, &steady).await.map_err(blame)?;

        let ctes = select.tree().map(|tree| cte_names(tree, dialect)).unwrap_or_default();
        let mut catalog = Catalog { dialect, tables: Vec::new(), set_returning: Vec::new(), ctes };
        let functions =
            prepared.iter().flat_map(|one| functions_in(&one.query, &catalog)).collect();
        catalog.set_returning = run.set_returning(functions).await?;
        let mut names: Vec<_> = prepared.iter().flat_map(|one| tables_in(&one.query)).collect();
        for sql in expressions(request) {
            names.extend(Predicate::parse(sql, dialect)?.tree().into_iter().flat_map(tables_in));
        }
        names.sort_unstable();
        names.dedup();
        for name in names {
            if let Ok(table) = attempt(describe(run, &name).await)? {
                catalog.tables.push((name, table));
            }
        }
        // An exact pass reads every row, and would scan a table for each where no index serves.
        let would_rescan =
            run.options().strategy == Strategy::Exact && !dialect.rules().hashes_subqueries;
        let is_small = would_rescan
            || catalog.bytes().is_some_and(|bytes| bytes <= run.options().max_read / PASSES);
        let (text, costs) = (select.text().to_owned(), CostModel { dialect, is_small });
        Ok(Self { statement: statement.clone(), text, prepared, result, catalog, costs })
    }
}

fn expressions(request: &Request) -> impl Iterator<Item = &String> {
    let claims = request.claims.iter().flat_map(|claim| claim.predicate.iter().chain(&claim.of));
    request.constraints.iter().flat_map(|constraint| &constraint.predicate).chain(claims)
}

/// What the database knows of a table, a view, or a SELECT in parentheses.
pub(super) async fn describe(run: &mut Run<'_>, relation: &str) -> Result<Table> {
    let relation = Relation::parse(relation, run.dialect())?;
    let subject = run.open(&relation).await?;
    let is_stored = subject.proven.rows_have_addresses;
    let keys = subject.proven.unique_keys.clone();
    let mut table = Table::described(&relation, subject.columns(), keys, is_stored);
    for column in table.columns.iter_mut().filter(|_| is_stored) {
        let own = subject.proven.foldings.iter().filter(|(name, _)| *name == column.name);
        column.foldings = Some(own.map(|(_, folding)| folding.clone()).collect());
    }
    Ok(Table { bytes: subject.rough_bytes(), rows: subject.rough_rows(), ..table })
}
