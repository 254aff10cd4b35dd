//! Checks that Windows' C runtimes (CRTs) are not mixed, in one file or across a package.

use abismith_abi::binary::{Binary, BinaryFormat, BinaryKind, WindowsToolchain};
use abismith_abi::diagnose::CLibrary;
use abismith_abi::diagnose::CrtOption;
use abismith_abi::diagnose::{Code, Finding, crt_of_dll, profile};
use abismith_platform::System;

use super::Rules;
use super::package::AuditedFile;

const HEAPS: &str = "each runtime has its own heap, locale and `FILE`";

pub(super) fn check(files: &[AuditedFile<'_>], rules: &Rules) -> Vec<Finding> {
    // If the platform does not fix the CRT, the first file that uses one decides it.
    let first_file_crt = || files.iter().find_map(|file| Some((file.path.clone(), crts(file).into_iter().next()?.1)));
    let Some((owner, ours)) = platform_crt(rules).or_else(first_file_crt) else { return Vec::new() };
    let check = |file| {
        (check_mixed_crts(file).or_else(|| check_debug_runtime(file)))
            .or_else(|| check_same_crt(file, &owner, &ours).map(|(finding, _)| finding))
            .or_else(|| check_toolchain_runtime(file, rules))
    };
    files.iter().filter_map(check).collect()
}

/// The platform's name and its CRT.
pub(super) fn platform_crt(rules: &Rules) -> Option<(String, CLibrary)> {
    let crt = match rules.platform.system() {
        System::WindowsMsvc => CLibrary::Ucrt,
        System::WindowsMingw => rules.c_library.clone()?,
        _ => return None,
    };
    Some((rules.platform.to_string(), crt))
}

/// Each CRT that the file or one of its members is built for. `/MD` is the plain UCRT.
fn crts(file: &AuditedFile<'_>) -> Vec<(String, CLibrary)> {
    let crts_of_binary = |binary: &Binary<'_>| match binary.kind {
        BinaryKind::Object => Vec::from_iter(profile(binary).c_library.map(|crt| match crt {
            CLibrary::UcrtWith(CrtOption::Dynamic) => CLibrary::Ucrt,
            other => other,
        })),
        _ => binary.needed.iter().filter_map(|needed| crt_of_dll(needed.name)).collect(),
    };
    let mut found: Vec<(String, CLibrary)> = Vec::new();
    for (member, binary) in
        file.contents.binaries().into_iter().filter(|(_, binary)| binary.format == BinaryFormat::Coff)
    {
        for crt in crts_of_binary(binary) {
            if found.iter().all(|(_, known)| *known != crt) {
                found.push((file.label(member), crt));
            }
        }
    }
    found
}

fn finding(file: &AuditedFile<'_>, message: String) -> Finding {
    Finding::build_error(Code::CrtMismatch, &file.path, message).note(HEAPS)
}

fn check_mixed_crts(file: &AuditedFile<'_>) -> Option<Finding> {
    let [(first, one), (second, other), ..] = &crts(file)[..] else { return None };
    let message = if first == second {
        format!("{first} uses both {one} and {other}")
    } else {
        format!("{first} uses {one}, but {second} uses {other}")
    };
    Some(finding(file, message).help("build all its parts for one runtime, and name no other with -l"))
}

/// Reports a file that uses a different CRT from `ours`, which is `owner`'s. Also returns the file's CRT.
pub(super) fn check_same_crt(file: &AuditedFile<'_>, owner: &str, ours: &CLibrary) -> Option<(Finding, CLibrary)> {
    let (label, theirs) = crts(file).into_iter().find(|(_, crt)| crt != ours)?;
    let finding = finding(file, format!("{label} uses {theirs}, but {owner} uses {ours}"));
    let advice = match (ours, &theirs) {
        (CLibrary::Ucrt, CLibrary::Msvcrt) | (CLibrary::Msvcrt, CLibrary::Ucrt) => {
            format!("build it for {ours}; for MinGW, `crt` under [build] chooses between the two")
        }
        _ => format!("build it for {ours}, with the platform's own compiler and its default runtime"),
    };
    Some((finding.help(advice), theirs))
}

fn check_debug_runtime(file: &AuditedFile<'_>) -> Option<Finding> {
    let is_debug =
        |dll: &str| ["ucrtbase", "vcruntime1", "msvcp1"].iter().any(|it| dll.starts_with(it)) && dll.ends_with("d.dll");
    let needed = file.linked()?.needed.iter().find(|needed| is_debug(&needed.name.to_ascii_lowercase()))?;
    let message = format!("{} needs {}, a debug runtime that only Visual Studio installs", file.path, needed.name);
    Some(finding(file, message).help("build it with /MD"))
}

/// A static library whose objects call the other toolchain's support routines.
pub(super) fn check_toolchain_runtime(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let other = match rules.platform.system() {
        System::WindowsMingw => WindowsToolchain::Msvc,
        System::WindowsMsvc => WindowsToolchain::Mingw,
        _ => return None,
    };
    let mut objects = file.contents.binaries().into_iter().filter(|(_, binary)| binary.kind == BinaryKind::Object);
    let (member, _) = objects.find(|(_, binary)| profile(binary).tied_to == Some(other))?;
    let message = format!("{} needs {other}'s own runtime, which {} lacks", file.label(member), rules.platform);
    let advice = format!("build it for {}, or use it as a DLL with a C API", rules.platform);
    Some(Finding::build_error(Code::CrtMismatch, &file.path, message).help(advice))
}
