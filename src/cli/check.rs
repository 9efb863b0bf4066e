//! The `check` command.
