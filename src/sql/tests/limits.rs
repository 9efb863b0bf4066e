use super::*;
use crate::model::ErrorCode::LimitExceeded;
use crate::sql::{Predicate, Select};

/// Does to the tree all that recurses, on the small stack of a test's thread.
fn has_usable_tree(text: &str) -> bool {
    let predicate = Predicate::parse(text, POSTGRES).unwrap();
    let copy = predicate.tree().cloned();
    assert!(copy.as_ref() == predicate.tree());
    copy.is_some_and(|tree| !tree.to_string().is_empty())
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}n{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn a_list_of_fifty_thousand_uuids_fits() {
    let values: Vec<_> = (0..50_000).map(|n| format!("'{n:036}'")).collect();
    assert!(has_usable_tree(&format!("id in ({})", values.join(", "))));
}

#[test]
fn length_and_nesting_have_limits() {
    let long = format!("s = '{}'", "a".repeat(2 << 20));
    assert_refused(Predicate::parse(&long, SQLITE), LimitExceeded, "2 MiB", "a long string");
    assert!(Predicate::parse(&nested("(", ")", 200), SQLITE).is_ok());
    assert_refused(Predicate::parse(&nested("(", ")", 201), SQLITE), LimitExceeded, "200", "201");
}

#[test]
fn a_long_chain_of_conditions_keeps_its_tree_and_its_order() {
    let terms: Vec<_> = (0..5_001).map(|n| format!("a = {n} AND b")).collect();
    let text = terms.join(" OR ");
    assert_eq!(
        Predicate::parse(&text, POSTGRES).unwrap().tree().unwrap().clone().to_string(),
        text
    );
}

#[test]
fn no_chain_overflows_the_stack() {
    for (start, link, end) in [
        ("n", " + 1", ""),
        ("n", " or n", " or"),
        ("n", "::int", ""),
        ("n::int", "[]", ""),
        ("n", " is null", ""),
        ("", "not ", "n"),
        ("", "+-", "n"),
        ("exists (select 1", " union select 1", ")"),
    ] {
        assert!(!has_usable_tree(&format!("{start}{}{end}", link.repeat(20_000))), "{link}");
    }
}

#[test]
fn the_deepest_trees_that_are_kept_fit_a_small_stack() {
    for (open, close) in
        [("(", ")"), ("f(", ")"), ("(select ", ")"), ("(select 1 from t where ", ")")]
    {
        let kept = (1..=70).take_while(|depth| has_usable_tree(&nested(open, close, *depth)));
        assert!((20..70).contains(&kept.count()), "{open}");
    }
}

/// CTEs `c1` to `cN`, in each of which `@` names the one before.
fn chain(head: &str, body: &str, levels: usize) -> Vec<String> {
    let level = |n: usize| format!("c{n}{head} ({})", body.replace('@', &format!("c{}", n - 1)));
    (1..=levels).map(level).collect()
}

fn with(ctes: &[String]) -> String {
    format!("with c0 as (select n from t), {} select n from c{}", ctes.join(", "), ctes.len())
}

#[test]
fn sql_that_doubles_at_each_level_is_refused() {
    for (head, body) in [
        (" as", "select n from @ union all select n from @"),
        (" as not materialized", "select a.n from @ a, @ b"),
        (" as materialized", "select n from @ where n in (select n from @)"),
        (" as", "select n + n as n from @"),
        (" as", "select x.n * x.n n from (select * from @) x"),
        (" as", "select distinct n + n as n from @"),
        (" as", "select (select x.n) + (select x.n) as n from @ x"),
        (" as", "select n from (select n + n from @) as x(n)"),
        (" as", "select y.m as n from @ x, lateral (values (x.n + x.n)) y(m)"),
        ("(n) as", "select case when n > 0 then n end from @"),
    ] {
        for dialect in BOTH {
            assert!(Select::parse(&with(&chain(head, body, 8)), dialect).is_ok(), "{body}");
            for levels in [18, 2_000] {
                let text = with(&chain(head, body, levels));
                assert_refused(Select::parse(&text, dialect), LimitExceeded, "each level", body);
                let text = format!("n in ({text})");
                assert_refused(Predicate::parse(&text, dialect), LimitExceeded, "each level", body);
            }
        }
    }
    let mut backwards = chain(" as", "select n from @ union all select n from @", 18);
    backwards.reverse();
    assert_refused(
        Select::parse(&with(&backwards), SQLITE),
        LimitExceeded,
        "each level",
        "forward",
    );
    let subqueries =
        format!("{}select n from t{}", "select n + n as n from (".repeat(20), ") q".repeat(20));
    assert_refused(Select::parse(&subqueries, POSTGRES), LimitExceeded, "each level", "subqueries");
    let lateral = |n: usize| format!(", lateral (select n{n} * n{n} as n{}) q{n}", n + 1);
    let laterals = format!("select n20 from t{}", (0..20).map(lateral).collect::<String>());
    assert_refused(Select::parse(&laterals, POSTGRES), LimitExceeded, "each level", "lateral");
}

#[test]
fn long_chains_that_do_not_double_are_accepted() {
    for (head, body) in [
        (" as", "select n + 1 as n, @ from @"),
        (" as", "select n + n as n from t"),
        (" as materialized", "select n + n as n from @"),
        (" as", "select @.n from @ join c0 on c0.n = @.n"),
    ] {
        assert!(Select::parse(&with(&chain(head, body, 2_000)), POSTGRES).is_ok(), "{body}");
    }
    let mut backwards = chain(" as", "select n from @", 2_000);
    backwards.reverse();
    assert!(Select::parse(&with(&backwards), SQLITE).is_ok());
}
