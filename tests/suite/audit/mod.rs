//! `headcount audit`, on both engines.

mod command;
mod corpus;
mod equality;
mod large;
mod mistakes;
mod places;
mod shop;
mod statements;

pub use corpus::judge;
pub use shop::cases_for;
