//! Gives every build the same kernel release, in place of the host's.
//!
//! No namespace hides the release, and CMake and Python ask the C library for it, so a preloaded library answers
//! `uname`. It is assembled here because some toolchains have no compiler for the build machine.

use std::path::Path;

use abismith_platform::Arch;

use super::Host;
use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::TOOLCHAIN;
use crate::util::files::{FileMode, Tree};

const _: () = assert!(matches!(Host::ARCH, Arch::X86_64), "the machine code below is for x86_64");

const RELEASE: &str = "5.15.0";
const VERSION: &str = "#1 SMP";
/// Each file of `/proc` that tells the release or the version, and what takes its place.
const PROC_FILES: [(&str, &str); 3] = [
    ("/proc/version", "kernel/banner"),
    ("/proc/sys/kernel/osrelease", "kernel/release"),
    ("/proc/sys/kernel/version", "kernel/version"),
];

pub(super) fn add_files(wrappers: &mut Tree) {
    let texts = [format!("Linux version {RELEASE} {VERSION}\n"), format!("{RELEASE}\n"), format!("{VERSION}\n")];
    for ((_, path), text) in PROC_FILES.into_iter().zip(texts) {
        wrappers.add_file(path, text.into_bytes(), FileMode::Plain);
    }
    // AddressSanitizer refuses to start after another preloaded library, unless it is told not to check.
    let functions = [("uname", uname()), ("__asan_default_options", returning("verify_asan_link_order=0"))];
    wrappers.add_file("kernel/uname.so", shared_library(&functions), FileMode::Plain);
}

/// `wrappers` is the host's folder that has those files.
pub(super) fn mount(view: &mut SandboxView, wrappers: &Path) {
    view.set("LD_PRELOAD", format!("{TOOLCHAIN}/kernel/uname.so"));
    for (inside, path) in PROC_FILES.into_iter().filter(|(inside, _)| Path::new(inside).exists()) {
        view.mount(&wrappers.join(path), inside);
    }
}

/// x86_64 code that copies a whole `struct utsname`, which follows it, to its argument.
fn uname() -> Vec<u8> {
    const FIELD_SIZE: usize = 65;
    let fields = ["Linux", "abismith", RELEASE, VERSION, Host::ARCH.names().uname, "(none)"];
    let answer = fields.map(|text| format!("{text:\0<FIELD_SIZE$}")).concat();
    let parts: [&[u8]; 7] = [
        &[0x48, 0x8d, 0x35, 10, 0, 0, 0], // lea rsi, [rip + 10]
        &[0xb9],                          // mov ecx, size
        &(answer.len() as u32).to_le_bytes(),
        &[0xf3, 0xa4], // rep movsb
        &[0x31, 0xc0], // xor eax, eax
        &[0xc3],       // ret
        answer.as_bytes(),
    ];
    parts.concat()
}

/// x86_64 code that returns a string, which follows it: `lea rax, [rip + 1]` and `ret`.
fn returning(text: &str) -> Vec<u8> {
    [&[0x48, 0x8d, 0x05, 1, 0, 0, 0, 0xc3], text.as_bytes(), &[0]].concat()
}

/// The smallest x86_64 ELF library that exports these functions, each of which is a name and its code.
fn shared_library(functions: &[(&str, Vec<u8>)]) -> Vec<u8> {
    const HEADER: usize = 64;
    const SEGMENT: usize = 56;
    const SYMBOL: usize = 24;
    const DYNAMIC: usize = 6 * 16;
    const PAGE: usize = 4096;
    let count = functions.len() + 1;
    let dynamic_at = HEADER + 4 * SEGMENT;
    let symbols_at = dynamic_at + DYNAMIC;
    let hash_at = symbols_at + count * SYMBOL;
    let code_at = hash_at + 4 * (3 + count);

    let (mut symbols, mut code, mut names) = (vec![0; SYMBOL], Vec::new(), vec![0]);
    for (name, body) in functions {
        // The name, GLOBAL and FUNC, default visibility, any section index but SHN_UNDEF, the address and the size.
        symbols.extend(fields([
            (4, names.len()),
            (1, 0x12),
            (1, 0),
            (2, 1),
            (8, code_at + code.len()),
            (8, body.len()),
        ]));
        code.extend(body);
        names.extend(name.bytes().chain([0]));
    }
    let names_at = code_at + code.len();
    let size = names_at + names.len();

    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    // ET_DYN, EM_X86_64, the version, no entry point, the program headers' place, no sections and no flags.
    file.extend(fields([(2, 3), (2, 62), (4, 1), (8, 0), (8, HEADER), (8, 0), (4, 0)]));
    file.extend(fields([HEADER, SEGMENT, 4, 0, 0, 0].map(|value| (2, value))));
    // The loader writes to the dynamic section, so the file is mapped again, writable, on the next page.
    for (kind, permissions, offset, address, size) in [
        (1, 5, 0, 0, size),                             // PT_LOAD, to read and run
        (1, 6, 0, PAGE, size),                          // PT_LOAD, to read and write
        (2, 6, dynamic_at, PAGE + dynamic_at, DYNAMIC), // PT_DYNAMIC
        (0x6474_e551, 6, 0, 0, 0),                      // PT_GNU_STACK
    ] {
        file.extend(fields([(4, kind), (4, permissions)]));
        file.extend(fields([offset, address, address, size, size, PAGE].map(|value| (8, value))));
    }
    // DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT and DT_NULL.
    let dynamic = [4, hash_at, 5, names_at, 6, symbols_at, 10, names.len(), 11, SYMBOL, 0, 0];
    file.extend(fields(dynamic.map(|value| (8, value))));
    file.extend(symbols);
    // One bucket, whose chain runs from the last symbol to the first.
    file.extend(fields([1, count, count - 1, 0].into_iter().chain(0..count - 1).map(|value| (4, value))));
    [file, code, names].concat()
}

/// Little-endian numbers, each given as its width in bytes and its value.
fn fields(numbers: impl IntoIterator<Item = (usize, usize)>) -> impl Iterator<Item = u8> {
    numbers.into_iter().flat_map(|(width, value)| (value as u64).to_le_bytes().into_iter().take(width))
}
