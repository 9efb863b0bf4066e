//! The `history` command.
