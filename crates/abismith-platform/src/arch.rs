//! CPU architectures, and what each tool calls them.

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

/// The names that other tools have for one architecture.
#[derive(Debug)]
#[non_exhaustive]
pub struct ArchNames {
    /// In a canonical triple.
    pub triple: &'static str,
    /// The other spellings that a triple may use.
    pub aliases: &'static [&'static str],
    /// In a Rust target.
    pub rust: &'static str,
    /// Go's `GOARCH`, which OCI registries use too.
    pub go: &'static str,
    /// OCI's `variant`, where `go` is not enough.
    pub oci_variant: Option<&'static str>,
    /// In the name of qemu's emulator.
    pub qemu: &'static str,
    /// Meson's `cpu_family`.
    pub meson: &'static str,
    /// What `uname -m` prints on Linux.
    pub uname: &'static str,
    /// What `uname -m` prints on macOS, if macOS runs on it.
    pub apple: Option<&'static str>,
    /// Windows' `PROCESSOR_ARCHITECTURE`, if CMake is given that name in place of `triple`.
    pub msvc: Option<&'static str>,
}

/// In the order of [`Arch`], each with the width of its pointers.
#[rustfmt::skip]
static TABLE: [(u32, ArchNames); Arch::ALL.len()] = [
    (32, ArchNames {
        triple: "i686", aliases: &["i386", "i486", "i586"], rust: "i686", go: "386", oci_variant: None,
        qemu: "i386", meson: "x86", uname: "i686", apple: None, msvc: None,
    }),
    (64, ArchNames {
        triple: "x86_64", aliases: &["amd64"], rust: "x86_64", go: "amd64", oci_variant: None,
        qemu: "x86_64", meson: "x86_64", uname: "x86_64", apple: Some("x86_64"), msvc: Some("AMD64"),
    }),
    (64, ArchNames {
        triple: "aarch64", aliases: &["arm64"], rust: "aarch64", go: "arm64", oci_variant: None,
        qemu: "aarch64", meson: "aarch64", uname: "aarch64", apple: Some("arm64"), msvc: Some("ARM64"),
    }),
    (32, ArchNames {
        triple: "armv6l", aliases: &["armv6"], rust: "arm", go: "arm", oci_variant: Some("v6"),
        qemu: "arm", meson: "arm", uname: "armv6l", apple: None, msvc: None,
    }),
    (32, ArchNames {
        triple: "armv7l", aliases: &["arm", "armv7", "armv7a"], rust: "armv7", go: "arm", oci_variant: Some("v7"),
        qemu: "arm", meson: "arm", uname: "armv7l", apple: None, msvc: None,
    }),
    (64, ArchNames {
        triple: "powerpc64le", aliases: &["ppc64le"], rust: "powerpc64le", go: "ppc64le", oci_variant: None,
        qemu: "ppc64le", meson: "ppc64", uname: "ppc64le", apple: None, msvc: None,
    }),
    (64, ArchNames {
        triple: "riscv64", aliases: &["riscv64gc", "rv64"], rust: "riscv64gc", go: "riscv64", oci_variant: None,
        qemu: "riscv64", meson: "riscv64", uname: "riscv64", apple: None, msvc: None,
    }),
];

impl Arch {
    /// Every architecture that a triple can name.
    pub const ALL: [Self; 7] =
        [Self::I686, Self::X86_64, Self::Aarch64, Self::Armv6l, Self::Armv7l, Self::Powerpc64le, Self::Riscv64];

    /// The architecture that the first part of a triple names, in any spelling.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|arch| arch.name() == name || arch.names().aliases.contains(&name))
    }

    /// The name used in triples.
    pub fn name(self) -> &'static str {
        self.names().triple
    }

    /// The names that other tools use.
    pub fn names(self) -> &'static ArchNames {
        &TABLE[self as usize].1
    }

    /// The width of a pointer.
    pub fn bits(self) -> u32 {
        TABLE[self as usize].0
    }

    pub(crate) fn is_arm32(self) -> bool {
        matches!(self, Self::Armv6l | Self::Armv7l)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_of_the_table_belongs_to_its_architecture() {
        for arch in Arch::ALL {
            assert_eq!(arch.name(), format!("{arch:?}").to_lowercase());
            for name in arch.names().aliases {
                assert_eq!(Arch::named(name), Some(arch), "{name}");
            }
        }
    }
}
