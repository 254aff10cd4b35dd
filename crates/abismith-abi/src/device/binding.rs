//! Binds what device modules call to what kernel and device libraries define, and explains what is left over.

use std::collections::{BTreeSet, HashMap};

use super::builtin::{AddressSpace, DeviceBuiltin, identifier, without_prefix};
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
    by: &'a str,
}

struct DeviceImport<'a> {
    symbol: String,
    builtin: DeviceBuiltin,
    convention: Option<Convention>,
    /// An instruction of SPIR-V, for which we made the symbol up.
    is_rebuilt: bool,
    by: &'a str,
}

struct DeviceExports<'a> {
    /// By name, without parameters or a library's prefix.
    overloads: HashMap<&'a str, Vec<DeviceExport<'a>>>,
    /// Without one of these, builtins are the runtime's to supply.
    kernel_libraries: Vec<&'a str>,
    has_fallback_library: bool,
}

pub(super) fn check(modules: &[NamedModule], libraries: &[NamedModule], findings: &mut Findings) {
    let offers = DeviceExports::of(modules, libraries);
    for (by, module) in modules {
        let imports = module.imports.iter().map(|symbol| DeviceImport {
            symbol: symbol.name.clone(),
            builtin: DeviceBuiltin::of(&symbol.name),
            convention: symbol.convention,
            is_rebuilt: false,
            by,
        });
        let instructions = module.instructions.iter().map(|builtin| DeviceImport {
            symbol: builtin.mangled(),
            builtin: builtin.clone(),
            convention: None,
            is_rebuilt: true,
            by,
        });
        findings.extend(imports.chain(instructions).filter_map(|want| offers.explain(&want)));
    }
}

impl DeviceImport<'_> {
    fn is_builtin(&self) -> bool {
        let name = &self.builtin.name;
        self.is_rebuilt || self.builtin.is_standard() || name == "printf" || name.starts_with("__spirv_")
    }

    fn may_be_lowered(&self) -> bool {
        let name = &self.builtin.name;
        opencl::may_be_lowered(name) || name.starts_with("__spirv_") || self.is_rebuilt && name.starts_with("atom")
    }

    fn is_spelled_as(&self, offer: &DeviceExport<'_>) -> bool {
        let is_spirs = || identifier(offer.symbol) == self.builtin.name && !AddressSpace::is_named_in(offer.symbol);
        offer.symbol == self.symbol
            || self.is_rebuilt && is_spirs() && self.builtin.takes_as(&DeviceBuiltin::of(offer.symbol), false)
    }

    fn can_call(&self, offer: &DeviceExport<'_>) -> bool {
        self.convention.zip(offer.convention).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// How the offer differs from what is wanted, the deepest first.
    fn differences(&self, offer: &DeviceExport<'_>) -> Vec<(Code, &'static str)> {
        let is_respelled = AddressSpace::is_named_in(&self.symbol) != AddressSpace::is_named_in(offer.symbol);
        let all = [
            (identifier(offer.symbol) != self.builtin.name, Code::BuiltinRenamed, "name"),
            (is_respelled, Code::BuiltinAddressSpace, "address spaces"),
            (!self.can_call(offer), Code::BuiltinConvention, "calling convention"),
        ];
        all.into_iter().filter_map(|(differs, code, part)| differs.then_some((code, part))).collect()
    }

    fn evidence(&self, offer: Option<&DeviceExport<'_>>, difference: Option<String>) -> Evidence {
        let (offered, offered_by) = offer.map(|offer| (offer.symbol.to_owned(), offer.by.to_owned())).unzip();
        Evidence { offered, offered_by, ..Evidence::unmet(&self.symbol, self.by, difference) }
    }
}

impl<'a> DeviceExports<'a> {
    fn of(modules: &'a [NamedModule], libraries: &'a [NamedModule]) -> Self {
        let mut overloads: HashMap<_, Vec<_>> = HashMap::new();
        for (by, module) in modules.iter().chain(libraries) {
            for export in &module.exports {
                let offer = DeviceExport { symbol: &export.name, convention: export.convention, by };
                overloads.entry(without_prefix(identifier(&export.name))).or_default().push(offer);
            }
        }
        let kernel_libraries = libraries.iter().filter(|(_, module)| is_kernel_library(module));
        let mut names = libraries.iter().flat_map(|(_, module)| module.exported_names());
        Self {
            overloads,
            kernel_libraries: kernel_libraries.map(|(by, _)| &**by).collect(),
            has_fallback_library: names.any(|name| name.starts_with(FALLBACK)),
        }
    }

    fn explain(&self, want: &DeviceImport<'_>) -> Option<Finding> {
        let overloads = self.overloads.get(without_prefix(&want.builtin.name)).map_or(&[][..], Vec::as_slice);
        let same: Vec<_> = overloads.iter().filter(|offer| want.is_spelled_as(offer)).collect();
        if same.iter().any(|offer| want.can_call(offer)) {
            return None;
        }
        let mut finding = if want.is_builtin() && (!same.is_empty() || !self.kernel_libraries.is_empty()) {
            let alike = overloads.iter().filter(|offer| want.builtin.takes_as(&DeviceBuiltin::of(offer.symbol), false));
            let nearest = alike.min_by_key(|offer| (!want.can_call(offer), want.differences(offer).len()));
            let library = self.kernel_libraries.first().unwrap_or(&want.by);
            nearest.and_then(|offer| mismatch(want, offer)).unwrap_or_else(|| absent(want, library, overloads))
        } else if let Some(offer) = same.first() {
            mismatch(want, offer)?
        } else {
            return (!want.is_builtin()).then(|| self.undefined(want));
        };
        Some(if want.is_builtin() && want.may_be_lowered() {
            (finding.notes, finding.help) = Default::default();
            finding
                .warning()
                .note("a runtime may lower these by itself, as PoCL does with ids, barriers, printf and SPIR-V's own")
                .help("if the runtime fails to build the kernel, look here first")
        } else {
            finding
        })
    }

    fn undefined(&self, want: &DeviceImport<'_>) -> Finding {
        let (by, is_fallback) = (want.by, want.symbol.starts_with(FALLBACK));
        let finding =
            Finding::new(by, Details::Device(DeviceProblem::UndefinedImports)).showing([want.evidence(None, None)]);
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
    let builtins = || module.exported_names().filter(|symbol| DeviceBuiltin::of(symbol).is_standard());
    builtins().any(|symbol| without_prefix(identifier(symbol)) != identifier(symbol))
        || builtins().count() * 2 > module.exports.len()
}

fn mismatch(want: &DeviceImport<'_>, offer: &DeviceExport<'_>) -> Option<Finding> {
    let (library, differences) = (offer.by.to_owned(), want.differences(offer));
    let problem = match differences.first()?.0 {
        Code::BuiltinRenamed => DeviceProblem::BuiltinsRenamed { library },
        Code::BuiltinAddressSpace => DeviceProblem::AddressSpaces { library },
        _ => {
            let [caller_is_spir, library_is_spir] =
                [want.convention, offer.convention].map(|it| it == Some(Convention::SpirFunction));
            DeviceProblem::Convention { library, caller_is_spir, library_is_spir }
        }
    };
    let parts: Vec<_> = differences.iter().map(|(_, part)| *part).collect();
    let finding = Finding::new(want.by, Details::Device(problem))
        .showing([want.evidence(Some(offer), Some(format!("differs in: {}", parts.join(", "))))])
        .help("link in a wrapper for each; --renames prints the table");
    // What SPIR-V's consumer makes of an instruction is a call with spir_func.
    Some(if want.can_call(offer) && !(want.is_rebuilt && offer.convention == Some(Convention::Native)) {
        finding.allows_alias(": the types and the calling convention agree")
    } else {
        finding.needs_shim(
            "LLVM deletes a call with the wrong convention, and the native one passes small vectors as other types",
        )
    })
}

fn absent(want: &DeviceImport<'_>, library: &str, overloads: &[DeviceExport<'_>]) -> Finding {
    let elsewhere =
        overloads.iter().map(|offer| DeviceBuiltin::of(offer.symbol)).filter(|it| want.builtin.takes_as(it, true));
    let spaces: BTreeSet<AddressSpace> = elsewhere.filter_map(|builtin| builtin.spaces().next()).collect();
    let spaces: Vec<String> = spaces.iter().map(AddressSpace::to_string).collect();
    let difference = (!spaces.is_empty()).then(|| format!("defined only for pointers to: {}", spaces.join(", ")));
    Finding::new(want.by, Details::Device(DeviceProblem::BuiltinsMissing { library: library.to_owned() }))
        .showing([want.evidence(None, difference)])
        .help("use a runtime whose library has them, or compile for an older OpenCL C, such as -cl-std=CL1.2")
}
