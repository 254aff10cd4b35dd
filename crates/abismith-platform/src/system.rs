//! Operating systems and their ABIs.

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
    /// The operating system's name, as Julia spells it.
    pub fn os(self) -> &'static str {
        match self.family() {
            OsFamily::Linux => "linux",
            OsFamily::Windows => "windows",
            OsFamily::MacOs => "macos",
            OsFamily::FreeBsd => "freebsd",
            OsFamily::OpenBsd => "openbsd",
        }
    }

    /// The operating system, without its ABI.
    #[doc(hidden)]
    pub fn family(self) -> OsFamily {
        match self {
            Self::LinuxGlibc | Self::LinuxMusl => OsFamily::Linux,
            Self::WindowsMingw | Self::WindowsMsvc => OsFamily::Windows,
            Self::MacOs => OsFamily::MacOs,
            Self::FreeBsd => OsFamily::FreeBsd,
            Self::OpenBsd => OsFamily::OpenBsd,
        }
    }

    /// Whether this is Linux, with either C library.
    pub fn is_linux(self) -> bool {
        self.family() == OsFamily::Linux
    }

    /// Whether this is Windows, with either ABI.
    pub fn is_windows(self) -> bool {
        matches!(self, Self::WindowsMingw | Self::WindowsMsvc)
    }

    #[doc(hidden)]
    pub fn binary_format(self) -> &'static str {
        match self {
            Self::WindowsMingw | Self::WindowsMsvc => "PE/COFF",
            Self::MacOs => "Mach-O",
            _ => "ELF",
        }
    }

    #[doc(hidden)]
    pub fn cxx_abi(self) -> &'static str {
        if self == Self::WindowsMsvc { "Microsoft" } else { "Itanium" }
    }

    /// The C library, as far as the triple determines it. MinGW has two.
    #[doc(hidden)]
    pub fn c_library(self) -> &'static str {
        match self {
            Self::LinuxGlibc => "glibc",
            Self::LinuxMusl => "musl",
            Self::WindowsMingw => "UCRT or msvcrt",
            Self::WindowsMsvc => "UCRT",
            Self::MacOs => "libSystem",
            Self::FreeBsd | Self::OpenBsd => "libc",
        }
    }

    #[doc(hidden)]
    pub fn library_extension(self) -> &'static str {
        match self {
            Self::WindowsMingw | Self::WindowsMsvc => "dll",
            Self::MacOs => "dylib",
            _ => "so",
        }
    }

    /// The folder of a prefix that holds shared libraries.
    #[doc(hidden)]
    pub fn library_folder(self) -> &'static str {
        if self.is_windows() { "bin" } else { "lib" }
    }

    #[doc(hidden)]
    pub fn executable_suffix(self) -> &'static str {
        if self.is_windows() { ".exe" } else { "" }
    }
}

/// An operating system, whatever the ABI. It is exhaustive, so that the compiler finds every match that must handle a
/// new one.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OsFamily {
    Linux,
    Windows,
    MacOs,
    FreeBsd,
    OpenBsd,
}

impl OsFamily {
    /// The system's name in CMake. Meson, Go and OCI use the same name in lower case.
    pub fn kernel_name(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::Windows => "Windows",
            Self::MacOs => "Darwin",
            Self::FreeBsd => "FreeBSD",
            Self::OpenBsd => "OpenBSD",
        }
    }
}
