//! Whether MinGW and MSVC callers can each use a Windows library.

use serde::Serialize;

use super::summary::ExportCounts;
use crate::binary::WindowsToolchain;

#[derive(Serialize)]
pub struct Callers {
    pub mingw: Verdict,
    pub msvc: Verdict,
}

#[derive(Serialize)]
pub struct Verdict {
    pub usable: Usable,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Usable {
    Yes,
    Partly,
    No,
}

/// `ties` has one entry for each object that has exports: the toolchain that it must be linked by, if any.
pub(super) fn callers(exports: &ExportCounts, ties: &[Option<WindowsToolchain>]) -> Callers {
    let verdict = |other: WindowsToolchain, other_name: &str, own: usize, foreign: usize| {
        let tied = ties.iter().filter(|tie| **tie == Some(other)).count();
        let runtime = || {
            format!("{} of its code needs {other_name} own runtime", if tied == ties.len() { "all" } else { "some" })
        };
        let (usable, reason) = match (foreign, exports.c + own) {
            (1.., 0) => (Usable::No, Some(format!("all its exports use {other_name} C++ ABI"))),
            _ if tied > 0 => (if tied == ties.len() { Usable::No } else { Usable::Partly }, Some(runtime())),
            (1.., rest) => (
                Usable::Partly,
                Some(format!("{other_name} C++ ABI rules out {foreign} of its {} exports", foreign + rest)),
            ),
            (0, _) => (Usable::Yes, None),
        };
        Verdict { usable, reason }
    };
    Callers {
        mingw: verdict(WindowsToolchain::Msvc, "Microsoft's", exports.itanium, exports.microsoft),
        msvc: verdict(WindowsToolchain::Mingw, "MinGW's", exports.microsoft, exports.itanium),
    }
}
