//! Reading files as people save them.
//!
//! Bytes become text (`text`), and text becomes a tree of values (`json`, `yaml`). A `Field` reads
//! typed values out of the tree, and what it finds wrong is a `Fault`, which knows a path of keys.
//! Only then does the `Document` look for that path in the text. Files of rows are `records`.

mod dbt;
mod document;
mod fault;
mod field;
mod json;
mod lenient;
mod limits;
mod locate;
mod number;
mod rate;
pub(crate) mod records;
mod request;
mod template_lines;
mod text;
mod validate;
mod yaml;

pub(crate) use document::Document;
pub(crate) use fault::{Fault, quoted};
pub(crate) use field::Field;
pub(crate) use lenient::same_name;
pub(crate) use locate::line_of;
pub use text::read_input;
pub(crate) use text::{SAVE_AS_UTF_8, TextFile};
