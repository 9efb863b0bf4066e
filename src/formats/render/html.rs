//! Lays a page out as one HTML file. The template escapes every value.

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::page::Page;
use crate::model::words;

pub(super) fn write(page: &Page) -> String {
    // The templates are fixed and a page's text can't make them fail, so this is only for a
    // mistake in them.
    let html = fill(page).unwrap_or_else(|error| format!("The page failed: {}", error.kind()));
    words::plain_lines(&html) + "\n"
}

fn fill(page: &Page) -> Result<String, minijinja::Error> {
    let mut templates = Environment::new();
    // A name that ends in .html is what turns escaping on.
    templates.add_template("page.html", include_str!("html/page.html"))?;
    templates.add_template("charts.html", include_str!("html/charts.html"))?;
    templates.add_template("page.css", include_str!("html/page.css"))?;
    templates.get_template("page.html")?.render(context! { page => Serde(page) })
}
