use super::Quantity::{Count, Mean, Share};
use super::*;

#[test]
fn a_number_is_held_to_the_precision_in_which_it_was_stated() {
    // The claim, true values that bear it out, and true values that don't.
    type Case = (Quantity, f64, &'static str, &'static [f64], &'static [f64]);
    let cases: &[Case] = &[
        (Count, 900.0, "About 900 flights match", &[850.0, 912.0, 950.0], &[849.0, 951.0]),
        (Count, 900.0, "Exactly 900 flights match", &[900.0], &[899.0, 901.0]),
        (Count, 912.0, "912 flights", &[912.0], &[911.0, 913.0]),
        (Count, 20.0, "20 rows", &[20.0], &[24.0, 16.0]),
        (Count, 1000.0, "roughly 1,000", &[912.0, 1200.0], &[600.0, 1400.0]),
        (Count, 1000.0, "1,000 complaints about fees", &[1040.0], &[1200.0]),
        (Count, 2.1e6, "2.1 million rows", &[2_140_000.0], &[2_160_000.0]),
        (Count, 2e6, "2.0M rows", &[2_040_000.0], &[2_200_000.0]),
        (Count, 1e10 + 1.0, "", &[1e10 + 1.0], &[1e10 + 2.0]),
        (Count, 0.0, "None match", &[0.0], &[1.0]),
        (Count, 900.0, "At least 900 match", &[900.0, 5000.0], &[899.0]),
        (Count, 900.0, "No more than 900 match", &[0.0, 900.0], &[901.0]),
        (Count, 0.0, "More than 0 match", &[1.0], &[0.0]),
        (Share, 0.5, "More than half did", &[0.51, 0.9], &[0.5, 0.48]),
        (Share, 0.67, "Under two-thirds did", &[0.2], &[0.7]),
        (Count, 900.0, "900 were more than 2 hours late", &[912.0], &[5000.0]),
        (Share, 0.33, "A third left Newark", &[1.0 / 3.0, 0.325, 0.335], &[0.34, 0.32]),
        (Share, 0.3, "About 30% did", &[1.0 / 3.0], &[0.36]),
        (Share, 0.3, "30.0% did", &[0.3004], &[0.301]),
        (Share, 0.5, "Half did", &[0.54], &[0.56]),
        (Share, 1.0, "All of them did", &[1.0], &[0.999, 0.6]),
        (Share, 1.0, "Almost all did", &[0.97], &[0.9]),
        (Share, 0.0, "None did", &[0.0], &[0.001]),
        (Mean, 180.0, "They average 3 hours late", &[176.0, 184.9], &[174.0, 186.0]),
        (Mean, -2.5, "They gain 2.5 minutes", &[-2.46], &[2.5, -2.6]),
        (Mean, 0.0, "They are on time", &[0.4, -0.4], &[0.6]),
    ];
    for (quantity, value, text, borne_out, missed) in cases {
        let stated = Stated::of_number(*quantity, *value, text, "");
        for truth in *borne_out {
            assert!(
                stated.meets(*truth, *truth) && stated.text_allows(*truth, *truth),
                "{text}: {truth} should pass {stated:?}"
            );
        }
        for truth in *missed {
            assert!(!stated.meets(*truth, *truth), "{text}: {truth} should miss {stated:?}");
        }
    }
}
