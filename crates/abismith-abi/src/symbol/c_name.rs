//! What object formats, calling conventions and build options add to a C name.

use super::CallingConvention;

/// Takes off the prefix of an import address table entry, and says whether there was one.
pub fn strip_import(symbol: &str) -> (&str, bool) {
    symbol.strip_prefix("__imp_").map_or((symbol, false), |rest| (rest, true))
}

/// Whether a symbol table puts an underscore before C names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prefixing {
    /// ELF, 64-bit COFF, and the export table of any DLL.
    None,
    /// Mach-O and i686 COFF.
    Underscore,
}

/// A C symbol, taken apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CName<'a> {
    /// The name as the source has it.
    pub identifier: &'a str,
    pub is_import: bool,
    /// `Cdecl` where there is no decoration.
    pub convention: CallingConvention,
    pub argument_bytes: Option<u32>,
}

/// How an offered C name differs from the wanted one. Each suffix is empty on a side that has none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CNameDifference {
    Same,
    /// Only in `__imp_`.
    Import,
    CallingConvention {
        wanted: CallingConvention,
        offered: CallingConvention,
    },
    /// The same convention, but a different total size of parameters.
    ArgumentBytes {
        wanted: u32,
        offered: u32,
    },
    LeadingUnderscore,
    /// Trailing underscores or capitals, as Fortran compilers differ on them.
    Fortran,
    /// The suffix of a build with 64-bit integers: `64_`, `_64`, `_64_` or `$ILP64`.
    Ilp64 {
        wanted: bool,
        offered: bool,
    },
    /// A suffix such as ICU's `_74`.
    VersionSuffix {
        wanted: String,
        offered: String,
    },
    Unrelated,
}

impl<'a> CName<'a> {
    pub fn parse(symbol: &'a str, prefixing: Prefixing) -> Self {
        let (symbol, is_import) = strip_import(symbol);
        let sized = symbol.rsplit_once('@').and_then(|(name, bytes)| Some((name, bytes.parse().ok()?)));
        let (name, argument_bytes) = sized.map_or((symbol, None), |(name, bytes)| (name, Some(bytes)));
        let unprefixed = name.strip_prefix('_').filter(|_| prefixing == Prefixing::Underscore).unwrap_or(name);
        let regcall = ["__regcall3__", "__regcall4__"].iter().find_map(|prefix| unprefixed.strip_prefix(prefix));
        let (identifier, convention) = match (sized, name.strip_suffix('@'), name.strip_prefix('@')) {
            (None, ..) => regcall.map_or((unprefixed, CallingConvention::Cdecl), |it| (it, CallingConvention::Regcall)),
            (_, Some(name), _) => (name, CallingConvention::Vectorcall),
            (_, _, Some(name)) => (name, CallingConvention::Fastcall),
            _ => (unprefixed, CallingConvention::Stdcall),
        };
        Self { identifier, is_import, convention, argument_bytes }
    }

    /// For an index: names with different keys are always unrelated.
    pub fn key(&self) -> String {
        let is_decoration = |c: char| c == '_' || c.is_ascii_digit();
        Suffixed::new(self.identifier).stem.trim_start_matches('_').trim_end_matches(is_decoration).to_ascii_lowercase()
    }

    /// How `offered` differs from this, the wanted name.
    pub fn difference(&self, offered: &CName<'_>) -> CNameDifference {
        if self.identifier != offered.identifier {
            return spelling_difference(self.identifier, offered.identifier);
        }
        match self.argument_bytes.zip(offered.argument_bytes) {
            _ if self.convention != offered.convention => {
                CNameDifference::CallingConvention { wanted: self.convention, offered: offered.convention }
            }
            Some((wanted, offered)) if wanted != offered => CNameDifference::ArgumentBytes { wanted, offered },
            _ if self.is_import != offered.is_import => CNameDifference::Import,
            _ => CNameDifference::Same,
        }
    }
}

fn spelling_difference(wanted: &str, offered: &str) -> CNameDifference {
    if wanted.strip_prefix('_') == Some(offered) || offered.strip_prefix('_') == Some(wanted) {
        return CNameDifference::LeadingUnderscore;
    }
    let (a, b) = (Suffixed::new(wanted), Suffixed::new(offered));
    // Fortran folds a name to one case, so it cannot explain `Open` against `open`.
    let is_one_case = |name: &str| name == name.to_ascii_lowercase() || name == name.to_ascii_uppercase();
    let is_folded = a.stem.eq_ignore_ascii_case(b.stem) && is_one_case(a.stem) && is_one_case(b.stem);
    let has_version = !a.version.is_empty() || !b.version.is_empty();
    if a.stem.is_empty() || a.stem != b.stem && (!is_folded || a.version != b.version) {
        CNameDifference::Unrelated
    } else if has_version && a.version != b.version {
        let suffix = |name: &str| name[a.stem.len()..].to_owned();
        CNameDifference::VersionSuffix { wanted: suffix(wanted), offered: suffix(offered) }
    } else if a.is_ilp64 || b.is_ilp64 {
        CNameDifference::Ilp64 { wanted: a.is_ilp64, offered: b.is_ilp64 }
    } else {
        CNameDifference::Fortran
    }
}

struct Suffixed<'a> {
    stem: &'a str,
    version: &'a str,
    is_ilp64: bool,
}

impl<'a> Suffixed<'a> {
    fn new(identifier: &'a str) -> Self {
        // A bare `64` is not an ILP64 suffix: `fopen64` and `fopen` are different functions.
        let marks = ["$NEWLAPACK$ILP64", "$ILP64", "_64_", "64_", "_64"];
        if let Some(stem) = marks.iter().find_map(|mark| identifier.strip_suffix(mark)) {
            return Self { stem: stem.trim_end_matches('_'), version: "", is_ilp64: true };
        }
        let name = identifier.trim_end_matches('_');
        let mut stem = name;
        while let Some((before, number)) = stem.rsplit_once('_') {
            let digits = number.strip_prefix('v').unwrap_or(number);
            if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
                break;
            }
            stem = before;
        }
        Self { stem, version: &name[stem.len()..], is_ilp64: false }
    }
}
