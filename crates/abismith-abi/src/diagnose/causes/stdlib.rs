//! `cxx-stdlib-mismatch`: two C++ standard libraries, or MinGW's two thread models.

use super::{Pair, Scene};
use crate::diagnose::runtime::Threads;
use crate::diagnose::unit::Want;
use crate::diagnose::{Code, Finding};
use crate::symbol::StandardLibrary;

const LAYOUTS: &str = "each library lays out its types in its own way";

pub(super) fn explain(pair: Pair<'_, '_>, wanted: StandardLibrary, offered: StandardLibrary) -> Finding {
    let (user, library) = pair.files();
    pair.finding(Code::CxxStdlibMismatch, format!("{user} uses {wanted}, but {library} uses {offered}"))
        .needs_rebuild(LAYOUTS)
        .help(format!("rebuild {library} with {}, or {user} with {}", flag(wanted), flag(offered)))
}

pub(super) fn other_runtime(
    want: &Want<'_>,
    wanted: StandardLibrary,
    present: StandardLibrary,
    scene: &Scene<'_, '_>,
) -> Finding {
    let file = want.file();
    let message = match &scene.runtime.cxx_library {
        Some(library) => format!("{file} uses {wanted}, but {library} is {present}"),
        None => format!("{file} uses {wanted}, but {} is linked with {present}", scene.consumer.file),
    };
    Finding::error(Code::CxxStdlibMismatch, file, message)
        .needs_rebuild(LAYOUTS)
        .help(format!("rebuild {file} with {}", flag(present)))
        .help(format!("or, if no standard type crosses its interface, link {wanted} as well"))
}

pub(super) fn threads(want: &Want<'_>, wanted: Threads, scene: &Scene<'_, '_>) -> Finding {
    let (file, other) = (want.file(), scene.runtime.cxx_library.as_ref().unwrap_or(&scene.consumer.file));
    let message = format!("{file} is from a MinGW with {wanted} threads, but {other} is not");
    Finding::error(Code::CxxStdlibMismatch, file, message)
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
