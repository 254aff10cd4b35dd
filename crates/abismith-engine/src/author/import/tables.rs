//! Writes a recipe's tables, with what most builds share at the top and the rest under `[target]`.

use indexmap::IndexMap;

use super::selectors::SelectorFinder;
use crate::author::toml_string;

const LONGEST_LINE: usize = 100;

/// Keys with their values, both as TOML.
pub(super) type Entries = Vec<(String, String)>;

pub(super) fn key(text: &str) -> String {
    let is_bare = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_bare { text.to_owned() } else { toml_string(text) }
}

/// A literal string keeps a script's backslashes and quotes as they are.
pub(super) fn block(text: &str) -> String {
    let is_literal = !text.contains("'''") && text.chars().all(|c| !c.is_control() || "\n\t".contains(c));
    if is_literal { format!("'''\n{}\n'''", text.trim_end_matches('\n')) } else { toml_string(text) }
}

pub(super) fn table(header: &str, entries: &[(String, String)]) -> String {
    let line = |(key, value): &(String, String)| match value.parse() {
        Ok(toml::Value::Array(items)) if value.len() > LONGEST_LINE => {
            let items: String = items.iter().map(|item| format!("    {item},\n")).collect();
            format!("{key} = [\n{items}]\n")
        }
        _ => format!("{key} = {value}\n"),
    };
    let lines: String = entries.iter().map(line).collect();
    if lines.is_empty() { lines } else { format!("\n{header}\n{lines}") }
}

/// The settings of some builds, by table. Each slice that it takes has an item for each build, in order.
pub(super) struct LayeredTables<'a> {
    finder: &'a SelectorFinder,
    /// By selector and name. The selector is `None` at the top level.
    tables: IndexMap<(Option<String>, &'static str), TableContent>,
}

enum TableContent {
    One(Entries),
    Array(Vec<Entries>),
}

impl<'a> LayeredTables<'a> {
    pub(super) fn new(finder: &'a SelectorFinder) -> Self {
        Self { finder, tables: IndexMap::new() }
    }

    /// Each distinct value with the selector of its builds. `can_be_overridden` says whether the commonest may stand at
    /// the top level.
    fn groups<'v, T: PartialEq>(&self, values: &[&'v T], can_be_overridden: bool) -> Vec<(Option<String>, &'v T)> {
        let mut distinct: Vec<&T> = Vec::new();
        values.iter().for_each(|value| distinct.extend((!distinct.contains(value)).then_some(*value)));
        let count = |value: &T| values.iter().filter(|other| **other == value).count();
        distinct.sort_by_key(|value| std::cmp::Reverse(count(value)));
        let selector = |value: &T| self.finder.selector(&Vec::from_iter(values.iter().map(|it| *it == value)));
        let is_top = |place| place == 0 && (can_be_overridden || distinct.len() == 1);
        distinct.iter().enumerate().map(|(place, value)| ((!is_top(place)).then(|| selector(value)), *value)).collect()
    }

    pub(super) fn add(&mut self, name: &'static str, entries: &[Entries]) {
        let keys: indexmap::IndexSet<&String> = entries.iter().flatten().map(|(key, _)| key).collect();
        for key in keys {
            let values: Vec<_> =
                entries.iter().map(|all| all.iter().find(|(it, _)| it == key).map(|(_, value)| value)).collect();
            for (selector, value) in self.groups(&Vec::from_iter(&values), !values.contains(&None)) {
                let Some(value) = value else { continue };
                let content = self.tables.entry((selector, name)).or_insert(TableContent::One(Entries::new()));
                if let TableContent::One(entries) = content {
                    entries.push((key.clone(), (*value).clone()));
                }
            }
        }
    }

    pub(super) fn add_array(&mut self, name: &'static str, arrays: &[Vec<Entries>]) {
        for (selector, array) in self.groups(&Vec::from_iter(arrays), arrays.iter().all(|it| !it.is_empty())) {
            self.tables.insert((selector, name), TableContent::Array(array.clone()));
        }
    }

    pub(super) fn text(mut self) -> String {
        self.tables.sort_by(|(one, _), _, (other, _), _| one.cmp(other));
        let show = |((selector, name), content): (&(Option<String>, &str), &TableContent)| {
            let path = selector.as_ref().map_or((*name).to_owned(), |it| format!("target.{}.{name}", key(it)));
            match content {
                TableContent::One(entries) => table(&format!("[{path}]"), entries),
                TableContent::Array(array) => array.iter().map(|it| table(&format!("[[{path}]]"), it)).collect(),
            }
        };
        self.tables.iter().map(show).collect()
    }
}
