//! What an audit holds its statements against: a request's file, and the flags that add to it.

use std::path::PathBuf;

use headcount::{Param, Request, Result};

use crate::cli::request::{self, ParamArgs};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct AskedArgs {
    /// What was asked for, and any claims: a JSON or YAML request, which needs no `from`
    #[arg(long, value_name = "FILE")]
    pub(super) request: Option<PathBuf>,

    /// The pool [default: the kind of entity that the query returns]
    #[arg(long, value_name = "RELATION")]
    from: Option<String>,

    #[command(flatten)]
    params: ParamArgs,
}

pub(super) struct Asked {
    request: Option<Request>,
    from: Option<String>,
    params: Vec<(String, Param)>,
}

impl AskedArgs {
    pub(super) fn read(&self) -> Result<Asked> {
        let request = self.request.as_deref().map(request::read).transpose()?;
        Ok(Asked { request, from: self.from.clone(), params: self.params.values.clone() })
    }
}

impl Asked {
    /// A statement's own request, or else the file's. The flags win over either.
    pub(super) fn applied_to(&self, own: Option<Request>) -> Option<Request> {
        let request = own.or_else(|| self.request.clone());
        if self.from.is_none() && self.params.is_empty() {
            return request;
        }
        let mut request = request.unwrap_or_default();
        request.from = self.from.clone().or(request.from);
        request.params.extend(self.params.iter().cloned());
        Some(request)
    }
}
