//! Platforms: triples in BinaryBuilder's spelling, how they match, and selectors over them.

mod arch;
mod matching;
mod parse;
mod selector;
mod system;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;
use std::fmt;

use abismith_common::serde_as_string;

pub use arch::{Arch, ArchNames};
pub use parse::ParseError;
pub use selector::Selector;
pub use system::{OsFamily, System};
pub use version::DottedVersion;

/// A target for binaries, such as `x86_64-linux-gnu-cxx11`. It parses from and prints as a triple.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Platform {
    arch: Arch,
    system: System,
    tags: BTreeMap<String, String>,
}

/// The tags that have a spelling of their own in a triple.
#[doc(hidden)]
pub mod tag {
    pub(super) const CALL_ABI: &str = "call_abi";
    /// With the value `any`, it marks a build that suits every platform.
    pub const PLATFORM: &str = "platform";
    pub const OS_VERSION: &str = "os_version";
    pub const LIBGFORTRAN: &str = "libgfortran_version";
    pub const STRING_ABI: &str = "cxxstring_abi";
    pub const LIBSTDCXX: &str = "libstdcxx_version";
    pub(super) const BUILT_IN: [&str; 5] = [CALL_ABI, OS_VERSION, LIBGFORTRAN, STRING_ABI, LIBSTDCXX];
}

impl Platform {
    /// The platform with no optional tags. 32-bit ARM Linux is hard-float.
    #[doc(hidden)]
    pub fn new(arch: Arch, system: System) -> Self {
        let hard_float = arch.is_arm32() && system.is_linux();
        let tags = hard_float.then(|| (tag::CALL_ABI.to_owned(), "eabihf".to_owned())).into_iter().collect();
        Self { arch, system, tags }
    }

    /// The CPU family.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The operating system and ABI.
    pub fn system(&self) -> System {
        self.system
    }

    /// A tag's value, under Julia's name for it: `cxxstring_abi` is `cxx11`, `libgfortran_version` is `5.0.0`.
    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    #[doc(hidden)]
    pub fn tags(&self) -> &BTreeMap<String, String> {
        &self.tags
    }

    /// This platform without the tags that only name a variant. ARM's `eabihf` stays, because it is part of the triple
    /// that tools know.
    #[doc(hidden)]
    pub fn untagged(&self) -> Self {
        let mut platform = self.clone();
        platform.tags.retain(|key, _| key == tag::CALL_ABI);
        platform
    }

    /// The target as rustc names it.
    pub fn rust_target(&self) -> String {
        let (arch, call_abi) = (self.arch.names().rust, self.tag(tag::CALL_ABI).unwrap_or_default());
        match self.system {
            System::LinuxGlibc => format!("{arch}-unknown-linux-gnu{call_abi}"),
            System::LinuxMusl => format!("{arch}-unknown-linux-musl{call_abi}"),
            System::WindowsMingw => format!("{arch}-pc-windows-gnu"),
            System::WindowsMsvc => format!("{arch}-pc-windows-msvc"),
            System::MacOs => format!("{arch}-apple-darwin"),
            System::FreeBsd | System::OpenBsd => format!("{arch}-unknown-{}", self.system.os()),
        }
    }

    /// Whether this is `base`, with or without further tags.
    #[doc(hidden)]
    pub fn is_variant_of(&self, base: &Self) -> bool {
        (self.arch, self.system) == (base.arch, base.system)
            && base.tags.iter().all(|(key, value)| self.tag(key) == Some(value))
    }

    /// Whether the triple names an older release of its system than `release`, such as macOS's 11.0.
    #[doc(hidden)]
    pub fn is_older_than(&self, release: &DottedVersion) -> bool {
        let Some(Ok(named)) = self.tag(tag::OS_VERSION).map(str::parse::<DottedVersion>) else { return false };
        match self.system {
            System::MacOs => named.part(0) < parse::darwin_of(release),
            _ => (named.part(0), named.part(1)) < (release.part(0), release.part(1)),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call_abi = self.tag(tag::CALL_ABI).unwrap_or_default();
        let os_version = self.tag(tag::OS_VERSION).unwrap_or_default();
        let mut triple = match self.system {
            System::LinuxGlibc => format!("linux-gnu{call_abi}"),
            System::LinuxMusl => format!("linux-musl{call_abi}"),
            System::WindowsMingw => "w64-mingw32".to_owned(),
            System::WindowsMsvc => "pc-windows-msvc".to_owned(),
            System::MacOs => format!("apple-darwin{os_version}"),
            System::FreeBsd => format!("unknown-freebsd{os_version}"),
            System::OpenBsd => "unknown-openbsd".to_owned(),
        };
        let mut append = |part: String| triple = format!("{triple}-{part}");
        if let Some(version) = self.tag(tag::LIBGFORTRAN) {
            append(format!("libgfortran{}", version.trim_end_matches(".0.0")));
        }
        if let Some(abi) = self.tag(tag::STRING_ABI) {
            append(abi.to_owned());
        }
        if let Some(version) = self.tag(tag::LIBSTDCXX) {
            append(format!("libstdcxx{}", version.trim_start_matches("3.4.")));
        }
        for (key, value) in self.tags.iter().filter(|(key, _)| !tag::BUILT_IN.contains(&key.as_str())) {
            append(format!("{key}+{value}"));
        }
        formatter.pad(&format!("{}-{triple}", self.arch.name()))
    }
}

serde_as_string!(Platform);
serde_as_string!(Selector);
#[cfg(feature = "schemars")]
abismith_common::schema_as_string!(Platform);
#[cfg(feature = "schemars")]
abismith_common::schema_as_string!(Selector);
