//! A labelled sample, as spreadsheets save it.

use super::*;

type Sheet = Vec<Vec<String>>;

/// The CSV of `sample`, with these two words in its last column.
fn labelled(csv: &str, yes: &str, no: &str) -> Sheet {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes());
    let mut sheet: Sheet = reader.deserialize().map(Result::unwrap).collect();
    for row in &mut sheet[1..] {
        let label = if row.iter().any(|cell| cell.starts_with("Hurry")) { yes } else { no };
        *row.last_mut().unwrap() = label.to_owned();
    }
    sheet
}

fn save(sheet: &Sheet, delimiter: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    sheet.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into_owned()
}

fn refusal(db: &Db, file: impl AsRef<[u8]>) -> String {
    db.write("labels", file);
    run(db, "measure", &["--judgments", "labels"]).exits(2).stderr
}

#[test]
fn each_form_gives_the_result_of_the_clean_file() {
    let db = tickets(Engine::Sqlite);
    let csv = run(&db, "sample", &["--format", "csv"]).success().stdout;
    let sheet = labelled(&csv, "yes", "no");
    let (clean, semicolons) = (save(&sheet, b','), save(&sheet, b';'));
    let reordered = sheet.iter().map(|row| row.iter().rev().cloned().collect()).collect();
    let mut sorted = sheet.clone();
    sorted[1..].sort();
    let words = |yes, no| save(&labelled(&csv, yes, no), b',').into_bytes();
    let utf_16 = format!("\u{feff}{}", save(&sheet, b'\t'));
    let titled =
        format!("Tickets à juger;;;\n;;;\n{}", save(&labelled(&csv, "VRAI", "FAUX"), b';'));

    let expected = measure_with(&db, &clean, &[]);
    assert_near(&judged(&expected)["rate"], 0.25);
    for (form, file) in [
        ("semicolons", semicolons.clone().into_bytes()),
        ("a sep= line", format!("sep=;\n{semicolons}").into_bytes()),
        ("a byte-order mark", format!("\u{feff}{clean}").into_bytes()),
        ("Windows-1252", windows_1252(&clean)),
        ("UTF-16 with tabs", utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("a title", format!("Urgent tickets, row by row\n\n{clean}").into_bytes()),
        ("a title with a `row` cell", format!("Sorted by,row\n{clean}").into_bytes()),
        (
            "Windows-1252 typed into UTF-8",
            [windows_1252("Résumé\n"), clean.clone().into()].concat(),
        ),
        ("Windows-1252 that spells UTF-8", windows_1252(&format!("„Gruß“\n{clean}"))),
        ("empty rows", clean.replace('\n', "\n,,,,,,\n\n").into_bytes()),
        ("reordered columns", save(&reordered, b',').into_bytes()),
        ("sorted rows", save(&sorted, b',').into_bytes()),
        ("capitals", words("Yes", "NO")),
        ("booleans", words("TRUE", "FALSE")),
        ("digits", words("1", "0")),
        ("full stops", words("yes.", " no. ")),
        ("many at once", windows_1252(&titled.replace('\n', "\r\n"))),
    ] {
        let report = measure_with(&db, file, &[]);
        for key in ["constraints", "findings", "fidelity_range"] {
            assert_eq!(report[key], expected[key], "{form}");
        }
    }
}

#[test]
fn a_fault_is_named_by_the_line_of_the_saved_file() {
    let db = tickets(Engine::Sqlite);
    let csv = run(&db, "sample", &["--format", "csv"]).success().stdout;
    let mut sheet = labelled(&csv, "yes", "no");
    *sheet[3].last_mut().unwrap() = "peut-être".to_owned();
    let file = format!("Title\n\n{}", save(&sheet, b';')).replace('\n', "\r\n");
    let report = measure_with(&db, &file, &[]);
    assert_says(&messages(&report, "unlabeled"), "line 6 (`peut-être` is outside the set)");
    let refusal = refusal(&db, windows_1252(&file));
    assert_says(&refusal, "On line 6 of labels, a key, a label or its column's name is not UTF-8");
}

#[test]
fn a_key_in_another_format_is_read_or_else_blamed() {
    let db = tickets(Engine::Sqlite);
    let sheet = labelled(&run(&db, "sample", &["--format", "csv"]).success().stdout, "yes", "no");
    let formatted = |format: fn(f64) -> String| {
        let mut sheet = sheet.clone();
        sheet[1..].iter_mut().for_each(|row| row[0] = format(row[0].parse().unwrap()));
        save(&sheet, b',')
    };
    let expected = measure_with(&db, save(&sheet, b','), &[]);
    let exact = measure_with(&db, formatted(|key| format!("{key:.3E}").replace('E', "E+0")), &[]);
    assert_eq!(exact["constraints"], expected["constraints"]);
    for lossy in [
        formatted(|key| format!("{key:.1E}").replace('E', "E+0")),
        formatted(|key| format!("{:.0E}", key + 1e3).replace('E', "E+0")),
        formatted(|key| format!("${key:.2}")),
    ] {
        assert_says(&refusal(&db, lossy), "is not the key that `sample` printed");
    }
}

#[test]
fn a_workbook_is_refused_with_the_way_to_save_it() {
    let db = tickets(Engine::Sqlite);
    db.write("rows.xlsx", b"PK\x03\x04\x14\0\0\0");
    let refusal = run(&db, "measure", &["--judgments", "rows.xlsx"]).exits(2).stderr;
    assert_says(&refusal, "rows.xlsx is not UTF-8 text");
    assert_says(&refusal, "export a workbook");
}

#[test]
fn labels_hold_for_sql_in_another_layout_and_not_for_another_value() {
    let db = tickets(Engine::Sqlite);
    let drawn = ["--where", "note <> 'When you can'"];
    let csv = run(&db, "sample", &[&drawn[..], &["--format", "csv"]].concat()).success().stdout;
    db.write("labels", save(&labelled(&csv, "yes", "no"), b','));
    let measure = |sql| run(&db, "measure", &["--where", sql, "--judgments", "labels"]);
    measure("note<>\n'When you can'").success();
    assert_says(&measure("note <> 'Whenyou can'").exits(2).stderr, "another --from or --where");
}
