//! The codes that findings carry.

use std::fmt;

macro_rules! codes {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        /// In the order that findings are reported: the deepest causes first.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub(crate) enum Code {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn summary(self) -> &'static str {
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
    MissingSymbol "missing-symbol" "Nothing offers the symbol, and no other cause explains why",
    NotInspected "not-inspected" "A file whose symbols cannot be read",
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
