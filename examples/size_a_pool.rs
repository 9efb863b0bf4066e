//! Connects to a sample database, measures a request, audits a query, and scores rates in hand.
//!
//! Run it with `cargo run --example size_a_pool`.

use headcount::{
    Constraint, Database, Format, Options, Rate, RateWord, Request, Score, ScoreOptions, Style,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("demo.db");
    headcount::create_demo(&path).await?;

    // A Postgres URL would do as well.
    let mut database = Database::connect(&path.to_string_lossy()).await?;
    let mut options = Options::default();
    options.max_read = 8 << 20;

    let request = Request::new("orders")
        .with(Constraint::verified("category = 'toys'"))
        .with(Constraint::verified("gift_wrap = 1"))
        .with(Constraint::inferred("The note sounds affectionate", Rate::Word(RateWord::Moderate)));
    let report = database.measure(&request, &options).await?;
    if let Some(joint) = report.joint {
        let (count, label) = (joint.count(), joint.rate_source().as_str());
        println!("Wrapped toys: {count}, {label}, from {} bytes.\n", report.cost.bytes_read);
    }

    // This query forgets the wrapping.
    let sql = "select * from orders where category = 'toys'";
    let audit = database.audit(sql, Some(&request), &options).await?;
    for finding in &audit.findings {
        println!("{}: {}", finding.code.as_str(), finding.message);
    }
    if let Some(trust) = &audit.trust {
        println!("Action: {:?}\n", trust.action.level);
    }

    // A score needs no database.
    let score = Score::parse(include_str!("rates.json"), None, &ScoreOptions::default())?;
    print!("{}", score.render(Format::Brief, Style::default()));
    Ok(())
}
