//! The command line's frame: errors, exit codes, streams, and the reference pages.

mod errors;
mod reference;
mod streams;

use crate::support::{Db, Engine};

fn shop(engine: Engine) -> Db {
    Db::new(
        engine,
        "create table orders (status text); insert into orders values ('paid'), ('new')",
    )
}
