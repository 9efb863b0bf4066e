//! What English names say of an amount or a count, where no key or row can say it.
//!
//! A column's name only ever lowers a finding to a note.

/// Words that make any amount one for each unit.
const RATES: &str = "daily hourly nightly pct per percent rate unit unitcost unitprice";
/// Words that do so when they stand alone, and what may stand beside them. A `cost` is for each
/// unit, but a `delivery_cost` may not be.
const PRICES: &str = "cost msrp price seat weight";
const PRICE_QUALIFIERS: &str = "base cent kg list retail sale standard usd";
/// Words in the label of a count that don't say what is counted.
const COUNTING: &str = "cnt count n nb num number of record result row total";
/// Words after which a label no longer speaks of what is counted.
const PREPOSITIONS: &str = "by for per with without";

/// Words for a bucket that is meant to take the unknown rows.
const CATCH_ALLS: &str = "missing na none null other rest unknown unspecified";

/// Whether an amount seems to be due again for each row that looks it up, as a price is.
pub(super) fn reads_as_a_rate(table: &str, column: &str) -> bool {
    let (own, mut words) = (singulars(table), singulars(column));
    // What is "per order" is due once for each row of `orders`.
    if words
        .windows(2)
        .any(|pair| matches!(pair, [per, what] if per == "per" && own.contains(what)))
    {
        return false;
    }
    let is_rate = words.iter().any(|word| is_in(RATES, word));
    words.retain(|word| !is_in(PRICE_QUALIFIERS, word) && !own.contains(word));
    is_rate || matches!(&words[..], [word] if is_in(PRICES, word))
}

/// What a label such as `n_orders` or `order_count` counts, or what a table holds. The last word
/// before any preposition names the thing: `order_items` are items, and `orders_per_day` orders.
pub(super) fn thing(name: &str) -> Option<String> {
    let head = singulars(name).into_iter().take_while(|word| !is_in(PREPOSITIONS, word));
    // An expression with no label goes by its own text.
    head.filter(|word| !is_in(COUNTING, word) && !name.contains('(')).last()
}

/// Whether a label speaks of some kind of thing, as `buyers` and `n_buyer` do and `c` doesn't.
pub(super) fn names_a_thing(label: &str) -> bool {
    let is_worded = label.to_lowercase().ends_with('s') || singulars(label).len() > 1;
    is_worded && thing(label).is_some()
}

pub(in crate::analysis::audit) fn is_catch_all(label: &str) -> bool {
    singulars(&label.replace('/', "")).iter().any(|word| is_in(CATCH_ALLS, word))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The words of a name in snake case or camel case, each in the singular.
fn singulars(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        spaced.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let singular = |word: &str| {
        let hissing = ["sses", "xes", "ches", "shes"].iter().any(|end| word.ends_with(end));
        match word.strip_suffix("es") {
            Some(stem) if hissing => stem.to_owned(),
            _ if word.ends_with("ss") => word.to_owned(),
            // `movies` must meet `movie`, and `cities` `city`.
            _ => match word.trim_end_matches('s') {
                word if word.len() > 3 && word.ends_with("ie") => word.replace("ie", "y"),
                word => word.to_owned(),
            },
        }
    };
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.map(singular).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_say_that_an_amount_is_due_at_each_use() {
        for column in ["UnitPrice", "tax_rate", "product_cost", "price_cents", "cost_per_kg"] {
            assert!(reads_as_a_rate("products", column), "{column}");
        }
        for column in ["total_price", "ShippingCost", "stock_per_product", "", "größe"] {
            assert!(!reads_as_a_rate("products", column), "{column}");
        }
    }

    #[test]
    fn a_label_meets_its_table_in_any_spelling() {
        for (label, table) in [
            ("company_count", "companies"),
            ("n_movie", "Movies"),
            ("NumAddresses", "address"),
            ("total items", "OrderItems"),
            ("customers_with_orders", "customers"),
        ] {
            assert!(names_a_thing(label) && thing(label) == thing(table), "{label}");
        }
        for label in ["c", "count", "total_rows", "count_by_city", "count(*)", ""] {
            assert!(!names_a_thing(label), "{label}");
        }
    }
}
