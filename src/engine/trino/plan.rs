//! What a plan says that a statement would read.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::dialect::VOLATILE;
use super::reply::number;

pub(super) const EXPLAIN: &str = "EXPLAIN (TYPE LOGICAL, FORMAT JSON) ";

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// The rows and bytes of the result, if the statistics say.
    pub(super) rows: Option<f64>,
    pub(super) bytes: Option<f64>,
    pub(super) scans: Vec<Scan>,
    /// It gives one table's rows as they are stored.
    pub(super) is_bare: bool,
    /// It may give other rows each time.
    pub(super) is_volatile: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Scan {
    /// The connector's name for the table, which on Iceberg ends with the snapshot.
    pub(super) table: String,
    /// The rows in the files or partitions that can't be ruled out, and their size in memory.
    pub(super) rows: Option<f64>,
    pub(super) bytes: Option<f64>,
    /// The connector's description of each column that is read.
    pub(super) columns: Vec<String>,
    /// It opens only the files that the statement names.
    pub(super) is_by_path: bool,
}

/// Its children are read one at a time, as a plan may nest deeper than the parser would go.
#[derive(Deserialize)]
struct Node<'a> {
    name: String,
    #[serde(default)]
    descriptor: HashMap<String, String>,
    #[serde(default)]
    details: Vec<String>,
    #[serde(default)]
    estimates: Vec<HashMap<String, Value>>,
    #[serde(default, borrow)]
    children: Vec<&'a RawValue>,
}

impl Plan {
    pub(super) fn read(json: &str) -> Option<Self> {
        let root: Node<'_> = serde_json::from_str(json).ok()?;
        let (rows, bytes) = root.estimate();
        let (mut plan, mut nodes) =
            (Self { rows, bytes, is_bare: true, ..Self::default() }, vec![root]);
        while let Some(node) = nodes.pop() {
            plan.is_bare &= matches!(&*node.name, "Output" | "RemoteExchange" | "TableScan");
            plan.is_volatile |= node.is_volatile();
            plan.scans.extend(node.scan());
            for child in node.children.iter().rev() {
                nodes.push(serde_json::from_str(child.get()).ok()?);
            }
        }
        plan.is_bare &= plan.scans.len() == 1;
        Some(plan)
    }
}

impl Node<'_> {
    /// A scan's own estimate comes before that of its filter.
    fn estimate(&self) -> (Option<f64>, Option<f64>) {
        let of = |key: &str| number(self.estimates.first()?.get(key)?).filter(|n| n.is_finite());
        (of("outputRowCount"), of("outputSizeInBytes"))
    }

    fn scan(&self) -> Option<Scan> {
        let described = self.descriptor.get("table")?.as_str();
        let (table, constraint) =
            described.split_once(" constraint on ").unwrap_or((described, ""));
        let table = table.split_once(" LIMIT ").map_or(table, |(table, _)| table);
        let columns = self.details.iter().filter_map(|line| line.split_once(" := "));
        let (rows, bytes) = self.estimate();
        Some(Scan {
            table: table.to_owned(),
            rows,
            bytes,
            columns: columns.map(|(_, column)| column.to_owned()).collect(),
            is_by_path: constraint.contains("$path"),
        })
    }

    fn is_volatile(&self) -> bool {
        let assignments = self.details.iter().filter(|line| line.contains(" := "));
        let texts = self.descriptor.values().chain(assignments);
        let mut calls = texts
            .flat_map(|text| text.split('\'').step_by(2))
            .flat_map(|code| code.split_inclusive('(').filter_map(|part| part.strip_suffix('(')))
            .filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        self.name == "Sample" || calls.any(|call| VOLATILE.split(' ').any(|name| name == call))
    }
}

impl Scan {
    pub(super) fn catalog(&self) -> &str {
        self.table.split(':').next().unwrap_or_default()
    }

    /// That of an Iceberg table which has one.
    pub(super) fn snapshot(&self) -> Option<i64> {
        self.table.rsplit_once("$data@")?.1.parse().ok()
    }

    /// Iceberg's number for each column, and its name and type.
    pub(super) fn fields(&self) -> impl Iterator<Item = (u32, &str)> {
        let parts = self.columns.iter().filter_map(|column| column.split_once(':'));
        parts.filter_map(|(id, rest)| Some((id.parse().ok()?, rest)))
    }

    /// Hive's partition columns, in the order of their names.
    pub(super) fn partition_keys(&self) -> Vec<String> {
        let keys = self.columns.iter().filter_map(|column| column.strip_suffix(":PARTITION_KEY"));
        let keys = keys.filter_map(|key| key.rsplit_once(':'));
        let mut keys: Vec<_> = keys.map(|(name, _)| name.to_owned()).collect();
        keys.sort();
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::Plan;

    #[test]
    fn a_call_is_volatile_and_text_that_spells_one_is_not() {
        let is_volatile = |filter: &str| {
            let node =
                serde_json::json!({"name": "Filter", "descriptor": {"filterPredicate": filter}});
            Plan::read(&node.to_string()).unwrap().is_volatile
        };
        assert!(is_volatile("((\"n\" * 2E0) > random())"));
        assert!(!is_volatile("(\"s\" = 'it''s random()')"));
        assert!(!is_volatile("(brand(\"uuid\") = UUID 'a')"));
    }

    #[test]
    fn a_deep_plan_is_read() {
        let scan = r#"{"name": "TableScan", "descriptor": {"table": "c:s.t$data@-7 LIMIT 3"}}"#;
        let wrap = |inner: String, _| format!(r#"{{"name": "Project", "children": [{inner}]}}"#);
        let plan = Plan::read(&(0..500).fold(scan.to_owned(), wrap)).unwrap();
        assert_eq!(plan.scans[0].snapshot(), Some(-7));
    }
}
