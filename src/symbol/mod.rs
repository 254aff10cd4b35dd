//! Symbol names: Itanium and Microsoft manglings read into one model, C decorations, and how two names differ.
//!
//! To find the counterpart of a missing C++ symbol, index what is offered by [`entity_key`], gather those
//! with the same key as [`Namesakes`], and let [`best_match`] choose. For C names, index by [`CName::key`].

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
mod namesakes;
mod standard_library;
#[cfg(test)]
mod tests;
mod text;
mod types;

pub(crate) use alias::alias_hazards;
pub(crate) use c_name::{CName, CNameDifference, Prefixing, strip_import};
pub(crate) use compare::{Difference, Place, SignatureDifference, best_match};
pub(crate) use display::{demangle, readable};
pub(crate) use key::{EntityKey, entity_key};
pub(crate) use likeness::TypeDifference;
pub(crate) use name::{Access, CxxName, Dispatch, Identifier, Mangling, Member, Path, Role, Variant};
pub(crate) use namesakes::Namesakes;
pub(crate) use standard_library::{StandardLibrary, StringAbi};
pub(crate) use types::{Builtin, CallingConvention, Keyword, Qualifiers, Reference, Signature, Type};
