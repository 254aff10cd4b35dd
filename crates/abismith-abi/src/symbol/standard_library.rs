//! What a name gives away about the standard library that it was compiled with.

use std::fmt;

use super::{CxxName, Mangling, Path, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StandardLibrary {
    Libstdcxx,
    Libcxx,
    NdkLibcxx,
    Microsoft,
}

impl fmt::Display for StandardLibrary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Libstdcxx => "libstdc++",
            Self::Libcxx => "libc++",
            Self::NdkLibcxx => "the Android NDK's libc++",
            Self::Microsoft => "Microsoft's STL",
        })
    }
}

/// One of libstdc++'s two ABIs: `_GLIBCXX_USE_CXX11_ABI` is 0 for the old and 1 for the new.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StringAbi {
    Old,
    New,
}

/// The classes that libstdc++ defines twice, in `std` and in `std::__cxx11`.
#[rustfmt::skip]
const DUAL_ABI_CLASSES: &[&str] = &[
    "basic_string", "list", "_List_base", "basic_stringbuf", "basic_istringstream", "basic_ostringstream",
    "basic_stringstream", "numpunct", "numpunct_byname", "collate", "collate_byname", "time_get", "time_get_byname",
    "money_get", "money_put", "moneypunct", "moneypunct_byname", "messages", "messages_byname", "basic_regex",
    "regex_traits", "match_results", "sub_match",
];

/// The names that libc++ keeps out of its versioned namespace. They do not show which library is used.
#[rustfmt::skip]
const SHARED_NAMES: &[&str] = &[
    "exception", "exception_ptr", "nested_exception", "type_info", "initializer_list", "nothrow_t", "nothrow",
    "align_val_t", "destroying_delete_t", "byte", "logic_error", "runtime_error", "domain_error", "invalid_argument",
    "length_error", "out_of_range", "range_error", "overflow_error", "underflow_error", "terminate", "unexpected",
    "set_terminate", "get_terminate", "set_unexpected", "get_unexpected", "set_new_handler", "get_new_handler",
    "uncaught_exception", "uncaught_exceptions", "current_exception", "rethrow_exception", "__throw_bad_alloc",
    "experimental",
];

impl CxxName {
    /// `None` for a name that would be the same with any library.
    pub fn standard_library(&self) -> Option<StandardLibrary> {
        let mut found = None;
        // An inline namespace proves the library and a bare `std::` only suggests it, so the enum's later variants win.
        self.visit_paths(&mut |path| found = found.max(library_of(path, self.mangling)));
        found
    }

    /// `None` for a name that is the same under both of libstdc++'s ABIs, or that uses a different library.
    ///
    /// The old ABI leaves no mark on a function that only returns a string.
    pub fn string_abi(&self) -> Option<StringAbi> {
        let mut found = None;
        if self.mangling == Mangling::Itanium {
            self.visit_paths(&mut |path| found = found.max(string_abi_of(path)));
        }
        found
    }

    /// Whether the name has a container or an iterator that `_GLIBCXX_DEBUG` selects.
    pub fn has_debug_mode_type(&self) -> bool {
        let is_debug = |part: &Path| matches!(part.identifier.as_str(), Some("__debug" | "__gnu_debug" | "__cxx1998"));
        let mut is_found = false;
        self.visit_paths(&mut |path| is_found |= path.ancestry().any(is_debug));
        is_found
    }

    fn visit_paths(&self, visit: &mut dyn FnMut(&Path)) {
        visit(&self.path);
        self.visit_types(&mut |inner| {
            if let Type::Named(_, path) | Type::Dependent(path) = inner {
                visit(path);
            }
        });
    }
}

/// The name just inside `std`, for a path that starts there.
pub(super) fn standard_member(path: &Path) -> Option<&str> {
    let is_std = |scope: &Path| scope.scope.is_none() && scope.identifier.as_str() == Some("std");
    let member = path.ancestry().find(|part| part.scope.as_deref().is_some_and(is_std))?;
    Some(member.identifier.as_str().unwrap_or_default())
}

pub(super) fn library_of(path: &Path, mangling: Mangling) -> Option<StandardLibrary> {
    match standard_member(path)? {
        _ if mangling == Mangling::Microsoft => Some(StandardLibrary::Microsoft),
        "__1" | "__2" | "__Cr" => Some(StandardLibrary::Libcxx),
        "__ndk1" => Some(StandardLibrary::NdkLibcxx),
        name if SHARED_NAMES.contains(&name) || name.starts_with("bad_") => None,
        _ => Some(StandardLibrary::Libstdcxx),
    }
}

pub(super) fn string_abi_of(path: &Path) -> Option<StringAbi> {
    let is_new =
        |part: &Path| part.identifier.as_str() == Some("__cxx11") || part.abi_tags.iter().any(|tag| &**tag == "cxx11");
    if path.ancestry().any(is_new) {
        return Some(StringAbi::New);
    }
    let member = standard_member(path)?;
    let is_path = member == "filesystem" && path.ancestry().any(|part| part.identifier.as_str() == Some("path"));
    (is_path || DUAL_ABI_CLASSES.contains(&member)).then_some(StringAbi::Old)
}
