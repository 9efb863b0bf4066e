use super::*;
use crate::model::ErrorCode::LimitExceeded;
use crate::sql::Predicate;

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
