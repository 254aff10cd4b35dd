//! `missing-library`: a library that an object asks the linker for.

use std::rc::Rc;

use crate::binary::{BinaryFormat, WindowsToolchain};
use crate::diagnose::details::Details;
use crate::diagnose::runtime::{is_default_library, is_msvc_library, is_windows_sdk_library};
use crate::diagnose::unit::{UndefinedReference, Unit};
use crate::diagnose::{Code, Finding, Findings};

pub(in crate::diagnose) fn stem(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_ascii_lowercase();
    name.strip_suffix(".lib").unwrap_or(&name).to_owned()
}

pub(in crate::diagnose) fn is_named(file_name: &str, wanted_stem: &str) -> bool {
    let file_name = file_name.to_ascii_lowercase();
    let names = [Some(file_name.as_str()), file_name.strip_prefix("lib")];
    names
        .iter()
        .flatten()
        .any(|name| name.strip_prefix(wanted_stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// Whether this is a Windows SDK library that may define undefined symbols. `uuid` does not count, because nearly every
/// object asks for it.
pub(in crate::diagnose) fn is_windows_sdk(name: &str) -> bool {
    is_windows_sdk_library(&stem(name)) && stem(name) != "uuid"
}

/// Reports the `absent` libraries that the toolchain does not have. Returns whether they account for `unexplained`.
pub(in crate::diagnose) fn report(
    absent: &[(Rc<Unit<'_>>, &str)],
    toolchain: Option<WindowsToolchain>,
    unexplained: &[UndefinedReference<'_>],
    findings: &mut Findings,
) -> bool {
    let is_mingw = toolchain == Some(WindowsToolchain::Mingw);
    let mut is_blamed = false;
    for (unit, name) in absent {
        let (file, stem, format) = (&unit.file, stem(name), unit.binary.format);
        if format == BinaryFormat::Coff && is_msvc_library(&stem) {
            // If a mismatch between the two toolchains was already reported, this has the same cause.
            if is_mingw && !findings.has_error(&[Code::CrtMismatch, Code::CxxAbiMismatch]) {
                let asked =
                    absent.iter().filter(|(other, name)| other.file == *file && is_msvc_library(&self::stem(name)));
                let names = asked.map(|(_, name)| (*name).to_owned()).collect();
                let finding = Finding::new(file, Details::MicrosoftDefaultLibraries { names })
                    .note("lld fails on this; GNU ld ignores the request");
                findings.add(finding.help(format!("rebuild {file} with /Zl, or make it a DLL with a C API")));
            }
        } else if !is_default_library(&stem) && (format != BinaryFormat::Coff || !is_windows_sdk_library(&stem)) {
            let mut finding = Finding::new(file, Details::DefaultLibraryNotFound { name: (*name).to_owned() })
                .option_help("give it with --against, or its folder with -L");
            if is_mingw || format == BinaryFormat::Elf {
                finding = finding.note("lld fails on this; GNU ld ignores the request");
            }
            let blamed = unexplained.iter().filter(|_| !is_blamed).map(|reference| reference.evidence(None));
            // Apple's linker ignores a library that it cannot find, unless that leaves symbols undefined.
            let finding = finding.with_evidence(blamed);
            let may_link = format == BinaryFormat::MachO && unexplained.is_empty();
            findings.add(if may_link { finding.warning() } else { finding });
            is_blamed = true;
        }
    }
    is_blamed
}
