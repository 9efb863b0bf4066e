//! Tables, and one table's columns, indexes and keys.

use super::counts::rate_cell;
use super::page::Notice;
use super::{Cell, Column, Format, Page, Style, Table, Tone, json, summary};
use crate::model::{self, Index, RateSource, Reference, TableDescription, TableSummary, words};

impl TableSummary {
    /// A list of tables as text that ends in a newline. The JSON has them under `tables`.
    pub fn render_all(tables: &[Self], format: Format, style: Style) -> String {
        if format == Format::Json {
            return json(&serde_json::json!({ "tables": tables }));
        }
        if format == Format::Brief && !tables.is_empty() {
            let line =
                |table: &Self| words::plain(&format!("{}: {}.", table.name, table.size())) + "\n";
            return tables.iter().map(line).collect();
        }
        let mut list =
            Table::new([Column::text("Name"), Column::label("Kind"), Column::number("Rows")]);
        for table in tables {
            let rows = table.rows.map(|rows| {
                Cell::new(Tone::Approximated, format!("~{}", words::rough(rows as f64)))
            });
            list.row([(&table.name).into(), (&table.kind).into(), rows.unwrap_or_default()]);
        }
        let mut page = Page::titled_as_html("Tables", format);
        page.table(list);
        if tables.is_empty() {
            page.text(Tone::Plain, "There is no table or view to read.");
        }
        page.render(format, style)
    }

    fn size(&self) -> String {
        match self.rows {
            Some(rows) => format!("{}, about {} rows", self.kind, words::rough(rows as f64)),
            None => format!("{}, of unknown size", self.kind),
        }
    }
}

impl TableDescription {
    /// The description as text that ends in a newline.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Json => json(self),
            Format::Brief => self.brief(),
            _ => self.page().render(format, style),
        }
    }

    fn brief(&self) -> String {
        let column =
            |it: &model::Column| format!("{} {}", it.name, declared(it)).trim_end().to_owned();
        let lists = [
            ("table", vec![format!("{}: {}", self.table.name, self.table.size())]),
            ("columns", self.columns.iter().map(column).collect()),
            (
                "indexes",
                self.indexes.iter().map(|it| format!("({}){}", key(it), kind(it, " "))).collect(),
            ),
            (
                "foreign keys",
                self.foreign_keys.iter().chain(&self.referenced_by).map(reference).collect(),
            ),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        summary::brief(
            lists.map(|(label, items)| Notice::new(Tone::Plain, label, items.join("; ") + ".")),
        )
    }

    fn page(&self) -> Page {
        let mut page = Page::new(&self.table.name, self.table.size());
        let mut columns = Table::new([
            Column::text("Column"),
            Column::text("Type"),
            Column::number("NULL"),
            Column::number("Values"),
        ]);
        for column in &self.columns {
            let nulls = column.null_share.map(|share| match column.not_null {
                true => rate_cell(share, Some(RateSource::Measured)),
                false => Cell::new(Tone::Approximated, format!("~{}", words::percent(share))),
            });
            let values = column.distinct.map(|values| Cell::figure(values).note(""));
            columns.row([
                (&column.name).into(),
                declared(column).into(),
                nulls.unwrap_or_default(),
                values.unwrap_or_default(),
            ]);
        }
        page.table(columns);
        page.text(
            Tone::Faint,
            "~ is from statistics or a file's first rows. A blank is not known.",
        );

        let mut indexes =
            Table::new([Column::text("Name"), Column::text("Columns"), Column::label("Kind")]);
        for index in &self.indexes {
            indexes.row([(&index.name).into(), key(index).into(), kind(index, "").into()]);
        }
        if !self.indexes.is_empty() {
            page.heading("Indexes");
            page.table(indexes);
        }
        for (heading, keys) in
            [("Foreign keys", &self.foreign_keys), ("Referenced by", &self.referenced_by)]
        {
            if !keys.is_empty() {
                page.heading(heading);
                page.sql(
                    keys.iter()
                        .map(|key| words::plain(&reference(key)))
                        .collect::<Vec<_>>()
                        .join("\n"),
                );
            }
        }
        page
    }
}

fn declared(column: &model::Column) -> String {
    let constraint = if column.not_null { " not null" } else { "" };
    format!("{}{constraint}", column.declared_type).trim_start().to_owned()
}

fn key(index: &Index) -> String {
    let columns = index.columns.iter().map(|column| column.as_deref().unwrap_or("an expression"));
    columns.collect::<Vec<_>>().join(", ")
}

fn kind(index: &Index, lead: &str) -> String {
    let traits = [index.unique.then_some("unique"), index.partial.then_some("partial")];
    let words: Vec<_> = [index.method.as_deref()].into_iter().chain(traits).flatten().collect();
    if words.is_empty() { String::new() } else { format!("{lead}{}", words.join(", ")) }
}

fn reference(key: &Reference) -> String {
    let (own, other) = (key.columns.join(", "), key.referenced_columns.join(", "));
    format!("{} ({own}) references {} ({other})", key.table, key.references)
}
