//! Converts one DWARF entry to a type.

use std::rc::Rc;

use gimli::{AttributeValue, constants as dw};

use super::index::FORTRAN;
use super::{DwarfReader, PlacedEntry};
use crate::binary::ParseResult;
use crate::types::model::{ArrayLength, DebugType, FunctionType, ScalarClass, TypeRef};

const MAX_SCOPES: usize = 32;

impl<'a> DwarfReader<'a> {
    pub(super) fn convert(&self, at: PlacedEntry<'a>) -> ParseResult<DebugType> {
        if let Some(target) = self.reference(&at, dw::DW_AT_signature)? {
            return Ok(DebugType::Alias { name: None, target });
        }
        let size = at.number(dw::DW_AT_byte_size);
        Ok(match at.entry.tag() {
            dw::DW_TAG_base_type => {
                let class = match at.entry.attr_value(dw::DW_AT_encoding) {
                    Some(AttributeValue::Encoding(dw::DW_ATE_float | dw::DW_ATE_decimal_float)) => ScalarClass::Float,
                    Some(AttributeValue::Encoding(dw::DW_ATE_complex_float)) => ScalarClass::Complex,
                    _ => ScalarClass::Integer,
                };
                let name = self.name(&at)?.unwrap_or("?").into();
                size.map_or(DebugType::Unknown, |size| DebugType::Scalar { name, class, size })
            }
            dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => {
                let size = size.unwrap_or(self.units[at.unit].unit.header.address_size().into());
                DebugType::Pointer { target: self.type_of(&at)?, size }
            }
            dw::DW_TAG_const_type | dw::DW_TAG_volatile_type | dw::DW_TAG_restrict_type | dw::DW_TAG_atomic_type => {
                DebugType::Alias { name: None, target: self.type_of(&at)? }
            }
            dw::DW_TAG_typedef => DebugType::Alias { target: self.type_of(&at)?, name: self.qualified_name(at)? },
            dw::DW_TAG_variable => {
                let chain = self.with_origins(at)?;
                let typed = chain.iter().find(|at| at.entry.has_attr(dw::DW_AT_type));
                DebugType::Alias { name: None, target: typed.map_or(Ok(TypeRef::VOID), |at| self.type_of(at))? }
            }
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => DebugType::Record {
                size: size.filter(|_| !at.is(dw::DW_AT_declaration)),
                name: self.qualified_name(at)?,
            },
            dw::DW_TAG_enumeration_type => {
                let Some(size) = size else { return Ok(DebugType::Unknown) };
                DebugType::Enum { size, values: self.enumerators(&at)?, name: self.qualified_name(at)? }
            }
            dw::DW_TAG_array_type => DebugType::Array { element: self.type_of(&at)?, length: self.array_length(&at)? },
            dw::DW_TAG_subprogram | dw::DW_TAG_subroutine_type => {
                self.function(at)?.map_or(DebugType::Unknown, DebugType::Function)
            }
            _ => DebugType::Unknown,
        })
    }

    /// `None` for a type with no name of its own.
    fn qualified_name(&self, at: PlacedEntry<'a>) -> ParseResult<Option<Rc<str>>> {
        let (mut parts, mut next) = (Vec::new(), Some(at));
        while let Some(at) = next.filter(|_| parts.len() < MAX_SCOPES) {
            let chain = self.with_origins(at)?;
            let name = chain.iter().find_map(|at| self.name(at).transpose()).transpose()?;
            // A type unit may have only the signature of the class around its type.
            let outer =
                chain.iter().find_map(|at| self.index.scope_of(at.id())).map(|id| self.entry(id)).transpose()?;
            let full = outer.as_ref().map(|at| self.reference(at, dw::DW_AT_signature)).transpose()?.flatten();
            next = full.map(|id| self.entry(id)).transpose()?.or(outer);
            parts.push(match name {
                None if parts.is_empty() => return Ok(None),
                name => name.unwrap_or("(anonymous)"),
            });
        }
        parts.reverse();
        Ok(Some(parts.join("::").into()))
    }

    fn enumerators(&self, at: &PlacedEntry<'a>) -> ParseResult<Vec<(Rc<str>, i128)>> {
        let mut values = Vec::new();
        for child in self.children(at)? {
            let value = child.entry.attr(dw::DW_AT_const_value);
            let value = value.and_then(|it| it.udata_value().map(i128::from).or(it.sdata_value().map(i128::from)));
            values.extend(self.name(&child)?.map(Rc::from).zip(value));
        }
        Ok(values)
    }

    /// All the dimensions count as one. An array of no elements is a flexible one.
    fn array_length(&self, at: &PlacedEntry<'a>) -> ParseResult<Option<ArrayLength>> {
        let extent = |range: &PlacedEntry<'a>| {
            range.number(dw::DW_AT_count).or_else(|| range.number(dw::DW_AT_upper_bound)?.checked_add(1))
        };
        let ranges = self.children(at)?;
        let count = ranges.iter().try_fold(1_u64, |count, range| count.checked_mul(extent(range)?));
        let is_known =
            |count: &u64| !ranges.is_empty() && (1..=u64::from(u32::MAX)).contains(count) && !self.is_fortran(at);
        Ok(count.filter(is_known).map(ArrayLength::Elements))
    }

    fn is_fortran(&self, at: &PlacedEntry<'a>) -> bool {
        self.units[at.unit].language.is_some_and(|language| FORTRAN.contains(&language))
    }

    /// `None` for an entry that only names a function, as GCC writes for its builtins and for some calls.
    fn function(&self, at: PlacedEntry<'a>) -> ParseResult<Option<FunctionType>> {
        let chain = self.with_origins(at)?;
        let typed = chain.iter().find(|at| at.entry.has_attr(dw::DW_AT_type));
        let result = typed.map_or(Ok(TypeRef::VOID), |at| self.type_of(at))?;
        // The first declaration has every parameter, even those that the optimiser removed.
        let Some(first) = chain.last() else { return Ok(None) };
        let mut children = Vec::new();
        for child in self.children(first)? {
            match child.entry.tag() {
                dw::DW_TAG_GNU_formal_parameter_pack => children.extend(self.children(&child)?),
                _ => children.push(child),
            }
        }
        let is_fortran = self.is_fortran(first);
        let is_variadic = children.iter().any(|child| child.entry.tag() == dw::DW_TAG_unspecified_parameters);
        children.retain(|child| child.entry.tag() == dw::DW_TAG_formal_parameter);
        let (mut this, mut parameters) = (None, Vec::new());
        for (position, child) in children.iter().enumerate() {
            match (child.is(dw::DW_AT_artificial), position) {
                (false, _) => parameters.push(self.type_of(child)?),
                // Fortran returns a string through a first parameter that it adds, so the others move.
                (true, 0) if is_fortran => return Ok(None),
                (true, 0) => this = Some(self.type_of(child)?),
                (true, _) => {}
            }
        }
        let has_no_prototype = children.is_empty() && !first.is(dw::DW_AT_prototyped);
        let is_bare = has_no_prototype && typed.is_none() && chain.len() == 1 && first.is(dw::DW_AT_declaration);
        if is_bare || self.name(first)?.is_some_and(|name| name.starts_with("__builtin_")) {
            return Ok(None);
        }
        let parameters = Some(parameters).filter(|_| !(has_no_prototype && is_variadic));
        Ok(Some(FunctionType { result, this, parameters, is_variadic, is_fortran, returns_through_memory: None }))
    }
}
