//! Files that are cut short, corrupt or enormous get a clear error.

use std::sync::Arc;

use bytes::Bytes;
use headcount::{Constraint, Database, ErrorCode, Observer, Options, Progress, Request, Strategy};
use parquet::basic::Compression;
use parquet::file::metadata::{ParquetMetaDataReader, ParquetMetaDataWriter};
use parquet::file::serialized_reader::SerializedPageReader;

use super::export::{Table, gzip, workbook_of_rows};
use super::{Desk, FORMATS, assert_says, shop, table};
use crate::support::peak_memory;

#[test]
fn a_file_that_is_cut_short_or_empty_is_an_error() {
    let (orders, desk) = (table(&shop(500), "orders"), Desk::new());
    for ending in FORMATS {
        let (name, bytes) = (format!("t.{ending}"), orders.bytes(ending));
        for (length, says) in [(bytes.len() - 30, "cut short"), (0, name.as_str())] {
            desk.write(&name, &bytes[..length]);
            assert_says(&desk.error(&name, "id > 0", &[], 3), &[&name, says]);
        }
    }
}

#[test]
fn a_broken_record_is_named_by_its_line() {
    let cases: [(&str, &[u8], &[&str]); 8] = [
        ("t.csv", b"a,b\n1,2\n3,4,5\n6,7\n", &["line 3", "3 cells"]),
        ("t.csv", b"a,b\r\n1,\"x\r\ny\"\r\n3,\"4\r\n6,7\r\n", &["line 4", "never closes"]),
        ("t.csv", b"a,b\r1,2\r3,\"4", &["line 3", "never closes"]),
        ("t.csv", b"a,b,c\n1,2,3\n4,5", &["line 3", "cut short"]),
        ("t.csv", b"a\0,\0b\0\n\x001\0,\x002\0", &["not UTF-8", "--encoding"]),
        ("t.jsonl", b"{\"a\":1}\n\n{\"a\":2,}\n", &["line 3", "not valid"]),
        ("t.jsonl", b"[{\"a\":1}]\n", &["line 1", "not an object"]),
        ("t.csv.gz", b"a,b\n1,2\n3,4\n", &["corrupt"]),
    ];
    for (name, bytes, says) in cases {
        assert_says(&Desk::with(name, bytes).error(name, "a > 0", &[], 3), says);
    }
    assert_says(&Desk::new().error("t.csv", "a > 0", &[], 3), &["There is no file"]);
}

#[test]
fn an_enormous_cell_or_a_bomb_is_refused_in_little_memory() {
    let cell = "x".repeat(20 << 20);
    // Each member of a gzip file unpacks on its own.
    let bomb = |start: &str, filler: u8| {
        [gzip(start.as_bytes()), gzip(&vec![filler; 4 << 20]).repeat(500)].concat()
    };
    let sheet = format!("<row><c t=\"inlineStr\"><is><t>{cell}{cell}</t></is></c></row>");
    let cases = [
        ("t.csv", format!("a,b\n1,2\n3,{cell}\n").into_bytes(), "16 MiB"),
        ("t.jsonl", format!("{{\"a\":\"{cell}\"}}\n").into_bytes(), "16 MiB"),
        ("t.csv", ",".repeat(100_000).into_bytes(), "65,536 cells"),
        ("t.csv", ("a,".repeat(2500) + "\n").into_bytes(), "1,999"),
        ("t.csv.gz", bomb("a,b\n1,", b'0'), "16 MiB"),
        ("t.csv.gz", bomb("a,b\n1,2\n", b'\n'), "250 times"),
        ("t.xlsx", workbook_of_rows(&[("t".into(), sheet)]), "250 times"),
    ];
    for (name, bytes, limit) in cases {
        let desk = Desk::new();
        let path = desk.write(name, bytes);
        let args =
            ["measure", "--db", path.to_str().unwrap(), "--where", "a > 0", "--timeout", "300s"];
        let (outcome, memory) = peak_memory(&args);
        let words = outcome.exits(2).stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_says(&words, &["limit", limit]);
        assert!(memory < 150 << 20, "{name} took {memory} bytes");
    }
}

#[test]
fn a_page_that_unpacks_to_more_than_it_declares_is_refused() {
    // A page of one long value, which is declared to be gzipped and overwritten with a bomb.
    let bomb = gzip(&vec![0; 4 << 20]).repeat(500);
    let value = "x".repeat(bomb.len());
    let rows = (0..1000).map(|n| vec![if n == 0 { value.as_str().into() } else { "".into() }]);
    let mut bytes = Table { names: vec!["a".into()], rows: rows.collect() }.bytes("parquet");
    let footer =
        ParquetMetaDataReader::new().parse_and_finish(&Bytes::from(bytes.clone())).unwrap();
    let chunk = footer.row_group(0).column(0);
    let (start, length) = chunk.byte_range();
    let file = Arc::new(Bytes::from(bytes.clone()));
    let page = SerializedPageReader::new(file, chunk, 1000, None).unwrap().next().unwrap().unwrap();
    let at = bytes.windows(64).position(|it| *it == page.buffer()[..64]).unwrap();
    bytes[at..][..bomb.len()].copy_from_slice(&bomb);
    bytes.truncate((start + length) as usize);
    let gzipped =
        chunk.clone().into_builder().set_compression(Compression::GZIP(Default::default()));
    let group = footer.row_group(0).clone().into_builder();
    let group = group.set_column_metadata(vec![gzipped.build().unwrap()]).build().unwrap();
    let footer = footer.into_builder().set_row_groups(vec![group]).build();
    ParquetMetaDataWriter::new(&mut bytes, &footer).finish().unwrap();

    let desk = Desk::new();
    let path = desk.write("t.parquet", bytes);
    let args =
        ["measure", "--db", path.to_str().unwrap(), "--where", "a > ''", "--timeout", "300s"];
    let (outcome, memory) = peak_memory(&args);
    assert_says(&outcome.exits(2).stderr, &["unpacks", "256"]);
    assert!(memory < 500 << 20, "it took {memory} bytes");
}

#[tokio::test]
async fn no_damage_makes_a_reader_panic() {
    let (orders, desk) = (table(&shop(40), "orders"), Desk::new());
    let mut request = Request::default();
    request.constraints.push(Constraint::verified("total > id and note || zip || placed <> ''"));
    for ending in ["parquet", "xlsx", "csv.gz", "csv"] {
        let (bytes, mut failures) = (orders.bytes(ending), 0);
        let path = desk.write(&format!("t.{ending}"), &bytes);
        let mut database = Database::connect(path.to_str().unwrap()).await.unwrap();
        for at in (0..bytes.len()).step_by(bytes.len() / 150) {
            let mut damaged = bytes.clone();
            damaged[at] ^= [0xff, 0x01, 0x80, 0x22][at % 4];
            std::fs::write(&path, damaged).unwrap();
            if let Err(error) = database.measure(&request, &Options::default()).await {
                assert!(!error.message.contains("its reader failed"), "{ending} at {at}: {error}");
                failures += 1;
            }
        }
        assert!(failures > 10, "{ending}: only {failures} damaged files were noticed");
    }
}

#[tokio::test]
async fn a_file_that_changes_during_a_run_is_an_error() {
    let orders = table(&shop(100), "orders");
    let changes: [fn(&std::path::Path, &[u8]); 3] = [
        |path, bytes| std::fs::write(path, [bytes, b"\n"].concat()).unwrap(),
        |path, bytes| std::fs::write(path, &bytes[..bytes.len() / 2]).unwrap(),
        |path, _| drop(std::fs::remove_file(path)),
    ];
    for (ending, change) in
        ["csv", "parquet"].into_iter().flat_map(|it| changes.map(|change| (it, change)))
    {
        let (desk, bytes) = (Desk::new(), orders.bytes(ending));
        let path = desk.write(&format!("t.{ending}"), &bytes);
        let mut database = Database::connect(path.to_str().unwrap()).await.unwrap();
        let (mut request, mut options) = (Request::default(), Options::default());
        request.constraints.push(Constraint::verified("total > 100"));
        options.strategy = Strategy::Exact;
        options.observer = Observer::new(move |progress| {
            if matches!(progress, Progress::ExactPass { .. }) {
                change(&path, &bytes);
            }
        });
        let error = database.measure(&request, &options).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::Locked, "{error}");
        assert_says(&error.message, &["changed while"]);
    }
}
