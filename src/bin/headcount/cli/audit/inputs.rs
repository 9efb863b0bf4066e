//! The SQL that the arguments name.

use std::path::{Path, PathBuf};

use headcount::{Error, ErrorCode, Request, Result, SqlFile, read_input};

use crate::cli::files::{self, Kind};

const SQL: Kind = Kind {
    extensions: &["sql"],
    code: ErrorCode::BadInput,
    noun: "SQL",
    help: "A file of statements ends in .sql.",
};
/// An argument that begins with one of these and a space is SQL, if no file has that name.
const FIRST_WORDS: [&str; 6] = ["select", "with", "delete", "update", "insert", "create"];

/// A file, or its name and why it can't be read.
pub(super) type Input = Result<SqlFile, (String, Error)>;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct InputArgs {
    /// Files of statements, folders of .sql files, or - for standard input
    #[arg(value_name = "FILE", conflicts_with_all = ["sql", "dbt"])]
    pub(super) files: Vec<PathBuf>,

    /// One statement
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "dbt")]
    sql: Option<String>,

    /// The compiled models of a dbt project: its folder, or its manifest.json
    #[arg(long, value_name = "PATH")]
    dbt: Option<PathBuf>,

    /// Only these models: a name, tag:NAME or a path. Repeatable
    #[arg(long, value_name = "MODEL", requires = "dbt", num_args = 1..)]
    select: Vec<String>,
}

impl InputArgs {
    /// Told from the arguments, so that the JSON's shape doesn't depend on a folder's contents.
    pub(super) fn is_one(&self) -> bool {
        self.dbt.is_none() && files::is_one(&self.files)
    }

    /// `annotated` names each file as GitHub does.
    pub(super) fn read(&self, request: Option<&Request>, annotated: bool) -> Result<Vec<Input>> {
        let sql = self.sql.as_ref().or(request.and_then(|request| request.sql.as_ref()));
        let mut inputs: Vec<Input> = match (&self.dbt, &self.files[..], sql) {
            (Some(path), ..) => {
                SqlFile::from_dbt(path, &self.select)?.into_iter().map(Ok).collect()
            }
            (None, [], Some(sql)) => vec![Ok(SqlFile::statement(sql))],
            (None, [], None) => {
                let help = "Give files, a folder, - for standard input, --sql TEXT, --dbt PATH or --batch FILE.";
                return Err(Error::new(ErrorCode::BadOption, "There is no query to audit.", help));
            }
            (None, paths, _) => {
                refuse_text(paths)?;
                files::find(paths, &SQL, None).into_iter().map(read).collect()
            }
        };
        if let ([Err((_, error))], true) = (&inputs[..], self.is_one()) {
            return Err(error.clone());
        }
        for file in inputs.iter_mut().flatten().filter(|_| annotated) {
            if let Some(path) = file.name().and_then(|name| files::in_workspace(Path::new(name))) {
                file.rename(path.to_string_lossy());
            }
        }
        Ok(inputs)
    }
}

fn read((path, found): files::Found) -> Input {
    let name = files::name(&path);
    match found.and_then(|()| read_input(&path)) {
        Ok(text) => Ok(SqlFile::new(name.as_deref(), text)),
        Err(error) => Err((path.to_string_lossy().into_owned(), error)),
    }
}

/// Without quotes, the shell makes each word of a statement an argument.
fn refuse_text(paths: &[PathBuf]) -> Result<()> {
    let is_text = |path: &PathBuf| {
        let text = path.to_string_lossy().to_lowercase();
        let mut words = text
            .trim_start_matches(['(', ' ', '\n'])
            .split(|next: char| next.is_whitespace() || next == '*');
        let first = words.next().unwrap_or_default();
        FIRST_WORDS.contains(&first)
            && (words.next().is_some() || paths.len() > 1)
            && !path.exists()
    };
    if paths.iter().any(is_text) {
        let help = "Put --sql before it, as in: headcount audit --sql \"SELECT ...\"";
        return Err(Error::new(
            ErrorCode::FileAccess,
            "SQL stands where a file's name was expected.",
            help,
        ));
    }
    Ok(())
}
