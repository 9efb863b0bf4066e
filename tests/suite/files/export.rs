//! A table in memory, written in each format that is read.

use std::io::{Cursor, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use serde_json::Value;

use crate::support::Session;

pub struct Table {
    pub names: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Table {
    /// The rows of a SQLite table or view.
    pub fn of(session: &mut Session, name: &str) -> Self {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let columns = format!("select name from pragma_table_info('{}')", name.replace('\'', "''"));
        let names: Vec<_> = session.rows(&columns).concat();
        let list = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
        let rows = session.rows(&format!("select json_array({list}) from {}", quoted(name)));
        Self {
            names,
            rows: rows.iter().map(|row| serde_json::from_str(&row[0]).unwrap()).collect(),
        }
    }

    /// In the format that a file's name ends with.
    pub fn bytes(&self, ending: &str) -> Vec<u8> {
        match ending {
            "csv" => self.delimited(b','),
            "tsv" => self.delimited(b'\t'),
            "jsonl" => self.json_lines(),
            "parquet" => self.parquet(20_000, 1000),
            "xlsx" => workbook(&[("Sheet1", self)]),
            _ => gzip(&self.bytes(ending.strip_suffix(".gz").unwrap())),
        }
    }

    fn delimited(&self, delimiter: u8) -> Vec<u8> {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(&self.names).unwrap();
        for row in &self.rows {
            writer.write_record(row.iter().map(text)).unwrap();
        }
        writer.into_inner().unwrap()
    }

    fn json_lines(&self) -> Vec<u8> {
        let line = |row: &Vec<Value>| {
            format!("{}\n", self.names.iter().cloned().zip(row.iter().cloned()).collect::<Value>())
        };
        self.rows.iter().map(line).collect::<String>().into()
    }

    pub fn parquet(&self, group_rows: usize, page_rows: usize) -> Vec<u8> {
        use parquet::basic::{LogicalType, Type as Physical};
        let all = |at: usize, is: fn(&Value) -> bool| {
            self.rows.iter().all(|row| row[at].is_null() || is(&row[at]))
        };
        let kind = |at: usize| match () {
            () if all(at, Value::is_i64) => Physical::INT64,
            () if all(at, Value::is_number) => Physical::DOUBLE,
            () => Physical::BYTE_ARRAY,
        };
        let kinds: Vec<_> = (0..self.names.len()).map(kind).collect();
        let field = |(name, kind): (&String, &Physical)| {
            let meaning = (*kind == Physical::BYTE_ARRAY).then_some(LogicalType::String);
            Arc::new(
                Type::primitive_type_builder(name, *kind)
                    .with_logical_type(meaning)
                    .build()
                    .unwrap(),
            )
        };
        let schema = Type::group_type_builder("t")
            .with_fields(self.names.iter().zip(&kinds).map(field).collect());
        let properties = WriterProperties::builder()
            .set_dictionary_enabled(self.rows.len() < 1000)
            .set_write_batch_size(page_rows)
            .set_data_page_row_count_limit(page_rows);
        let (schema, properties) =
            (Arc::new(schema.build().unwrap()), Arc::new(properties.build()));
        let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
        for rows in self.rows.chunks(group_rows) {
            let mut group = writer.next_row_group().unwrap();
            for (at, kind) in kinds.iter().enumerate() {
                let mut column = group.next_column().unwrap().unwrap();
                let levels: Vec<_> = rows.iter().map(|row| i16::from(!row[at].is_null())).collect();
                let (levels, values) =
                    (Some(&levels[..]), rows.iter().map(|row| &row[at]).filter(|it| !it.is_null()));
                let written = match *kind {
                    Physical::INT64 => {
                        let values: Vec<_> = values.filter_map(Value::as_i64).collect();
                        column.typed::<Int64Type>().write_batch(&values, levels, None)
                    }
                    Physical::DOUBLE => {
                        let values: Vec<_> = values.filter_map(Value::as_f64).collect();
                        column.typed::<DoubleType>().write_batch(&values, levels, None)
                    }
                    _ => {
                        let values: Vec<_> =
                            values.map(|it| ByteArray::from(text(it).into_bytes())).collect();
                        column.typed::<ByteArrayType>().write_batch(&values, levels, None)
                    }
                };
                written.and_then(|_| column.close()).unwrap();
            }
            group.close().unwrap();
        }
        writer.into_inner().unwrap()
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn workbook(sheets: &[(&str, &Table)]) -> Vec<u8> {
    let xml = |(name, table): &(&str, &Table)| {
        let header = table.names.iter().cloned().map(Value::String).collect();
        let cell = |value: &Value| match value {
            Value::Null => "<c/>".to_owned(),
            Value::String(text) => {
                format!("<c t=\"inlineStr\"><is><t>{}</t></is></c>", text.replace('&', "&amp;"))
            }
            number => format!("<c><v>{number}</v></c>"),
        };
        let row =
            |row: &Vec<Value>| format!("<row>{}</row>", row.iter().map(cell).collect::<String>());
        ((*name).to_owned(), [&header].into_iter().chain(&table.rows).map(row).collect())
    };
    workbook_of_rows(&sheets.iter().map(xml).collect::<Vec<_>>())
}

/// Each sheet's name, and its `<row>` elements.
pub fn workbook_of_rows(sheets: &[(String, String)]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: String| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (id, (name, rows)) in sheets.iter().enumerate() {
        names += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &format!("worksheets/sheet{id}.xml"));
        add(
            &format!("xl/worksheets/sheet{id}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }
    add(
        "_rels/.rels",
        format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "xl/workbook.xml")),
    );
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    add(
        "xl/workbook.xml",
        format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{names}</sheets></workbook>"#),
    );
    archive.finish().unwrap().into_inner()
}
