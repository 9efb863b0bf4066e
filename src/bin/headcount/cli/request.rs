//! A request from a file, from flags, or from both.

use std::path::{Path, PathBuf};

use headcount::{Constraint, Error, ErrorCode, Param, Rate, Request, Result, read_input};

use super::values;

#[derive(clap::Args)]
pub(super) struct RequestArgs {
    /// A JSON or YAML request, or - for standard input. Flags add to it, and win over it
    #[arg(value_name = "REQUEST")]
    file: Option<PathBuf>,

    #[command(flatten)]
    flags: RequestFlags,
}

/// The flags alone, for a command that finds its request files in its own way.
#[derive(clap::Args)]
#[command(next_help_heading = "Request", about = None, long_about = None)]
pub(super) struct RequestFlags {
    /// The pool: a table, schema.table, a view, or a SELECT in parentheses
    #[arg(long, value_name = "RELATION", value_parser = values::text)]
    from: Option<String>,

    /// A verified constraint: one SQL condition. Repeat it for each
    #[arg(long = "where", value_name = "SQL", allow_hyphen_values = true)]
    #[arg(value_parser = values::text)]
    predicates: Vec<String>,

    /// A constraint that takes judgment, with the share of rows that you guess meet it: a number,
    /// or near-unique, very-selective, moderate or broad. A judged one needs no rate. Repeatable
    #[arg(long, value_name = "TEXT=RATE")]
    inferred: Vec<String>,

    /// A filter that nobody asked for. It is shown, and never scored. Repeatable
    #[arg(long, value_name = "TEXT", value_parser = values::text)]
    injected: Vec<String>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct ParamArgs {
    /// The value of :NAME or %(NAME)s in a statement; 1=VALUE is $1, ?1 or the first ?. Repeatable
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = param)]
    pub(super) values: Vec<(String, Param)>,
}

/// Splits at the first `=`, since the value may hold one and a name can't.
fn param(flag: &str) -> Result<(String, Param), &'static str> {
    let (name, value) =
        flag.split_once('=').ok_or("write NAME=VALUE, such as city=Oslo or 1=42")?;
    Ok((name.trim().to_owned(), Param::typed(value)))
}

impl RequestArgs {
    /// Reads the file, if there is one, and adds the flags.
    pub(super) fn request(&self, is_judged: bool, target: &str) -> Result<Request> {
        let request = self.file.as_deref().map(read).transpose()?.unwrap_or_default();
        let request = self.flags.add_to(request, is_judged)?;
        // A file may be a table itself, which only the library can tell.
        let may_be_a_table = Path::new(target).exists() || is_named_as_data(target);
        if request.from.is_none() && request.sql.is_none() && !may_be_a_table {
            return Err(Error::new(
                ErrorCode::BadRequest,
                "The request names no table.",
                "Add --from TABLE, or a `from` key to the request file.",
            ));
        }
        Ok(request)
    }
}

/// Reads a request's file, or standard input for `-`.
pub(super) fn read(path: &Path) -> Result<Request> {
    if names_a_database(path) {
        return Err(Error::new(
            ErrorCode::BadOption,
            "A database stands where a request's file was expected.",
            "Put --db before it, and quotes around a connection string that has spaces.",
        ));
    }
    let origin = path.to_string_lossy();
    let text = read_input(path).map_err(|mut error| {
        error.help += " If it is a database, put --db before it.";
        error
    })?;
    Request::parse(&text, Some(&*origin).filter(|origin| *origin != "-"))
}

impl RequestFlags {
    /// Replaces the pool, and appends the verified, the inferred and the injected constraints.
    pub(super) fn add_to(&self, mut request: Request, is_judged: bool) -> Result<Request> {
        request.from = self.from.clone().or(request.from);
        request.constraints.extend(self.predicates.iter().map(Constraint::verified));
        for text in &self.inferred {
            request.constraints.push(inferred(text, is_judged)?);
        }
        request.constraints.extend(self.injected.iter().map(Constraint::injected));
        Ok(request)
    }
}

/// Whether this is a file of data, or any engine's URL or `key=value`, which may hold a password.
fn names_a_database(path: &Path) -> bool {
    // One letter before a colon is a drive.
    let is_word = |word: &str| {
        word.len() > 1
            && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'+'))
    };
    let text = path.to_string_lossy();
    text.ends_with(".db")
        || is_named_as_data(&text)
        || !path.exists() && text.split_once([':', '=']).is_some_and(|(start, _)| is_word(start))
}

fn is_named_as_data(path: &str) -> bool {
    [".csv", ".tsv", ".gz", ".parquet", ".xlsx"].iter().any(|end| path.ends_with(end))
}

/// Splits at the last `=`, since the text may hold one and a rate can't.
fn inferred(flag: &str, is_judged: bool) -> Result<Constraint> {
    if is_judged && !flag.contains('=') && !flag.trim().is_empty() {
        let mut unrated = Constraint::default();
        unrated.description = Some(flag.trim().to_owned());
        return Ok(unrated);
    }
    let wrong = |fault: &str, help: &str| {
        Error::new(ErrorCode::BadOption, format!("--inferred '{flag}': {fault}"), help)
    };
    let Some((text, rate)) = flag.rsplit_once('=').filter(|(text, _)| !text.trim().is_empty())
    else {
        return Err(wrong(
            "it takes a description and a rate.",
            "Write TEXT=RATE, such as 'sounds urgent=0.2' or 'sounds urgent=moderate'.",
        ));
    };
    let rate = rate.parse::<Rate>().map_err(|error| wrong(&error.message, &error.help))?;
    Ok(Constraint::inferred(text.trim(), rate))
}
