//! The Debian mirrors that this machine's apt uses.

use std::process::{Command, Stdio};

use super::Address;

/// Empty where there is no apt, or it serves another distribution.
pub fn apt_mirrors() -> Vec<Address> {
    // Apt knows each repository's origin only after `apt-get update`. Until then, we go by the usual path.
    let mut mirrors = repositories(&[], |_, origin| origin == "Debian");
    if mirrors.is_empty() {
        mirrors = repositories(&["--no-release-info"], |address, _| address.ends_with("/debian/"));
    }
    mirrors
}

fn repositories(options: &[&str], wanted: impl Fn(&str, &str) -> bool) -> Vec<Address> {
    let mut command = Command::new("apt-get");
    command.arg("indextargets").args(options).args(["--format", "$(REPO_URI) $(ORIGIN)"]).stdin(Stdio::null());
    let listing = command.output().map(|output| output.stdout).unwrap_or_default();
    let mut mirrors: Vec<Address> = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        let Some((address, _)) = line.split_once(' ').filter(|(address, origin)| wanted(address, origin)) else {
            continue;
        };
        for mirror in expand(address) {
            if !mirrors.contains(&mirror) {
                mirrors.push(mirror);
            }
        }
    }
    mirrors
}

/// Debian's cloud images name a file that lists the mirrors.
fn expand(address: &str) -> Vec<Address> {
    let list = match address.strip_prefix("mirror+file:") {
        Some(path) => fs_err::read_to_string(path.trim_end_matches('/')).unwrap_or_default(),
        None => address.to_owned(),
    };
    list.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect()
}
