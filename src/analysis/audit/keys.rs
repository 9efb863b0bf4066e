//! The tables' foreign keys, and the keys in the rows of small tables that declare none, as those
//! loaded from files don't. What an exact pass shows holds for the whole run.

use super::opened::Opened;
use super::query::*;
use crate::analysis::findings::is_none;
use crate::count::follow_up::{Counter, attempt};
use crate::count::survey::Run;
use crate::model::{Result, Strategy};
use crate::sql::{Relation, RelationSource};

/// A table is searched for keys if it takes at most this part of the budget.
const LARGEST_PART: u64 = 64;
/// The share of the bytes that are left which the search of one table may spend.
const SHARE: f64 = 0.15;

pub(super) async fn discover(run: &mut Run<'_>, opened: &mut Opened) -> Result<()> {
    read_foreign_keys(run, &mut opened.catalog).await?;
    search(run, opened).await
}

async fn read_foreign_keys(run: &mut Run<'_>, catalog: &mut Catalog) -> Result<()> {
    // They only tell how one table is to be joined with another.
    if catalog.tables.len() < 2 {
        return Ok(());
    }
    for (_, table) in catalog.tables.iter_mut().filter(|(_, table)| table.is_stored) {
        let relation = Relation::parse(&table.sql, run.dialect())?;
        let RelationSource::Named(name) = &relation.source else { continue };
        let Ok(keys) = attempt(run.foreign_keys(name).await)? else { continue };
        let as_child = keys.outgoing.first().map(|key| &key.child);
        table.known_as = as_child.or(keys.incoming.first().map(|key| &key.parent)).cloned();
        table.foreign_keys = [keys.outgoing, keys.incoming].concat().into();
    }
    Ok(())
}

async fn search(run: &mut Run<'_>, opened: &mut Opened) -> Result<()> {
    let (Ok(prepared), Strategy::Auto | Strategy::Exact) =
        (&opened.prepared, run.options().strategy)
    else {
        return Ok(());
    };
    let largest = run.options().max_read / LARGEST_PART;
    let is_open = |table: &Table| {
        table.unique.is_empty() && table.bytes.is_some_and(|bytes| bytes <= largest)
    };
    if !opened.catalog.tables.iter().any(|(_, table)| is_open(table)) {
        return Ok(());
    }
    let parts = branches(&prepared.query)
        .into_iter()
        .filter_map(|(_, query)| take_apart(&query, &opened.catalog, true).ok());
    let blocks: Vec<_> = parts.flat_map(|parts| parts.blocks).collect();
    for (_, table) in opened.catalog.tables.iter_mut().filter(|(_, table)| is_open(table)) {
        let mut counter = Counter::on(table.sql.clone());
        let mut tickets = Vec::new();
        for key in candidates(&blocks, table) {
            let names: Vec<_> = key.iter().map(|column| name(column)).collect();
            let (row, list, from) = (tuple(&names), names.join(", "), &table.sql);
            let repeats =
                format!("{row} IN (SELECT {list} FROM {from} GROUP BY {list} HAVING count(*) > 1)");
            let nulls: Vec<_> = names.iter().map(|column| format!("{column} IS NULL")).collect();
            tickets.push((key, [repeats, nulls.join(" OR ")].map(|sql| counter.want(&[sql]))));
        }
        if tickets.is_empty() {
            continue;
        }
        let counts = counter.count(run, SHARE).await?;
        for (key, tickets) in tickets {
            let [is_unique, is_whole] = tickets.map(|one| counts.get(one).is_some_and(is_none));
            if is_unique && is_whole && table.unique.is_empty() {
                table.identity = Some(key.clone());
            }
            table.unique.extend(is_unique.then_some(key));
        }
    }
    Ok(())
}

/// The sets of the table's columns by which it is joined, after its `id` if it has one.
fn candidates(blocks: &[Block], table: &Table) -> Vec<Vec<String>> {
    let mut keys: Vec<Vec<String>> = Vec::new();
    for block in blocks {
        let outer = block.sources.iter().filter_map(Source::outer_conditions).flatten();
        let pairs: Vec<_> = block.links.iter().chain(outer).flat_map(equated).collect();
        for source in block.sources.iter().filter(|source| source.table.sql == table.sql) {
            for other in block.sources.iter().filter(|other| other.alias != source.alias) {
                let tied = pairs.iter().filter(|(_, far)| sources_of(*far) == only(&other.alias));
                let own =
                    tied.filter_map(|(own, _)| as_column(own)).filter(|c| c.0 == source.alias);
                let key: Vec<_> = own.map(|(_, name)| name.to_owned()).collect();
                keys.extend((!key.is_empty() && !keys.contains(&key)).then_some(key));
            }
        }
    }
    let id = table.columns.iter().find(|column| column.name.eq_ignore_ascii_case("id"));
    if let Some(id) = id.map(|id| vec![id.name.clone()]).filter(|_| !keys.is_empty()) {
        keys.retain(|key| *key != id);
        keys.insert(0, id);
    }
    keys
}
