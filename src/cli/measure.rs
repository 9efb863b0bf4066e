//! The `measure` command.
