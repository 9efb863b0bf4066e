//! The compiled models of a dbt project, from its `manifest.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::template_lines::template_lines;
use crate::model::error::nearest;
use crate::model::{Error, ErrorCode, Layout, Model, Result, SqlFile, words};

/// A project of 10,000 models writes about 200 MiB. Only the models' SQL is kept in memory.
const LARGEST_MANIFEST: u64 = 1 << 30;
const COMPILE: &str =
    "Run `dbt compile`, then give the project's folder or its manifest.json to --dbt.";

/// Each schema that the project names, after its database.
type Schemas<'a> = BTreeSet<(&'a str, &'a str)>;

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    metadata: Metadata,
    nodes: BTreeMap<String, Node>,
    #[serde(default)]
    sources: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    project_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    resource_type: String,
    name: String,
    package_name: String,
    original_file_path: String,
    database: Option<String>,
    schema: Option<String>,
    relation_name: Option<String>,
    language: Option<String>,
    tags: Vec<String>,
    // dbt renamed these two in 1.3.
    #[serde(alias = "raw_sql")]
    raw_code: Option<String>,
    #[serde(alias = "compiled_sql")]
    compiled_code: Option<String>,
}

impl SqlFile {
    /// The models of a dbt project. `path` is its folder, its target folder or its `manifest.json`.
    ///
    /// Each of `select` is a model's name, `tag:NAME`, or the path of a model or of a folder. With
    /// none, it is every model but those of installed packages.
    pub fn from_dbt(path: &Path, select: &[String]) -> Result<Vec<Self>> {
        let found = manifest_in(path)?;
        let manifest = read(&found)?;
        let mut models: Vec<_> =
            manifest.nodes.values().filter(|node| node.resource_type == "model").collect();
        let selectors: Vec<_> = select.iter().flat_map(|list| list.split_whitespace()).collect();
        if let Some(unmet) = selectors.iter().find(|one| !models.iter().any(|model| model.is(one)))
        {
            return Err(unknown_model(unmet, &models));
        }
        let is_own = |model: &Node| {
            manifest.metadata.project_name.as_ref().is_none_or(|own| *own == model.package_name)
        };
        models.retain(|model| match selectors.is_empty() {
            true => is_own(model),
            false => selectors.iter().any(|one| model.is(one)),
        });
        models.sort_by_key(|model| &model.original_file_path);
        let uncompiled =
            models.iter().find(|model| model.compiled_code.is_none() && !selectors.is_empty());
        if uncompiled.is_some() || models.iter().all(|model| model.compiled_code.is_none()) {
            let what = uncompiled.map_or("no compiled model".to_owned(), |model| {
                format!("no compiled SQL for {}", model.name)
            });
            return Err(Error::new(
                ErrorCode::BadInput,
                format!("{} has {what}.", found.display()),
                COMPILE,
            ));
        }
        let all = manifest.nodes.values().chain(manifest.sources.values());
        let schemas: Schemas<'_> =
            all.filter_map(|node| node.database.as_deref().zip(node.schema.as_deref())).collect();
        let sql_by_name =
            manifest.nodes.values().filter(|node| node.resource_type == "model").filter_map(
                |model| {
                    let [name, sql] = [model.relation_name.as_deref()?, model.sql()?]
                        .map(|sql| in_any_database(sql, &schemas));
                    Some((name, sql))
                },
            );
        let project = Arc::new(sql_by_name.collect());
        let folder = found.ancestors().find(|folder| folder.join("dbt_project.yml").is_file());
        let folder = folder.unwrap_or(Path::new(""));
        Ok(models.into_iter().map(|model| model.file(folder, &schemas, &project)).collect())
    }
}

fn manifest_in(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let places = ["target/manifest.json", "manifest.json"].map(|name| path.join(name));
    places.into_iter().find(|place| place.is_file()).ok_or_else(|| {
        let message = format!("The folder {} has no target/manifest.json.", path.display());
        Error::new(ErrorCode::FileAccess, message, COMPILE)
    })
}

fn read(path: &Path) -> Result<Manifest> {
    let name = path.display();
    let unreadable =
        |error| Error::new(ErrorCode::FileAccess, format!("Can't read {name}: {error}."), COMPILE);
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > LARGEST_MANIFEST {
        let message = format!("{name} is larger than the limit of {} GiB.", LARGEST_MANIFEST >> 30);
        return Err(Error::new(
            ErrorCode::LimitExceeded,
            message,
            "Check that it is the right file.",
        ));
    }
    serde_json::from_reader(BufReader::new(file.take(LARGEST_MANIFEST))).map_err(|error| {
        Error::new(
            ErrorCode::BadInput,
            format!("{name} is not a manifest of dbt's: {error}."),
            COMPILE,
        )
    })
}

fn unknown_model(selector: &str, models: &[&Node]) -> Error {
    let help = match nearest(selector, models.iter().map(|model| &*model.name)) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => "Give a model's name, tag:NAME, or a path such as models/marts.".to_owned(),
    };
    Error::new(ErrorCode::BadOption, format!("No model matches {}.", words::quoted(selector)), help)
}

impl Node {
    fn is(&self, selector: &str) -> bool {
        match selector.strip_prefix("tag:") {
            Some(tag) => self.tags.iter().any(|own| own == tag),
            None => {
                let path = selector.strip_prefix("path:").unwrap_or(selector);
                self.name == selector || Path::new(&self.original_file_path).starts_with(path)
            }
        }
    }

    fn file(
        &self,
        folder: &Path,
        schemas: &Schemas<'_>,
        project: &Arc<BTreeMap<String, String>>,
    ) -> SqlFile {
        let text = in_any_database(self.sql().unwrap_or_default(), schemas);
        let layout = match (self.sql(), &self.compiled_code) {
            (Some(_), _) => Layout::Statement,
            (None, Some(_)) => Layout::Skipped("It is not written in SQL.".to_owned()),
            (None, None) => Layout::Skipped("dbt has not compiled it.".to_owned()),
        };
        let model = Model {
            name: self.name.clone(),
            lines: template_lines(self.raw_code.as_deref().unwrap_or_default(), &text),
            project: Arc::clone(project),
            inlined: Vec::new(),
        };
        let path = folder.join(&self.original_file_path);
        let name = path.strip_prefix(".").unwrap_or(&path).to_string_lossy().into_owned();
        SqlFile { name: Some(name), text, model: Some(model), layout }
    }

    fn sql(&self) -> Option<&str> {
        self.compiled_code
            .as_deref()
            .filter(|_| self.language.as_ref().is_none_or(|its| its == "sql"))
    }
}

/// The connection says which database is meant, so a project can be audited on a copy too.
fn in_any_database(sql: &str, schemas: &Schemas<'_>) -> String {
    schemas.iter().fold(sql.to_owned(), |sql, (database, schema)| {
        sql.replace(&format!("\"{database}\".\"{schema}\"."), &format!("\"{schema}\"."))
    })
}
