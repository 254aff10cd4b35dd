//! Helps to write a recipe: a first draft from a source, its products from a build, and checks that need no build.

mod draft;
mod license;
mod lint;
mod lock;
mod products;
mod project;

pub use draft::{Draft, DraftSource};
pub use lint::{Problem, lint};
pub use lock::{LockMode, LockStatus, lock};
pub use products::add_products;

/// The placeholder in a draft whose licence was not identified.
const UNKNOWN_LICENSE: &str = "NOASSERTION";

fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn toml_list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", items.into_iter().map(|item| toml_string(item)).collect::<Vec<_>>().join(", "))
}
