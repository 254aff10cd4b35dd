//! Platforms: triples in BinaryBuilder's spelling, how they match, and selectors over them.

mod matching;
mod parse;
mod selector;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;
use std::fmt;

use crate::string_form::serde_as_string;

pub use parse::ParseError;
pub use selector::Selector;
pub(crate) use version::DottedVersion;

/// A CPU family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Arch {
    I686,
    X86_64,
    Aarch64,
    Armv6l,
    Armv7l,
    Powerpc64le,
    Riscv64,
}

impl Arch {
    pub(crate) const ALL: [Self; 7] =
        [Self::I686, Self::X86_64, Self::Aarch64, Self::Armv6l, Self::Armv7l, Self::Powerpc64le, Self::Riscv64];

    /// The name used in triples.
    pub fn name(self) -> &'static str {
        match self {
            Self::I686 => "i686",
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
            Self::Armv6l => "armv6l",
            Self::Armv7l => "armv7l",
            Self::Powerpc64le => "powerpc64le",
            Self::Riscv64 => "riscv64",
        }
    }

    /// The width of a pointer.
    pub fn bits(self) -> u32 {
        if self == Self::I686 || self.is_arm32() { 32 } else { 64 }
    }

    fn is_arm32(self) -> bool {
        matches!(self, Self::Armv6l | Self::Armv7l)
    }
}

/// An operating system together with the ABI on it. Binaries for two different ones do not mix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum System {
    LinuxGlibc,
    LinuxMusl,
    WindowsMingw,
    WindowsMsvc,
    MacOs,
    FreeBsd,
    OpenBsd,
}

impl System {
    /// The operating system's name, as Julia has it.
    pub fn os(self) -> &'static str {
        match self {
            Self::LinuxGlibc | Self::LinuxMusl => "linux",
            Self::WindowsMingw | Self::WindowsMsvc => "windows",
            Self::MacOs => "macos",
            Self::FreeBsd => "freebsd",
            Self::OpenBsd => "openbsd",
        }
    }

    /// Whether this is Windows, with either ABI.
    pub fn is_windows(self) -> bool {
        matches!(self, Self::WindowsMingw | Self::WindowsMsvc)
    }

    pub(crate) fn binary_format(self) -> &'static str {
        match self {
            Self::WindowsMingw | Self::WindowsMsvc => "PE/COFF",
            Self::MacOs => "Mach-O",
            _ => "ELF",
        }
    }

    pub(crate) fn cxx_abi(self) -> &'static str {
        if self == Self::WindowsMsvc { "Microsoft" } else { "Itanium" }
    }

    /// The C library, where the triple alone settles it. MinGW has two.
    pub(crate) fn c_library(self) -> &'static str {
        match self {
            Self::LinuxGlibc => "glibc",
            Self::LinuxMusl => "musl",
            Self::WindowsMingw => "UCRT or msvcrt",
            Self::WindowsMsvc => "UCRT",
            Self::MacOs => "libSystem",
            Self::FreeBsd | Self::OpenBsd => "libc",
        }
    }

    pub(crate) fn library_extension(self) -> &'static str {
        match self {
            Self::WindowsMingw | Self::WindowsMsvc => "dll",
            Self::MacOs => "dylib",
            _ => "so",
        }
    }

    /// The folder of a prefix that holds shared libraries.
    pub(crate) fn library_folder(self) -> &'static str {
        if self.is_windows() { "bin" } else { "lib" }
    }

    pub(crate) fn executable_suffix(self) -> &'static str {
        if self.is_windows() { ".exe" } else { "" }
    }
}

/// A target for binaries, such as `x86_64-linux-gnu-cxx11`. It parses from and prints as a triple.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Platform {
    arch: Arch,
    system: System,
    tags: BTreeMap<String, String>,
}

/// The tags that have a spelling of their own in a triple.
pub(crate) mod tag {
    pub(super) const CALL_ABI: &str = "call_abi";
    pub(crate) const OS_VERSION: &str = "os_version";
    pub(crate) const LIBGFORTRAN: &str = "libgfortran_version";
    pub(crate) const STRING_ABI: &str = "cxxstring_abi";
    pub(super) const LIBSTDCXX: &str = "libstdcxx_version";
    pub(super) const BUILT_IN: [&str; 5] = [CALL_ABI, OS_VERSION, LIBGFORTRAN, STRING_ABI, LIBSTDCXX];
}

impl Platform {
    /// The platform with no optional tags. 32-bit ARM Linux is hard-float.
    pub(crate) fn new(arch: Arch, system: System) -> Self {
        let hard_float = arch.is_arm32() && system.os() == "linux";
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

    pub(crate) fn tags(&self) -> &BTreeMap<String, String> {
        &self.tags
    }

    /// Without the tags that only name a variant. ARM's `eabihf` is part of the triple that tools know, and stays.
    pub(crate) fn untagged(&self) -> Self {
        let mut platform = self.clone();
        platform.tags.retain(|key, _| key == tag::CALL_ABI);
        platform
    }

    /// Whether this is `base`, with or without further tags.
    pub(crate) fn is_variant_of(&self, base: &Self) -> bool {
        (self.arch, self.system) == (base.arch, base.system)
            && base.tags.iter().all(|(key, value)| self.tag(key) == Some(value))
    }

    /// Whether the triple names an older release of its system than `release`, such as macOS's 11.0.
    pub(crate) fn is_older_than(&self, release: &DottedVersion) -> bool {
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
