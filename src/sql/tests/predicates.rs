use super::*;
use crate::model::ErrorCode::{BadSql, RefusedSql};
use crate::sql::Predicate;

#[track_caller]
fn refused(text: &str, dialect: DialectRef, code: ErrorCode, says: &str) -> Error {
    assert_refused(Predicate::parse(text, dialect), code, says, text)
}

#[track_caller]
fn accepted(text: &str, dialect: DialectRef) -> Predicate {
    Predicate::parse(text, dialect).unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn ordinary_sql_keeps_its_text_and_gets_a_tree() {
    let common = [
        "length('a''''b') = 4",
        "s = 'a;b' /* ; ) ' */ and n<-1 -- ; ( \"",
        "n is not distinct from 1.5e-3 or n = .5 or n %2 = 0",
        "t.order = 1 and \"select\" = 2",
        "s = '‘curly’ “quotes” {{ stay }} $1 ?'",
        "exists (select 1 from u where u.n = t.n order by 1 limit 1)",
        "größe > 1 and pg_sleep = 2 and t.lo_orderdate = 3",
    ];
    let postgres = [
        r"s = E'\'; --' or s = $$';$$ or s = $a$ $$ $a$",
        "j ? 'k' and j ?| array['a'] and j @? '$.a' and j #>> '{a,b}' = 'x'",
        "a[1:n] = a[2:3] and d::date = date '2024-01-01' and s % s",
    ];
    let sqlite = [r"s = '\' and [a;b] = `c;d` and b = x'00'", "j ->> '$.a' == 1"];
    for (dialect, own) in [(POSTGRES, &postgres[..]), (SQLITE, &sqlite[..])] {
        for text in common.iter().chain(own) {
            let predicate = accepted(text, dialect);
            assert_eq!(predicate.sql(), format!("(\n{text}\n)"));
            assert!(predicate.tree().is_some(), "{text}: {:?}", predicate.doubt());
        }
    }
}

#[test]
fn what_the_parser_does_not_know_is_left_to_the_database() {
    for text in ["n between symmetric 5 and 1", "a[:n] = b", "j operator(?) 'k'", "update = delete"]
    {
        accepted(text, POSTGRES);
    }
    for (text, place) in [("é = 1 and\n  s = = 'x'", "="), ("n = 1 adn m = 2", "adn"), ("n >", "")]
    {
        let predicate = accepted(text, SQLITE);
        assert!(predicate.tree().is_none());
        assert_eq!(pointed_at(&predicate.doubt().unwrap()), place);
    }
}

#[test]
fn only_one_expression_is_accepted() {
    for dialect in BOTH {
        for (text, code, says, place) in [
            ("n > 1) or (true", BadSql, "closes nothing", ")"),
            ("(n > 1", BadSql, "never closed", "("),
            ("true); delete from t where (true", RefusedSql, "second statement", ";"),
            ("a = 1, b = 2", BadSql, "one expression", ","),
            ("a = 1 order by b", BadSql, "one expression", "order"),
            ("(select 1) union (select 2)", BadSql, "one expression", "union"),
            ("select * from t", BadSql, "headcount audit", "select"),
            ("s = 'a", BadSql, "never closed", "'"),
            ("true /* )", BadSql, "never closed", "/*"),
            ("n >=/* ' */ 1 and random() < 0 --'", RefusedSql, "touches an operator", "/*"),
            ("n >=--\n1", RefusedSql, "touches an operator", "--"),
            (r"n = 1e'\' or true --'", BadSql, "runs into a word", "1e"),
            ("true -- \0", BadSql, "u{0}", "\0"),
            ("n ≥ 1", BadSql, "plain ASCII", "≥"),
            (" where -- nothing", BadSql, "empty", ""),
        ] {
            assert_eq!(pointed_at(&refused(text, dialect, code, says)), place, "{text}");
        }
    }
    refused("n::text = '1'", SQLITE, BadSql, "CAST");
}

#[test]
fn a_string_or_comment_ends_where_the_engine_ends_it() {
    for (dialect, text) in [
        (POSTGRES, r"s = '\'; x --'"),
        (POSTGRES, r"s = E'\''; x --'"),
        (POSTGRES, "s = E'a' -- joined\n'\\''; x --'"),
        (POSTGRES, r"s = nice'\'; x --'"),
        (POSTGRES, r"s = U&'\'; x --'"),
        (POSTGRES, "s = $a$'$a$; x --'"),
        (POSTGRES, "a$b$; x --$b$"),
        (POSTGRES, "true /* /* */ ' */; x --'"),
        (POSTGRES, "true --\r; x"),
        (POSTGRES, "a[1; x] = `b`"),
        (SQLITE, "true /* /* */; x --*/"),
        (SQLITE, "true --\r'\n; x --'"),
        (SQLITE, r"s = E'\'; x --'"),
        (SQLITE, "[']; x --'"),
        (SQLITE, "`'`; x --'"),
    ] {
        refused(text, dialect, RefusedSql, "second statement");
    }
}

#[test]
fn a_denied_function_is_refused_however_it_is_spelt() {
    for text in [
        "PG_SLEEP(1) is null",
        "pg_catalog . /* */ \"pg_sleep\" (1) is null",
        "(0.01::float8).pg_sleep is null",
        r#"U&"pg_\0073l\+000065ep"(1) is null"#,
        "n isnull and txid_current() > 0",
        "exists (select from table_to_xml_and_xmlschema('u', true, true, ''))",
        "pg_sleep\u{a0}(1) is null",
    ] {
        refused(text, POSTGRES, RefusedSql, "side effects");
    }
    refused(r#"U&"pg_!0073leep" UESCAPE '!' (1)"#, POSTGRES, RefusedSql, "UESCAPE");
    for text in [
        "[load_extension]('x')",
        "\u{feff}LOAD_EXTENSION('x')",
        "1 in pragma_optimize",
        "exists (select 1 from 'pragma_optimize')",
    ] {
        refused(text, SQLITE, RefusedSql, "side effects");
    }
}

#[test]
fn pasted_text_is_read_as_the_clean_text() {
    for dialect in BOTH {
        for pasted in [
            "WHERE \"s\" = 'a' and n > 1;",
            "\u{feff} where\n“s” = ‘a’ and n\u{a0}> 1 ;; -- done\n",
            "/* note */ Where ”s” = ’a' and n > 1\r\n",
        ] {
            assert_eq!(accepted(pasted, dialect).text(), "\"s\" = 'a' and n > 1");
        }
        for text in ["s = ‘O’Hare’", "s = 'a’", "s = 'a’ and t = 'b’"] {
            refused(text, dialect, BadSql, "curly quotes");
        }
    }
}

#[test]
fn a_missing_value_is_named() {
    for dialect in BOTH {
        for (text, marker) in [
            ("n = $1", "$1"),
            ("n = ?", "?"),
            ("n=? and true", "?"),
            ("n in (?, ?)", "?"),
            ("n between :low and :high", ":low"),
            ("n=%s", "%s"),
            ("s like %(name)s", "%(name)s"),
        ] {
            assert_eq!(pointed_at(&refused(text, dialect, BadSql, "Write the value")), marker);
        }
        for marker in ["{{ var('n') }}", "${n}", "{n}", "{% if a %}"] {
            let error = refused(&format!("n = {marker} or b"), dialect, BadSql, "Render");
            assert_eq!(pointed_at(&error), marker);
        }
    }
}

#[test]
fn subqueries_and_names_are_seen_outside_strings_only() {
    for (dialect, text, reads) in [
        (POSTGRES, "n in (table u)", true),
        (POSTGRES, "n = (SELECT 1)", true),
        (POSTGRES, "position('a' in s) > 0 and t.select = \"table\"", false),
        (SQLITE, "n not in u", true),
        (SQLITE, "n in 'u'", true),
        (SQLITE, "n in (1, 'select') -- select", false),
    ] {
        assert_eq!(accepted(text, dialect).has_subquery(), reads, "{text}");
    }
    let predicate = accepted("t.\"City\" = 'zone'", POSTGRES);
    assert!(predicate.mentions("CITY") && !predicate.mentions("zone"));
}
