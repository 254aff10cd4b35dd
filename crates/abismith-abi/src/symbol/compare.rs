//! Says why two C++ names are not one symbol, and picks the likeliest counterpart among overloads.

use super::likeness::TypeComparison;
use super::{
    CallingConvention, CxxName, MemberInfo, Signature, StandardLibrary, StringAbi, Type, TypeDifference, Variant,
};

/// The most fundamental reason why an offered name is not the wanted one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Difference {
    /// The parsed names do not differ. The symbols may still differ in decoration, such as `__imp_`.
    Same,
    /// Itanium against Microsoft. `signature` is empty when the two are the same overload.
    CompilerAbi {
        signature: Vec<SignatureDifference>,
    },
    StandardLibrary {
        wanted: StandardLibrary,
        offered: StandardLibrary,
    },
    StringAbi {
        wanted: StringAbi,
        offered: StringAbi,
    },
    /// A versioned namespace, around the entity or one of its types. `None` on a side that has none.
    InlineNamespace {
        wanted: Option<String>,
        offered: Option<String>,
    },
    /// ABI tags other than `cxx11`.
    AbiTag {
        wanted: Option<String>,
        offered: Option<String>,
    },
    CallingConvention {
        wanted: CallingConvention,
        offered: CallingConvention,
    },
    /// Never empty.
    Signature(Vec<SignatureDifference>),
    /// A different variant of the same constructor or destructor.
    Variant,
    /// A different entity. A different instance of the same template counts as one.
    Unrelated,
}

/// Displays as a clause, such as "parameter 1 is wanted as `wchar_t` but offered as `unsigned short`".
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SignatureDifference {
    Type {
        place: SignaturePosition,
        kind: TypeDifference,
        wanted: Type,
        offered: Type,
    },
    /// In the template arguments of the entity or its class. Never [`TypeDifference::Other`].
    TemplateArgument(TypeDifference),
    ParameterCount {
        wanted: usize,
        offered: usize,
    },
    /// `const`, `volatile`, `&` or `&&` on the method.
    MethodQualifiers,
    /// Access, `static` or `virtual`, which Microsoft mangles.
    Membership {
        wanted: Option<MemberInfo>,
        offered: Option<MemberInfo>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SignaturePosition {
    /// Counted from 0.
    Parameter(usize),
    Return,
    Variable,
}

impl SignatureDifference {
    /// Whether this looks like one declaration compiled in two ways, and not like a different overload.
    pub fn is_slight(&self) -> bool {
        !matches!(
            self,
            Self::ParameterCount { .. }
                | Self::Type { place: SignaturePosition::Parameter(_), kind: TypeDifference::Other, .. }
        )
    }

    fn type_difference(&self) -> Option<TypeDifference> {
        match self {
            Self::Type { kind, .. } | Self::TemplateArgument(kind) => Some(*kind),
            _ => None,
        }
    }
}

impl CxxName {
    /// How `offered` differs from this, the wanted name.
    pub fn difference(&self, offered: &Self) -> Difference {
        NameComparison::new(self, offered).map_or(Difference::Unrelated, NameComparison::into_difference)
    }
}

/// The candidate closest to `wanted`, with the value that the caller attached to it. In a tie, the first wins.
///
/// Never returns [`Difference::Unrelated`], but does return a different overload when there is nothing closer.
pub fn best_match<'a, T>(
    wanted: &CxxName,
    candidates: impl IntoIterator<Item = (T, &'a CxxName)>,
) -> Option<(T, Difference)> {
    candidates
        .into_iter()
        .filter_map(|(attached, offered)| Some((attached, NameComparison::new(wanted, offered)?)))
        .min_by_key(|(_, comparison)| comparison.distance())
        .map(|(attached, comparison)| (attached, comparison.into_difference()))
}

pub(super) struct NameComparison<'a> {
    wanted: &'a CxxName,
    offered: &'a CxxName,
    type_comparison: TypeComparison,
    pub(super) signature: Vec<SignatureDifference>,
}

impl<'a> NameComparison<'a> {
    /// `None` for unrelated names.
    pub(super) fn new(wanted: &'a CxxName, offered: &'a CxxName) -> Option<Self> {
        let mut type_comparison = TypeComparison::new(wanted.mangling, offered.mangling);
        let in_path = type_comparison.paths(&wanted.path, &offered.path);
        if wanted.role != offered.role || in_path == Some(TypeDifference::Other) {
            return None;
        }
        let signature = in_path.map(SignatureDifference::TemplateArgument).into_iter().collect();
        let mut this = Self { wanted, offered, type_comparison, signature };
        if let (Some(a), Some(b)) = (&wanted.signature, &offered.signature) {
            this.compare_signatures(a, b);
        }
        if let (Some(a), Some(b)) = (&wanted.data_type, &offered.data_type) {
            this.compare_types(SignaturePosition::Variable, a, b);
        }
        if !this.type_comparison.crosses_abis() && wanted.member != offered.member {
            this.signature.push(SignatureDifference::Membership { wanted: wanted.member, offered: offered.member });
        }
        Some(this)
    }

    fn compare_signatures(&mut self, a: &Signature, b: &Signature) {
        let (wanted, offered) = (a.parameters.len(), b.parameters.len());
        if wanted == offered {
            for (index, (a, b)) in a.parameters.iter().zip(&b.parameters).enumerate() {
                self.compare_types(SignaturePosition::Parameter(index), a, b);
            }
        } else {
            self.signature.push(SignatureDifference::ParameterCount { wanted, offered });
        }
        // Itanium gives a template's return type as written, which may be `auto` or an `enable_if`.
        if let (Some(a), Some(b), false) = (&a.returns, &b.returns, self.type_comparison.crosses_abis()) {
            self.compare_types(SignaturePosition::Return, a, b);
        }
        if (a.this, a.this_reference) != (b.this, b.this_reference) {
            self.signature.push(SignatureDifference::MethodQualifiers);
        }
    }

    fn compare_types(&mut self, place: SignaturePosition, wanted: &Type, offered: &Type) {
        if let Some(kind) = self.type_comparison.declared_types(wanted, offered) {
            self.signature.push(SignatureDifference::Type {
                place,
                kind,
                wanted: wanted.clone(),
                offered: offered.clone(),
            });
        }
    }

    /// Whether a difference is one that the same source shows under two ABIs or libraries.
    fn is_expected(&self, difference: &SignatureDifference) -> bool {
        (self.type_comparison.crosses_abis() || self.type_comparison.libraries_differ)
            && difference.type_difference() == Some(TypeDifference::IntegerSpelling)
    }

    /// The sort key for candidates. Types come first, so that the right overload under a different ABI beats a wrong
    /// overload.
    fn distance(&self) -> impl Ord + use<> {
        let weight = |difference: &SignatureDifference| match difference {
            SignatureDifference::ParameterCount { wanted, offered } => 10_000 + wanted.abs_diff(*offered),
            _ if self.is_expected(difference) => 0,
            _ if difference.is_slight() => 1,
            _ => 100,
        };
        let deletes = |name: &CxxName| name.variant == Some(Variant::Deleting);
        let types = &self.type_comparison;
        (
            self.signature.iter().map(weight).sum::<usize>(),
            (types.crosses_abis(), types.libraries_differ, types.string_abis_differ, types.namespaces.is_some()),
            (types.respellings, types.guesses, types.abi_tags.is_some(), self.conventions().is_some()),
            deletes(self.wanted) != deletes(self.offered),
            self.wanted.variant != self.offered.variant,
        )
    }

    /// The two conventions, where they differ.
    fn conventions(&self) -> Option<(CallingConvention, CallingConvention)> {
        let convention = |name: &CxxName| Some(name.signature.as_ref()?.convention.unwrap_or(CallingConvention::Cdecl));
        convention(self.wanted).zip(convention(self.offered)).filter(|(wanted, offered)| wanted != offered)
    }

    fn into_difference(self) -> Difference {
        let unexpected = || self.signature.iter().filter(|difference| !self.is_expected(difference));
        if self.type_comparison.crosses_abis() {
            return Difference::CompilerAbi { signature: unexpected().cloned().collect() };
        }
        // A different overload would not link even if the ABI were fixed.
        if !self.signature.iter().all(SignatureDifference::is_slight) {
            return Difference::Signature(self.signature);
        }
        let present = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let library = |name: &CxxName| name.standard_library().unwrap_or(StandardLibrary::Libstdcxx);
        if self.type_comparison.libraries_differ && library(self.wanted) != library(self.offered) {
            Difference::StandardLibrary { wanted: library(self.wanted), offered: library(self.offered) }
        } else if self.type_comparison.string_abis_differ {
            self.string_abi_difference()
        } else if let Some((wanted, offered)) = &self.type_comparison.namespaces {
            Difference::InlineNamespace { wanted: present(wanted), offered: present(offered) }
        } else if let Some((wanted, offered)) = &self.type_comparison.abi_tags {
            Difference::AbiTag { wanted: present(wanted), offered: present(offered) }
        } else if let Some((wanted, offered)) = self.conventions().filter(|_| self.is_same_kind_of_member()) {
            Difference::CallingConvention { wanted, offered }
        } else if !self.signature.is_empty() {
            Difference::Signature(self.signature)
        } else if self.wanted.variant != self.offered.variant {
            Difference::Variant
        } else {
            Difference::Same
        }
    }

    /// On i686, dropping `static` also changes the calling convention, which is then not a separate cause.
    fn is_same_kind_of_member(&self) -> bool {
        self.wanted.takes_this().zip(self.offered.takes_this()).is_none_or(|(wanted, offered)| wanted == offered)
    }

    fn string_abi_difference(&self) -> Difference {
        let (wanted, offered) = match self.wanted.string_abi() {
            Some(StringAbi::New) => (StringAbi::New, StringAbi::Old),
            _ => (StringAbi::Old, StringAbi::New),
        };
        Difference::StringAbi { wanted, offered }
    }
}
