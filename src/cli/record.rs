//! The `record` command.
