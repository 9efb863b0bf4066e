//! Serving agents over standard input and output.
