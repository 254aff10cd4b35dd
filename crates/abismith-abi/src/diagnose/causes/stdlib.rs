//! `cxx-stdlib-mismatch`: two C++ standard libraries, or MinGW's two thread models.

use super::{LinkContext, SymbolPair};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::runtime::Threads;
use crate::diagnose::unit::UndefinedReference;
use crate::symbol::StandardLibrary;

const LAYOUTS: &str = "each library lays out its types in its own way";

pub(super) fn explain(pair: SymbolPair<'_, '_>, wanted: StandardLibrary, offered: StandardLibrary) -> Finding {
    let (user, library) = pair.files();
    pair.finding(Mismatch::StandardLibrary { wanted, offered }).needs_rebuild(LAYOUTS).help(format!(
        "rebuild {library} with {}, or {user} with {}",
        flag(wanted),
        flag(offered)
    ))
}

pub(super) fn other_runtime(
    reference: &UndefinedReference<'_>,
    wanted: StandardLibrary,
    present: StandardLibrary,
    context: &LinkContext<'_, '_>,
) -> Finding {
    let file = reference.file();
    let mismatch = match context.runtime.cxx_library.clone() {
        Some(other) => RuntimeMismatch::GivenStandardLibrary { wanted, present, other },
        None => RuntimeMismatch::DefaultStandardLibrary { wanted, present, other: context.consumer.file.clone() },
    };
    super::runtime_finding(file, mismatch)
        .needs_rebuild(LAYOUTS)
        .help(format!("rebuild {file} with {}", flag(present)))
        .help(format!("or, if no standard type crosses its interface, link {wanted} as well"))
}

pub(super) fn threads(reference: &UndefinedReference<'_>, wanted: Threads, context: &LinkContext<'_, '_>) -> Finding {
    let (file, other) = (reference.file(), context.runtime.cxx_library.as_ref().unwrap_or(&context.consumer.file));
    super::runtime_finding(file, RuntimeMismatch::Threads { wanted, other: other.clone() })
        .needs_rebuild("the two thread models have different mutexes and threads")
        .help(format!("use the runtime of the MinGW that built {file}, or rebuild it: `gcc -v` shows the thread model"))
}

fn flag(library: StandardLibrary) -> &'static str {
    match library {
        StandardLibrary::Libstdcxx => "-stdlib=libstdc++",
        StandardLibrary::Libcxx => "-stdlib=libc++",
        StandardLibrary::NdkLibcxx => "the NDK's toolchain",
        StandardLibrary::Microsoft => "Microsoft's headers",
    }
}
