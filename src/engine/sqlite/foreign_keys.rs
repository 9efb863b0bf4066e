//! The foreign keys that the schema declares. Each connection chooses whether they are enforced.

use super::catalog::get;
use super::session::{Session, query};
use crate::engine::probe::{ForeignKey, ForeignKeys};
use crate::model::Result;

/// A key spells its parent's names in any case, and may leave out a primary key's columns.
const KEYS: &str = "SELECT json_object(
      'child', json_object('name', child.name), 'parent', json_object('name', parent.name),
      'columns', json_group_array(k.\"from\" ORDER BY k.seq),
      'referenced', json_group_array(c.name ORDER BY k.seq),
      'on_delete', replace(k.on_delete, ' ', '-'), 'on_update', replace(k.on_update, ' ', '-'),
      'enforcement', 'optional')
    FROM sqlite_schema child, pragma_foreign_key_list(child.name) k
    JOIN sqlite_schema parent ON parent.rootpage > 0 AND parent.type = 'table'
      AND parent.name = k.\"table\" COLLATE NOCASE
    LEFT JOIN pragma_table_xinfo(parent.name) c
      ON coalesce(c.name = k.\"to\" COLLATE NOCASE, c.pk = k.seq + 1)
    WHERE child.type = 'table' AND child.rootpage > 0
      AND (child.name = ?1 COLLATE NOCASE OR k.\"table\" = ?1 COLLATE NOCASE)
    GROUP BY child.name, k.id";

impl Session {
    pub(super) async fn foreign_keys(&mut self, table: &str) -> Result<ForeignKeys> {
        let rows = self.catalog(query(KEYS).bind(table.to_owned())).await?;
        // SQLite keeps a key to a column that doesn't exist, which has a null here and binds nothing.
        let keys = rows.iter().filter_map(|row| serde_json::from_str(get(row, 0)).ok());
        let mut outgoing: Vec<ForeignKey> = keys.collect();
        let mut incoming = outgoing.clone();
        outgoing.retain(|key| key.child.name.eq_ignore_ascii_case(table));
        incoming.retain(|key| key.parent.name.eq_ignore_ascii_case(table));
        Ok(ForeignKeys { outgoing, incoming, has_hidden: false })
    }
}
