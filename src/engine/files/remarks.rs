//! What the reader of a report must know about how its files were read.

use super::batch::Misfits;
use super::contents::Contents;
use super::disk::locked;
use super::store::Type;
use super::tables::Tables;
use crate::model::{Finding, FindingCode, Level, row_values, words};

pub(super) fn of(tables: &Tables) -> Vec<Finding> {
    let opened =
        || tables.all.iter().filter_map(|table| Some((&table.entry.name, table.opened()?)));
    let given = tables.setting.options().files.column_types.iter().map(|(name, _)| name);
    let idle = given
        .filter(|name| !opened().any(|(_, contents)| contents.takes_a_type_for(name)))
        .map(|name| {
            let message = format!(
                "--column-type changes nothing: no text that was read has a column `{}`.",
                words::plain(name)
            );
            let help = "Check its spelling. In Parquet, only whole numbers take another type.";
            Finding::new(FindingCode::FileLayout, Level::Note, message, help)
        });
    opened().flat_map(|(name, contents)| about(name, contents)).chain(idle).collect()
}

fn about(table: &str, contents: &Contents) -> Vec<Finding> {
    let seen = locked(&contents.seen);
    let misfits =
        seen.misfits.values().map(|(found, saw_all)| misfits(table, contents, found, *saw_all));
    let notes = seen.columns.iter().filter_map(|column| contents.fields[*column].note.clone());
    misfits.chain(notes).chain(contents.store.notes()).collect()
}

fn misfits(table: &str, contents: &Contents, found: &Misfits, saw_all: bool) -> Finding {
    let field = &contents.fields[found.column];
    let (name, table) = (words::plain(&field.name), words::plain(table));
    let kind = match field.kind {
        Type::Date | Type::Timestamp => "a date",
        Type::Boolean => "true or false",
        _ => "a number",
    };
    let cells =
        format!("{}{}", if saw_all { "" } else { "At least " }, words::plural(found.cells, "cell"));
    let example = match contents.setting.options().hide_values {
        true => String::new(),
        false => row_values::example(&found.example),
    };
    let (is, counts) = if found.cells == 1 { ("is", "counts") } else { ("are", "count") };
    let message = format!(
        "{cells} in the column `{name}` of `{table}`{example} {is} not {kind}, and so {counts} as NULL."
    );
    let help = match contents.store.is_columnar() {
        true => "No comparison is true of such a cell, and IS NULL is.".to_owned(),
        false => format!(
            "Mend the cells, name a word for no value with --null, or keep the column as text with \
             --column-type {}.",
            words::shell(&format!("{name}=text"))
        ),
    };
    Finding::new(FindingCode::MisfitCells, Level::Warning, message, help)
}
