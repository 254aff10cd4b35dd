//! Intel's SYCL compiler, in place of a toolchain's C++ compiler.

use std::collections::BTreeSet;

use abismith_abi::device::SyclTarget;
use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform};

use super::definition::{Definitions, ToolchainDefinition};
use crate::toolchain::sandbox::layout::TOOLCHAIN;
use crate::util::files::{FileMode, Node, Tree};

impl Definitions {
    /// Returns the glibc floor. SYCL constrains it, as the compiler itself runs on the build's C library.
    pub(super) fn use_sycl(
        &self,
        platform: &Platform,
        definition: &mut ToolchainDefinition,
        targets: &BTreeSet<SyclTarget>,
        glibc: Option<&DottedVersion>,
    ) -> Result<DottedVersion> {
        let Some(sycl) = definition.sycl.take() else {
            if self.get(platform).is_some_and(|default| default.sycl.is_some()) {
                return Err(Error::input(format!("SYCL needs the default toolchain of {platform}"))
                    .help("remove `cxx-library` from [build]"));
            }
            let supported = self.platforms().filter(|other| self.get(other).is_some_and(|it| it.sycl.is_some()));
            let supported = supported.map(Platform::to_string).collect::<Vec<_>>().join(", ");
            return Err(Error::input(format!("there is no SYCL compiler for {platform}"))
                .shared_by_platforms("SYCL")
                .help(format!("set `platforms` under [package] to those that have one: {supported}")));
        };
        if let Some(floor) = glibc.filter(|floor| **floor < sycl.glibc) {
            let needed = &sycl.glibc;
            return Err(Error::input(format!("SYCL needs glibc {needed}, but this recipe is built for {floor}"))
                .help("remove `glibc` from [build]"));
        }
        let listed = targets.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let mut command = vec![format!("{TOOLCHAIN}/sycl"), listed.clone()];
        command.extend(sycl.command);
        definition.packages.extend(sycl.packages);
        if targets.iter().any(SyclTarget::is_nvidia) {
            definition.packages.extend(sycl.nvidia.packages);
            command.extend(sycl.nvidia.flags);
        }
        definition.tools.insert("c++".parse()?, command);
        definition.description = format!("{}, with {} for {listed}", definition.description, sycl.description);
        Ok(glibc.cloned().unwrap_or(sycl.glibc))
    }
}

pub(super) fn add_driver(wrappers: &mut Tree) {
    wrappers.add_file("sycl", include_bytes!("sycl.sh").as_slice(), FileMode::Executable);
    wrappers.add_file("seeded-rand.c", include_bytes!("seeded-rand.c").as_slice(), FileMode::Plain);
    wrappers.0.insert("bin/icpx".to_owned(), Node::Link("c++".to_owned()));
}
