//! The `score` command.
