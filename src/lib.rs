//! How many rows survive these filters, and how do we know?

mod audit;
mod check;
mod demo;
mod engine;
mod error;
mod estimate;
mod findings;
mod history;
mod input;
mod judge;
mod ledger;
mod measure;
mod model;
mod plan;
mod probe;
mod render;
mod score;
mod secrets;
mod set;
mod sql;
mod survey;
mod words;

pub use check::*;
pub use demo::*;
pub use error::{Error, ErrorCode, Place, Result};
pub use history::*;
pub use input::*;
pub use judge::*;
pub use model::*;
pub use render::{Format, Style};
pub use score::*;
pub use survey::Database;
