use super::*;
use crate::sql::{Predicate, Relation, TableAllowlist};

fn keep(from: &str, predicate: &str, dialect: DialectRef) -> Result<()> {
    let allowed = ["t", "Sales.Orders", "\"Trips\"", "order details"].map(String::from);
    let predicate = Predicate::parse(predicate, dialect).unwrap();
    let allowlist = TableAllowlist::new(&allowed, dialect);
    allowlist.check_relation(&Relation::parse(from, dialect).unwrap())?;
    allowlist.check_expressions(&[predicate])
}

/// Tries a query as the pool and as a subquery.
#[track_caller]
fn assert_allowed(query: &str, dialect: DialectRef, allowed: bool) {
    let outcomes = [keep(query, "true", dialect), keep("t", &format!("exists ({query})"), dialect)];
    for outcome in outcomes {
        let expected = (!allowed).then_some(ErrorCode::TableNotAllowed);
        assert_eq!(outcome.err().map(|error| error.code), expected, "{dialect:?}: {query}");
    }
}

#[test]
fn a_name_is_compared_as_the_engine_compares_it() {
    for (from, on_postgres, on_sqlite) in [
        ("T", true, true),
        ("sales.orders o", true, true),
        ("\"Trips\"", true, true),
        ("\"order details\"", true, true),
        ("trips", false, true),
        ("main.t", false, true),
        ("other.t", false, false),
        ("orders", false, false),
    ] {
        assert_eq!(
            BOTH.map(|dialect| keep(from, "true", dialect).is_ok()),
            [on_postgres, on_sqlite]
        );
    }
}

#[test]
fn allowed_tables_may_be_read_in_any_way() {
    for query in [
        "select a, secret from t secret join sales.orders o using (a, b), t u order by a, b",
        "select extract(year from d), trim(both 'x' from s), a is distinct from b from t",
        "with a as (select * from t), b(n) as not materialized (select * from a) select * from b, a",
        "with recursive g(n) as (select 1 union all select n + 1 from g) select * from g",
        "select * from (with a as (select 1) select * from a) x, (values (1), (2)) v, (t join t u)",
        "select * from t, json_each(t.j) where n isnull window v as (), w as ()",
    ] {
        BOTH.into_iter().for_each(|dialect| assert_allowed(query, dialect, true));
    }
    assert_allowed("select from only t, lateral unnest(a) with ordinality u(a, b)", POSTGRES, true);
}

#[test]
fn no_way_of_naming_another_table_gets_through() {
    for query in [
        "select (select max(n) from secret) from t",
        "select * from t join t u on f(1, 2), secret",
        "select * from ((t cross join (secret)))",
        "select * from t union select * from t, secret where n isnull",
        "select trim((select s from secret) from s) from t",
        "select * from (with secret as (select 1) select 1) x, secret",
        "with secret as (select 1) select * from main.secret",
        "select * from secret('text')",
        "select * from a.b.t",
    ] {
        BOTH.into_iter().for_each(|dialect| assert_allowed(query, dialect, false));
    }
    for query in [
        "table secret",
        "select from t, lateral (table only secret) s",
        "with secret as (select * from secret) select * from secret",
        "with recursive as (select 1), secret as (select * from secret) select 1",
        "with materialized(n) as (select * from materialized) select 1",
        "with \"only\" as (select 1) select * from only secret",
        "with \"Secret\" as (select 1) select * from secret",
        "select 1 as as from secret",
        "select t.not distinct from secret t",
        "select from t join t u on u.where, secret",
    ] {
        assert_allowed(query, POSTGRES, false);
    }
    for query in [
        "select 1 in secret",
        "select * from 'secret'",
        "select * from t window, secret",
        "select * from pragma_table_info('secret')",
    ] {
        assert_allowed(query, SQLITE, false);
    }
}
