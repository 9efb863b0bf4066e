//! Plain data: what goes in and what comes out. Everything else depends on this module.

mod catalog;
pub(crate) mod error;
mod expect;
mod figure;
mod finding;
mod judged;
mod ledger;
mod options;
mod plan;
mod report;
mod request;
mod score;
pub(crate) mod secrets;
pub(crate) mod set;
pub(crate) mod words;

pub use catalog::*;
pub use error::{Error, ErrorCode, Place, Result};
pub use expect::*;
pub use figure::*;
pub use finding::*;
pub use judged::*;
pub use ledger::*;
pub use options::*;
pub use plan::*;
pub use report::*;
pub use request::*;
pub use score::*;
