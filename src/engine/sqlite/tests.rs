//! What only the engine's own interface shows.

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor};

use super::dialect::SqliteSql;
use super::session::Session;
use crate::engine::probe::{
    Expressions, Forecast, Joinable, Listing, Lookups, Probe, Reach, Scalar, Spent, Stop, ValueType,
};
use crate::model::Options;
use crate::model::set::Set;
use crate::sql::{Predicate, Relation};

const SETUP: &str = "
    create table t(id integer primary key, half real, word text, folded text collate nocase, pad);
    with recursive g(n) as (select 1 union all select n + 1 from g where n < 2000)
    insert into t select n, n / 2.0, 'w' || n, 'f' || n, zeroblob(1000) from g;
    create unique index coarser on t(word collate nocase);
    create unique index finer on t(folded collate binary);
    create unique index some on t(half) where id > 5;
    create unique index computed on t(half, lower(word));";

async fn session(folder: &tempfile::TempDir) -> Session {
    let path = folder.path().join("test.db");
    let options = SqliteConnectOptions::new().filename(&path).create_if_missing(true);
    let mut writer = options.connect().await.unwrap();
    writer.execute(SETUP).await.unwrap();
    writer.close().await.unwrap();
    let mut session = Session::connect(path.to_str().unwrap()).await.unwrap();
    session
        .begin(&Options { timeout: Some(std::time::Duration::MAX), ..Options::default() })
        .await
        .unwrap();
    session
}

#[tokio::test]
async fn a_key_counts_only_under_its_columns_own_equality() {
    let folder = tempfile::tempdir().unwrap();
    let relation = Relation::parse("t", &SqliteSql).unwrap();
    let (table, subject) = session(&folder).await.open(&relation, 0).await.unwrap();
    assert_eq!(subject.proven.unique_keys, [["id"], ["word"]]);
    let Some(Joinable::Table { comparable, indexes, addressed: true }) = table.joinable() else {
        panic!("it is a table with rowids")
    };
    let families: Vec<_> = comparable.iter().map(|(name, family)| (&**name, *family)).collect();
    assert_eq!(families, [("id", "number"), ("half", "number"), ("word", "text"), ("pad", "blob")]);
    assert_eq!(indexes, [["id"], ["half"]]);
}

#[tokio::test]
async fn listed_values_lead_back_to_their_rows_until_the_bytes_are_spent() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = session(&folder).await;
    let (table, _) = session.open(&Relation::parse("t", &SqliteSql).unwrap(), 0).await.unwrap();
    let all = ["id <= 2", "id = 2"].map(|text| Predicate::parse(text, &SqliteSql).unwrap());
    let probe = Probe {
        expressions: Expressions { all: &all, value: None },
        forecast: &Forecast::default(),
        tested: (0..2).collect(),
        reach: Reach::Whole,
        bytes: Some(64 << 10),
        until: None,
        rows_reached: (0, None),
        lottery: None,
    };
    let values = ["_rowid_", "half", "word"].map(String::from);
    let listed =
        session.list(&table, &probe, Listing { among: Set::of(0), values: &values }).await.unwrap();
    assert_eq!(listed.stop, Some(Stop::Spent(Spent::Bytes)));
    assert_eq!(listed.rows.iter().map(|row| row.meets.len()).collect::<Vec<_>>(), [1, 2]);
    let mut items: Vec<_> = listed.rows.into_iter().map(|row| row.values).collect();
    assert_eq!(items[1], [Scalar::Integer(2), Scalar::Integer(1), Scalar::Text("w2".into())]);

    items.extend((3..2000).map(|id| vec![Scalar::Integer(id), Scalar::Null, Scalar::Null]));
    let lookups = Lookups {
        select: "SELECT word = headcount_item.v2 AS c0, headcount_item.v1 / 2 AS c1 FROM t \
                 WHERE id = headcount_item.v0 AND id <> 3",
        columns: 2,
        types: &[
            ValueType::Address("_rowid_"),
            ValueType::Number,
            ValueType::Declared("text".into()),
        ],
        items: &items,
        bytes: 64 << 10,
        until: None,
    };
    let found = session.look_up(&lookups).await.unwrap();
    let row = |half: f64| vec![vec![Scalar::Integer(1), Scalar::Real(half.to_bits())]];
    assert_eq!(found.rows[..3], [row(0.25), row(0.5), Vec::new()]);
    assert_eq!(found.stop, Some(Stop::Spent(Spent::Bytes)));
    assert!(found.rows.len() < 200 && found.rows[3..].iter().all(|rows| rows.len() == 1));

    for select in ["SELECT pad AS c0, 1 AS c1 FROM t", "SELECT misspelt"] {
        let found = session.look_up(&Lookups { select, ..lookups }).await.unwrap();
        assert!(matches!(found.stop, Some(Stop::Failed(_))), "{select}");
    }
}
