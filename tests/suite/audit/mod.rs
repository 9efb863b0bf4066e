//! `headcount audit`, on both engines.

mod command;
mod corpus;
mod large;
mod mistakes;
mod places;
mod shop;
mod statements;
