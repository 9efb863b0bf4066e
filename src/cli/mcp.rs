//! The `mcp` command.
