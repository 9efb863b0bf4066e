//! `headcount audit --batch`: a line in, a line out, over one connection.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::ExitCode;

use headcount::{Error, ErrorCode, Level, Report, Request, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::asked::Asked;
use crate::cli::database::DatabaseArgs;
use crate::cli::output::{is_closed, print, tell};
use crate::cli::record::RecordArgs;
use crate::cli::{failure, progress};

/// The same as for a whole file of any other kind. Memory then stays flat whatever the input.
const LONGEST_LINE: u64 = 32 << 20;
const LINE_HELP: &str = r#"Write each line as {"id": ..., "sql": "SELECT ...", "request": {...}}."#;

#[derive(Serialize)]
struct Audited<'a> {
    id: &'a Value,
    #[serde(flatten)]
    report: &'a Report,
}

pub(super) async fn run(
    path: &Path,
    asked: &Asked,
    fail_on: Option<Level>,
    args: &DatabaseArgs,
    record: &RecordArgs,
) -> Result<ExitCode> {
    let unreadable = |error: io::Error| {
        let message = format!("The batch {} can't be read: {error}.", path.display());
        Error::new(ErrorCode::FileAccess, message, "Give a file's path, or - for standard input.")
    };
    let (mut input, total) = open(path).map_err(unreadable)?;
    let (mut database, options) = args.connect().await?;
    let (mut tally, mut line, mut number) = (BTreeMap::<String, u64>::new(), Vec::new(), 0u64);
    let (mut first_error, mut has_failed) = (None, false);
    progress::count("Audited", 0, total);
    while !is_closed() && next_line(&mut input, &mut line).map_err(unreadable)? {
        number += 1;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let (id, job) = read(&line, asked);
        let outcome = match job {
            Ok((sql, request)) => database.audit(&sql, request.as_ref(), &options).await,
            Err(error) => Err(error),
        };
        let verdict = match outcome {
            Ok(report) => {
                print(
                    &serde_json::to_string(&Audited { id: &id, report: &report })
                        .unwrap_or_default(),
                )?;
                record.keep(&report).await;
                let gravest = report.findings.iter().map(|finding| finding.level).max();
                has_failed |= fail_on.is_some() && gravest >= fail_on;
                let level = json!(report.trust.map(|trust| trust.action.level));
                level.as_str().unwrap_or_default().to_owned()
            }
            Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
            Err(error) => {
                print(&json!({"id": id, "line": number, "error": error}).to_string())?;
                // Every later line would wait for the same dead server.
                if error.code == ErrorCode::CannotConnect {
                    tell(&summary(&tally));
                    return Err(error);
                }
                first_error.get_or_insert(error);
                "with an error".to_owned()
            }
        };
        *tally.entry(verdict).or_default() += 1;
        progress::count("Audited", tally.values().sum(), total);
    }
    tell(&summary(&tally));
    // A gate must not pass what it could not look at.
    Ok(failure::exit(first_error.iter().filter(|_| fail_on.is_some()), has_failed))
}

/// The input, and its number of queries when it can be read twice.
fn open(path: &Path) -> io::Result<(Box<dyn BufRead>, Option<u64>)> {
    if path.as_os_str() == "-" {
        return Ok((Box::new(BufReader::new(io::stdin())), None));
    }
    let mut total = None;
    if path.metadata()?.is_file() {
        let (mut input, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        while next_line(&mut input, &mut line)? {
            *total.get_or_insert(0) += u64::from(!line.trim_ascii().is_empty());
        }
    }
    Ok((Box::new(BufReader::new(File::open(path)?)), total))
}

/// Reads a line, or as much of it as shows that it is too long. Says whether there was one.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    let bytes = input.by_ref().take(LONGEST_LINE + 1).read_until(b'\n', line)?;
    if bytes as u64 > LONGEST_LINE && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(bytes > 0)
}

/// A line's id, which is null if it has none, and its query and request.
fn read(line: &[u8], asked: &Asked) -> (Value, Result<(String, Option<Request>)>) {
    let bad = |message: String| Error::new(ErrorCode::BadInput, message, LINE_HELP);
    if line.len() as u64 > LONGEST_LINE {
        let message = format!("The line is longer than the limit of {} MiB.", LONGEST_LINE >> 20);
        return (Value::Null, Err(Error::new(ErrorCode::LimitExceeded, message, LINE_HELP)));
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let mut fields = match serde_json::from_slice(line.trim_ascii_end()) {
        Ok(Value::Object(fields)) => fields,
        Ok(_) => return (Value::Null, Err(bad("The line is not a JSON object.".to_owned()))),
        Err(error) => return (Value::Null, Err(bad(format!("The line is not JSON: {error}.")))),
    };
    let mut take = |key| fields.remove(key).unwrap_or_default();
    let (id, sql, request) = (take("id"), take("sql"), take("request"));
    let Value::String(sql) = sql else {
        return (id, Err(bad("The line has no `sql` that is a string.".to_owned())));
    };
    let request = match request {
        Value::Null => Ok(None),
        own => Request::from_json(own).map(Some),
    };
    (id, request.map(|request| (sql, asked.applied_to(request))))
}

fn summary(tally: &BTreeMap<String, u64>) -> String {
    let each: Vec<_> = tally.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    match tally.values().sum::<u64>() {
        0 => "Audited no queries.".to_owned(),
        1 => format!("Audited 1 query: {}.", each.join(", ")),
        all => format!("Audited {all} queries: {}.", each.join(", ")),
    }
}
