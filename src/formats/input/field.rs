//! Walking a tree of values by hand, for inputs whose unknown keys are no error.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::fault::{Fault, duplicate_key, quoted};
use super::lenient::{Lenient, mismatch, same_name};
use crate::model::error::nearest;

/// A value, and the path that leads to it.
pub(crate) struct Field<'a> {
    value: &'a Value,
    path: Vec<String>,
}

impl<'a> Field<'a> {
    pub(super) fn top(value: &'a Value) -> Self {
        Self { value, path: Vec::new() }
    }

    pub(crate) fn value(&self) -> &'a Value {
        self.value
    }

    pub(crate) fn fault(&self, message: impl Into<String>, help: impl Into<String>) -> Fault {
        self.place(Fault::new(message, help))
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        T::deserialize(Lenient(self.value)).map_err(|fault| self.place(fault))
    }

    pub(crate) fn within(&self, range: RangeInclusive<f64>) -> Result<f64, Fault> {
        super::number::within(self.read()?, range).map_err(|fault| self.place(fault))
    }

    /// The value of a key. A null counts as absent.
    pub(crate) fn get(&self, key: &str) -> Result<Option<Self>, Fault> {
        let entries = self.value.as_object().into_iter().flatten();
        let mut matches = entries.filter(|(name, _)| same_name(name, key));
        match (matches.next(), matches.next()) {
            (_, Some((name, _))) => Err(self.place(duplicate_key(name).of_key(name))),
            (Some((name, value)), _) if !value.is_null() => Ok(Some(self.inner(name, value))),
            _ => Ok(None),
        }
    }

    pub(crate) fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Fault> {
        self.get(key)?.map(|field| field.read()).transpose()
    }

    pub(crate) fn required(&self, key: &str, help: &str) -> Result<Self, Fault> {
        let Some(object) = self.value.as_object() else {
            return Err(self.place(mismatch(&format!("an object with `{key}`"), self.value, help)));
        };
        self.get(key)?.ok_or_else(|| {
            let others = object.keys().map(String::as_str).filter(|name| !same_name(name, key));
            let message = format!("`{key}` is missing");
            match nearest(key, others.filter(|name| name.len() <= 2 * key.len())) {
                Some(name) => {
                    self.fault(message, format!("Is {} a misspelling of it?", quoted(name)))
                }
                None => self.fault(message, help),
            }
        })
    }

    pub(crate) fn items(&self) -> Result<Vec<Self>, Fault> {
        let not_a_list = || self.place(mismatch("a list", self.value, "Put the items in a list."));
        let items = self.value.as_array().ok_or_else(not_a_list)?.iter().enumerate();
        Ok(items.map(|(position, item)| self.inner(position, item)).collect())
    }

    /// The entries whose keys are not among `known`.
    pub(crate) fn other_keys(
        &self,
        known: &[&str],
    ) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let entries = self.value.as_object().into_iter().flatten();
        entries.filter(|(name, _)| !known.iter().any(|key| same_name(name, key)))
    }

    fn inner(&self, step: impl ToString, value: &'a Value) -> Self {
        Self { value, path: self.path.iter().cloned().chain([step.to_string()]).collect() }
    }

    fn place(&self, fault: Fault) -> Fault {
        self.path.iter().rev().fold(fault, Fault::under)
    }
}
