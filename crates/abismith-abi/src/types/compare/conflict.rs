//! One way in which two sides disagree on a type, and its likely cause.

use std::rc::Rc;

use crate::symbol::StringAbi;
use crate::types::debug_info::ResolvedType;
use crate::types::model::{DebugType, ScalarClass};
use crate::types::names::{StandardFlavour, identifier, standard_flavour};

/// It reads as "`aspect` is `ours` on one side, and `theirs` on the other". The texts are only for people.
#[derive(Debug, Clone)]
pub struct Conflict {
    pub aspect: String,
    pub ours: String,
    pub theirs: String,
    pub effect: Effect,
    pub cause: Option<LayoutCause>,
}

/// From the most serious to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Breaks,
    /// The library's type goes on where the caller's ends. That breaks only a caller that makes such objects.
    Extends,
    /// It breaks if the caller uses that part, which the files do not show.
    MayBreak,
    Harmless,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LayoutCause {
    Packing,
    ShortEnums,
    MsBitfields,
    LongDouble,
    WideCharacters,
    TimeBits,
    FileOffsetBits,
    Ilp64,
    MemberOnOneSide(Rc<str>),
    SpecialMembers,
    StringAbi { ours: StringAbi },
    DebugMode { is_ours: bool },
    StandardLibrary,
}

impl LayoutCause {
    /// A phrase that can follow "the likely cause is".
    pub fn phrase(&self) -> String {
        match self {
            Self::Packing => {
                "packing: `#pragma pack`, a `packed` or `aligned` attribute, -fpack-struct or /Zp on one side only"
            }
            Self::ShortEnums => "-fshort-enums on one side only, or another underlying type",
            Self::MsBitfields => {
                "-mms-bitfields, as MSVC and GCC place bit-fields differently, or else packing on one side only"
            }
            Self::LongDouble => "`long double`, which is only a `double` with MSVC or -mlong-double-64",
            Self::WideCharacters => "-fshort-wchar or `UNICODE` on one side only",
            Self::TimeBits => "_TIME_BITS=64 or _USE_32BIT_TIME_T on one side only",
            Self::FileOffsetBits => "_FILE_OFFSET_BITS=64 on one side only",
            Self::Ilp64 => "64-bit integers (ILP64) on one side only",
            Self::MemberOnOneSide(name) => return format!("the member {name}, which only one side has"),
            Self::SpecialMembers => "a destructor, or a copy or move constructor, that only one side has",
            Self::StringAbi { .. } => "_GLIBCXX_USE_CXX11_ABI=0 on one side only",
            Self::DebugMode { .. } => "_GLIBCXX_DEBUG on one side only",
            Self::StandardLibrary => "two different C++ standard libraries",
        }
        .to_owned()
    }

    /// Why two scalars differ in size.
    pub(super) fn of_scalars(ours: &ResolvedType, theirs: &ResolvedType) -> Option<Self> {
        let (
            DebugType::Scalar { name, class, size },
            DebugType::Scalar { name: its_name, class: its_class, size: its_size },
        ) = (&*ours.ty, &*theirs.ty)
        else {
            return None;
        };
        let typedefs = || ours.typedefs.iter().chain(&theirs.typedefs).map(|(typedef, _)| typedef);
        let is_named = |stems: &[&str]| {
            let stem = |name: &Rc<str>| name.trim_start_matches('_').replace("64", "").replace("32", "");
            typedefs().chain([name, its_name]).any(|name| stems.contains(&&*stem(name)))
        };
        match (size.min(its_size), size.max(its_size)) {
            _ if class != its_class || size == its_size => None,
            _ if name.contains("long double") || its_name.contains("long double") => Some(Self::LongDouble),
            _ if is_named(&["time_t", "suseconds_t"]) => Some(Self::TimeBits),
            _ if is_named(&["off_t", "ino_t", "blkcnt_t"]) => Some(Self::FileOffsetBits),
            _ if is_named(&["wchar_t"]) => Some(Self::WideCharacters),
            (4, 8) if *class == ScalarClass::Integer => Some(Self::Ilp64),
            _ => None,
        }
    }
}

impl Conflict {
    pub(super) fn new(aspect: impl Into<String>, ours: impl ToString, theirs: impl ToString) -> Self {
        Self {
            aspect: aspect.into(),
            ours: ours.to_string(),
            theirs: theirs.to_string(),
            effect: Effect::Breaks,
            cause: None,
        }
    }

    pub(super) fn caused_by(self, cause: impl Into<Option<LayoutCause>>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    pub(super) fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    /// Two builds of the standard library have the same class in different inline namespaces.
    pub(super) fn of_standard_names(ours: &str, theirs: &str) -> Option<Self> {
        use StandardFlavour::{DebugMode, Libcxx, NewStrings};
        let cause = match (standard_flavour(ours)?, standard_flavour(theirs)?) {
            (one, other) if one == other || identifier(ours) != identifier(theirs) => return None,
            (Libcxx, _) | (_, Libcxx) => LayoutCause::StandardLibrary,
            (one @ DebugMode, _) | (one, DebugMode) => LayoutCause::DebugMode { is_ours: one == DebugMode },
            (one, _) => {
                LayoutCause::StringAbi { ours: if one == NewStrings { StringAbi::New } else { StringAbi::Old } }
            }
        };
        let head = |name: &str| name.split('<').next().unwrap_or(name).to_owned();
        Some(Self::new("its name", head(ours), head(theirs)).caused_by(cause))
    }
}
