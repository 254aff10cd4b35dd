//! `symbol-version`: a version that the library lacks, or lacks for this symbol.

use std::rc::Rc;

use abismith_platform::DottedVersion;

use super::SymbolPair;
use crate::diagnose::details::DefinedVersions;
use crate::diagnose::details::Details;
use crate::diagnose::details::Mismatch;
use crate::diagnose::load::Process;
use crate::diagnose::runtime::Libc;
use crate::diagnose::unit::{SymbolInUnit, Unit};
use crate::diagnose::{Finding, Findings};

pub(in crate::diagnose) const REASON: &str = "a new version marks a change in behaviour or layout";

/// Reports the versions that `unit` requires and its libraries do not define, and returns them.
pub(in crate::diagnose) fn check_needs<'a>(
    unit: &Rc<Unit<'a>>,
    process: &Process<'a>,
    findings: &mut Findings,
) -> Vec<&'a str> {
    let mut all = Vec::new();
    for needed in unit.binary.needed.iter().filter(|_| process.libc != Some(Libc::Musl)) {
        let Some(library) = process.library(needed.name) else { continue };
        let defined = &library.binary.versions;
        let mut lacking: Vec<&str> = needed.versions.iter().copied().filter(|it| !defined.contains(it)).collect();
        lacking.sort_by_key(|version| std::cmp::Reverse(split(version).1));
        let Some(&highest) = lacking.first() else { continue };
        let (user, file) = (&unit.file, &library.file);
        let newest = defined.iter().filter(|it| split(it).0 == split(highest).0).max_by_key(|it| split(it).1);
        let has = match newest {
            Some(newest) if split(newest).1 < split(highest).1 => DefinedVersions::UpTo((*newest).to_owned()),
            _ if defined.is_empty() => DefinedVersions::None,
            _ => DefinedVersions::Others,
        };
        let needing_imports = lacking.iter().flat_map(|version| {
            let has_version =
                move |symbol: &&crate::binary::Symbol<'_>| symbol.version.is_some_and(|it| it.name == *version);
            unit.binary.imports().filter(|symbol| symbol.library == Some(needed.name)).filter(has_version)
        });
        let evidence = needing_imports.map(|symbol| {
            let definition =
                library.exports_named(symbol.name).last().map(|definition| SymbolInUnit::new(library, definition));
            SymbolInUnit::new(unit, symbol).evidence(definition.as_ref())
        });
        let finding = Finding::new(
            user,
            Details::VersionNotDefined { library: file.clone(), version: highest.to_owned(), defined: has },
        )
        .needs_rebuild(REASON)
        .help(format!("rebuild {user} against this {}, or use one that has {highest}", needed.name));
        // If a library defines no versions, the loader only warns. If it needs no versions either, the loader aborts.
        let needs_versions = library.binary.imports().any(|symbol| symbol.version.is_some());
        let finding = finding.with_evidence(evidence);
        findings.add(if defined.is_empty() && needs_versions { finding.warning() } else { finding });
        all.extend(lacking.into_iter().filter(|_| !defined.is_empty()));
    }
    all
}

/// The family and the number of a version such as `GLIBC_2.17`.
pub fn split(version: &str) -> (&str, Option<DottedVersion>) {
    // The version that marks packed relocations has no number. It was added in glibc 2.36.
    let version = if version == "GLIBC_ABI_DT_RELR" { "GLIBC_2.36" } else { version };
    version.rsplit_once('_').map_or((version, None), |(family, number)| (family, number.parse().ok()))
}

pub(super) fn explain(pair: SymbolPair<'_, '_>) -> Option<Finding> {
    let (user, library) = pair.files();
    let mismatch = match (pair.reference.symbol.version, pair.definition.symbol.version) {
        _ if !pair.definition.is_exported() => return None,
        (Some(wanted), offered) if offered.is_none_or(|offered| offered.name != wanted.name) => {
            Mismatch::SymbolVersion { wanted: wanted.name.to_owned() }
        }
        (None, Some(offered)) if !offered.is_default => Mismatch::OnlyOldVersions,
        _ => return None,
    };
    Some(
        pair.finding(mismatch)
            .needs_rebuild(REASON)
            .help(format!("rebuild {user} with the headers that belong to {library}")),
    )
}
