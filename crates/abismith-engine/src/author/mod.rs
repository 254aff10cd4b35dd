//! Helps to write a recipe: a draft from a source or from BinaryBuilder, its products, its locks, and checks.

mod draft;
mod import;
mod jll;
mod license;
mod lint;
mod lock;
mod products;
mod project;

pub use draft::{Draft, DraftSource};
pub use import::{ImportStatus, ImportedRecipe, import};
pub use lint::{Problem, lint};
pub use lock::{LockMode, LockStatus, lock, lock_jlls};
pub use products::add_products;

/// The placeholder in a draft whose licence was not identified.
const UNKNOWN_LICENSE: &str = "NOASSERTION";

fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn toml_list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", items.into_iter().map(|item| toml_string(item)).collect::<Vec<_>>().join(", "))
}
