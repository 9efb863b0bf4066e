//! Reports into rows, and rows into listings.

use std::time::SystemTime;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use sqlx::sqlite::SqliteRow;
use sqlx::{QueryBuilder, Row, Sqlite, SqliteConnection};

use super::file::Fault;
use super::masking::{is_ambiguous, masked};
use crate::model::{
    ConstraintReport, Outcome, RecordedRun, Report, RunFilter, Runs, Source, words,
};

/// Enough of the constraints to know a request by.
const LONGEST_SUMMARY: usize = 200;

pub(super) async fn insert(db: &mut SqliteConnection, report: &Report) -> Result<i64, Fault> {
    // Every column comes from the cleaned copy.
    let report = masked(report)?;
    let source = &report.source;

    let request: i64 = sqlx::query_scalar(
        "INSERT INTO requests (engine, database, relation, summary, constraints)
         VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET summary = excluded.summary RETURNING id",
    )
    .bind(&source.engine)
    .bind(database(source))
    .bind(&source.relation)
    .bind(summary(&report.constraints))
    .bind(identity(&report.constraints)?)
    .fetch_one(&mut *db)
    .await?;

    let began = source.time.parse().unwrap_or_else(|_| Timestamp::now());
    let run = sqlx::query(
        "INSERT INTO runs (request_id, unix_ms, label, outcome, level, fidelity, pool, joint)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )
    .bind(request)
    .bind(began.as_millisecond())
    .bind(&report.label)
    .bind(report.outcome().map(Outcome::as_str))
    .bind(report.findings.iter().map(|finding| finding.level).max().map(|level| level.as_str()))
    .bind(report.fidelity.fidelity_score)
    .bind(serde_json::to_string(&report.pool)?)
    .bind(report.joint.as_ref().map(serde_json::to_string).transpose()?)
    .execute(&mut *db)
    .await?
    .last_insert_rowid();

    let keep = sqlx::query("INSERT INTO reports (run_id, report) VALUES (?, ?)");
    keep.bind(run).bind(serde_json::to_string(&report)?).execute(db).await?;
    Ok(run)
}

/// A file goes by its full path, so that one file has one trend and its namesakes have theirs.
fn database(source: &Source) -> String {
    let file = source.file().and_then(|file| std::fs::canonicalize(file).ok());
    file.map_or_else(|| source.database.clone(), |path| path.display().to_string())
}

fn summary(constraints: &[ConstraintReport]) -> String {
    let descriptions: Vec<&str> = constraints.iter().map(|it| it.description.as_str()).collect();
    words::shorten(&descriptions.join("; "), LONGEST_SUMMARY)
}

/// What makes two runs the same request, whatever the order of the constraints and the wording of
/// those with SQL. Stored files hold it, so a change would split their trends.
fn identity(constraints: &[ConstraintReport]) -> serde_json::Result<String> {
    let part = |constraint: &ConstraintReport| {
        let text = constraint.predicate.as_ref().unwrap_or(&constraint.description);
        serde_json::to_string(&(constraint.kind, text.trim()))
    };
    let mut parts = constraints.iter().map(part).collect::<Result<Vec<_>, _>>()?;
    parts.sort();
    Ok(format!("[{}]", parts.join(",")))
}

pub(super) async fn report(db: &mut SqliteConnection, id: i64) -> Result<Option<String>, Fault> {
    let query = sqlx::query_scalar("SELECT report FROM reports WHERE run_id = ?");
    Ok(query.bind(id).fetch_optional(db).await?)
}

pub(super) async fn list(db: &mut SqliteConnection, filter: &RunFilter) -> Result<Runs, Fault> {
    let rows = listing_query(filter).build().fetch_all(db).await?;
    let limit = filter.limit.unwrap_or(usize::MAX);
    let runs = rows.iter().take(limit).map(recorded_run).collect::<Result<_, _>>()?;
    Ok(Runs { runs, has_more: rows.len() > limit })
}

fn listing_query(filter: &RunFilter) -> QueryBuilder<Sqlite> {
    // CROSS JOIN keeps `runs` outermost, so that it is read newest first and only as far as needed.
    let mut query = QueryBuilder::new(
        "SELECT runs.id, unix_ms, label, outcome, level, fidelity, pool, joint,
                engine, database, relation, summary, constraints
         FROM runs CROSS JOIN requests ON requests.id = request_id WHERE 1",
    );
    if let Some(run) = filter.same_request_as {
        query.push(" AND request_id = (SELECT request_id FROM runs AS it WHERE it.id = ");
        query.push_bind(run).push(")");
    }
    if let Some(label) = &filter.label {
        query.push(" AND label = ").push_bind(label.clone());
    }
    if let Some(outcome) = filter.outcome {
        query.push(" AND outcome = ").push_bind(outcome.as_str());
    }
    if let Some(since) = filter.since {
        query.push(" AND unix_ms >= ").push_bind(unix_ms(since));
    }
    if let Some(until) = filter.until {
        query.push(" AND unix_ms < ").push_bind(unix_ms(until));
    }
    let of_request = [
        (&filter.relation, "relation = ", " COLLATE NOCASE"),
        (&filter.database, "instr(database, ", ")"),
        (&filter.mentioning, "instr(lower(summary || ' ' || constraints), lower(", "))"),
    ];
    for (text, before, after) in of_request {
        if let Some(text) = text {
            // The `+` keeps the index out of it: through the index, every match would be sorted.
            query.push(" AND +request_id IN (SELECT id FROM requests WHERE ").push(before);
            query.push_bind(text.clone()).push(after).push(")");
        }
    }
    // One more than the limit tells whether there are more.
    let limit = filter.limit.and_then(|limit| i64::try_from(limit.checked_add(1)?).ok());
    query.push(" ORDER BY runs.id DESC LIMIT ").push_bind(limit.unwrap_or(-1));
    query
}

fn unix_ms(time: SystemTime) -> i64 {
    let out_of_range = if time < SystemTime::UNIX_EPOCH { i64::MIN } else { i64::MAX };
    Timestamp::try_from(time).map_or(out_of_range, Timestamp::as_millisecond)
}

fn recorded_run(row: &SqliteRow) -> Result<RecordedRun, Fault> {
    let began = Timestamp::from_millisecond(row.try_get("unix_ms")?);
    let joint: Option<&str> = row.try_get("joint")?;
    Ok(RecordedRun {
        id: row.try_get("id")?,
        time: began.map_err(|error| Fault::Damaged(error.to_string()))?.to_string(),
        label: row.try_get("label")?,
        engine: row.try_get("engine")?,
        database: row.try_get("database")?,
        relation: row.try_get("relation")?,
        summary: row.try_get("summary")?,
        pool: serde_json::from_str(row.try_get("pool")?)?,
        joint: joint.map(serde_json::from_str).transpose()?,
        fidelity_score: row.try_get("fidelity")?,
        outcome: named(row.try_get("outcome")?)?,
        level: named(row.try_get("level")?)?,
        is_ambiguous: is_ambiguous(row.try_get("relation")?)
            || is_ambiguous(row.try_get("constraints")?),
    })
}

/// The variant that JSON calls by this name.
fn named<T: DeserializeOwned>(name: Option<String>) -> serde_json::Result<Option<T>> {
    serde_json::from_value(name.into())
}
