//! What EXPLAIN QUERY PLAN says, which is an order and the indexes, and no numbers.

use super::catalog::get;
use super::session::{Fault, Session, query};
use crate::model::Result;

impl Session {
    /// The lines of a query's plan that read a table. `None` when SQLite refuses the query.
    pub(super) async fn steps(
        &mut self,
        from: &str,
        columns: &str,
        condition: &str,
    ) -> Result<Option<Vec<String>>> {
        let sql = format!("EXPLAIN QUERY PLAN SELECT {columns} FROM {from} WHERE {condition}");
        match self.ask(query(sql)).await {
            Ok(rows) => {
                let lines: Vec<String> = rows.iter().map(|row| get(row, 3)).collect();
                // A subquery's rows come from the lines below its own.
                let is_subquery = |name: &str| lines.contains(&format!("CO-ROUTINE {name}"));
                let reads = |line: &&String| match line.strip_prefix("SCAN ") {
                    Some(name) => !is_subquery(name),
                    None => line.starts_with("SEARCH "),
                };
                Ok(Some(lines.iter().filter(reads).cloned().collect()))
            }
            Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault.explain()),
        }
    }
}

/// What a plan asks of each virtual table, in that table's own code.
pub(super) fn virtual_requests(steps: &[String]) -> Vec<&str> {
    let requests = steps.iter().filter_map(|line| line.rsplit_once(" VIRTUAL TABLE INDEX "));
    let mut requests: Vec<_> = requests.map(|(_, request)| request).collect();
    requests.sort_unstable();
    requests
}
