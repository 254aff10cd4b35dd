//! The requirements that a package is audited against.

use abismith_abi::binary::{BinaryFormat, Cpu, FloatAbi, Os, Target};
use abismith_abi::diagnose::CLibrary;
use abismith_platform::{Arch, DottedVersion, OsFamily, Platform, System};
use serde::Serialize;

use crate::recipe::{AuditSettings, DeviceSettings, Products};
use crate::toolchain::CxxLibrary;
use crate::toolchain::{Definitions, Toolchain};
use crate::util::names::Name;

#[derive(Serialize)]
pub struct Rules {
    pub platform: Platform,
    pub glibc: Option<DottedVersion>,
    /// The newest `GLIBCXX_` version that may be needed.
    pub libstdcxx: Option<DottedVersion>,
    pub os_version: Option<DottedVersion>,
    /// This and `cxx_library` are known only if the toolchain is, as one triple can have several toolchains.
    pub c_library: Option<CLibrary>,
    pub cxx_library: Option<CxxLibrary>,
    pub has_stand_in_sdk: bool,
    pub products: Products,
    /// The library products that may export no C++ name.
    pub c_abi: Vec<Name>,
    pub system_libraries: Vec<Name>,
    pub devices: DeviceSettings,
    pub links_dlls_directly: bool,
}

impl Rules {
    pub fn for_toolchain(toolchain: &Toolchain) -> Self {
        Self {
            glibc: toolchain.glibc.clone(),
            c_library: Some(toolchain.c_library.clone()),
            cxx_library: Some(toolchain.cxx_library.clone()),
            has_stand_in_sdk: toolchain.has_stand_in_sdk,
            ..Self::new(&toolchain.platform, toolchain.libstdcxx.as_ref(), toolchain.os_version.as_ref())
        }
    }

    /// The rules for a package whose toolchain is unknown.
    pub fn for_platform(platform: &Platform, definitions: &Definitions) -> Self {
        let machine = (platform.arch(), platform.system());
        let nearest = definitions.platforms().find(|other| (other.arch(), other.system()) == machine);
        let Some(definition) = definitions.get(platform).or_else(|| definitions.get(nearest?)) else {
            return Self::new(platform, None, None);
        };
        let rules = Self::new(platform, definition.libstdcxx.as_ref(), definition.os_version.as_ref());
        Self { glibc: definition.glibc.keys().next().cloned(), ..rules }
    }

    /// The triple's tags override the toolchain's floors.
    pub(super) fn new(
        platform: &Platform,
        libstdcxx: Option<&DottedVersion>,
        os_version: Option<&DottedVersion>,
    ) -> Self {
        let tagged = |key| platform.tag(key)?.parse::<DottedVersion>().ok();
        let release = tagged("os_version").map(|version| match platform.system() {
            System::MacOs => version.macos_of_darwin(),
            _ => version,
        });
        Self {
            platform: platform.clone(),
            glibc: None,
            libstdcxx: tagged("libstdcxx_version").or(libstdcxx.cloned()),
            os_version: release.or(os_version.cloned()),
            c_library: None,
            cxx_library: None,
            has_stand_in_sdk: platform.system() == System::WindowsMsvc,
            products: Products::default(),
            c_abi: Vec::new(),
            system_libraries: Vec::new(),
            devices: DeviceSettings::default(),
            links_dlls_directly: false,
        }
    }

    pub fn with(mut self, settings: &AuditSettings) -> Self {
        self.libstdcxx = settings.libstdcxx.clone().or(self.libstdcxx);
        self.links_dlls_directly |= settings.links_dlls_directly;
        self.c_abi.extend_from_slice(&settings.c_abi);
        self.system_libraries.extend_from_slice(&settings.system_libraries);
        self.devices.backends.extend_from_slice(&settings.devices.backends);
        self.devices.targets.extend_from_slice(&settings.devices.targets);
        self.devices.libraries.extend(settings.devices.libraries.clone());
        self
    }

    pub(super) fn format(&self) -> BinaryFormat {
        match self.platform.system() {
            System::WindowsMingw | System::WindowsMsvc => BinaryFormat::Coff,
            System::MacOs => BinaryFormat::MachO,
            _ => BinaryFormat::Elf,
        }
    }

    pub(super) fn target(&self) -> Target {
        let arch = self.platform.arch();
        let mut target = Target::for_cpu_named(arch.name());
        match arch {
            Arch::Armv6l => target.cpu = Cpu::Arm(Some(6)),
            Arch::Armv7l => target.cpu = Cpu::Arm(Some(7)),
            _ => {}
        }
        target.float_abi = match self.platform.tag("call_abi") {
            Some("eabi") => Some(FloatAbi::Soft),
            Some(_) => Some(FloatAbi::Hard),
            None => (arch == Arch::Riscv64).then_some(FloatAbi::Hard),
        };
        target.os = Some(match self.platform.system().family() {
            OsFamily::Linux => Os::Linux,
            OsFamily::Windows => Os::Windows,
            OsFamily::MacOs => Os::MAC_OS,
            OsFamily::FreeBsd => Os::FreeBsd,
            OsFamily::OpenBsd => Os::OpenBsd,
        });
        target
    }
}
