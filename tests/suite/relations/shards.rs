//! A table partitioned over several servers with `postgres_fdw`.

use crate::corpus::Question;
use crate::support::{Db, Engine, Folder, Server, assert_within_budget, buffers_touched, events};

const ROWS_IN_A_PART: u64 = 40_000;

struct Cluster {
    hub: Db,
    shards: [Db; 2],
}

impl Cluster {
    /// `t` has a local partition and one on each of two other servers.
    fn new() -> Self {
        let rows = |part: u64| {
            let first = part * ROWS_IN_A_PART;
            format!("select n + {first} as n, d, pad from {}", events(ROWS_IN_A_PART))
        };
        let bounds = |part: u64| {
            let first = part * ROWS_IN_A_PART + 1;
            format!("partition of t for values from ({first}) to ({})", first + ROWS_IN_A_PART)
        };
        let mut setup = format!(
            "create extension postgres_fdw;
             create table t(n int8, d int8, pad text) partition by range (n);
             create table part_0 {}; insert into t {}; analyze part_0;",
            bounds(0),
            rows(0),
        );
        let shards = [1, 2].map(|part| {
            let table = format!(
                "create table part_{part} as {}; analyze; create view seen as table part_{part}",
                rows(part)
            );
            let shard = Db::on(&Server::start(Folder::new(), ""), &table);
            let (port, name) = (shard.server().port(), shard.name());
            setup += &format!(
                "create server shard_{part} foreign data wrapper postgres_fdw
                     options (host '127.0.0.1', port '{port}', dbname '{name}');
                 create user mapping for postgres server shard_{part} options (user 'postgres');
                 create foreign table part_{part} {} server shard_{part};",
                bounds(part),
            );
            shard
        });
        setup += "create foreign table seen(n int8, d int8, pad text) server shard_1";
        Self { hub: Db::new(Engine::Postgres, &setup), shards }
    }

    /// Checks a question that states its truth, with the shards' reads held against its budget.
    fn check(&self, question: &str) {
        let read = || self.shards.iter().map(|db| buffers_touched(&mut db.session())).sum::<u64>();
        let question = Question::parse(&format!("{question}\nflags = ['--max-read', '2MiB']"));
        let before = read();
        let runs = question.check(&self.hub);
        assert_within_budget((read() - before) / runs, 2 << 20);
    }
}

#[test]
fn shards_are_sampled_where_they_are_or_estimated_and_never_pulled_across() {
    let cluster = Cluster::new();
    // Before version 14 a shard can't read a range of pages, which leaves its statistics.
    let first = if cluster.hub.server().version() >= 14 { "close" } else { "bounded" };
    for analyse in ["", "analyze t"] {
        cluster.hub.execute(analyse);
        for question in [
            "where = ['d < 3', 'n > 60000']\ncounts = [36000, 60000]\njoint = 18000\npool = 120000",
            "where = ['n > 80000']\ncounts = [40000]",
            // Postgres keeps this one to itself, so the rows that are sampled must come to it.
            "where = [\"to_char(d, '9') = ' 1'\"]\ncounts = [12000]",
            "from = 'part_1'\nwhere = ['d < 3']\ncounts = [12000]\npool = 40000",
        ] {
            cluster.check(&format!("{question}\nfirst = '{first}'"));
        }
        cluster.check("from = 'seen'\nwhere = ['d < 3']\ncounts = [12000]\nfirst = 'bounded'");
        cluster.check("from = 'part_0'\nwhere = ['d < 3', 'n + 40000 in (select n from part_1)']\ncounts = [12000, 40000]");
    }
    Question::parse("where = ['d < 3', 'n > 60000']").check(&cluster.hub);
    Question::parse("where = ['d < 3']\nflags = ['--method', 'exact']").check(&cluster.hub);

    let Cluster { hub, shards } = cluster;
    let name = shards[0].name();
    shards[0].server().session().execute(&format!("alter database {name} allow_connections false"));
    Question::parse("where = ['d < 3']\nexit = 3\nsays = 'shard_1'").check(&hub);
}
