//! Lets the toolchains of one file share what they have in common, through `inherits` and `variables`.
//! Values keep their source spans, so that an error points at the line where the value was written.

use abismith_common::{Error, Result, suggest};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::util::document::Document;

pub(super) fn parse<T: DeserializeOwned>(document: &Document) -> Result<T> {
    let located = |error: toml::de::Error| document.locate(&error);
    let Ok(mut root) = DeTable::parse(document.text()) else { return document.parse() };
    let Some(templates) = root.get_mut().remove("template") else { return document.parse() };
    // This checks the format's number.
    document.parse::<toml::Table>()?;
    let templates = table_of(document, &templates)?;
    for kind in ["toolchain", "alternative"] {
        let Some(DeValue::Table(toolchains)) = root.get_mut().get_mut(kind).map(Spanned::get_mut) else { continue };
        for (_, toolchain) in toolchains.iter_mut() {
            let mut table = with_ancestors(document, templates, table_of(document, toolchain)?.clone(), &mut vec![])?;
            let variables = table.remove("variables");
            *toolchain.get_mut() = DeValue::Table(table);
            for (name, value) in
                variables.as_ref().map(|all| table_of(document, all)).transpose()?.into_iter().flatten()
            {
                substitute(toolchain.get_mut(), &format!("${{{}}}", name.get_ref()), text_of(document, value)?);
            }
        }
    }
    T::deserialize(Deserializer::from(root)).map_err(located)
}

fn table_of<'a, 'i>(document: &Document, value: &'a Spanned<DeValue<'i>>) -> Result<&'a DeTable<'i>> {
    value.get_ref().as_table().ok_or_else(|| document.error_at(value.span(), Error::input("expected a table")))
}

fn text_of<'a>(document: &Document, value: &'a Spanned<DeValue<'_>>) -> Result<&'a str> {
    value.get_ref().as_str().ok_or_else(|| document.error_at(value.span(), Error::input("expected a string")))
}

/// `chain` has the templates that led here.
fn with_ancestors<'i>(
    document: &Document,
    templates: &DeTable<'i>,
    mut table: DeTable<'i>,
    chain: &mut Vec<String>,
) -> Result<DeTable<'i>> {
    let Some(parent) = table.remove("inherits") else { return Ok(table) };
    let name = text_of(document, &parent)?;
    let Some(template) = templates.get(name) else {
        let advice = suggest::advice(name, templates.keys().map(Spanned::get_ref));
        let error = Error::input(format!("this file has no template `{name}`")).help(advice);
        return Err(document.error_at(parent.span(), error));
    };
    if chain.iter().any(|earlier| earlier == name) {
        let error = Error::input(format!("these templates inherit from each other: {} -> {name}", chain.join(" -> ")));
        return Err(document.error_at(parent.span(), error));
    }
    chain.push(name.to_owned());
    let mut merged = with_ancestors(document, templates, table_of(document, template)?.clone(), chain)?;
    merge(&mut merged, table, ListMerge::Append);
    Ok(merged)
}

/// What a table's own list does to an inherited list with the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ListMerge {
    Append,
    Replace,
}

/// Tables are merged, and lists joined. A tool's list is one command, and so is replaced like any other value.
fn merge<'i>(inherited: &mut DeTable<'i>, own: DeTable<'i>, lists: ListMerge) {
    for (key, value) in own {
        let span = value.span();
        match (inherited.get_mut(&key).map(Spanned::get_mut), value.into_inner()) {
            (Some(DeValue::Table(old)), DeValue::Table(new)) => {
                merge(old, new, if key.get_ref() == "tools" { ListMerge::Replace } else { ListMerge::Append });
            }
            (Some(DeValue::Array(old)), DeValue::Array(new)) if lists == ListMerge::Append => {
                new.into_iter().for_each(|item| old.push(item));
            }
            (_, new) => drop(inherited.insert(key, Spanned::new(span, new))),
        }
    }
}

fn substitute(value: &mut DeValue<'_>, mark: &str, text: &str) {
    match value {
        DeValue::String(string) if string.contains(mark) => *string = string.replace(mark, text).into(),
        DeValue::Array(items) => items.iter_mut().for_each(|item| substitute(item.get_mut(), mark, text)),
        DeValue::Table(table) => table.iter_mut().for_each(|(_, item)| substitute(item.get_mut(), mark, text)),
        _ => {}
    }
}
