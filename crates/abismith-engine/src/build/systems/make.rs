//! A plain Makefile with an `install` target.

use abismith_common::Result;
use abismith_platform::System;

use super::{Setup, host_compiler};
use crate::recipe::{BuildOptions, OptionValue};
use crate::toolchain::Packages;
use crate::toolchain::sandbox::layout::TOOLS_BIN;
use crate::toolchain::{Toolchain, quoted};

/// On the command line these win over a Makefile's own `CC = gcc` or `PREFIX = /usr/local`.
const OURS: &str = r#"CC="$CC" CXX="$CXX" AR="$AR" RANLIB="$RANLIB" PREFIX="$PREFIX" prefix="$prefix""#;

pub(super) fn set_up(
    setup: &mut Setup,
    options: &BuildOptions,
    toolchain: &Toolchain,
    packages: Packages<'_>,
) -> Result<String> {
    host_compiler::add(setup, toolchain, packages)?;
    add_uname(setup, toolchain);
    let theirs = quoted(options.iter().map(|(name, value)| match value {
        OptionValue::Switch(on) => format!("{name}={}", u8::from(*on)),
        OptionValue::Text(text) => format!("{name}={text}"),
        OptionValue::List(items) => format!("{name}={}", items.join(" ")),
    }));
    Ok(format!("in-parallel make {OURS} {theirs}\nmake install {OURS} {theirs}\n"))
}

/// A Makefile has no notion of a target, and asks `uname` or `$(OS)` what to build for.
pub(super) fn add_uname(setup: &mut Setup, toolchain: &Toolchain) {
    let (system, names) = (toolchain.platform.system(), toolchain.platform.arch().names());
    let kernel = if system.is_windows() { "MINGW64_NT-10.0" } else { system.family().kernel_name() };
    let machine = names.apple.filter(|_| system == System::MacOs).unwrap_or(names.uname);
    setup.add_program(
        "uname",
        &format!(
            "case $* in\n'' | -s) echo {kernel} ;;\n-m | -p) echo {machine} ;;\n\
             -a | -sm | -ms | '-s -m') echo {kernel} {machine} ;;\n*) exec {TOOLS_BIN}/uname \"$@\" ;;\nesac"
        ),
    );
    if system.is_windows() {
        setup.set("OS", "Windows_NT");
    }
}
