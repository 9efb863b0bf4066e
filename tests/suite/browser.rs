//! The HTML report in a real browser. With `SCREENSHOTS=FOLDER`, each view is saved there.

mod chromium;

use std::path::PathBuf;

use headcount::{Diff, Format, Report, Style};
use serde_json::{Value, json};

use crate::formats::reports;
use chromium::Chromium;

/// A name, a width in CSS pixels, a medium and a colour scheme.
type View = (&'static str, u32, &'static str, &'static str);
const DESKTOP: View = ("desktop", 1100, "screen", "light");
const PHONE: View = ("phone", 360, "screen", "light");
const VIEWS: [View; 4] =
    [DESKTOP, ("dark", 1100, "screen", "dark"), PHONE, ("print", 720, "print", "dark")];
/// What WCAG asks of ordinary text, at level AA.
const LEAST_CONTRAST: f64 = 4.5;

fn load(browser: &mut Chromium, report: &Report, view: View) -> Vec<Value> {
    load_page(browser, &report.render(Format::Html, Style::default()), view)
}

fn load_page(browser: &mut Chromium, html: &str, (_, width, media, scheme): View) -> Vec<Value> {
    let file = tempfile::Builder::new().suffix(".html").tempfile().unwrap();
    std::fs::write(&file, html).unwrap();
    let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", screen);
    let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
    browser.call("Emulation.setEmulatedMedia", json!({"media": media, "features": features}));
    browser.open(file.path())
}

fn count(browser: &mut Chromium, selector: &str) -> u64 {
    browser.evaluate(&format!("document.querySelectorAll({selector:?}).length")).as_u64().unwrap()
}

#[test]
#[ignore = "needs Chromium; .ci/run runs it"]
fn the_page_fits_and_is_legible_in_every_view() {
    let mut browser = Chromium::start();
    for (name, report) in [
        ("two", reports::small()),
        ("twenty", reports::wide(20)),
        ("complete", reports::complete()),
        ("unbroken", reports::saying(&"x".repeat(300))),
    ] {
        for view @ (view_name, ..) in VIEWS {
            load(&mut browser, &report, view);
            let name = format!("{name}-{view_name}");
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                let file = PathBuf::from(folder).join(&name).with_extension("png");
                browser.save(
                    "Page.captureScreenshot",
                    json!({"captureBeyondViewport": true}),
                    &file,
                );
            }
            let seen = browser.evaluate(include_str!("browser/inspect.js"));
            assert_eq!(seen["overflowing"], json!([]), "{name}");
            assert!(seen["contrast"].as_f64().unwrap() >= LEAST_CONTRAST, "{name}: {seen}");
            assert_eq!(seen["isDark"], view_name == "dark", "{name}");
        }
    }
}

#[test]
#[ignore = "needs Chromium; .ci/run runs it"]
fn the_page_has_every_part_and_marks_what_is_inexact_by_more_than_colour() {
    let mut browser = Chromium::start();
    load(&mut browser, &reports::complete(), DESKTOP);
    let text = browser.evaluate("document.body.innerText");
    for part in ["Findings", "survivors", "bits verified", "Ledger", "sum(total > 250)", "~96,000"]
    {
        assert!(text.as_str().unwrap().contains(part), "the page lacks {part:?}");
    }
    assert!(count(&mut browser, ".step .whisker") > 0);
    let pattern = |label| {
        format!("getComputedStyle(document.querySelector('.step .bar.{label}')).backgroundImage")
    };
    assert_eq!(browser.evaluate(&pattern("measured")), "none");
    assert_ne!(browser.evaluate(&pattern("approximated")), "none");

    load(&mut browser, &reports::wide(20), DESKTOP);
    assert_eq!(count(&mut browser, ".heat td[title]"), 20 * 19 / 2);
    assert_eq!(count(&mut browser, ".step"), 1 + 20);
}

#[test]
#[ignore = "needs Chromium; .ci/run runs it"]
fn markup_stays_text_and_nothing_is_fetched() {
    let mut browser = Chromium::start();
    load(&mut browser, &reports::saying("plain"), DESKTOP);
    let elements = count(&mut browser, "*");
    let markup = format!("\"'></title></style><script>alert(1)</script>{}", reports::MARKUP);
    let events = load(&mut browser, &reports::saying(&markup), DESKTOP);

    let told = |method: &str| events.iter().filter(|event| event["method"] == method).count();
    assert_eq!(told("Network.requestWillBeSent"), 1, "only the page itself is asked for");
    assert_eq!(told("Log.entryAdded"), 0, "the page's policy had nothing to block");
    assert_eq!(count(&mut browser, "*"), elements);
    assert_eq!(count(&mut browser, "script, img, a, link, [src], [href], [onerror]"), 0);
    let text = browser.evaluate("document.body.innerText");
    assert!(text.as_str().unwrap().contains("<script>alert(1)</script><img src=x"));
}

#[test]
#[ignore = "needs Chromium; .ci/run runs it"]
fn a_diff_on_a_phone_still_says_what_moved() {
    let mut browser = Chromium::start();
    let diff = Diff::between(&reports::mixed(), &reports::unseen());
    load_page(&mut browser, &diff.render(Format::Html, Style::default()), PHONE);
    let text = browser.evaluate("document.body.innerText");
    assert!(text.as_str().unwrap().lines().any(|line| line == "Moved"), "{text}");
}
