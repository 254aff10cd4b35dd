//! What a recipe asks of a toolchain, and which of a platform's two toolchains has it.

use abismith_abi::diagnose::CLibrary;
use abismith_common::{Error, Result};
use abismith_platform::{Arch, Platform, System, tag};

use super::definition::{Definitions, ToolchainDefinition};
use crate::util::catalog::Location;

/// What a recipe asks for besides the tags of its triple. Each applies only to the systems that have the choice.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Features {
    pub libstdcxx: bool,
    pub crt: Option<CLibrary>,
    pub openmp: bool,
    /// Whether Rust's standard library must be compiled.
    pub rust_std: bool,
}

/// The part that holds Rust's standard library where none is packaged.
pub const RUST_STD_PART: &str = "rust-std";

#[derive(Clone, Copy)]
enum Feature<'a> {
    Libstdcxx,
    StringAbi(&'a str),
    Crt(&'a CLibrary),
    Fortran,
    OpenMp,
}

impl Feature<'_> {
    fn is_in(self, definition: &ToolchainDefinition) -> bool {
        match self {
            Self::Libstdcxx | Self::StringAbi(_) => definition.uses_libstdcxx(),
            Self::Crt(crt) => definition.c_library == *crt,
            Self::Fortran => definition.has_fortran(),
            Self::OpenMp => definition.openmp,
        }
    }

    fn name(self) -> String {
        match self {
            Self::Libstdcxx | Self::StringAbi(_) => "libstdc++".to_owned(),
            Self::Crt(crt) => crt.to_string(),
            Self::Fortran => "Fortran".to_owned(),
            Self::OpenMp => "OpenMP".to_owned(),
        }
    }
}

impl Features {
    /// Whether the platform's OpenMP runtime is GCC's, and so comes with a toolchain.
    pub fn has_libgomp(platform: &Platform) -> bool {
        platform.system().is_linux() || platform.system() == System::WindowsMingw && platform.arch() != Arch::Aarch64
    }

    fn on<'a>(&'a self, platform: &'a Platform, base: &Platform) -> Vec<Feature<'a>> {
        let added = |key: &str| platform.tag(key).filter(|_| base.tag(key).is_none());
        let is_mingw = platform.system() == System::WindowsMingw;
        let all = [
            (self.libstdcxx && (is_mingw || platform.system().is_linux())).then_some(Feature::Libstdcxx),
            added(tag::STRING_ABI).map(Feature::StringAbi),
            self.crt.as_ref().filter(|_| is_mingw).map(Feature::Crt),
            added(tag::LIBGFORTRAN).map(|_| Feature::Fortran),
            (self.openmp && Self::has_libgomp(platform)).then_some(Feature::OpenMp),
        ];
        all.into_iter().flatten().collect()
    }
}

impl Definitions {
    /// The platform's default toolchain, and then its alternative if it has one.
    pub fn candidates(&self, platform: &Platform) -> Vec<&ToolchainDefinition> {
        let Some((base, default, _)) = self.base(platform) else { return Vec::new() };
        [default].into_iter().chain(self.alternatives.get(base).map(|(definition, _)| definition)).collect()
    }

    /// The toolchain that a build gets, before the platform's tags are applied.
    pub fn with_features(&self, platform: &Platform, features: &Features) -> Result<&ToolchainDefinition> {
        self.choose(platform, features).map(|(_, definition, _)| definition)
    }

    pub(super) fn choose(
        &self,
        platform: &Platform,
        features: &Features,
    ) -> Result<(&Platform, &ToolchainDefinition, &Location)> {
        let (base, default, folder) = self.base(platform).ok_or_else(|| self.no_toolchain(platform))?;
        let mut candidates = vec![(base, default, folder)];
        if let Some((alternative, folder)) = self.alternatives.get(base) {
            // Whoever names libstdc++ gets the one that is old enough for Julia, but never a different C library.
            let is_preferred = features.libstdcxx && alternative.c_library == default.c_library;
            candidates.insert(usize::from(!is_preferred), (base, alternative, folder));
        }
        let wanted = features.on(platform, base);
        let suitable = candidates.iter().find(|(_, definition, _)| wanted.iter().all(|it| it.is_in(definition)));
        suitable.copied().ok_or_else(|| self.lacking(base, default, &wanted))
    }

    pub(super) fn add_rust_std(&self, platform: &Platform, definition: &mut ToolchainDefinition) -> Result<()> {
        let part = self.parts.get(RUST_STD_PART).cloned();
        let mut part = part.ok_or_else(|| Error::input(format!("no platform file has [part.{RUST_STD_PART}]")))?;
        part.env.insert("RUST_TARGET".parse()?, platform.rust_target());
        definition.parts.insert(RUST_STD_PART.parse()?, part);
        Ok(())
    }

    fn offers(&self, platform: &Platform, feature: Feature<'_>) -> bool {
        self.candidates(platform).into_iter().any(|definition| feature.is_in(definition))
    }

    fn lacking(&self, base: &Platform, default: &ToolchainDefinition, wanted: &[Feature<'_>]) -> Error {
        let Some(&feature) = wanted.iter().find(|feature| !self.offers(base, **feature)) else {
            let names = wanted.iter().map(|feature| feature.name()).collect::<Vec<_>>().join(" and ");
            return Error::input(format!("no toolchain for {base} has {names} together"))
                .shared_by_platforms(&names)
                .help("ask for less under [build], or leave the platform out in [package.unsupported]");
        };
        let others = self.platforms().filter(|other| self.offers(other, feature));
        let others = others.map(Platform::to_string).collect::<Vec<_>>().join(", ");
        match feature {
            Feature::StringAbi(abi) => {
                let library = &default.cxx_library;
                Error::input(format!("`{abi}` is a string ABI of libstdc++, but {base} uses {library}"))
                    .shared_by_platforms(format!("{abi} {library}"))
                    .help(format!("leave out -{abi}"))
            }
            Feature::Fortran => Error::input(format!("there is no Fortran compiler for {base}"))
                .shared_by_platforms("Fortran")
                .help(format!("these have gfortran: {others}")),
            _ => Error::input(format!("no toolchain for {base} has {}", feature.name()))
                .shared_by_platforms(feature.name())
                .help(format!("these have it: {others}")),
        }
    }
}
