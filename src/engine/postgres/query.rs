//! A statement and its parameters. It is sent unnamed, since a name would collide with another
//! client's behind a pooler, and by the extended protocol, which refuses a second statement.
//!
//! Its columns must be of built-in types: the driver would look others up by named statements.

use futures_util::TryStreamExt;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Query {
    sql: String,
    parameters: Vec<Parameter>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Parameter {
    Text(String),
    Texts(Vec<String>),
    NullableTexts(Vec<Option<String>>),
    Numbers(Vec<i64>),
}

pub(super) fn query(sql: impl Into<String>) -> Query {
    Query { sql: sql.into(), parameters: Vec::new() }
}

impl Query {
    pub(super) fn text(self, text: String) -> Self {
        self.with(Parameter::Text(text))
    }

    pub(super) fn texts(self, texts: Vec<String>) -> Self {
        self.with(Parameter::Texts(texts))
    }

    pub(super) fn numbers(self, numbers: Vec<i64>) -> Self {
        self.with(Parameter::Numbers(numbers))
    }

    pub(super) fn nullable_texts(self, texts: Vec<Option<String>>) -> Self {
        self.with(Parameter::NullableTexts(texts))
    }

    /// The same statement behind some words, such as EXPLAIN.
    pub(super) fn after(self, words: &str) -> Self {
        Self { sql: format!("{words}{}", self.sql), ..self }
    }

    pub(super) fn sql(&self) -> &str {
        &self.sql
    }

    fn with(mut self, parameter: Parameter) -> Self {
        self.parameters.push(parameter);
        self
    }

    /// Sends it when first polled, and hands over its rows as they come.
    pub(super) async fn run(
        &self,
        client: &Client,
        mut take: impl FnMut(Row) -> Result<(), Error> + Send,
    ) -> Result<(), Error> {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::typed).collect();
        let rows = client.query_typed_raw(&self.sql, parameters).await?;
        rows.try_for_each(|row| std::future::ready(take(row))).await
    }

    pub(super) async fn rows(&self, client: &Client) -> Result<Vec<Row>, Error> {
        let mut rows = Vec::new();
        let take = |row| {
            rows.push(row);
            Ok(())
        };
        self.run(client, take).await.map(|()| rows)
    }
}

impl Parameter {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
        match self {
            Self::Text(text) => (text, Type::TEXT),
            Self::Texts(texts) => (texts, Type::TEXT_ARRAY),
            Self::NullableTexts(texts) => (texts, Type::TEXT_ARRAY),
            Self::Numbers(numbers) => (numbers, Type::INT8_ARRAY),
        }
    }
}
