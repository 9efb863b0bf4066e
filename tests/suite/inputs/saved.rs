//! The same content in other bytes gives the same result.

use headcount::{Request, Score, ScoreOptions, read_input};

use crate::support::{Db, Engine, Folder};

const REQUEST_YAML: &str = "\
from: t
constraints:
  - description: Café
    where: n in (1, 2)
  - {description: Nice, type: inferred, estimated_survival_rate: 0.25}
  - {type: injected, limit: 30}
";
const REQUEST_JSON: &str = r#"{"from": "t", "constraints": [
  {"description": "Café", "where": "n in (1, 2)"},
  {"description": "Nice", "type": "inferred", "estimated_survival_rate": 0.25},
  {"type": "injected", "limit": 30}
]}"#;
const RATES_YAML: &str = "\
pool_size: 30
constraints:
  - description: Café
    type: inferred
    estimated_survival_rate: 0.25
";
const RATES_JSON: &str = r#"{"pool_size": 30, "constraints": [
  {"description": "Café", "type": "inferred", "estimated_survival_rate": 0.25}
]}"#;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    let cased = text
        .replace("constraints", "Constraints")
        .replace("inferred", "INFERRED")
        .replace("estimated_survival_rate", "estimatedSurvivalRate");
    let mut variants = vec![
        ("UTF-16 from PowerShell", utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(&marked, u16::to_be_bytes)),
        ("byte-order mark", marked.into()),
        ("CRLF", windows.into()),
        ("CR", text.replace('\n', "\r").into()),
        ("letter case", cased.into()),
        ("numbers as strings", text.replace("0.25", "\"0.25\"").replace("30", "\" 30\"").into()),
        ("other number forms", text.replace("0.25", "\"25%\"").replace("30", "3.0e1").into()),
        ("Markdown fence", format!("```text\n{text}\n```\n").into()),
    ];
    if !text.starts_with('{') {
        let commented = format!("# Top\n---\n{}", text.replace('\n', "  # aside\n# line\n"));
        variants.push(("comments", commented.into()));
    }
    variants
}

fn assert_variants_read_alike<T: PartialEq + std::fmt::Debug>(
    [yaml, json]: [&str; 2],
    parse: impl Fn(&str) -> headcount::Result<T>,
) {
    let (clean, folder) = (parse(json).unwrap(), Folder::new());
    let path = folder.path().join("input");
    for (name, bytes) in [yaml, json].into_iter().flat_map(variants) {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(read_input(&path).and_then(|text| parse(&text)).as_ref(), Ok(&clean), "{name}");
    }
}

#[test]
fn a_request_reads_alike_however_it_is_saved() {
    assert_variants_read_alike([REQUEST_YAML, REQUEST_JSON], |text| Request::parse(text, None));
    let for_an_editor = REQUEST_JSON.replacen('{', r#"{"$schema": "request.schema.json", "#, 1);
    assert_eq!(Request::parse(&for_an_editor, None), Request::parse(REQUEST_JSON, None));
}

#[test]
fn rates_read_alike_however_they_are_saved() {
    let parse = |text: &str| Score::parse(text, None, &ScoreOptions::default());
    assert_variants_read_alike([RATES_YAML, RATES_JSON], parse);
}

#[test]
fn anchors_and_merge_keys_are_written_out() {
    let shared = "constraints: [&a {where: x, description: d}, {<<: *a, where: y}]";
    let plain = "constraints: [{where: x, description: d}, {where: y, description: d}]";
    assert_eq!(Request::parse(shared, None).unwrap(), Request::parse(plain, None).unwrap());
}

#[test]
fn a_blank_description_is_taken_as_absent() {
    let db = Db::new(Engine::Sqlite, "create table t(n)");
    let file = db.write("request.yaml", "{from: t, constraints: {description: '', where: n > 1}}");
    assert_eq!(db.measure(&[&file])["constraints"][0]["description"], "n > 1");
}

#[test]
fn a_request_saved_on_windows_is_measured() {
    let db = Db::new(Engine::Sqlite, "create table t(n); insert into t values (1), (2), (3)");
    let (_, bytes) = variants(REQUEST_YAML).swap_remove(0);
    let report = db.measure(&[&db.write("request.yaml", bytes)]);
    assert_eq!(report["constraints"][0]["description"], "Café");
    assert_eq!(report["joint"]["count"], 2);
}

#[test]
fn unquoted_text_keeps_its_spelling_wherever_it_stands() {
    for text in ["1.10", "007", "0x1F", "1e3", "1_000", "no", "True", ".inf", &"9".repeat(30)] {
        let yaml = format!(
            "# é\nlabel: &l {text}\nconstraints:\n- &c\n  where: {text}\n- {{<<: *c, description: *l}}"
        );
        let request = Request::parse(&yaml, None).unwrap();
        let merged = &request.constraints[1];
        for read in [&request.label, &merged.predicate, &merged.description] {
            assert_eq!(read.as_deref(), Some(text));
        }
    }
}
