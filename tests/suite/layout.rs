//! `src/` keeps its shape: groups that depend one way, no circle of imports, an engine in one folder.

mod source;

use std::collections::BTreeSet;
use std::path::Path;

use source::{Imports, Source};

/// Each group uses only those before it.
const GROUPS: [&str; 7] = ["model", "formats", "sql", "engine", "count", "analysis", "app"];

/// Each engine's folder, and the names that give it away, in lower case.
const ENGINES: [(&str, &[&str]); 3] = [
    ("engine/postgres/", &["postgres", "pg_"]),
    ("engine/sqlite/", &["sqlite"]),
    ("engine/trino/", &["trino"]),
];

/// The engine that reads files has SQLite run its SQL.
const FILES: &str = "engine/files/";

/// The one file that knows which engines there are.
const CONNECT: &str = "engine/connect.rs";

/// The history and the demo write SQLite files of their own, whichever engine is measured.
const OWN_SQLITE_FILES: [&str; 4] =
    ["app/history/file.rs", "app/history/mod.rs", "app/history/rows.rs", "app/demo/mod.rs"];

fn real(root: &str) -> Source {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    Source::load(root, &|file| std::fs::read_to_string(src.join(file)).ok())
}

fn library_and_binary() -> [Source; 2] {
    ["lib.rs", "bin/headcount/main.rs"].map(real)
}

fn made_up(files: &[(&str, &str)]) -> Source {
    let read = |file: &str| Some(files.iter().find(|(name, _)| *name == file)?.1.to_owned());
    Source::load("lib.rs", &read)
}

/// The imports from a later group. A file outside every group counts as the last.
fn backward_imports(source: &Source) -> Vec<String> {
    let rank = |file: &str| {
        let group = file.split(['/', '.']).next();
        GROUPS.iter().position(|known| Some(*known) == group).unwrap_or(GROUPS.len())
    };
    let imports = source.imports();
    let pairs = imports.iter().flat_map(|(file, used)| used.iter().map(move |used| (file, used)));
    let backward = pairs.filter(|(file, used)| rank(used) > rank(file));
    backward.map(|(file, used)| format!("{file} -> {used}")).collect()
}

/// The sets of files in which each leads to every other.
fn circles(source: &Source) -> Vec<String> {
    let imports = source.imports();
    let reached: Imports =
        imports.keys().map(|file| (file.clone(), reached_from(file, &imports))).collect();
    let circles = reached.iter().map(|(file, others)| {
        let back = others.iter().filter(|other| reached[*other].contains(file));
        back.cloned().collect::<Vec<_>>().join(" ")
    });
    circles.filter(|circle| !circle.is_empty()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn reached_from(file: &str, imports: &Imports) -> BTreeSet<String> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![file]);
    while let Some(file) = pending.pop() {
        let new = imports[file].iter().filter(|used| reached.insert((*used).clone()));
        pending.extend(new.map(String::as_str));
    }
    reached
}

/// Where code names an engine outside its folder. Help for users may, as no code reads it: a
/// sentence, or the examples of `--help`.
fn stray_engine_names(source: &Source) -> Vec<String> {
    let is_help =
        |word: &str| word.contains(' ') && word.ends_with(".\"") || word.contains("Examples:\n");
    let mut strays = Vec::new();
    for module in source.0.values().filter(|module| module.file != CONNECT) {
        let file = module.file.as_str();
        for (folder, names) in ENGINES {
            let runs_on_sqlite = OWN_SQLITE_FILES.contains(&file) || file.starts_with(FILES);
            if file.starts_with(folder) || names == ["sqlite"] && runs_on_sqlite {
                continue;
            }
            let names_it = |word: &&String| names.iter().any(|n| word.to_lowercase().contains(n));
            let words = module.words.iter().filter(names_it).filter(|word| !is_help(word));
            strays.extend(words.map(|word| format!("{file}: {word}")));
        }
    }
    strays
}

#[test]
fn a_group_uses_only_those_before_it() {
    let library = real("lib.rs");
    let top: BTreeSet<_> = library.0.keys().filter_map(|name| name.first()).cloned().collect();
    assert_eq!(top, GROUPS.map(String::from).into());
    assert_eq!(backward_imports(&library), [""; 0]);
}

#[test]
fn no_files_import_each_other() {
    let circles: Vec<_> = library_and_binary().iter().flat_map(circles).collect();
    assert_eq!(circles, [""; 0], "Move what these files share to a file of its own.");
}

#[test]
fn an_engine_is_named_only_in_its_folder() {
    let strays: Vec<_> = library_and_binary().iter().flat_map(stray_engine_names).collect();
    assert_eq!(strays, [""; 0], "Ask the `Dialect` or the `Engine`.");
}

#[test]
fn a_later_group_is_found_however_it_is_reached() {
    let with_model = |model| {
        backward_imports(&made_up(&[
            ("lib.rs", "mod model; mod app; pub use app::Database;"),
            ("model.rs", model),
            ("app/mod.rs", "mod database; pub use database::*;"),
            ("app/database.rs", "use crate::model::Row; pub struct Database;"),
        ]))
    };
    for model in [
        "use crate::app::database::Database;",
        "use crate::{Database as Other};",
        "use super::*; fn f(_: Database) {}",
        "use crate::app::{self}; fn f(_: Vec<app::Database>) {}",
        "fn f() { use crate::Database; }",
        "fn f() { println!(\"{:?}\", [crate::Database::new()]); }",
        "mod inner { type Other = super::super::Database; }",
    ] {
        assert_eq!(with_model(model), ["model.rs -> app/database.rs"], "{model}");
    }
    for model in [
        "pub struct Row;",
        "/// See [`crate::Database`].\npub struct Database;",
        "#[cfg(test)] mod tests { use crate::Database; }",
        "impl Row { #[cfg(test)] fn f(_: crate::Database) {} }",
    ] {
        assert_eq!(with_model(model), [""; 0], "{model}");
    }
}

#[test]
fn a_circle_is_found_through_re_exports_which_are_not_one_themselves() {
    let with = |parent: &str, b| {
        circles(&made_up(&[
            ("lib.rs", &format!("mod a; mod b; mod c; pub use {{a::A, b::B, c::c}}; {parent}")),
            ("a.rs", "use super::B; pub struct A;"),
            ("b.rs", &format!("pub struct B; {b}")),
            ("c.rs", "pub fn c(_: crate::A) {}"),
        ]))
    };
    assert_eq!(with("fn f(_: A) {}", ""), [""; 0]);
    assert_eq!(with("struct Shared;", "use super::Shared;"), [""; 0]);
    assert_eq!(with("", "use crate::c;"), ["a.rs b.rs c.rs"]);
    assert_eq!(with("struct Shared(B);", "use super::Shared;"), ["b.rs lib.rs"]);
}

#[test]
fn an_engine_is_found_in_names_and_in_strings() {
    let strays = |code| stray_engine_names(&made_up(&[("lib.rs", code)]));
    assert_eq!(strays("use sqlx::SqliteConnection;"), ["lib.rs: SqliteConnection"]);
    assert_eq!(strays("fn f() { matches!(d, D::Postgres); }"), ["lib.rs: Postgres"]);
    assert_eq!(strays("fn f() { url.starts_with(\"sqlite:\"); }"), ["lib.rs: \"sqlite:\""]);
    assert_eq!(strays("const S: &str = \"from pg_class\";"), ["lib.rs: \"from pg_class\""]);
    assert_eq!(strays("/// On Postgres\nconst HELP: &str = \"Give a SQLite file.\";"), [""; 0]);
}
