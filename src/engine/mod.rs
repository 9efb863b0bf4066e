//! The only code that talks to a measured database.

mod postgres;
