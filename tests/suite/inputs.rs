//! Requests and rates as people save them, malformed, and past the limits.

mod limits;
mod malformed;
mod saved;
