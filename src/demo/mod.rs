//! The sample database.
