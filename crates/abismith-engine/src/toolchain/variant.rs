//! What a triple's tags change in its toolchain.

use abismith_common::{Error, Result, suggest};
use abismith_platform::{Arch, DottedVersion, Platform, System, tag};

use super::Features;
use super::definition::{Definitions, Fortran, ToolchainDefinition};

const MARCH: &str = "march";

impl Definitions {
    /// The values that the tag `march` can have.
    pub fn march_levels(&self, arch: Arch) -> Vec<&str> {
        self.march.get(arch.name()).into_iter().flat_map(|levels| levels.keys().map(|name| &**name)).collect()
    }

    /// The error, if the platform has a toolchain but that toolchain cannot honour the platform's tags.
    pub fn tag_error(&self, platform: &Platform) -> Option<Error> {
        self.get(platform)?;
        let chosen = self.choose(platform, &Features::default());
        chosen.and_then(|(base, definition, _)| self.apply_tags(platform, base, &mut definition.clone())).err()
    }

    /// Returns the CPU features that the built code needs. The tags of `base` are skipped, as the definition already
    /// covers them.
    pub(super) fn apply_tags(
        &self,
        platform: &Platform,
        base: &Platform,
        definition: &mut ToolchainDefinition,
    ) -> Result<Vec<String>> {
        let added = |key: &str| platform.tag(key).filter(|_| base.tag(key).is_none());
        if let Some(oldest) = definition.os_version.as_ref().filter(|oldest| platform.is_older_than(oldest)) {
            let os = platform.system().os();
            return Err(Error::input(format!(
                "{platform} is older than {os} {oldest}, which its toolchain builds for"
            ))
            .shared_by_platforms(format!("{os} {oldest}"))
            .help(format!("name a newer release, or none: {base}")));
        }
        let darwin = added(tag::OS_VERSION).filter(|_| platform.system() == System::MacOs);
        if let Some(release) = darwin.and_then(|named| named.parse().ok()).map(DottedVersion::macos_of_darwin) {
            let flags = definition.newer_os_flags.iter().map(|flag| flag.replace("{release}", &release.to_string()));
            definition.flags.compile.extend(flags);
        }
        if let Some(abi) = added(tag::STRING_ABI) {
            definition.flags.cxx.push(format!("-D_GLIBCXX_USE_CXX11_ABI={}", u8::from(abi == "cxx11")));
        }
        if let Some((version, fortran)) = added(tag::LIBGFORTRAN).zip(definition.fortran.clone()) {
            add_fortran(version, base, fortran, definition)?;
        }
        let Some(name) = added(MARCH) else { return Ok(Vec::new()) };
        let (arch, levels) = (platform.arch(), self.march.get(platform.arch().name()));
        let Some((_, level)) = levels.into_iter().flatten().find(|(known, _)| &***known == name) else {
            return Err(Error::input(format!("{} has no march level `{name}`", arch.name()))
                .help(suggest::advice(name, self.march_levels(arch))));
        };
        definition.flags.compile.extend_from_slice(&level.flags);
        Ok(level.cpu_features.clone())
    }
}

fn add_fortran(version: &str, base: &Platform, fortran: Fortran, definition: &mut ToolchainDefinition) -> Result<()> {
    if let Some(old) = version.strip_suffix(".0.0").filter(|major| *major != "5") {
        return Err(Error::input(format!("there is no gfortran for {base} as old as libgfortran{old}"))
            .shared_by_platforms(old)
            .help("use -libgfortran5"));
    }
    definition.packages.extend(fortran.packages);
    definition.tools.insert("gfortran".parse()?, fortran.command);
    definition.flags.extend(&fortran.flags);
    definition.runtime_path.extend(fortran.runtime_path);
    Ok(())
}
