//! Resolves the calls in device modules against kernel and device libraries, and explains those left undefined.

use std::collections::{BTreeSet, HashMap};

use super::builtin::{AddressSpace, DeviceBuiltin, SpaceMatch, identifier, without_prefix};
use super::module::{Convention, Module, opencl};
use crate::diagnose::details::Details;
use crate::diagnose::details::DeviceProblem;
use crate::diagnose::{Code, Evidence, Finding, Findings};

/// The start of the names in Intel's fallback libraries, which its runtime links in by itself.
const FALLBACK: &str = "__devicelib_";

/// A module, and the file that findings name for it.
pub(super) type NamedModule = (String, Module);

#[derive(Clone, Copy)]
struct DeviceExport<'a> {
    symbol: &'a str,
    convention: Option<Convention>,
    file: &'a str,
}

struct DeviceImport<'a> {
    symbol: String,
    builtin: DeviceBuiltin,
    convention: Option<Convention>,
    /// Whether this is a SPIR-V instruction, whose symbol is synthesised because the module has none.
    is_synthesised: bool,
    file: &'a str,
}

struct DeviceExports<'a> {
    /// By name, without parameters or a library's prefix.
    overloads: HashMap<&'a str, Vec<DeviceExport<'a>>>,
    /// If there is no kernel library, the runtime is expected to supply the builtins.
    kernel_libraries: Vec<&'a str>,
    has_fallback_library: bool,
}

pub(super) fn check(modules: &[NamedModule], libraries: &[NamedModule], findings: &mut Findings) {
    let exports = DeviceExports::new(modules, libraries);
    for (file, module) in modules {
        let imports = module.imports.iter().map(|symbol| DeviceImport {
            symbol: symbol.name.clone(),
            builtin: DeviceBuiltin::from_symbol(&symbol.name),
            convention: symbol.convention,
            is_synthesised: false,
            file,
        });
        let instructions = module.instructions.iter().map(|builtin| DeviceImport {
            symbol: builtin.mangled(),
            builtin: builtin.clone(),
            convention: None,
            is_synthesised: true,
            file,
        });
        findings.extend(imports.chain(instructions).filter_map(|import| exports.explain(&import)));
    }
}

impl DeviceImport<'_> {
    fn is_builtin(&self) -> bool {
        let name = &self.builtin.name;
        self.is_synthesised || self.builtin.is_standard() || name == "printf" || name.starts_with("__spirv_")
    }

    fn may_be_lowered(&self) -> bool {
        let name = &self.builtin.name;
        opencl::may_be_lowered(name) || name.starts_with("__spirv_") || self.is_synthesised && name.starts_with("atom")
    }

    fn is_spelled_as(&self, export: &DeviceExport<'_>) -> bool {
        let has_spir_spelling =
            || identifier(export.symbol) == self.builtin.name && !AddressSpace::is_named_in(export.symbol);
        export.symbol == self.symbol
            || self.is_synthesised
                && has_spir_spelling()
                && self.builtin.parameters_match(&DeviceBuiltin::from_symbol(export.symbol), SpaceMatch::Exact)
    }

    fn can_call(&self, export: &DeviceExport<'_>) -> bool {
        self.convention.zip(export.convention).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// How the definition differs from this import, the most fundamental difference first.
    fn differences(&self, export: &DeviceExport<'_>) -> Vec<(Code, &'static str)> {
        let is_respelled = AddressSpace::is_named_in(&self.symbol) != AddressSpace::is_named_in(export.symbol);
        let all = [
            (identifier(export.symbol) != self.builtin.name, Code::BuiltinRenamed, "name"),
            (is_respelled, Code::BuiltinAddressSpace, "address spaces"),
            (!self.can_call(export), Code::BuiltinConvention, "calling convention"),
        ];
        all.into_iter().filter_map(|(differs, code, part)| differs.then_some((code, part))).collect()
    }

    fn evidence(&self, export: Option<&DeviceExport<'_>>, difference: Option<String>) -> Evidence {
        let (offered, offered_by) = export.map(|export| (export.symbol.to_owned(), export.file.to_owned())).unzip();
        Evidence { offered, offered_by, ..Evidence::unresolved(&self.symbol, self.file, difference) }
    }
}

impl<'a> DeviceExports<'a> {
    fn new(modules: &'a [NamedModule], libraries: &'a [NamedModule]) -> Self {
        let mut overloads: HashMap<_, Vec<_>> = HashMap::new();
        for (file, module) in modules.iter().chain(libraries) {
            for export in &module.exports {
                let overload = DeviceExport { symbol: &export.name, convention: export.convention, file };
                overloads.entry(without_prefix(identifier(&export.name))).or_default().push(overload);
            }
        }
        let kernel_libraries = libraries.iter().filter(|(_, module)| is_kernel_library(module));
        let mut names = libraries.iter().flat_map(|(_, module)| module.exported_names());
        Self {
            overloads,
            kernel_libraries: kernel_libraries.map(|(file, _)| &**file).collect(),
            has_fallback_library: names.any(|name| name.starts_with(FALLBACK)),
        }
    }

    fn explain(&self, import: &DeviceImport<'_>) -> Option<Finding> {
        let overloads = self.overloads.get(without_prefix(&import.builtin.name)).map_or(&[][..], Vec::as_slice);
        let same: Vec<_> = overloads.iter().filter(|export| import.is_spelled_as(export)).collect();
        if same.iter().any(|export| import.can_call(export)) {
            return None;
        }
        let mut finding = if import.is_builtin() && (!same.is_empty() || !self.kernel_libraries.is_empty()) {
            let alike = overloads.iter().filter(|export| {
                import.builtin.parameters_match(&DeviceBuiltin::from_symbol(export.symbol), SpaceMatch::Exact)
            });
            let nearest = alike.min_by_key(|export| (!import.can_call(export), import.differences(export).len()));
            let library = self.kernel_libraries.first().unwrap_or(&import.file);
            nearest
                .and_then(|export| mismatch(import, export))
                .unwrap_or_else(|| missing_builtin(import, library, overloads))
        } else if let Some(export) = same.first() {
            mismatch(import, export)?
        } else {
            return (!import.is_builtin()).then(|| self.undefined(import));
        };
        Some(if import.is_builtin() && import.may_be_lowered() {
            (finding.notes, finding.help) = Default::default();
            finding
                .warning()
                .note("a runtime may lower these by itself, as PoCL does with ids, barriers, printf and SPIR-V's own")
                .help("if the runtime fails to build the kernel, look here first")
        } else {
            finding
        })
    }

    fn undefined(&self, import: &DeviceImport<'_>) -> Finding {
        let (file, is_fallback) = (import.file, import.symbol.starts_with(FALLBACK));
        let finding = Finding::new(file, Details::Device(DeviceProblem::UndefinedImports))
            .with_evidence([import.evidence(None, None)]);
        if is_fallback && !self.has_fallback_library {
            let note = "Intel's runtime may supply these; to be sure, give its libsycl-fallback-*.spv with --against";
            return finding.warning().note(note);
        }
        finding.option_help(
            "give the device library that defines it with --against, and link it into the kernel's program",
        )
    }
}

/// A program's own library may have a `clamp` among its functions, but not under a runtime's prefix.
fn is_kernel_library(module: &Module) -> bool {
    let builtins = || module.exported_names().filter(|symbol| DeviceBuiltin::from_symbol(symbol).is_standard());
    builtins().any(|symbol| without_prefix(identifier(symbol)) != identifier(symbol))
        || builtins().count() * 2 > module.exports.len()
}

fn mismatch(import: &DeviceImport<'_>, export: &DeviceExport<'_>) -> Option<Finding> {
    let (library, differences) = (export.file.to_owned(), import.differences(export));
    let problem = match differences.first()?.0 {
        Code::BuiltinRenamed => DeviceProblem::BuiltinsRenamed { library },
        Code::BuiltinAddressSpace => DeviceProblem::AddressSpaces { library },
        _ => {
            let [caller_is_spir, library_is_spir] =
                [import.convention, export.convention].map(|it| it == Some(Convention::SpirFunction));
            DeviceProblem::Convention { library, caller_is_spir, library_is_spir }
        }
    };
    let parts: Vec<_> = differences.iter().map(|(_, part)| *part).collect();
    let finding = Finding::new(import.file, Details::Device(problem))
        .with_evidence([import.evidence(Some(export), Some(format!("differs in: {}", parts.join(", "))))])
        .help("link in a wrapper for each; --renames prints the table");
    // A SPIR-V consumer translates an instruction into a call with the spir_func convention.
    Some(if import.can_call(export) && !(import.is_synthesised && export.convention == Some(Convention::Native)) {
        finding.allows_alias(": the types and the calling convention agree")
    } else {
        finding.needs_shim(
            "LLVM deletes a call with the wrong convention, and the native one passes small vectors as other types",
        )
    })
}

fn missing_builtin(import: &DeviceImport<'_>, library: &str, overloads: &[DeviceExport<'_>]) -> Finding {
    let in_other_spaces = overloads
        .iter()
        .map(|export| DeviceBuiltin::from_symbol(export.symbol))
        .filter(|it| import.builtin.parameters_match(it, SpaceMatch::AnySpace));
    let spaces: BTreeSet<AddressSpace> = in_other_spaces.filter_map(|builtin| builtin.spaces().next()).collect();
    let spaces: Vec<String> = spaces.iter().map(AddressSpace::to_string).collect();
    let difference = (!spaces.is_empty()).then(|| format!("defined only for pointers to: {}", spaces.join(", ")));
    Finding::new(import.file, Details::Device(DeviceProblem::BuiltinsMissing { library: library.to_owned() }))
        .with_evidence([import.evidence(None, difference)])
        .help("use a runtime whose library has them, or compile for an older OpenCL C, such as -cl-std=CL1.2")
}
