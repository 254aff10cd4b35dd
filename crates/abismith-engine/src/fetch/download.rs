//! Downloads one file, resuming from where an earlier attempt stopped.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use abismith_common::{Error, Result};
use reqwest::{StatusCode, header};

use super::Pin;
use super::http::{Address, AttemptError, Client};
use crate::util::digest::Sha256;

const LARGEST_DOWNLOAD: u64 = 16 << 30;

/// Returns the hash of the downloaded file. The file stays at `partial` if it matches the pin, and is removed if not.
/// An interrupted download also stays, to be resumed.
pub(super) fn pinned(http: &Client, address: &Address, pin: &Pin, partial: &Path) -> Result<Sha256> {
    let inherited = partial.exists();
    transfer(http, address, pin.size, partial)?;
    let found = Sha256::of_file(partial)?;
    if found == pin.sha256 {
        return Ok(found);
    }
    fs_err::remove_file(partial)?;
    if inherited {
        // The bytes from the earlier attempt may be the corrupt ones, so start again.
        return pinned(http, address, pin, partial);
    }
    Ok(found)
}

pub(super) fn unpinned(http: &Client, address: &Address, partial: &Path) -> Result<Sha256> {
    // With no hash to check the result by, bytes from two servers must not be joined.
    fs_err::write(partial, "")?;
    transfer(http, address, None, partial)?;
    Ok(Sha256::of_file(partial)?)
}

fn transfer(http: &Client, address: &Address, size: Option<u64>, partial: &Path) -> Result<()> {
    let length = || partial.metadata().map_or(0, |metadata| metadata.len());
    http.retrying(address, || {
        let (mut before, mut outcome) = (length(), attempt(http, address, size, partial));
        // An interrupted attempt that made progress does not count towards the retry limit.
        while matches!(outcome, Err(AttemptError::Transient(..))) && length() > before {
            (before, outcome) = (length(), attempt(http, address, size, partial));
        }
        outcome
    })
}

fn attempt(http: &Client, address: &Address, size: Option<u64>, partial: &Path) -> Result<(), AttemptError> {
    let had = partial.metadata().map_or(0, |metadata| metadata.len());
    let mut response =
        http.send(
            address,
            |request| if had > 0 { request.header(header::RANGE, format!("bytes={had}-")) } else { request },
        )?;
    let range = response.headers().get(header::CONTENT_RANGE).and_then(|range| range.to_str().ok());
    let mut position = match response.status() {
        StatusCode::PARTIAL_CONTENT if range.is_some_and(|range| range.starts_with(&format!("bytes {had}-"))) => had,
        StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE => {
            fs_err::write(partial, "")?;
            return Err(AttemptError::Transient("the server cannot resume".to_owned(), Duration::ZERO));
        }
        _ => 0,
    };
    let total = response.content_length().map(|rest| position.saturating_add(rest));
    let mut file = fs_err::OpenOptions::new().create(true).append(true).open(partial)?;
    file.set_len(position)?;

    let progress = http.progress.download(&address.file_name(), total.or(size));
    let mut buffer = vec![0; 64 * 1024];
    while position.max(total.unwrap_or(0)) <= LARGEST_DOWNLOAD {
        progress.set_position(position);
        match response.read(&mut buffer).map_err(|error| AttemptError::interrupted(&error))? {
            0 => return Ok(file.sync_all()?),
            count => {
                file.write_all(&buffer[..count])?;
                position += count as u64;
            }
        }
    }
    fs_err::remove_file(partial)?;
    Err(AttemptError::Fatal(Error::failed("the file is larger than the limit of 16 GiB")))
}
