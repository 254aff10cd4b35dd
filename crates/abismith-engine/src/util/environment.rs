//! Variables of the environment. An empty one counts as unset, as CI passes empty secrets to a fork's pull request.

use std::ffi::OsString;

use abismith_common::{Error, Result};

pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A variable's text, without the white space that a pasted value often has around it.
pub fn trimmed(name: &str) -> Option<String> {
    Some(variable(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

/// Reads a switch. One that is unset is off.
pub fn is_on(name: &str) -> Result<bool> {
    match trimmed(name).unwrap_or_default().to_lowercase().as_str() {
        "1" | "true" => Ok(true),
        "" | "0" | "false" => Ok(false),
        _ => Err(Error::input(format!("{name} is neither true nor false"))),
    }
}
