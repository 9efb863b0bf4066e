//! The tests that run the binary and the library on real engines. They are one program, so that
//! they share one Postgres server and link once.

mod audit;
mod browser;
mod check;
mod cli;
mod connections;
mod corpus;
mod dbt;
mod demo;
mod differential;
mod docs;
mod files;
mod findings;
mod formats;
mod further;
mod guard;
mod harm;
mod history;
mod inputs;
mod install;
mod judge;
mod ladder;
mod layout;
mod ledger;
mod mcp;
mod measure;
mod relations;
mod schemas;
mod score;
mod spanning;
mod support;
mod trino;
