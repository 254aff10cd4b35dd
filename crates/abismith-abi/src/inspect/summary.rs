//! The few facts about a binary that decide what it can be used with.

use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::callers::{Callers, callers};
use crate::binary::{Binary, BinaryFormat, BinaryKind, Contents, Cpu, FloatAbi, Os, WindowsToolchain};
use crate::diagnose::CLibrary;
use crate::diagnose::{Profile, StringBoundary, profile, split_version, string_boundary};
use crate::symbol::{Mangling, StandardLibrary, strip_import};

#[derive(Default, Serialize)]
pub struct Summary {
    pub format: Option<String>,
    pub kind: &'static str,
    pub triple: Option<String>,
    /// Whether the file does not record its system or ABI, so that the triple assumes the most common one.
    pub triple_is_assumed: bool,
    pub soname: Option<String>,
    pub cxx_abi: Option<&'static str>,
    pub cxx_library: Option<String>,
    /// Only for libstdc++.
    pub string_abi: Option<StringBoundary>,
    pub c_library: Option<String>,
    /// The oldest glibc, libstdc++ or operating system that the file can run with.
    pub minimum: IndexMap<String, String>,
    pub needed: IndexSet<String>,
    pub exports: ExportCounts,
    /// Only for a Windows file that exports something.
    pub callers: Option<Callers>,
    pub not_inspected: BTreeSet<&'static str>,
}

/// How many names of each kind.
#[derive(Default, Serialize)]
pub struct ExportCounts {
    pub c: usize,
    pub itanium: usize,
    pub microsoft: usize,
}

pub fn summarise(contents: &Contents<'_>) -> Summary {
    if let Contents::Script(script) = contents {
        return Summary {
            kind: "linker script",
            needed: script.inputs.iter().map(|input| (*input).to_owned()).collect(),
            ..Summary::default()
        };
    }
    let binaries: Vec<&Binary<'_>> = contents.binaries().into_iter().map(|(_, binary)| binary).collect();
    let Some(first) = binaries.first() else {
        return Summary { kind: "archive with no objects", ..Summary::default() };
    };
    let profiles: Vec<Profile> = binaries.iter().map(|binary| profile(binary)).collect();
    let c_libraries: IndexSet<&CLibrary> = profiles.iter().filter_map(|profile| profile.c_library.as_ref()).collect();
    let cxx_library = profiles.iter().find_map(|profile| profile.cxx_library);
    let manglings: HashSet<Mangling> = binaries
        .iter()
        .flat_map(|binary| &binary.symbols)
        .filter_map(|symbol| Mangling::from_symbol(symbol.name))
        .collect();
    // A C++ library has a few C exports for the loader and the compiler, which are of no use to callers.
    let is_interface =
        |name: &str| Mangling::from_symbol(name).is_some() || !name.starts_with("__") && !name.contains("DllMain");
    let (triple, triple_is_assumed) = triple(&binaries, c_libraries.first().copied(), &manglings);

    let offering = binaries.iter().zip(&profiles).filter(|(binary, _)| binary.exports().next().is_some());
    let ties: Vec<_> = offering.map(|(_, profile)| profile.tied_to).collect();
    let may_be_libstdcxx =
        manglings.contains(&Mangling::Itanium) && cxx_library.is_none_or(|it| it == StandardLibrary::Libstdcxx);
    Summary {
        format: Some(first.format.to_string()),
        kind: kind(contents, &binaries),
        triple,
        triple_is_assumed,
        soname: binaries.iter().find_map(|binary| binary.soname).map(str::to_owned),
        cxx_abi: match (manglings.contains(&Mangling::Itanium), manglings.contains(&Mangling::Microsoft)) {
            (true, true) => Some("Itanium and Microsoft"),
            (true, false) => Some("Itanium"),
            (false, true) => Some("Microsoft"),
            (false, false) => None,
        },
        cxx_library: cxx_library.map(|library| library.to_string()),
        string_abi: may_be_libstdcxx.then(|| string_boundary(binaries.iter().copied())),
        c_library: (!c_libraries.is_empty())
            .then(|| Vec::from_iter(c_libraries.iter().map(ToString::to_string)).join(" and ")),
        minimum: minimum(&binaries),
        needed: binaries.iter().flat_map(|binary| &binary.needed).map(|needed| needed.name.to_owned()).collect(),
        callers: (first.format == BinaryFormat::Coff && !ties.is_empty())
            .then(|| callers(&count_exports(&binaries, is_interface), &ties)),
        exports: count_exports(&binaries, |_| true),
        not_inspected: binaries.iter().filter_map(|binary| binary.not_inspected).collect(),
    }
}

fn kind(contents: &Contents<'_>, binaries: &[&Binary<'_>]) -> &'static str {
    match (contents, binaries[0].kind) {
        (Contents::Universal(slices), _) if !slices.is_empty() => kind(&slices[0], binaries),
        (Contents::Archive(_), _) if binaries.iter().any(|binary| binary.kind == BinaryKind::Import) => {
            "import library"
        }
        (Contents::Archive(_), _) => "static library",
        (_, BinaryKind::Program) => "program",
        (_, BinaryKind::SharedLibrary) => "shared library",
        _ => "object",
    }
}

/// An import library has two symbols for most exports, and a library may have several versions of one.
fn count_exports(binaries: &[&Binary<'_>], counts: impl Fn(&str) -> bool) -> ExportCounts {
    let names: HashSet<&str> =
        binaries.iter().flat_map(|binary| binary.exports()).map(|symbol| strip_import(symbol.name).0).collect();
    let count = |mangling| names.iter().filter(|name| Mangling::from_symbol(name) == mangling && counts(name)).count();
    ExportCounts {
        c: count(None),
        itanium: count(Some(Mangling::Itanium)),
        microsoft: count(Some(Mangling::Microsoft)),
    }
}

/// Returns the triple, and whether part of it was assumed. A universal file has several triples, separated by commas.
fn triple(
    binaries: &[&Binary<'_>],
    c_library: Option<&CLibrary>,
    manglings: &HashSet<Mangling>,
) -> (Option<String>, bool) {
    let toolchain = [Mangling::Microsoft, Mangling::Itanium]
        .into_iter()
        .find(|mangling| manglings.contains(mangling))
        .map(WindowsToolchain::from);
    let toolchain = toolchain.or_else(|| binaries.iter().find_map(|binary| binary.windows_toolchain));
    let (mut triples, mut is_assumed) = (IndexSet::new(), false);
    for Binary { format, target, .. } in binaries.iter().filter(|binary| binary.target.cpu != Cpu::Any) {
        let system = match (format, target.os) {
            (BinaryFormat::Coff, _) if toolchain == Some(WindowsToolchain::Mingw) => "w64-mingw32".to_owned(),
            (BinaryFormat::Coff, _) => {
                is_assumed |= toolchain.is_none();
                "pc-windows-msvc".to_owned()
            }
            (BinaryFormat::MachO, None | Some(Os::MAC_OS)) => "apple-darwin".to_owned(),
            (BinaryFormat::MachO, Some(os)) => format!("apple-{}", os.to_string().to_lowercase().replace(' ', "-")),
            (_, Some(Os::Android)) => "linux-android".to_owned(),
            (_, Some(os @ (Os::FreeBsd | Os::NetBsd | Os::OpenBsd))) => {
                format!("unknown-{}", os.to_string().to_lowercase())
            }
            _ => {
                is_assumed |= c_library.is_none();
                let call_abi = match (target.cpu, target.float_abi) {
                    (Cpu::Arm(_), Some(FloatAbi::Soft)) => "eabi",
                    (Cpu::Arm(_), _) => "eabihf",
                    _ => "",
                };
                format!("linux-{}{call_abi}", if c_library == Some(&CLibrary::Musl) { "musl" } else { "gnu" })
            }
        };
        triples.insert(format!("{}-{system}", target.cpu_name()));
    }
    ((!triples.is_empty()).then(|| Vec::from_iter(triples).join(", ")), is_assumed)
}

fn minimum(binaries: &[&Binary<'_>]) -> IndexMap<String, String> {
    let mut lowest = IndexMap::new();
    for (name, family) in [("glibc", "GLIBC"), ("libstdc++", "GLIBCXX")] {
        let versions = binaries.iter().flat_map(|binary| &binary.needed).flat_map(|needed| &needed.versions);
        let numbers = versions.map(|version| split_version(version)).filter(|(its_family, _)| *its_family == family);
        lowest.extend(numbers.filter_map(|(_, number)| number).max().map(|it| (name.to_owned(), it.to_string())));
    }
    let systems = binaries.iter().filter_map(|binary| binary.target.os.zip(binary.target.os_version.as_ref()));
    lowest
        .extend(systems.max_by_key(|(_, version)| *version).map(|(os, version)| (os.to_string(), version.to_string())));
    lowest
}
