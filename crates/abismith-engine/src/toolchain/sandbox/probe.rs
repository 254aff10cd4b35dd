//! Finds out whether a sandbox can be made here, and if not, why.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use abismith_common::{Error, Result};

use super::{ISOLATION, Sandbox};

impl Sandbox {
    /// Takes the first of these bubblewraps that works here. A system may allow only its own.
    pub fn probe(candidates: &[PathBuf]) -> Result<Self> {
        let mut first_complaint = None;
        for bwrap in candidates {
            let mut command = Command::new(bwrap);
            // The only program sure to run with the host's libraries is bubblewrap itself.
            command.args(["--ro-bind", "/", "/"]).args(ISOLATION.split_whitespace()).arg(bwrap).arg("--version");
            let complaint = match command.env_clear().stdin(Stdio::null()).output() {
                Ok(output) if output.status.success() => return Ok(Self { bwrap: bwrap.clone(), jobs: 1 }),
                Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
                Err(error) => format!("{}: {error}", bwrap.display()),
            };
            first_complaint.get_or_insert(complaint);
        }
        let setting = |name: &str| fs_err::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))).ok();
        Err(explain_refusal(&first_complaint.unwrap_or_default(), is_in_container(), setting))
    }
}

/// Kernel settings that block user namespaces: the name, the blocking value, and one that allows them.
const BLOCKING_SETTINGS: [(&str, &str, &str); 3] = [
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
];

const CONTAINER_OPTIONS: &str = "start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined \
    --security-opt systempaths=unconfined`, or with `--privileged`";

/// By the signs that Docker, Podman, systemd-nspawn and Kubernetes leave.
fn is_in_container() -> bool {
    ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists())
        || ["container", "KUBERNETES_SERVICE_HOST"].iter().any(|name| std::env::var_os(name).is_some())
}

fn explain_refusal(complaint: &str, is_in_container: bool, setting: impl Fn(&str) -> Option<String>) -> Error {
    let error = Error::failed(format!("cannot make a sandbox, which needs user namespaces: {complaint}"));
    let blocking =
        BLOCKING_SETTINGS.iter().find(|(name, value, _)| setting(name).is_some_and(|now| now.trim() == *value));
    match (is_in_container, blocking) {
        (false, None) => error.help(format!("a container usually blocks them: {CONTAINER_OPTIONS}")),
        (false, Some((name, value, allowing))) => error
            .help(format!("this system blocks them, as {name} is {value}"))
            .help(format!("allow them with `sudo sysctl -w {name}={allowing}`, and keep that in /etc/sysctl.d")),
        (true, None) => error.help(format!("this is a container: {CONTAINER_OPTIONS}")),
        // A container sees its host's settings, and cannot change them.
        (true, Some((name, _, allowing))) => error.help(format!("this is a container: {CONTAINER_OPTIONS}")).help(
            format!("its host blocks them too: run `sysctl -w {name}={allowing}` as root there, not in the container"),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_follows_the_setting_that_blocks() {
        let ubuntu = |name: &str| Some(if name.contains("max_user") { "63000\n" } else { "1\n" }.to_owned());
        let advice = explain_refusal("", false, ubuntu).help;
        assert!(advice[1].contains("sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"));
        assert!(explain_refusal("", false, |_| None).help[0].contains("container"));
    }
}
