//! `calling-convention`: one function under two conventions.

use super::{Pair, differing};
use crate::diagnose::{Code, Finding};
use crate::symbol::CallingConvention;

pub(super) fn explain(pair: Pair<'_, '_>, wanted: CallingConvention, offered: CallingConvention) -> Finding {
    let (user, library) = pair.files();
    let flag = match offered {
        CallingConvention::Cdecl => " (the default: drop -mrtd, /Gz, /Gr or /Gv)",
        CallingConvention::Stdcall => " (/Gz makes it the default)",
        CallingConvention::Fastcall => " (/Gr makes it the default)",
        CallingConvention::Vectorcall => " (/Gv makes it the default)",
        _ => "",
    };
    pair.finding(Code::CallingConvention, format!("{user} calls with {wanted}, but {library} defines with {offered}"))
        .needs_rebuild("the two sides would disagree on where arguments are, or on who removes them")
        .help(format!("declare the function {offered}{flag}, and rebuild {user}"))
}

/// One convention, whose decoration shows parameters of another size. That is another signature.
pub(super) fn argument_sizes(pair: Pair<'_, '_>) -> Option<Finding> {
    let sizes = pair.want.c_name().argument_bytes.zip(pair.offer.c_name().argument_bytes);
    let (wanted, offered) = sizes.filter(|(wanted, offered)| wanted != offered)?;
    let difference = format!("the arguments are wanted as {wanted} bytes but offered as {offered}");
    Some(differing(super::signature::declarations_differ(pair), difference))
}
