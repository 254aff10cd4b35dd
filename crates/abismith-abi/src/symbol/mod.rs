//! Symbol names: Itanium and Microsoft manglings read into one model, C decorations, and how two names differ.
//!
//! To find the counterpart of a missing C++ symbol, index what is offered by [`entity_key`], gather those
//! with the same key as [`SimilarNames`], and let [`best_match`] choose. For C names, index by [`CName::key`].

mod alias;
mod c_name;
mod compare;
mod display;
mod itanium;
mod key;
mod likeness;
mod limits;
mod microsoft;
mod name;
mod similar_names;
mod standard_library;
#[cfg(test)]
mod tests;
mod text;
mod types;

pub use alias::alias_hazards;
pub use c_name::{CName, CNameDifference, Prefixing, strip_import};
pub use compare::{Difference, SignatureDifference, SignaturePosition, best_match};
pub use display::{demangle, readable};
pub use key::{EntityKey, entity_key};
pub use likeness::TypeDifference;
pub use name::{Access, CxxName, Dispatch, Identifier, Mangling, MemberInfo, Path, SymbolRole, Variant};
pub use similar_names::SimilarNames;
pub use standard_library::{StandardLibrary, StringAbi};
pub use types::{BuiltinType, CallingConvention, Keyword, Qualifiers, Reference, Signature, Type};
