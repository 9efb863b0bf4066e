//! Files as people save them give the counts of clean ones, or a message that names the cause.

use super::export::{gzip, workbook_of_rows};
use super::{Desk, assert_says};
use crate::support::{finding_codes, items};

const CLEAN: &str = "id,city,zip,total,placed,paid
1,Köln,01067,1234.5,2024-03-04,true
2,\"Paris, 8e\",75008,99.9,2024-03-15,false
3,Köln,50667,,2024-04-03,true
4,,02134,-15.25,2024-11-28,false
";
const PREDICATES: [&str; 7] = [
    "total > 100",
    "total = -15.25",
    "total is null and city is not null",
    "zip = '01067'",
    "city = 'Köln' or city like 'Paris,%8e'",
    "placed < '2024-04-01' and placed <> '2024-03-04'",
    "paid",
];
const COUNTS: [i64; 8] = [4, 1, 1, 1, 1, 3, 1, 2];

fn with(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(CLEAN.to_owned(), |text, (from, to)| text.replace(from, to))
}

fn parted_by(delimiter: &str) -> String {
    CLEAN.replace(',', delimiter).replace(&format!("Paris{delimiter}"), "Paris,")
}

fn dated([a, b, c, d]: [&str; 4]) -> String {
    with(&[("2024-03-04", a), ("2024-03-15", b), ("2024-04-03", c), ("2024-11-28", d)])
}

#[test]
fn every_way_to_save_a_table_gives_the_same_counts() {
    let utf_16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let german = parted_by(";")
        .replace("1234.5", "1.234,50")
        .replace("99.9", "99,9")
        .replace("-15.25", "-15,25 €");
    let texts = [
        parted_by(";"),
        parted_by("\t"),
        parted_by("|"),
        parted_by(", "),
        format!("sep=;\n{german}"),
        format!("Umsatz;;;;;\n;;;;;\n{german};;;;;\nSumme;;;1.319,15;;\n"),
        format!("\u{feff}{}", with(&[("\n", "\r\n")])),
        with(&[("\n", "\r")]),
        CLEAN.trim_end().to_owned(),
        with(&[("\n", ",\n")]),
        with(&[("\n2", "\n\n  \n,,,,,\n2")]),
        with(&[("\n3", "\n\u{feff}id,city,zip,total,placed,paid\n3")]),
        format!("\n\nOrders, by city\nExported,2024-12-01\n\n{CLEAN}\n\nSource: the shop\n"),
        format!("Who,,,What,,\n{CLEAN}Total,,,1319.15,,"),
        with(&[("paid\n", "paid\n(no.),,,EUR,,\n")]),
        with(&[("paid\n", "paid\n-,,,--,,\n")]),
        format!("```csv\n{CLEAN}```\n"),
        with(&[("1234.5", "\"1,234.50\""), ("-15.25", "(15.25)"), ("99.9", "9.99E+01")]),
        with(&[(",,", ",NA,"), ("true", "TRUE"), ("Köln,5", " Ko\u{308}ln ,5")]),
        with(&[("Paris, 8e", "Paris,\r\n\"\"le\"\"\n8e"), ("id,city", " ID , City")]),
        with(&[("paid\n", "paid,total,TOTAL\n"), ("e\n", "e,0,1\n")]),
        dated(["04/03/2024", "15/03/2024", "03/04/2024", "28/11/2024"]),
        dated(["3/4/24", "3/15/24", "4/3/24", "11/28/24"]),
        dated(["04.03.2024", "5.3.2024", "03.04.2024", "11.11.2024"]),
        dated(["4 Mar 2024", "\"March 15, 2024\"", "2024/04/03", "28-Nov-24"]),
        dated(["2024-03-04T01:00+01:00", "2024-03-15 10:00:00", "2024-04-01T00:00Z", "2024-11-28"]),
    ];
    let encoded = [utf_16(&parted_by("\t"), u16::to_le_bytes), utf_16(CLEAN, u16::to_be_bytes)];
    let desk = Desk::new();
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        desk.write("t.csv", &bytes);
        desk.write("T.CSV.gz", gzip(&bytes));
        for name in ["t.csv", "T.CSV.gz"] {
            assert_eq!(
                desk.counts(name, &PREDICATES, &[]),
                COUNTS,
                "{}",
                String::from_utf8_lossy(&bytes)
            );
        }
    }
}

#[test]
fn an_ambiguous_file_names_the_option_that_settles_it() {
    type Case<'a> = (&'a [u8], &'a str, &'a str, [(&'a str, i64); 2]);
    let cases: [Case<'_>; 5] = [
        (
            b"n,d\n1,03/04/2024\n2,05/04/2024\n",
            "d < '2024-04-01'",
            "--date-order",
            [("dmy", 0), ("mdy", 1)],
        ),
        (b"n;x\n1;1.234\n2;5.678\n", "x > 100", "--decimal-mark", [("comma", 2), ("point", 0)]),
        (b"n,x\n1,\"1,234\"\n2,7\n", "x > 100", "--decimal-mark", [("comma", 0), ("point", 1)]),
        (b"1,a\n2,b\n3,c\n", "true", "--header-line", [("0", 3), ("1", 2)]),
        (b"n,s\n1,K\xf6ln\n", "s = 'Köln'", "--encoding", [("windows-1252", 1), ("koi8-r", 0)]),
    ];
    for (bytes, predicate, option, settled) in cases {
        let desk = Desk::with("t.csv", bytes);
        assert_says(
            &desk.error("t.csv", predicate, &[], if option == "--encoding" { 3 } else { 2 }),
            &[option],
        );
        for (value, count) in settled {
            assert_eq!(
                desk.counts("t.csv", &[predicate], &[option, value])[1],
                count,
                "{option} {value}"
            );
        }
    }
}

#[test]
fn a_column_in_doubt_troubles_only_a_request_that_names_it() {
    let desk = Desk::with("t.csv", "n,d\n1,03/04/2024\n2,05/04/2024\n");
    assert_eq!(desk.counts("t.csv", &["n > 1"], &[]), [2, 1]);
    assert_says(&desk.error("t.csv", "d > '2024'", &[], 2), &["`d`", "03/04/2024"]);
    desk.write("t.csv", "a,d,x,y\n13/04/2024,03/04/2024,\"1,234\",\"0,5\"\n");
    assert_eq!(desk.counts("t.csv", &["d = '2024-04-03'", "x = 1.234"], &[]), [1, 1, 1]);
}

#[test]
fn cells_that_do_not_fit_are_null_and_are_counted() {
    let rows: String = (1..=5000).map(|n| format!("{n},{},{}\n", 10_000 + n, n % 200)).collect();
    let desk = Desk::with(
        "t.csv",
        format!("id,zip,total\n{rows}1,01067,n/a\n2,10001,ca. 300\n3,10001,150.5\n"),
    );
    let predicates = ["total > 150", "total is null", "zip = '01067'"];
    assert_eq!(desk.counts("t.csv", &predicates, &[]), [5003, 25 * 49 + 1, 2, 1]);
    let report = desk.measure("t.csv", &predicates, &[]);
    let finding =
        items(&report["findings"]).iter().find(|it| it["code"] == "misfit-cells").unwrap();
    assert_says(
        &finding.to_string(),
        &["\"2 cells in the column `total`", "n/a", "--column-type", "warning"],
    );

    assert!(!finding_codes(&desk.measure("t.csv", &["id > 5"], &[])).contains(&"misfit-cells"));
    assert_eq!(
        desk.counts("t.csv", &["total = 'ca. 300'"], &["--column-type", "Total=text"])[1],
        1
    );
    assert_eq!(desk.counts("t.csv", &["zip < 2000"], &["--column-type", "zip=number"])[1], 1);
    let misspelt = desk.measure("t.csv", &["id > 5"], &["--column-type", "zpi=text"]);
    assert_says(&misspelt["findings"].to_string(), &["changes nothing", "`zpi`"]);
    let named = desk.measure("t.csv", &predicates, &["--null", "n/a", "--null", "ca. 300"]);
    assert!(!finding_codes(&named).contains(&"misfit-cells"));
}

#[test]
fn what_is_left_out_or_could_be_read_otherwise_gets_a_note() {
    let cases = [
        (
            "Sales\na,b\nx,1\ny,2\nTotal,3\n",
            "b > 0",
            [2, 2],
            "1 line above its rows and 1 line below",
        ),
        ("a,b,c\nx,1,2\ny,2\nz,3,4\n", "c is null", [3, 1], "more cells than 1 row"),
        ("a,b\nx,1\n,\ny,2\n", "b > 0", [2, 2], "no value at all"),
        ("a\n\"\"\n1\n\n2\n", "a is null", [3, 1], "no value at all"),
        ("size\n9\n10\nS\nM\n", "size > '5'", [4, 3], "size=number"),
        ("due\n2024-01-31\nsoon\n", "due < '3'", [2, 1], "due=date"),
        ("total\n1.5\n007\n20\n", "total > '1'", [3, 2], "compared as text"),
        ("country,n\nDE,1\nNA,2\n", "country = 'NA'", [2, 1], "NA is read as text"),
        ("country,n\nDE,1\nNA,NA\n", "country is null", [2, 1], "NA is read as NULL"),
    ];
    for (text, predicate, counts, note) in cases {
        let desk = Desk::with("t.csv", text);
        assert_eq!(desk.counts("t.csv", &[predicate], &[]), counts, "{text}");
        assert_says(
            &desk.measure("t.csv", &[predicate], &[])["findings"].to_string(),
            &["file-layout", note],
        );
    }
}

#[test]
fn data_that_only_resembles_a_title_or_a_total_is_kept() {
    let cases = [
        ("firm,sales\nTotal,5\nShell,7\n", 2),
        ("firm,sales\nShell,7\nTotal Wine,5\n", 2),
        ("land,2020,2021\nDE,1.5,2\nFR,3,4\n", 2),
        (",name,city\na,Ann,Oslo\n\nb,Bo,Rome\n", 2),
        ("name,city,note\nAnn,,\nBo,Rome,hi\nCy,,\n", 3),
        ("name,age,height\nAnn,NA,n/a\nBo,5,110\nCy,6,120\n", 3),
        ("size\n5\" nail\n7\" bolt\n", 2),
        ("tags\na\nb\nc;d\ne\n", 4),
        ("name,\nAnn,5\nBo,6\nCy,7\n", 3),
        ("Sales,,\nname,,\nAnn,5,1\nBo,6,2\n", 2),
        ("a,b\n", 0),
    ];
    for (text, rows) in cases {
        assert_eq!(Desk::with("t.csv", text).counts("t.csv", &["true"], &[])[0], rows, "{text}");
    }
}

#[test]
fn rows_that_would_be_left_out_can_be_kept() {
    let cases = [
        ("a,b\nShell,7\nTotal,5\n", "footer", [2, 0]),
        ("a,b\n,\nx,1\n\n,\ny,2\n,\n", "empty", [5, 3]),
        ("a\n\n1\n\n\n2\n\n", "empty", [6, 4]),
        ("Title\n\na,b\nx,1\n,\nTotal,1\n", "empty", [2, 1]),
    ];
    for ((text, rows, counts), end) in cases.iter().flat_map(|it| [(it, "\n"), (it, "\r\n")]) {
        let desk = Desk::with("t.csv", text.replace('\n', end));
        assert_eq!(desk.counts("t.csv", &["a is null"], &["--keep-rows", rows]), counts, "{text}");
    }
}

#[test]
fn a_sample_counts_the_empty_lines_that_are_kept() {
    let lines: String = (0..300_000).map(|n| ["7\r\n", "\r\n", "\r\n", "123\r\n"][n % 4]).collect();
    let flags = ["--keep-rows", "empty", "--max-read", "400KiB"];
    let report =
        Desk::with("t.csv", format!("a\r\n{lines}")).measure("t.csv", &["a is null"], &flags);
    let nulls = crate::support::Figure::of(&report["joint"]);
    assert!(!nulls.is_measured() && nulls.holds(150_000), "{nulls:?}");
    assert!(nulls.count.abs_diff(150_000) < 3000, "{nulls:?}");
}

#[test]
fn a_formula_without_a_saved_value_is_no_null() {
    let text = |text: &str| format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>");
    let (unsaved, empty) = ("<c><f>B2*2</f><v></v></c>", "<c t=\"str\"><f>\"\"</f><v></v></c>");
    let rows = [
        text("name") + &text("n") + &text("twice") + &text("remark"),
        text("a") + "<c><f>1+1</f><v>2</v></c>" + unsaved + empty,
        text("b") + "<c><v>3</v></c>" + unsaved + &text("late"),
        text("Total") + "<c><f>SUM(B2:B3)</f></c>",
    ];
    let rows = rows.map(|cells| format!("<row>{cells}</row>")).concat();
    let desk = Desk::with("t.xlsx", workbook_of_rows(&[("Data".into(), rows)]));
    assert_eq!(desk.counts("t.xlsx", &["n = 2", "remark is null"], &[]), [2, 1, 1]);
    assert_says(&desk.error("t.xlsx", "twice > 4", &[], 3), &["`twice`", "weren't saved"]);
}

#[test]
fn describe_gives_the_share_of_nulls() {
    let (orders, desk) = (super::table(&super::shop(440), "orders"), Desk::new());
    for ending in super::FORMATS {
        let name = format!("t.{ending}");
        desk.write(&name, orders.bytes(ending));
        let table = desk.run(&["describe", "--json", "--db", &name, "t"]).success().json();
        let shares = [0, 5].map(|at| table["columns"][at]["null_share"].as_f64());
        assert_eq!(shares, [Some(0.0), Some(0.0909)], "{name}");
    }
}

#[test]
fn an_exact_pass_announces_the_size_of_its_file() {
    let desk = Desk::with("t.csv", CLEAN);
    let outcome = desk.try_measure("t.csv", &["id > 1"], &["--method", "exact"]).success();
    assert_says(&outcome.stderr, &[&format!("about {} B", CLEAN.len())]);
}

#[test]
fn json_keeps_its_own_types() {
    let lines = "\u{feff}{\"n\":1,\"zip\":\"10001\",\"s\":\"\",\"at\":\"2024-01-31T10:00:00Z\",\"j\":{\"k\":[1]}}\r\n\r\n\
                 {\"s\":\"NA\",\"n\":2.5,\"ok\":true,\"at\":null}\n{\"n\":\"3\",\"s\":\"\\u00e9\",\"S\":1}\n{\"n\":\"many\"}";
    let predicates = [
        "n > 2",
        "typeof(zip) = 'text'",
        "s in ('', 'NA', 'é')",
        "at > '2024-01-31 09:00'",
        "j->>'$.k[0]' = 1",
        "ok",
        "S_2 = 1",
    ];
    assert_eq!(
        Desk::with("t.jsonl", lines).counts("t.jsonl", &predicates, &[]),
        [4, 2, 1, 3, 1, 1, 1, 1]
    );
}

#[test]
fn a_sheet_may_have_a_title_a_margin_and_a_total() {
    let text = |place: &str, text: &str| {
        format!("<c r=\"{place}\" t=\"inlineStr\"><is><t>{text}</t></is></c>")
    };
    let value = |place: &str, kind: &str, value: &str| {
        format!("<c r=\"{place}\" t=\"{kind}\"><v>{value}</v></c>")
    };
    let rows = [
        text("B1", "Sales"),
        text("B3", "zip") + &text("C3", "total") + &text("D3", "note"),
        text("B4", "01067") + &value("C4", "n", "1.234"),
        text("B5", "10001") + &value("C5", "e", "#DIV/0!") + &text("D5", "a,\n\"b\""),
        text("B6", "10002") + &value("C6", "n", "500"),
        text("B8", "Total") + &value("C8", "n", "501.234"),
    ];
    let rows = rows.map(|cells| format!("<row>{cells}</row>")).concat();
    let desk = Desk::with(
        "t.xlsx",
        workbook_of_rows(&[("Data".into(), rows), ("Empty".into(), String::new())]),
    );
    assert_eq!(
        desk.counts("t.xlsx", &["total > 100", "zip = '01067'", "note like 'a,_\"b\"'"], &[]),
        [3, 1, 1, 1]
    );
}

#[test]
fn a_bound_in_another_form_is_doubted_only_if_it_is_not_understood() {
    let desk = Desk::with("t.csv", "at\n2024-03-05 08:00\n2024-03-05 10:00\n");
    for from in ["t", "(select * from t)"] {
        for (bound, is_doubted) in [("2024-03-05T09:00", false), ("05/03/2024", true)] {
            let report = desk.measure("t.csv", &[&format!("at > '{bound}'")], &["--from", from]);
            assert_eq!(finding_codes(&report).contains(&"date-format"), is_doubted, "{bound}");
            assert!(is_doubted || report["joint"]["count"] == 1);
        }
    }
}
