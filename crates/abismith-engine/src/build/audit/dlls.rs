//! Checks that each DLL has exports, and an import library that callers can link.

use std::collections::HashSet;

use abismith_abi::binary::{BinaryFormat, BinaryKind};
use abismith_abi::diagnose::{Code, Finding};
use abismith_abi::file_names::{file_name, folder_of};

use super::Rules;
use super::package::AuditedFile;

pub(super) fn check(files: &[AuditedFile<'_>], rules: &Rules) -> Vec<Finding> {
    let imports = files.iter().flat_map(AuditedFile::binaries).filter(|binary| binary.kind == BinaryKind::Import);
    let importable: HashSet<String> = imports.filter_map(|binary| binary.soname).map(str::to_lowercase).collect();
    let check = |file: &AuditedFile<'_>| {
        if file.linked().is_none() && folder_of(&file.path) == "bin" && file.path.to_lowercase().ends_with(".dll") {
            let message = format!("{} is an archive or an object, and so exports nothing to a loader", file.path);
            let advice = "if it is an import library, it may have been written over the DLL: name it lib/NAME.dll.a";
            return Some(Finding::build_error(Code::DllExports, &file.path, message).help(advice).warning());
        }
        let dll = file
            .linked()
            .filter(|binary| (binary.format, binary.kind) == (BinaryFormat::Coff, BinaryKind::SharedLibrary))?;
        let (path, name) = (&file.path, file_name(&file.path).to_lowercase());
        // A DLL in any other folder, or with a different extension, is a plug-in that nothing links.
        let is_for_linking = matches!(folder_of(path), "" | "bin" | "lib") && name.ends_with(".dll");
        if dll.exports().next().is_none() {
            let finding = Finding::build_error(Code::DllExports, path, format!("{path} exports nothing"))
                .help("mark its functions __declspec(dllexport), or list them in a .def file")
                .help("with CMake, set the option CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS");
            return Some(finding);
        }
        // A link to a DLL is packed as a copy, whose users link the original.
        let is_linkable = |other: &AuditedFile<'_>| {
            importable.contains(&file_name(&other.path).to_lowercase())
                && other.linked().is_some_and(|it| it.data == dll.data)
        };
        (is_for_linking && !rules.links_dlls_directly && !files.iter().any(is_linkable)).then(|| {
            Finding::build_error(Code::MissingImportLibrary, path, format!("{path} has no import library")).help(
                "install one in $prefix/lib: -Wl,--out-implib,FILE writes it for MinGW, and -Wl,/implib:FILE for MSVC",
            )
        })
    };
    files.iter().filter_map(check).collect()
}
