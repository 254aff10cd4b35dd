//! Checks that the versions of glibc, libstdc++ and libgfortran that a binary needs are within the platform's floors.

use abismith_abi::binary::Binary;
use abismith_abi::diagnose::{Code, Evidence, Finding, split_version};
use abismith_abi::file_names::file_name;
use abismith_platform::DottedVersion;

use super::Rules;
use super::package::AuditedFile;

/// The `N` of each `GLIBCXX_3.4.N` that raised `CXXABI_1.3.M`, and that `M`.
const CXXABI_BY_GLIBCXX: [(u32, u32); 13] = [
    (0, 1),
    (11, 3),
    (14, 4),
    (15, 5),
    (17, 6),
    (18, 7),
    (20, 8),
    (21, 9),
    (22, 10),
    (23, 11),
    (26, 12),
    (29, 13),
    (31, 14),
];
/// The first `GLIBCXX_3.4.N` whose `CXXABI` may be newer than the table knows.
const UNLISTED_GLIBCXX: u32 = 33;

pub(super) fn check(file: &AuditedFile<'_>, rules: &Rules) -> Vec<Finding> {
    let mut findings = check_floors(file, rules.glibc.as_ref(), rules.libstdcxx.as_ref());
    findings.extend(file.linked().and_then(|binary| check_libgfortran(&file.path, binary, rules)));
    findings
}

pub(super) fn check_floors(
    file: &AuditedFile<'_>,
    glibc: Option<&DottedVersion>,
    libstdcxx: Option<&DottedVersion>,
) -> Vec<Finding> {
    let floors = [("GLIBCXX", libstdcxx.cloned()), ("CXXABI", libstdcxx.and_then(cxxabi_of))];
    let libstdcxx_findings = floors.into_iter().filter_map(|(family, floor)| {
        let (finding, _) = above_floor(&file.path, file.linked()?, family, &floor?)?;
        Some(finding.help("raise `libstdcxx` under [audit], or link with -static-libstdc++"))
    });
    above_glibc_floor(file, glibc).into_iter().chain(libstdcxx_findings).collect()
}

pub(super) fn above_glibc_floor(file: &AuditedFile<'_>, floor: Option<&DottedVersion>) -> Option<Finding> {
    let (finding, newest) = above_floor(&file.path, file.linked()?, "GLIBC", floor?)?;
    Some(finding.help(format!("do without these symbols, or set `glibc` under [build] to {newest} or more")))
}

fn cxxabi_of(glibcxx: &DottedVersion) -> Option<DottedVersion> {
    let release = Some(glibcxx.part(2)).filter(|release| *release < UNLISTED_GLIBCXX)?;
    let (_, cxxabi) = CXXABI_BY_GLIBCXX.iter().rfind(|(since, _)| *since <= release)?;
    format!("1.3.{cxxabi}").parse().ok()
}

/// Also returns the newest version that is needed.
fn above_floor(
    path: &str,
    binary: &Binary<'_>,
    family: &str,
    floor: &DottedVersion,
) -> Option<(Finding, DottedVersion)> {
    let excess = |version: &str| match split_version(version) {
        (its_family, Some(number)) if its_family == family && number > *floor => Some(number),
        _ => None,
    };
    // libgcc has some of glibc's version names for functions that moved between them.
    let libraries = binary.needed.iter().filter(|needed| !needed.name.starts_with("libgcc_s"));
    let newest = libraries.flat_map(|needed| &needed.versions).filter_map(|version| excess(version)).max()?;
    let mut symbols: Vec<_> =
        binary.imports().filter_map(|symbol| Some((excess(symbol.version?.name)?, symbol))).collect();
    symbols.sort_by(|(a, _), (b, _)| b.cmp(a));
    let message = format!("{path} needs {family}_{newest}, but the floor is {family}_{floor}");
    let evidence = symbols.iter().map(|(_, symbol)| Evidence::for_import(path, symbol));
    Some((Finding::build_error(Code::SymbolVersion, path, message).with_evidence(evidence), newest))
}

/// libgfortran changes its name with its ABI. An untagged triple means the current one.
fn check_libgfortran(path: &str, binary: &Binary<'_>, rules: &Rules) -> Option<Finding> {
    let ours = rules.platform.tag("libgfortran_version").and_then(|version| version.split('.').next()).unwrap_or("5");
    let (needed, theirs) = binary.needed.iter().find_map(|needed| {
        let ending = file_name(needed.name).strip_prefix("libgfortran")?;
        Some((needed.name, ending.split(['.', '-']).find(|part| part.parse::<u32>().is_ok())?))
    })?;
    (theirs != ours).then(|| {
        let symbols = binary.imports().filter(|symbol| symbol.name.contains("_gfortran_"));
        let message = format!("{path} needs {needed}, but {} has libgfortran {ours}", rules.platform);
        Finding::build_error(Code::SymbolVersion, path, message)
            .with_evidence(symbols.map(|symbol| Evidence::for_import(path, symbol)))
            .help(format!("tag the triple libgfortran{theirs}, or build with the gfortran of libgfortran{ours}"))
    })
}
