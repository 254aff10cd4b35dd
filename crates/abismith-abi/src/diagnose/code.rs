//! The codes that findings carry.

use std::fmt;

macro_rules! codes {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        /// The kind of cause that a finding names. It serializes and displays as its [name](Self::name).
        ///
        /// Findings are reported in this order, which puts the most fundamental causes first.
        #[non_exhaustive]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Code {
            $(#[doc = $summary] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name that output uses, such as `missing-symbol`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The cause, in a few words.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }
        }
    };
}

codes! {
    FormatMismatch "format-mismatch" "A file has a different object format, or holds a different compiler's LTO code",
    ArchMismatch "arch-mismatch" "A file is for a different CPU, word size, float ABI or Apple platform",
    LibcMismatch "libc-mismatch" "One file needs glibc and another needs musl",
    CxxAbiMismatch "cxx-abi-mismatch" "Two files use different C++ ABIs (Itanium and Microsoft) or exception models",
    CrtMismatch "crt-mismatch" "Two Windows C runtimes are mixed, or objects record conflicting settings",
    CxxStdlibMismatch "cxx-stdlib-mismatch" "Two C++ standard libraries, or MinGW's two thread models, are mixed",
    Cxx11StringAbi "cxx11-string-abi" "One file uses libstdc++'s old string and list, and another uses the new ones",
    CxxDebugMode "cxx-debug-mode" "Only one side uses the containers of libstdc++'s debug mode",
    ArchiveIndex "archive-index" "A static library's index does not list its members' symbols",
    NotPic "not-pic" "Code is not position-independent enough for the output",
    LinkOrder "link-order" "A library comes before what uses it, or a cycle of libraries lacks a group",
    LibraryShadowed "library-shadowed" "A library of the same name is found first, and a later one would have served",
    SystemLibrary "system-library" "A symbol is in a library of the system or the compiler that the link does not name",
    MissingLibrary "missing-library" "A needed library or a default library is not found",
    SymbolVersion "symbol-version" "A file needs a symbol version that the library lacks",
    ExternCMismatch "extern-c-mismatch" "One side uses a C name and the other uses a C++ name",
    CallingConvention "calling-convention" "The caller and the definition use different calling conventions",
    DllimportMismatch "dllimport-mismatch" "dllimport is used with a static library, or a DLL's data is used without it",
    InlineNamespace "inline-namespace" "The two sides use different versioned namespaces or ABI tags",
    SignatureMismatch "signature-mismatch" "The two sides give the same name different types",
    LayoutMismatch "layout-mismatch" "A symbol binds, but the two sides disagree on a type or a signature",
    NameDecoration "name-decoration" "A C name differs in its underscores, ILP64 suffix or version suffix",
    RttiMismatch "rtti-mismatch" "Type information is needed from a library that was built without RTTI",
    SymbolHidden "symbol-hidden" "A symbol is defined but not exported",
    DuplicateSymbol "duplicate-symbol" "A symbol has two strong definitions",
    BuiltinRenamed "builtin-renamed" "A kernel library has a builtin under a different name",
    BuiltinAddressSpace "builtin-address-space" "The two sides mangle a builtin's address spaces differently",
    BuiltinConvention "builtin-convention" "Only one side uses the spir_func convention for a device function",
    BuiltinMissing "builtin-missing" "A kernel library lacks a builtin",
    MissingSymbol "missing-symbol" "Nothing defines the symbol, and no other cause explains why",
    RuntimeTooOld "runtime-too-old" "A Visual C++ runtime is older than the toolset that built its user",
    ExecutableStack "executable-stack" "A library asks for an executable stack, which glibc 2.41 refuses to dlopen",
    StaticTls "static-tls" "A library that is loaded late has initial-exec thread-local storage",
    PageAlignment "page-alignment" "Segments are aligned below the page sizes that the CPU's systems use",
    DuplicateRuntime "duplicate-runtime" "One process gets two OpenMP runtimes",
    SymbolClash "symbol-clash" "Two libraries define one name, and one's own calls bind to the other's",
    PythonModule "python-module" "The Python that a wheel is tagged for cannot import one of its modules",
    OsVersion "os-version" "A binary needs a newer system than the oldest that the platform supports",
    DllExports "dll-exports" "A DLL exports nothing",
    MissingImportLibrary "missing-import-library" "A DLL has no import library",
    CxxExport "cxx-export" "A library that should export only C names exports C++ names",
    UntestedStdType "untested-std-type" "A standard type without Microsoft's layout crosses a DLL's boundary",
    InstructionSet "instruction-set" "A binary uses x86 instructions beyond the platform's level",
    DeviceNotRegistered "device-not-registered" "Kernels were linked by a plain compiler, so no image is registered",
    DeviceImageMissing "device-image-missing" "A backend, a target or a kernel has no device image",
    DeviceImageShadowed "device-image-shadowed" "An ahead-of-time image is handed to a runtime that cannot run it",
    DeviceImageOrder "device-image-order" "CUDA's image is not first, but runtimes from 2020 assume that it is",
    DeviceExportMissing "device-export-missing" "A device library lacks a declared export",
    DeviceSourceClash "device-source-clash" "Two files of a device library define the same private name",
    MissingProduct "missing-product" "A declared product is not installed",
    MissingLicense "missing-license" "A package has no licence file",
    BuildPath "build-path" "A file contains a path from the build",
    SearchPath "search-path" "A library is in the package, but not on the loader's search path",
    BrokenLink "broken-link" "A symbolic link dangles or points outside the prefix",
    CaseCollision "case-collision" "Two names differ only by case",
    ReservedName "reserved-name" "A file name is not valid on Windows",
    FileConflict "file-conflict" "A package and its dependency have different files at the same path",
    InexactPatch "inexact-patch" "A patch applied with fuzz or at an offset",
    UnusedDependency "unused-dependency" "No symbol of a dependency or a needed library is used",
    UnusedAllowance "unused-allowance" "An allowance matches no finding",
    NotInspected "not-inspected" "A file's symbols cannot be read",
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for Code {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Code".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "enum": Self::ALL })
    }
}
