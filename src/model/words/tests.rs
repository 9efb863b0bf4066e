use super::*;
use crate::model::RateSource;

fn sampled(count: u64, low: u64, high: Option<u64>) -> Figure {
    Figure::inexact(count, low, high, RateSource::Approximated, Method::Sample)
}

#[test]
fn a_count_has_only_the_digits_that_it_earned() {
    assert_eq!(count(Figure::invented(1_002_034)), "1,002,034");
    assert_eq!(count(sampled(2_134_567, 2_000_000, Some(2_300_000))), "about 2.1 million");
    assert_eq!(count(sampled(999_700, 900_000, Some(1_100_000))), "about 1 million");
    assert_eq!(count(sampled(342, 20, Some(2_000))), "about 300");
    assert_eq!(count(sampled(149, 140, Some(2_000))), "about 150");
    assert_eq!(rows(Figure::invented(1)), "1 row");
}

#[test]
fn an_interval_is_rounded_outwards() {
    assert_eq!(interval(sampled(1_200, 999, Some(1_401))), "990 to 1,500");
    assert_eq!(interval(sampled(3, 0, Some(7))), "0 to 7");
    assert_eq!(interval(sampled(30, 30, Some(30))), "most likely 30");
    assert_eq!(interval(sampled(500, 129, None)), "at least 120");
    assert_eq!(interval(sampled(500, 0, None)), "no known bound");
    assert_eq!(range(0.07, 0.14), "0.07 to 0.14");
    assert_eq!(range(0.57, 1.1), "0.57 to 1.1");
}

#[test]
fn a_share_is_never_rounded_to_all_or_nothing() {
    let shares = [0.0, 0.000_331, 0.045, 0.174, 0.997, 0.999_99, 1.0, f64::NAN];
    let fine = ["0%", "0.033%", "4.5%", "17%", "99.7%", ">99.9%", "100%", "n/a"];
    let coarse = ["0%", "under 1%", "5%", "17%", "over 99%", "over 99%", "100%", "n/a"];
    assert_eq!(shares.map(percent), fine);
    assert_eq!(shares.map(whole_percent), coarse);
}

#[test]
fn odd_numbers_stay_readable() {
    let numbers = [-0.0, -1_234.0, 1e-320, f64::MAX, f64::INFINITY];
    assert_eq!(numbers.map(rough), ["0", "-1,200", "1.0e-320", "1.8e308", "n/a"]);
    let sizes = [0, 1_536, (1 << 20) - 1, 32 << 20, u64::MAX];
    assert_eq!(sizes.map(bytes), ["0 B", "1.5 KiB", "1 MiB", "32 MiB", "16 EiB"]);
}

#[test]
fn text_is_tamed() {
    assert_eq!(shorten("abcde", 5), "abcde");
    assert_eq!(shorten("abcdef", 5), "abcd…");
    assert_eq!(shorten("東京都港区", 6), "東京…");
    assert_eq!(plain("a\r\n   b  \u{1b}[2J\u{202e}\n"), r"a b  \u{1b}[2J\u{202e}");
    assert_eq!(quoted(&"a\n".repeat(99)), format!("\"{}a…\"", "a ".repeat(34)));
    let awkward = "a = '$(b)' and \"c\" != `d`";
    assert_eq!(shlex::split(&shell(awkward)), Some(vec![awkward.to_owned()]));
}
