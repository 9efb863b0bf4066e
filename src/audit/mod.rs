//! Taking a whole SELECT apart.
