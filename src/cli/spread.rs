//! The `spread` command.
