//! Samples inside a range that is too large to read.

use crate::support::{Db, Engine, Figure, events};

#[test]
fn a_rare_joint_inside_a_large_range_is_close_and_its_strays_are_allowed_for() {
    for engine in Engine::ALL {
        let rows = events(300_000);
        let db = Db::new(
            engine,
            &format!(
                "create table t as select n, n % 10007 * 7919 % 10007 % 100 as rare, pad from {rows};
                 create index by_n on t(n); update t set n = 100000, rare = 1 where n % 30000 = 0;
                 vacuum; analyze"
            ),
        );
        let range = "n between 100000 and 115000";
        let truth = db.count(&format!("select count(*) from t where {range} and rare = 1"));
        let joint = |seed: u32| {
            let request = ["--from", "t", "--where", range, "--where", "rare = 1"];
            let options = ["--max-read", "1536KiB", "--seed", &seed.to_string()];
            Figure::of(&db.measure(&[request.as_slice(), &options].concat())["joint"])
        };
        let joints: Vec<_> = (0..12).map(joint).collect();
        assert!(joints.iter().filter(|joint| joint.holds(truth)).count() >= 11, "{joints:?}");
        // An even sample would see four of its rows. Before version 14 no page can be chosen.
        if engine == Engine::Sqlite || db.server().version() >= 14 {
            let seen_well = joints.iter().filter(|joint| joint.low * 3 >= truth).count();
            assert!(seen_well >= 9, "{truth}: {joints:?}");
        }
    }
}
