use super::*;
use crate::model::ErrorCode::{BadSql, RefusedSql};
use crate::sql::{Relation, RelationSource, Select};

#[test]
fn a_relation_is_a_name_or_a_select_with_an_alias() {
    for (dialect, text, sql, alias) in [
        (POSTGRES, "Sales.\"Big \"\"Orders\" AS O", r#""sales"."Big ""Orders""#, Some("o")),
        (POSTGRES, "FROM “Trips”;", r#""Trips""#, None),
        (SQLITE, "[Order Details] `d`", r#""Order Details""#, Some("d")),
        (POSTGRES, "Db.s.T", "SELECT * FROM Db.s.T", Some("t")),
        (SQLITE, "only", r#""only""#, None),
        (POSTGRES, "( select ')' -- )\n) s", "select ')' -- )", Some("s")),
        (SQLITE, "select 1;", "select 1", None),
        (POSTGRES, "(select 1) union (select 2)", "(select 1) union (select 2)", None),
        (POSTGRES, "(values (1)) v(n)", "SELECT * FROM (values (1)) v(n)", Some("v")),
    ] {
        let relation = Relation::parse(text, dialect).unwrap();
        let read = match &relation.source {
            RelationSource::Named(name) => name.sql(),
            RelationSource::Select(select) => select.text().to_owned(),
        };
        assert_eq!((read.as_str(), relation.alias.as_deref()), (sql, alias));
    }
}

#[test]
fn anything_else_is_no_relation() {
    for (text, code, says) in [
        ("", BadSql, "empty"),
        ("a join b on true", BadSql, "`join`"),
        ("a, b", BadSql, "`,`"),
        ("t where n > 1", BadSql, "`where`"),
        ("my-table", BadSql, "double quotes"),
        ("only t", BadSql, "`only`"),
        ("server.db.s.t", BadSql, "too many parts"),
        ("(select 1) a, (select 2) b", BadSql, "`,`"),
        ("t; drop table t", RefusedSql, "second statement"),
        ("{{ ref('t') }}", BadSql, "template"),
    ] {
        assert_refused(Relation::parse(text, POSTGRES), code, says, text);
    }
}

#[test]
fn only_a_select_that_reads_is_accepted() {
    for dialect in BOTH {
        for (text, code, says) in [
            ("with d as (delete from t returning *) select * from d", RefusedSql, "DELETE"),
            ("with d as (select 1) update t set n = 1", RefusedSql, "UPDATE"),
            ("with d as (select 1) insert or ignore into t select * from d", RefusedSql, "INSERT"),
            ("select * into copy from t", RefusedSql, "SELECT INTO"),
            ("select * from t for update", RefusedSql, "FOR UPDATE"),
            ("select * from (select * from t for key share) s", RefusedSql, "FOR KEY SHARE"),
            ("drop table t", RefusedSql, "DROP"),
            ("explain analyze select 1", RefusedSql, "EXPLAIN"),
            ("select 1; select 2", RefusedSql, "second statement"),
            ("selct 1", BadSql, "`selct`"),
            ("select * from t limit ?", BadSql, "parameter"),
        ] {
            assert_refused(Select::parse(text, dialect), code, says, text);
        }
        let text = "with a as (select replace(s, 'a', 'b') as \"into\" from t) select * from a";
        assert!(Select::parse(text, dialect).unwrap().tree().is_some());
        let doubt = Select::parse("select n from t wher n > 1", dialect).unwrap().doubt().unwrap();
        assert_eq!(doubt.place.unwrap().span, 21..22);
    }
}
