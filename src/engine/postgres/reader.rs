//! A session, and what it has learnt in this run. Each file that reads adds its own methods.

use super::session::Session;
use super::stored::Store;

pub(super) struct Reader {
    pub(super) session: Session,
    pub(super) store: Store,
}
