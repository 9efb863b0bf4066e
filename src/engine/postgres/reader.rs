//! A session, and what it has learnt in this run. Each file that reads adds its own methods.

use std::collections::HashMap;

use super::draft::Proof;
use super::session::Session;
use super::stored::Store;

pub(super) struct Reader {
    pub(super) session: Session,
    pub(super) store: Store,
    /// How each kind of statement was last proven safe, which is where the next proof starts.
    pub(super) proofs: HashMap<String, Proof>,
}
