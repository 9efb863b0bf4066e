//! The `sample` command.
