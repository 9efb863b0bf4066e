//! What ANALYZE has recorded of columns. It looks only at indexes, and counts no NULLs.

use super::catalog::get;
use super::session::{Fault, Session, query};
use crate::engine::probe::ColumnStatistics;
use crate::model::Result;

/// An index's second number is how many rows share a value of its first column.
const ROWS_PER_VALUE: &str = "SELECT c.name, CAST(substr(s.stat, instr(s.stat, ' ')) AS integer)
    FROM pragma_index_list(?1) i
    JOIN pragma_index_info(i.name) c ON c.seqno = 0 AND c.name IS NOT NULL
    JOIN sqlite_stat1 s ON s.tbl = ?1 COLLATE NOCASE
      AND (s.idx = i.name OR s.idx = s.tbl AND i.origin = 'pk')
    WHERE NOT i.partial AND instr(s.stat, ' ')";

impl Session {
    pub(super) async fn column_statistics(&mut self, table: &str) -> Result<Vec<ColumnStatistics>> {
        let rows = match self.ask(query(ROWS_PER_VALUE).bind(table.to_owned())).await {
            Ok(rows) => rows,
            // The file has never been analysed.
            Err(Fault::Refused(_)) => Vec::new(),
            Err(fault) => return Err(fault.explain()),
        };
        let each = rows.iter().map(|row| ColumnStatistics {
            column: get(row, 0),
            values_per_row: Some(1.0 / get::<i64>(row, 1).max(1) as f64),
            ..ColumnStatistics::default()
        });
        Ok(each.collect())
    }
}
