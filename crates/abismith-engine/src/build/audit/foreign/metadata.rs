//! What a wheel, a conda package or a Debian package says of the systems that it is for.

use std::path::Path;

use abismith_common::{Error, Mounts, Result};
use abismith_platform::{Arch, DottedVersion, Platform, System};

use super::wheel::{self, WheelPolicy};
use crate::fetch::archive;

const LARGEST_METADATA: u64 = 16 << 20;

#[derive(Default)]
pub(in crate::build::audit) struct ForeignMetadata {
    /// A package for any platform has none, and a universal one has several.
    pub(super) targets: Vec<ForeignTarget>,
    /// `None` for a package that is not a wheel.
    pub(super) policy: Option<WheelPolicy>,
    /// The one CPython that a wheel is for, such as `312`.
    pub(super) python_release: Option<String>,
    pub(super) is_installed_at_root: bool,
    /// Whether it depends on other packages, which may have libraries.
    pub(super) has_dependencies: bool,
}

#[derive(Clone, Default)]
pub(super) struct ForeignTarget {
    /// `None` for a CPU that no triple names.
    pub(super) platform: Option<Platform>,
    pub(super) glibc: Option<DottedVersion>,
    pub(super) libstdcxx: Option<DottedVersion>,
    pub(super) os_version: Option<DottedVersion>,
}

impl ForeignMetadata {
    /// `None` for a package of any other kind. `root` is where `path` is unpacked.
    pub(in crate::build::audit) fn read(path: &Path, root: &Path) -> Result<Option<Self>> {
        let refuse = |error: Error| Error::input(format!("cannot read {}: {error}", path.display()));
        let mut files = Mounts::starting_in("/package");
        files.add(root, "/package");
        let text = |file: &str| files.text(file, LARGEST_METADATA);
        let names = files.names(Path::new("."));
        let mut wheels = names.iter().filter_map(|name| name.to_str()).filter(|name| name.ends_with(".dist-info"));
        if let (Some(folder), None) = (wheels.next(), wheels.next())
            && let Some(about) = text(&format!("{folder}/WHEEL"))
        {
            let requirements = text(&format!("{folder}/METADATA")).unwrap_or_default();
            return wheel::read(path, &about, &requirements).map(Some).map_err(refuse);
        }
        if let Some(index) = text("info/index.json") {
            return conda(&index).map(Some).map_err(refuse);
        }
        let control = if path.is_file() { archive::debian_control(path).map_err(refuse)? } else { None };
        Ok(control.as_deref().map(debian))
    }
}

/// The values of the lines such as `Tag: py3-none-any`.
pub(super) fn field<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = &'t str> {
    let header = text.lines().take_while(|line| !line.trim_end_matches('\r').is_empty());
    header
        .filter_map(|line| line.split_once(':'))
        .filter(move |(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim())
}

pub(super) fn platform(cpu: &str, system: System) -> Option<Platform> {
    Some(Platform::new(Arch::named(cpu)?, system))
}

/// The lower bound in a requirement such as `libc6 (>= 2.34)` or `__glibc >=2.17,<3.0.a0`.
fn floor_of<'r>(package: &str, mut requirements: impl Iterator<Item = &'r str>) -> Option<DottedVersion> {
    requirements.find_map(|requirement| {
        let (name, rest) = requirement.trim().split_once(' ')?;
        let bound = rest.split_once(">=").filter(|_| name == package)?.1.trim_start();
        bound.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.').parse().ok()
    })
}

fn conda(index: &str) -> Result<ForeignMetadata> {
    #[derive(serde::Deserialize)]
    struct CondaIndex {
        #[serde(default)]
        subdir: String,
        #[serde(default)]
        depends: Vec<String>,
    }
    let CondaIndex { subdir, depends } = serde_json::from_str(index)
        .map_err(|error| Error::input(format!("its info/index.json is not valid: {error}")))?;
    let floor = |name| floor_of(name, depends.iter().map(String::as_str));
    let target = subdir.split_once('-').and_then(|(system, cpu)| {
        let system = [("linux", System::LinuxGlibc), ("osx", System::MacOs), ("win", System::WindowsMsvc)]
            .into_iter()
            .find_map(|(name, known)| (name == system).then_some(known))?;
        let cpu = [("64", Arch::X86_64), ("32", Arch::I686)]
            .into_iter()
            .find(|(bits, _)| *bits == cpu)
            .map_or(cpu, |(_, arch)| arch.name());
        Some(ForeignTarget {
            platform: platform(cpu, system),
            glibc: floor("__glibc"),
            libstdcxx: None,
            os_version: floor("__osx"),
        })
    });
    let has_dependencies = depends.iter().any(|name| !name.starts_with("__"));
    Ok(ForeignMetadata { targets: Vec::from_iter(target), has_dependencies, ..ForeignMetadata::default() })
}

fn debian(control: &str) -> ForeignMetadata {
    let requirements = || {
        ["Depends", "Pre-Depends"].into_iter().flat_map(|name| field(control, name)).flat_map(|list| list.split(','))
    };
    let target = field(control, "Architecture").next().filter(|cpu| *cpu != "all").map(|cpu| {
        let cpu = [("armhf", Arch::Armv7l), ("ppc64el", Arch::Powerpc64le)]
            .into_iter()
            .find(|(name, _)| *name == cpu)
            .map_or(cpu, |(_, arch)| arch.name());
        ForeignTarget {
            platform: platform(cpu, System::LinuxGlibc),
            glibc: floor_of("libc6", requirements()),
            ..ForeignTarget::default()
        }
    });
    let has_dependencies = requirements().any(|requirement| requirement.split_whitespace().next() != Some("libc6"));
    let targets = Vec::from_iter(target);
    ForeignMetadata { targets, is_installed_at_root: true, has_dependencies, ..ForeignMetadata::default() }
}
