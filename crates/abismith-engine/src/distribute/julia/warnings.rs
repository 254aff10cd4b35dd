//! What may keep an exported package from working in its users' Julia.

use abismith_abi::diagnose::{CLibrary, split_version};
use abismith_common::Error;
use abismith_platform::{DottedVersion, System};
use indexmap::IndexSet;

use super::{Jll, JuliaArtifact};
use crate::distribute::abbreviated_list;
use crate::distribute::install::PREFIX_VARIABLE;

/// The newest symbol version of each family in GCC 12's libraries. Every Julia from 1.10 on has at least those.
const NEWEST_IN_EVERY_JULIA: [(&str, &str); 3] = [("GLIBCXX", "3.4.30"), ("CXXABI", "1.3.13"), ("GCC", "12.0.0")];

fn is_too_new(version: &str) -> bool {
    let (family, Some(number)) = split_version(version) else { return false };
    let limit = NEWEST_IN_EVERY_JULIA.iter().find(|(known, _)| *known == family);
    limit.and_then(|(_, limit)| limit.parse::<DottedVersion>().ok()).is_some_and(|limit| number > limit)
}

pub(super) fn warnings(jll: &Jll) -> Vec<Error> {
    let all = jll.artifacts.iter().flat_map(|artifact| warnings_for(&jll.name, artifact));
    Vec::from_iter(IndexSet::<Error>::from_iter(all))
}

fn warnings_for(name: &str, artifact: &JuliaArtifact) -> Vec<Error> {
    let (manifest, mut warnings) = (&artifact.package.manifest, Vec::new());
    if manifest.platform.system().is_windows() && manifest.abi.c_library == CLibrary::Ucrt {
        warnings.push(Error::failed(format!("on Windows {name} uses the UCRT, and Julia uses msvcrt")).help(
            "no FILE*, file descriptor or heap block may cross between them: the one that made it must close or free it",
        ).maybe_help((manifest.platform.system() == System::WindowsMingw).then(|| "`crt = \"msvcrt\"` under [build] builds for Julia's".to_owned())));
    }
    for runtime in &manifest.compiler_runtimes {
        let library = &runtime.name;
        if manifest.platform.system() == System::WindowsMsvc {
            warnings.push(Error::failed(format!("on Windows {name} needs the {library}, which Julia does not bring")));
        }
        for version in runtime.versions.iter().filter(|version| is_too_new(version)) {
            let warning = Error::failed(format!("{name} needs a {library} with {version}, which an older Julia lacks"));
            warnings.push(match split_version(version).0 {
                "GLIBCXX" => warning.help("`cxx-library = \"libstdc++\"` under [build] uses GCC 12's"),
                _ => warning.help("`abismith inspect --imports` lists the symbols that need it"),
            });
        }
    }
    if let Some(external) = &artifact.external {
        warnings.push(
            Error::failed(format!("{name} needs {}, which no tarball holds", abbreviated_list(&external.artifacts)))
                .help(format!("its users run `{}`, and set {PREFIX_VARIABLE} to DIR", external.command))
                .help("if their licences let you redistribute them, --repack-artifacts adds them to the JLL")
                .help("if a JLL has one already, name that with --jll"),
        );
    }
    warnings
}
