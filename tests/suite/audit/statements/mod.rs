//! Statements as people have them: changes, parameters, files, and a gate in CI.

mod cascades;
mod changes;
mod files;
mod gates;
mod market;
mod parameters;
