//! Small databases that fool counting tools, on both engines.

use crate::support::{Db, Engine, series};

#[test]
fn the_series_has_the_rows_asked_for() {
    for engine in Engine::ALL {
        let db = Db::new(engine, &format!("create table t as select n from {}; vacuum", series(5)));
        assert_eq!(db.count("select sum(n) from t"), 15);
    }
}
