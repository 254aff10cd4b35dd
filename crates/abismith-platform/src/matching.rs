//! Which binaries a host can use, by Julia's rules.

use super::{DottedVersion, Platform, tag};

impl Platform {
    /// The platform that this program was compiled for, if it is one that has a triple.
    #[doc(hidden)]
    pub fn of_this_machine() -> Option<Self> {
        let arch = match std::env::consts::ARCH {
            "x86" => "i686",
            "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
            other => other,
        };
        let system = match std::env::consts::OS {
            "linux" if cfg!(target_env = "musl") => "linux-musl",
            "windows" if cfg!(target_env = "msvc") => "windows-msvc",
            "windows" => "windows-gnu",
            other => other,
        };
        format!("{arch}-{system}").parse().ok()
    }

    /// Whether a host of this platform can use a binary built for `offered`.
    ///
    /// Only the tags that both have are compared. The host's OS and libstdc++ versions are upper limits.
    pub fn accepts(&self, offered: &Platform) -> bool {
        let accepts_tags =
            || self.tags.iter().all(|(key, ours)| offered.tag(key).is_none_or(|theirs| tag_accepts(key, ours, theirs)));
        offered.is_any() || (self.arch, self.system) == (offered.arch, offered.system) && accepts_tags()
    }

    /// Whether a build for it holds no machine code, and so suits every platform.
    #[doc(hidden)]
    pub fn is_any(&self) -> bool {
        self.tag(tag::PLATFORM) == Some("any")
    }

    /// Whether the two have the same CPU and operating system, whatever their ABIs, as MinGW and MSVC do.
    #[doc(hidden)]
    pub fn shares_machine_with(&self, other: &Platform) -> bool {
        (self.arch, self.system.os()) == (other.arch, other.system.os())
    }

    /// Of the platforms that this host accepts, the one with the fewest tags that only it or only the host has.
    /// A tie goes to the greatest triple, which is usually the newest.
    pub fn best_match<'a>(&self, offered: impl IntoIterator<Item = &'a Platform>) -> Option<&'a Platform> {
        let lacking = |a: &Platform, b: &Platform| a.tags.keys().filter(|key| b.tag(key).is_none()).count();
        offered.into_iter().filter(|candidate| self.accepts(candidate)).max_by_key(|candidate| {
            (std::cmp::Reverse(lacking(self, candidate) + lacking(candidate, self)), candidate.to_string())
        })
    }
}

fn tag_accepts(key: &str, host: &str, offered: &str) -> bool {
    match (key, host.parse::<DottedVersion>(), offered.parse::<DottedVersion>()) {
        (tag::OS_VERSION | tag::LIBSTDCXX, Ok(host), Ok(offered)) => offered <= host,
        ("julia_version", Ok(host), Ok(offered)) => (host.part(0), host.part(1)) == (offered.part(0), offered.part(1)),
        _ => host == offered,
    }
}
