//! `headcount audit`, on both engines.

mod command;
mod corpus;
mod large;
mod places;
mod shop;
mod statements;
