//! `calling-convention`: the caller and the definition use different calling conventions.

use super::{SymbolPair, with_difference};
use crate::binary::BinaryKind;
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::symbol::CallingConvention;

pub(super) fn explain(pair: SymbolPair<'_, '_>, wanted: CallingConvention, offered: CallingConvention) -> Finding {
    let user = pair.reference.file();
    if (wanted, offered, pair.definition.unit.binary.kind)
        == (CallingConvention::Stdcall, CallingConvention::Cdecl, BinaryKind::Import)
    {
        // Declaring it __cdecl would link, and unbalance the stack if the DLL only dropped the decoration.
        return pair
            .finding(Mismatch::Undecorated { wanted })
            .needs_rebuild(
                "an undecorated export may be __cdecl or __stdcall, and only the DLL's own header says which",
            )
            .help("if it is __stdcall, add each `@N` to the .def file and remake the import library with `dlltool -k`")
            .help(format!("if it is __cdecl, declare it so and rebuild {user}"));
    }
    let flag = match offered {
        CallingConvention::Cdecl => " (the default: drop -mrtd, /Gz, /Gr or /Gv)",
        CallingConvention::Stdcall => " (/Gz makes it the default)",
        CallingConvention::Fastcall => " (/Gr makes it the default)",
        CallingConvention::Vectorcall => " (/Gv makes it the default)",
        _ => "",
    };
    pair.finding(Mismatch::CallingConvention { wanted, offered })
        .needs_rebuild("the two sides would disagree on where arguments are, or on who removes them")
        .help(format!("declare the function {offered}{flag}, and rebuild {user}"))
}

/// Explains names that share a calling convention, but whose decorations show different argument sizes. That is a
/// signature mismatch.
pub(super) fn argument_sizes(pair: SymbolPair<'_, '_>) -> Option<Finding> {
    let sizes = pair.reference.c_name().argument_bytes.zip(pair.definition.c_name().argument_bytes);
    let (wanted, offered) = sizes.filter(|(wanted, offered)| wanted != offered)?;
    let difference = format!("the arguments are wanted as {wanted} bytes but offered as {offered}");
    Some(with_difference(super::signature::declarations_differ(pair), difference))
}
