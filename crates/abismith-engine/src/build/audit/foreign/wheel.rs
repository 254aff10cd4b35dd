//! What a wheel's platform tag promises, and which libraries its policy lets it take from the system.

use std::path::Path;

use abismith_abi::binary::BinaryFormat;
use abismith_abi::diagnose::is_system_library;
use abismith_common::{Error, Result};
use abismith_platform::{Arch, DottedVersion, System};

use super::metadata::{ForeignMetadata, ForeignTarget, field, platform};
use super::python_modules::release_at_start;

/// The libraries that every manylinux system has, beside its loader.
const MANYLINUX: &str = "libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0 libutil.so.1 libresolv.so.2 libnsl.so.1
    libanl.so.1 libmvec.so.1 libgcc_s.so.1 libstdc++.so.6 libatomic.so.1 libz.so.1 libexpat.so.1 libX11.so.6 libXext.so.6
    libXrender.so.1 libICE.so.6 libSM.so.6 libGL.so.1 libglib-2.0.so.0 libgobject-2.0.so.0 libgthread-2.0.so.0";
const MUSLLINUX: &str = "libc.so libz.so.1";

/// From each glibc 2.N on, the newest `GLIBCXX_3.4.M` that a manylinux system is sure to have.
const GLIBCXX_BY_GLIBC: [(u32, u32); 9] =
    [(5, 8), (12, 13), (17, 19), (24, 22), (26, 24), (31, 28), (34, 29), (35, 30), (39, 33)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WheelPolicy {
    Manylinux,
    Musllinux,
    /// A tag such as `linux_x86_64` or `any` promises nothing.
    None,
    /// The wheel may use the system's own libraries, and the interpreter's.
    MacOsOrWindows,
}

impl WheelPolicy {
    pub(super) fn libraries(self) -> impl Iterator<Item = &'static str> {
        match self {
            Self::Manylinux => MANYLINUX,
            Self::Musllinux => MUSLLINUX,
            Self::None | Self::MacOsOrWindows => "",
        }
        .split_ascii_whitespace()
    }

    /// Whether a library that a platform usually has is one that a user of this wheel may lack.
    pub(super) fn forbids(self, format: BinaryFormat, library: &str) -> bool {
        let is_loader =
            ["ld-linux", "ld64.so", "ld-musl-", "libc.musl-"].iter().any(|start| library.starts_with(start));
        match (self, format) {
            (Self::Manylinux | Self::Musllinux, _) => !is_loader && self.libraries().all(|allowed| allowed != library),
            // MinGW's runtime DLLs are named as on Unix, and Python has none of them.
            (Self::MacOsOrWindows, BinaryFormat::Coff) => {
                let is_runtime = library.starts_with("lib") || is_redistributable(library) || is_debug_runtime(library);
                is_runtime && !is_system_library(format, library)
            }
            _ => false,
        }
    }
}

/// Whether this is a part of Microsoft's runtime that Python does not bring.
pub(super) fn is_redistributable(library: &str) -> bool {
    let lower = library.to_ascii_lowercase();
    ["msvcp14", "vcomp14", "concrt14", "mfc14"].iter().any(|start| lower.starts_with(start))
        && !is_debug_runtime(library)
}

/// Only Visual Studio installs these.
fn is_debug_runtime(library: &str) -> bool {
    let names = ["ucrtbased.dll", "vcruntime140d.dll", "vcruntime140_1d.dll", "msvcp140d.dll", "vcomp140d.dll"];
    names.iter().any(|name| name.eq_ignore_ascii_case(library))
}

/// An installer goes by the file's name, so its tags come before those in the `WHEEL` file.
pub(super) fn read(path: &Path, about: &str, requirements: &str) -> Result<ForeignMetadata> {
    let name = path
        .file_name()
        .and_then(|name| name.to_str()?.strip_suffix(".whl"))
        .filter(|name| name.split('-').count() >= 5);
    let tags = name.map_or_else(|| Vec::from_iter(field(about, "Tag")), |name| vec![name]);
    let mut releases: Vec<_> = tags.iter().map(|tag| tag.rsplit('-').nth(1)?.strip_prefix("cp")).collect();
    releases.dedup();
    let python_release = match releases[..] {
        [Some(abi)] if !abi.contains('.') => Some(release_at_start(abi).to_owned()),
        _ => None,
    };
    let platform_tags = tags.into_iter().filter_map(|tag| tag.rsplit('-').next()).flat_map(|list| list.split('.'));
    let (mut targets, mut policy) = (Vec::<ForeignTarget>::new(), None);
    for tag in platform_tags {
        let (its_policy, its_targets) =
            read_tag(tag).ok_or_else(|| Error::input(format!("its platform tag `{tag}` is not a known one")))?;
        policy = policy.filter(|known| *known != WheelPolicy::None).or(Some(its_policy));
        for target in its_targets {
            // The wheel is installed on the oldest system that any of its tags allows.
            let age = |it: &ForeignTarget| (it.glibc.is_none(), it.glibc.clone(), it.os_version.clone());
            match targets.iter_mut().find(|known| known.platform == target.platform) {
                Some(known) if age(&target) < age(known) => *known = target,
                Some(_) => {}
                None => targets.push(target),
            }
        }
    }
    let policy = policy.ok_or_else(|| Error::input("its WHEEL file has no tag"))?;
    Ok(ForeignMetadata {
        targets,
        policy: Some(policy),
        python_release,
        is_installed_at_root: false,
        has_dependencies: field(requirements, "Requires-Dist").next().is_some(),
    })
}

fn read_tag(tag: &str) -> Option<(WheelPolicy, Vec<ForeignTarget>)> {
    let on = |cpu: &str, system| ForeignTarget { platform: platform(cpu, system), ..ForeignTarget::default() };
    let (family, rest) = tag.split_once('_').unwrap_or((tag, ""));
    let numbered = || {
        let [major, minor, cpu] = Vec::from_iter(rest.splitn(3, '_'))[..] else { return None };
        Some((format!("{major}.{minor}").parse::<DottedVersion>().ok()?, cpu))
    };
    let manylinux = |glibc: DottedVersion, cpu| {
        let glibcxx = GLIBCXX_BY_GLIBC.iter().rfind(|(since, _)| *since <= glibc.part(1));
        let libstdcxx = glibcxx.and_then(|(_, release)| format!("3.4.{release}").parse().ok());
        (WheelPolicy::Manylinux, vec![ForeignTarget { glibc: Some(glibc), libstdcxx, ..on(cpu, System::LinuxGlibc) }])
    };
    Some(match family {
        "any" => (WheelPolicy::None, Vec::new()),
        "linux" => (WheelPolicy::None, vec![on(rest, System::LinuxGlibc)]),
        "manylinux1" => manylinux("2.5".parse().ok()?, rest),
        "manylinux2010" => manylinux("2.12".parse().ok()?, rest),
        "manylinux2014" => manylinux("2.17".parse().ok()?, rest),
        "manylinux" => numbered().map(|(glibc, cpu)| manylinux(glibc, cpu))?,
        "musllinux" => (WheelPolicy::Musllinux, vec![on(numbered()?.1, System::LinuxMusl)]),
        "win32" => (WheelPolicy::MacOsOrWindows, vec![on(Arch::I686.name(), System::WindowsMsvc)]),
        "win" => (WheelPolicy::MacOsOrWindows, vec![on(rest, System::WindowsMsvc)]),
        "macosx" => {
            let (version, cpus) = numbered()?;
            // No Mac with this CPU had an older system.
            let first_for_arm = "11.0".parse::<DottedVersion>().ok()?;
            let cpus = match cpus {
                "universal2" => vec![Arch::X86_64.name(), Arch::Aarch64.name()],
                "intel" | "universal" | "fat64" => vec![Arch::X86_64.name()],
                cpu => vec![cpu],
            };
            let target = |cpu| {
                let floor =
                    if Arch::named(cpu) == Some(Arch::Aarch64) { (&version).max(&first_for_arm) } else { &version };
                ForeignTarget { os_version: Some(floor.clone()), ..on(cpu, System::MacOs) }
            };
            (WheelPolicy::MacOsOrWindows, cpus.into_iter().map(target).collect())
        }
        _ => return None,
    })
}
