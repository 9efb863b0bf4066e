//! What an audit adds for a statement that changes data.
//!
//! `key_graph` follows foreign keys through the catalog, `reached` words the rows at the end of
//! each as SQL, `ways` counts them, and `cascades` reports them. `own_rows` has the findings on the
//! statement's own rows.

mod cascades;
mod key_graph;
mod own_rows;
mod reached;
mod ways;

pub(super) use cascades::{Consequences, count_cascades, tables_reached};
pub(super) use own_rows::{add_findings, rows_touched};
