//! One model of types for every format of debug information.

use std::rc::Rc;

use crate::binary::ParseResult;

/// A type's place in its file. Only the reader of that file knows what the number means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeRef(pub(super) u64);

impl TypeRef {
    pub(super) const VOID: Self = Self(u64::MAX);
}

/// Sizes are in bytes, and names have their namespaces and classes.
pub(super) enum DebugType {
    Void,
    Scalar {
        name: Rc<str>,
        class: ScalarClass,
        size: u64,
    },
    /// Also a reference.
    Pointer {
        target: TypeRef,
        size: u64,
    },
    /// A typedef. A qualifier is one with no name.
    Alias {
        name: Option<Rc<str>>,
        target: TypeRef,
    },
    Array {
        element: TypeRef,
        length: Option<ArrayLength>,
    },
    Enum {
        name: Option<Rc<str>>,
        size: u64,
        values: Vec<(Rc<str>, i128)>,
    },
    /// A struct, class or union. One that is only declared has no size.
    Record {
        name: Option<Rc<str>>,
        size: Option<u64>,
    },
    Function(FunctionType),
    /// The file does not say, or the type is of a kind that is not compared.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ScalarClass {
    /// Also characters and booleans.
    Integer,
    Float,
    Complex,
}

#[derive(Clone, Copy)]
pub(super) enum ArrayLength {
    Elements(u64),
    Bytes(u64),
}

pub(super) struct FunctionType {
    pub(super) result: TypeRef,
    pub(super) this: Option<TypeRef>,
    /// `None` for a C declaration with no prototype.
    pub(super) parameters: Option<Vec<TypeRef>>,
    pub(super) is_variadic: bool,
    /// Fortran passes by reference what its debug information shows as values, and adds the lengths of strings.
    pub(super) is_fortran: bool,
    /// CodeView says this of the function, and DWARF of the class.
    pub(super) returns_through_memory: Option<bool>,
}

#[derive(Default)]
pub(super) struct RecordLayout {
    pub(super) members: Vec<DataMember>,
    pub(super) bases: Vec<BaseClass>,
    /// Without the destructor, for which GCC gives no slot.
    pub(super) virtuals: Vec<VirtualFunction>,
    pub(super) has_virtual_destructor: bool,
    /// The largest that the source asks for, on the record or on a member. `None` if the format does not record it.
    pub(super) stated_alignment: Option<u64>,
    pub(super) passing: Passing,
}

/// How a class is passed when a function takes or returns it by value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Passing {
    /// As a C struct is, which may be in registers.
    ByValue,
    /// Through a pointer, because copying or destroying it is not trivial.
    ByReference,
    /// By value, unless a member or a base is passed by reference.
    AsItsParts,
    #[default]
    Unknown,
}

#[derive(Clone)]
pub(super) struct DataMember {
    /// `None` for an anonymous struct or union.
    pub(super) name: Option<Rc<str>>,
    pub(super) bit_offset: u64,
    /// The width of a bit-field.
    pub(super) bits: Option<u64>,
    pub(super) ty: TypeRef,
}

/// Each format has its own name for this member.
pub(super) const TABLE_POINTER: &str = "<vptr>";

pub(super) struct BaseClass {
    pub(super) ty: TypeRef,
    /// `None` for a virtual base.
    pub(super) offset: Option<u64>,
}

#[derive(Clone)]
pub(super) struct VirtualFunction {
    pub(super) slot: u64,
    pub(super) name: Rc<str>,
    pub(super) ty: TypeRef,
}

/// The debug information of one file, in one format.
pub(super) trait TypeReader {
    /// The type of a function or a variable. `name` has no prefix or decoration of the object format.
    fn symbol(&self, name: &str) -> Option<TypeRef>;

    fn function_at(&self, _address: u64) -> Option<TypeRef> {
        None
    }

    /// The records, enums and typedefs whose names end in this identifier.
    fn named(&self, identifier: &str) -> &[TypeRef];

    fn read(&self, id: TypeRef) -> ParseResult<DebugType>;

    fn layout(&self, record: TypeRef) -> ParseResult<RecordLayout>;

    /// The path of the header or source file that defines a type.
    fn file_of(&self, id: TypeRef) -> ParseResult<Option<Rc<str>>>;

    /// Whether a header of this name is known to have been compiled into the file.
    fn includes(&self, _header: &str) -> bool {
        false
    }

    /// The size of the debug information, which bounds the work that it may cause.
    fn size(&self) -> usize;
}
