//! Checks that every binary and archive member matches the platform's format, CPU, float ABI, system and C library.

use abismith_abi::binary::{Binary, Contents, Cpu, Os};
use abismith_abi::diagnose::CLibrary;
use abismith_abi::diagnose::{Code, Finding, libc_needed};
use abismith_platform::{DottedVersion, System};

use super::Rules;
use super::package::AuditedFile;

/// ELF's numbers for NVIDIA's, Intel's and AMD's GPUs, and for eBPF. A driver loads such code, whatever the CPU.
const DEVICES: [u32; 4] = [190, 205, 224, 247];

pub(super) fn check_target(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let slices = match &file.contents {
        Contents::Universal(slices) => &slices[..],
        single => std::slice::from_ref(single),
    };
    if rules.platform.is_any() {
        let message = format!("{} holds machine code, but the package is for any platform", file.path);
        let finding = Finding::build_error(Code::ArchMismatch, &file.path, message);
        return file.binaries().next().map(|_| finding.help("do not install it, or remove `any-platform`"));
    }
    // One slice that fits is enough.
    let mismatches: Vec<Finding> = slices.iter().map(|slice| check_slice(file, slice, rules)).collect::<Option<_>>()?;
    mismatches.into_iter().next()
}

fn check_slice(file: &AuditedFile<'_>, slice: &Contents<'_>, rules: &Rules) -> Option<Finding> {
    let binaries = slice.binaries().into_iter();
    let mut mismatches = binaries.filter_map(|(member, binary)| Some((member, mismatch(binary, rules)?)));
    let (member, (code, theirs, ours)) = mismatches.next()?;
    let message = format!("{} is {theirs}, but {} is {ours}", file.label(member), rules.platform);
    let finding = Finding::build_error(code, &file.path, message)
        .help(format!("build it with the compiler for {}, which a script has as $CC", rules.platform));
    Some(match mismatches.count() {
        0 => finding,
        others => finding.note(format!("{others} more of its members do not fit either")),
    })
}

/// For a mismatch, returns the finding's code and descriptions of the binary and of the platform.
fn mismatch(binary: &Binary<'_>, rules: &Rules) -> Option<(Code, String, String)> {
    let (ours, theirs) = (rules.target(), &binary.target);
    if theirs.cpu == Cpu::Any || matches!(theirs.cpu, Cpu::Other(number) if DEVICES.contains(&number)) {
        return None;
    }
    if binary.format != rules.format() {
        return Some((Code::FormatMismatch, binary.format.to_string(), rules.format().to_string()));
    }
    let is_newer_arm = matches!((theirs.cpu, ours.cpu), (Cpu::Arm(Some(a)), Cpu::Arm(Some(b))) if a > b);
    if is_newer_arm || !ours.mixes_with(theirs) {
        return Some((Code::ArchMismatch, format!("for {theirs}"), ours.to_string()));
    }
    if let Some((theirs, ours)) = theirs.os.zip(ours.os).filter(|(theirs, ours)| theirs != ours) {
        return Some((Code::ArchMismatch, format!("for {theirs}"), ours.to_string()));
    }
    let (libc, system) = (libc_needed(binary)?, rules.platform.system());
    let name = if system.is_linux() { system.c_library().to_owned() } else { ours.os?.to_string() };
    let fits = match (&libc, system) {
        (_, System::LinuxGlibc) => libc == CLibrary::Glibc,
        (CLibrary::Musl, System::LinuxMusl) => true,
        // A `libc.so` with no version is also what some BSDs' linkers record.
        (CLibrary::Musl, _) => binary.interpreter.is_none(),
        _ => false,
    };
    (!fits).then(|| (Code::LibcMismatch, format!("for {libc}"), format!("for {name}")))
}

pub(super) fn check_os_version(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let (floor, ours) = (rules.os_version.as_ref()?, rules.target());
    let numbers = |version: &DottedVersion| [0, 1, 2].map(|index| version.part(index));
    let binaries = file.contents.binaries().into_iter().filter(|(_, binary)| binary.target.mixes_with(&ours));
    let stated = binaries.filter_map(|(member, binary)| Some((binary.target.os_version.as_ref()?, member)));
    let (needed, member) = stated.max().filter(|(needed, _)| numbers(needed) > numbers(floor))?;
    let (os, label) = (ours.os?, file.label(member));
    let message = format!("{label} needs {os} {needed}, but {} starts at {os} {floor}", rules.platform);
    Some(Finding::build_error(Code::OsVersion, &file.path, message).help(match os {
        Os::Apple(_) => "take -mmacosx-version-min or CMAKE_OSX_DEPLOYMENT_TARGET out of the build",
        _ => "leave the system's version to the toolchain",
    }))
}
