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
    FormatMismatch "format-mismatch" "Another object format, or another compiler's LTO objects",
    ArchMismatch "arch-mismatch" "Another CPU, word size, float ABI or Apple platform",
    LibcMismatch "libc-mismatch" "glibc against musl",
    CxxAbiMismatch "cxx-abi-mismatch" "Itanium against Microsoft C++, or two models of exceptions",
    CrtMismatch "crt-mismatch" "Two Windows C runtimes, or objects that record conflicting settings",
    CxxStdlibMismatch "cxx-stdlib-mismatch" "Two C++ standard libraries, or MinGW's two thread models",
    Cxx11StringAbi "cxx11-string-abi" "libstdc++'s old against its new string and list",
    ArchiveIndex "archive-index" "A static library whose index does not list its members' symbols",
    MissingLibrary "missing-library" "A needed library or a default library is not found",
    SymbolVersion "symbol-version" "A symbol version that the library lacks",
    ExternCMismatch "extern-c-mismatch" "A C name on one side and a C++ name on the other",
    CallingConvention "calling-convention" "One function under two calling conventions",
    DllimportMismatch "dllimport-mismatch" "dllimport against a static library, or DLL data without it",
    InlineNamespace "inline-namespace" "A versioned namespace or ABI tag that differs",
    SignatureMismatch "signature-mismatch" "The same name with other types",
    NameDecoration "name-decoration" "Underscores, ILP64 marks or version suffixes on a C name",
    RttiMismatch "rtti-mismatch" "A class from a library that was built without RTTI",
    SymbolHidden "symbol-hidden" "Defined, but not exported",
    DuplicateSymbol "duplicate-symbol" "Two strong definitions",
    BuiltinRenamed "builtin-renamed" "A kernel library has a builtin under another name",
    BuiltinAddressSpace "builtin-address-space" "A builtin's address spaces are mangled in another way",
    BuiltinConvention "builtin-convention" "A device function under spir_func on one side only",
    BuiltinMissing "builtin-missing" "A kernel library lacks a builtin",
    MissingSymbol "missing-symbol" "Nothing offers the symbol, and no other cause explains why",
    OsVersion "os-version" "A binary needs a newer system than the platform's oldest",
    DllExports "dll-exports" "A DLL that exports nothing",
    MissingImportLibrary "missing-import-library" "A DLL with no import library",
    CxxExport "cxx-export" "A library that should export only C has C++ names",
    UntestedStdType "untested-std-type" "A standard type without Microsoft's layout crosses a DLL's boundary",
    InstructionSet "instruction-set" "x86 instructions beyond the platform's level",
    DeviceNotRegistered "device-not-registered" "Kernels were linked by a plain compiler, so no image is registered",
    DeviceImageMissing "device-image-missing" "A backend, a target or a kernel has no device image",
    DeviceImageShadowed "device-image-shadowed" "An ahead-of-time image is handed to a runtime that cannot run it",
    DeviceImageOrder "device-image-order" "CUDA's image is not the first, which runtimes of 2020 assume",
    DeviceExportMissing "device-export-missing" "A device library lacks a declared export",
    DeviceSourceClash "device-source-clash" "Two files of a device library define one private name",
    MissingProduct "missing-product" "A declared product is not installed",
    MissingLicense "missing-license" "A package with no licence file",
    BuildPath "build-path" "A path of the build is left in a file",
    SearchPath "search-path" "A library is in the package, but the loader is not led to it",
    BrokenLink "broken-link" "A symbolic link dangles or leaves the prefix",
    CaseCollision "case-collision" "Two names differ only by case",
    ReservedName "reserved-name" "A file name that Windows cannot hold",
    FileConflict "file-conflict" "A package and its dependency have different files at one path",
    InexactPatch "inexact-patch" "A patch applied with fuzz, or at other lines than it names",
    UnusedDependency "unused-dependency" "A dependency or a needed library of which no symbol is used",
    UnusedAllowance "unused-allowance" "An allowance that matches no finding",
    NotInspected "not-inspected" "A file whose symbols cannot be read",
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
