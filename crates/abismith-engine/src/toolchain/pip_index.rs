//! The index that pip would use for this user, given their pip.conf and environment.
//!
//! No maintained crate exports PyPI's address or reads pip's configuration, so a locked pip is asked.

use std::process::{Command, Stdio};

use abismith_common::{Error, Result};

use super::packages::install_built_in;
use crate::fetch::{Address, Fetcher};

pub fn pip_index(fetcher: &Fetcher) -> Result<Address> {
    // pip has no command that prints this. Its version is locked, so its internals cannot change under us.
    const PROGRAM: &str = "import sys; sys.path.insert(0, sys.argv[1]); \
        from pip._internal.commands import create_command; \
        print(create_command('download').parse_args([])[0].index_url)";
    let advice = "set ABISMITH_PYPI_MIRROR to the index to use";
    let root = install_built_in("pip", fetcher).map_err(|error| error.help(advice))?;
    let mut python = Command::new(root.join("bin/python3"));
    python.args(["-I", "-S", "-B", "-c", PROGRAM]).arg(root.join("site-packages")).stdin(Stdio::null());
    let output = python.output().map_err(|error| Error::from(error).context("cannot run pip").help(advice))?;
    String::from_utf8_lossy(&output.stdout).trim().parse().map_err(|error: Error| {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().last().unwrap_or(&error.message);
        Error::failed(format!("pip did not name a usable index: {cause}")).help(advice)
    })
}
