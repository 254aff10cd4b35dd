//! Gets finished builds to their users: publishing, installing, packages for Julia, and checking one by a rebuild.

mod index;
pub mod install;
pub mod julia;
mod oci;
mod package;
pub mod publish;
mod repository;
mod request;
mod signatures;
pub mod verify;

pub use package::{Identity, Outputs, Package};
pub use repository::{Purpose, Repository};
pub use request::PackageRequest;

use abismith_common::{Error, Result};

#[cfg(fuzzing)]
pub fn read_any_index(bytes: &[u8]) -> Result<Vec<u8>> {
    let (name, mut index): (_, index::Index) =
        ("one".parse()?, crate::build::package::recorded::from_json(bytes, &"index")?);
    index.builds(&name).into_iter().for_each(|build| _ = index.add(build));
    to_json(&index)
}

/// The text of a JSON file.
fn to_json(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value).map_err(Error::failed)? + "\n").into_bytes())
}

/// The first few of many things, and a count of the rest.
fn abbreviated_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 5;
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
