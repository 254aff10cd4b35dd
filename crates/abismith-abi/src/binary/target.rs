//! The machine and system that a binary is for, as far as the binary says.

use std::fmt;

use abismith_platform::{Arch, DottedVersion};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Target {
    pub cpu: Cpu,
    /// The width of a pointer.
    pub bits: u8,
    pub big_endian: bool,
    pub float_abi: Option<FloatAbi>,
    /// ELF objects and libraries seldom record this.
    pub os: Option<Os>,
    /// The minimum version of macOS, Windows or the Linux kernel, or the minimum Android API level.
    pub os_version: Option<DottedVersion>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cpu {
    X86,
    X86_64,
    /// 32-bit ARM, with the architecture's version where it is recorded.
    Arm(Option<u8>),
    Aarch64,
    Arm64Ec,
    PowerPc,
    RiscV,
    S390,
    Mips,
    LoongArch,
    /// The format's own number for a CPU that is not listed.
    Other(u32),
    /// The file is tied to no CPU, or does not say.
    Any,
}

/// How floating-point arguments are passed, on CPUs that have a choice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FloatAbi {
    Soft,
    /// In registers, but single precision only.
    Single,
    Hard,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Os {
    Linux,
    Android,
    FreeBsd,
    NetBsd,
    OpenBsd,
    Windows,
    /// Numbered as in `LC_BUILD_VERSION`.
    Apple(u32),
}

/// Apple's platforms from number 1 on: the display name, and the name in `.tbd` files.
const APPLE_PLATFORMS: [(&str, &str); 12] = [
    ("macOS", "macos"),
    ("iOS", "ios"),
    ("tvOS", "tvos"),
    ("watchOS", "watchos"),
    ("bridgeOS", "bridgeos"),
    ("Mac Catalyst", "maccatalyst"),
    ("iOS Simulator", "ios-simulator"),
    ("tvOS Simulator", "tvos-simulator"),
    ("watchOS Simulator", "watchos-simulator"),
    ("DriverKit", "driverkit"),
    ("visionOS", "xros"),
    ("visionOS Simulator", "xros-simulator"),
];

impl Os {
    pub const MAC_OS: Self = Self::Apple(1);

    pub(super) fn from_apple_name(name: &str) -> Option<Self> {
        let name = if name == "macosx" { "macos" } else { name };
        (1..).zip(APPLE_PLATFORMS).find(|(_, (_, short))| *short == name).map(|(number, _)| Self::Apple(number))
    }
}

impl Target {
    pub fn new(cpu: Cpu, bits: u8) -> Self {
        Self { cpu, bits, big_endian: false, float_abi: None, os: None, os_version: None }
    }

    /// `name` is the first part of a triple.
    pub fn for_cpu_named(name: &str) -> Self {
        if let Some(arch) = Arch::named(name) {
            return Self::for_arch(arch);
        }
        // Binaries also exist for CPUs that no platform has.
        let (cpu, bits) = match name {
            "x86_64h" => (Cpu::X86_64, 64),
            "arm64e" => (Cpu::Aarch64, 64),
            "arm64_32" => (Cpu::Aarch64, 32),
            "arm64ec" => (Cpu::Arm64Ec, 64),
            "riscv32" => (Cpu::RiscV, 32),
            "loongarch64" => (Cpu::LoongArch, 64),
            _ if name.starts_with("arm") || name.starts_with("thumb") => (Cpu::Arm(None), 32),
            _ => (Cpu::Any, 64),
        };
        Self::new(cpu, bits)
    }

    fn for_arch(arch: Arch) -> Self {
        let cpu = match arch {
            Arch::I686 => Cpu::X86,
            Arch::X86_64 => Cpu::X86_64,
            Arch::Aarch64 => Cpu::Aarch64,
            Arch::Armv6l | Arch::Armv7l => Cpu::Arm(None),
            Arch::Powerpc64le => Cpu::PowerPc,
            Arch::Riscv64 => Cpu::RiscV,
            _ => Cpu::Any,
        };
        Self::new(cpu, arch.bits() as u8)
    }

    /// Whether code for both targets can be in one process. A property that either leaves unknown is assumed to match.
    pub fn mixes_with(&self, other: &Self) -> bool {
        let cpus_agree = match (self.cpu, other.cpu) {
            (Cpu::Any, _) | (_, Cpu::Any) => return true,
            (Cpu::Arm(_), Cpu::Arm(_)) | (Cpu::Arm64Ec, Cpu::X86_64) | (Cpu::X86_64, Cpu::Arm64Ec) => true,
            (ours, theirs) => ours == theirs,
        };
        let float_abis_agree = self.float_abi.zip(other.float_abi).is_none_or(|(ours, theirs)| ours == theirs);
        let platforms_agree = match (self.os, other.os) {
            (Some(Os::Apple(ours)), Some(Os::Apple(theirs))) => ours == theirs,
            _ => true,
        };
        cpus_agree
            && float_abis_agree
            && platforms_agree
            && (self.bits, self.big_endian) == (other.bits, other.big_endian)
    }

    /// The CPU, its word size and its byte order, as a triple would name them.
    pub fn cpu_name(&self) -> String {
        let (wide, big) = (self.bits == 64, self.big_endian);
        let name = match self.cpu {
            Cpu::X86 => "i686",
            Cpu::X86_64 if wide => "x86_64",
            Cpu::X86_64 => "x32",
            Cpu::Arm(_) if big => "armeb",
            Cpu::Arm(Some(version)) => return format!("armv{version}l"),
            Cpu::Arm(None) => "arm",
            Cpu::Aarch64 if big => "aarch64_be",
            Cpu::Aarch64 if wide => "aarch64",
            Cpu::Aarch64 => "arm64_32",
            Cpu::Arm64Ec => "arm64ec",
            Cpu::PowerPc => return format!("powerpc{}{}", if wide { "64" } else { "" }, if big { "" } else { "le" }),
            Cpu::RiscV => return format!("riscv{}", self.bits),
            Cpu::S390 if wide => "s390x",
            Cpu::S390 => "s390",
            Cpu::Mips => return format!("mips{}{}", if wide { "64" } else { "" }, if big { "" } else { "el" }),
            Cpu::LoongArch => return format!("loongarch{}", self.bits),
            Cpu::Other(number) => return format!("machine {number:#x}"),
            Cpu::Any => "any CPU",
        };
        name.to_owned()
    }
}

/// Everything that [`Target::mixes_with`] compares.
impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cpu_name())?;
        if let Some(float_abi) = self.float_abi {
            write!(formatter, " {float_abi}")?;
        }
        match self.os {
            Some(os @ Os::Apple(_)) => write!(formatter, " {os}"),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for FloatAbi {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Soft => "soft-float",
            Self::Single => "single-float",
            Self::Hard => "hard-float",
        })
    }
}

impl fmt::Display for Os {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match *self {
            Self::Linux => "Linux",
            Self::Android => "Android",
            Self::FreeBsd => "FreeBSD",
            Self::NetBsd => "NetBSD",
            Self::OpenBsd => "OpenBSD",
            Self::Windows => "Windows",
            Self::Apple(number) => match APPLE_PLATFORMS.get((number as usize).wrapping_sub(1)) {
                Some((name, _)) => name,
                None => return write!(formatter, "Apple platform {number}"),
            },
        })
    }
}

pub(super) fn version(parts: &[u32]) -> Option<DottedVersion> {
    parts.iter().map(u32::to_string).collect::<Vec<_>>().join(".").parse().ok()
}
