//! Reads BinaryBuilder's, Rust's and LLVM's spellings of a triple.

use std::fmt;
use std::str::FromStr;

use abismith_common::{Error, Result, suggest};

use super::{Arch, DottedVersion, Platform, System, tag};

/// Why a triple or a selector was not understood.
#[derive(Debug, Clone)]
pub struct ParseError(pub(super) Error);

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.with_help_lines())
    }
}

impl std::error::Error for ParseError {}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        error.0
    }
}

impl FromStr for Platform {
    type Err = ParseError;

    fn from_str(triple: &str) -> Result<Self, ParseError> {
        parse(triple).map_err(|error| ParseError(error.context(format!("`{triple}` is not a platform"))))
    }
}

fn parse(triple: &str) -> Result<Platform> {
    let parts: Vec<&str> = triple.split('-').collect();
    let arch = match parts[..] {
        // Rust's plain `arm` is ARMv6. Julia's, which has no vendor, is ARMv7.
        ["arm", "unknown", ..] => Arch::Armv6l,
        _ => Arch::named(parts[0]).ok_or_else(|| {
            Error::input(format!("unknown architecture `{}`", parts[0]))
                .help(suggest::advice(parts[0], Arch::ALL.map(Arch::name)))
        })?,
    };
    // One word before the operating system is a vendor, which is ignored.
    let os_index = (1..parts.len().min(3)).find(|&index| OS_NAMES.contains(&split_version(parts[index]).0));
    let Some(os_index) = os_index else {
        let guess = parts.iter().skip(1).take(2).find_map(|part| suggest::closest(part, OS_NAMES));
        return Err(Error::input("it names no known operating system").help(match guess {
            Some(name) => format!("did you mean `{name}`?"),
            None => "a triple looks like x86_64-linux-gnu; `abismith platform --list` shows more".to_owned(),
        }));
    };
    let mut rest = &parts[os_index + 1..];
    let mut platform = parse_system(arch, parts[os_index], &mut rest)?;
    parse_tags(&mut platform, rest)?;
    validate(&platform)?;
    Ok(platform)
}

const OS_NAMES: [&str; 8] = ["linux", "windows", "mingw32", "darwin", "macos", "macosx", "freebsd", "openbsd"];

/// Splits a word such as `darwin20.6` into its name and version.
fn split_version(word: &str) -> (&str, Option<DottedVersion>) {
    match word.find(|c: char| c.is_ascii_digit()).map(|at| (&word[..at], word[at..].parse())) {
        Some((name, Ok(version))) if name != "mingw" => (name, Some(version)),
        _ => (word, None),
    }
}

/// Reads the operating system, and takes its ABI off the front of `rest`.
fn parse_system(arch: Arch, os: &str, rest: &mut &[&str]) -> Result<Platform> {
    let (os, version) = split_version(os);
    let abi = rest.first().copied().unwrap_or_default();
    let (system, built_in_tag) = match os {
        "linux" => {
            let libcs = [("gnu", System::LinuxGlibc), ("musl", System::LinuxMusl)];
            let named = libcs.into_iter().find_map(|(name, system)| Some((system, abi.strip_prefix(name)?)));
            match named.filter(|(_, call_abi)| matches!(*call_abi, "" | "eabi" | "eabihf")) {
                Some((system, call_abi)) => {
                    *rest = &rest[1..];
                    (system, (!call_abi.is_empty()).then(|| (tag::CALL_ABI, call_abi.to_owned())))
                }
                None => (System::LinuxGlibc, None),
            }
        }
        "windows" => {
            let system = match split_version(abi).0 {
                "msvc" => System::WindowsMsvc,
                "gnu" | "gnullvm" => System::WindowsMingw,
                _ => return Err(ambiguous_windows(arch)),
            };
            *rest = &rest[1..];
            (system, None)
        }
        "mingw32" => (System::WindowsMingw, None),
        "darwin" => (System::MacOs, version.map(|version| (tag::OS_VERSION, version.part(0).to_string()))),
        "macos" | "macosx" => {
            (System::MacOs, version.map(|version| (tag::OS_VERSION, darwin_of(&version).to_string())))
        }
        "freebsd" => (
            System::FreeBsd,
            version.map(|version| (tag::OS_VERSION, format!("{}.{}", version.part(0), version.part(1)))),
        ),
        _ => (System::OpenBsd, None),
    };
    let mut platform = Platform::new(arch, system);
    platform.tags.extend(built_in_tag.map(|(key, value)| (key.to_owned(), value)));
    Ok(platform)
}

fn ambiguous_windows(arch: Arch) -> Error {
    Error::input("it is ambiguous, because Windows has two ABIs whose C++ does not mix")
        .help(format!("use {} for MinGW", Platform::new(arch, System::WindowsMingw)))
        .help(format!("use {} for Microsoft's ABI", Platform::new(arch, System::WindowsMsvc)))
}

/// The kernel version of a macOS release. Apple went from 10.15 to 11, and from 15 to 26.
pub(super) fn darwin_of(macos: &DottedVersion) -> u32 {
    match macos.part(0) {
        ..=10 => macos.part(1).saturating_add(4),
        major @ 11..=25 => major + 9,
        major => major - 1,
    }
}

/// Parses a compiler tag into its required position in the triple, its key and its value.
pub(super) fn compiler_tag(word: &str) -> Option<(u8, &'static str, String)> {
    Some(match word {
        "libgfortran3" | "gcc4" => (1, tag::LIBGFORTRAN, "3.0.0".to_owned()),
        "libgfortran4" | "gcc7" => (1, tag::LIBGFORTRAN, "4.0.0".to_owned()),
        "libgfortran5" | "gcc8" => (1, tag::LIBGFORTRAN, "5.0.0".to_owned()),
        "cxx03" | "cxx11" => (2, tag::STRING_ABI, word.to_owned()),
        _ => (3, tag::LIBSTDCXX, format!("3.4.{}", word.strip_prefix("libstdcxx")?.parse::<u8>().ok()?)),
    })
}

fn parse_tags(platform: &mut Platform, words: &[&str]) -> Result<()> {
    let mut last_position = 0;
    for word in words {
        if let Some((key, value)) = word.split_once('+') {
            last_position = u8::MAX;
            // Julia ends a value at a second `+`.
            let value = value.split('+').next().unwrap_or_default();
            set_extended_tag(platform, &key.to_lowercase(), &value.to_lowercase())?;
            continue;
        }
        let Some((position, key, value)) = compiler_tag(word) else {
            let known = ["gnu", "musl", "libgfortran3", "libgfortran4", "libgfortran5", "cxx03", "cxx11"];
            let guess = suggest::closest(word, known).filter(|guess| guess != word);
            return Err(Error::input(format!("unknown ABI or tag `{word}`"))
                .maybe_help(guess.map(|guess| format!("did you mean `{guess}`?")))
                .help(TAG_ORDER));
        };
        if position <= last_position {
            return Err(Error::input(format!("`{word}` is out of order")).help(TAG_ORDER));
        }
        last_position = position;
        platform.tags.insert(key.to_owned(), value);
    }
    Ok(())
}

const TAG_ORDER: &str = "tags go in this order: libgfortran3|4|5, cxx03|cxx11, libstdcxxN, then any key+value";

/// Sets a `key+value` tag. A built-in tag may be written in this form too.
fn set_extended_tag(platform: &mut Platform, key: &str, value: &str) -> Result<()> {
    let plain = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if !plain(key) || !plain(value) {
        return Err(Error::input(format!("the tag `{key}+{value}` needs letters, digits, `_` or `.` on both sides")));
    }
    let version = value.parse::<DottedVersion>().ok();
    let value = match (key, platform.system) {
        ("libc", System::LinuxGlibc | System::LinuxMusl) if matches!(value, "glibc" | "musl") => {
            platform.system = if value == "musl" { System::LinuxMusl } else { System::LinuxGlibc };
            return Ok(());
        }
        ("arch" | "os" | "libc", _) => None,
        (tag::CALL_ABI, _) => matches!(value, "eabi" | "eabihf").then(|| value.to_owned()),
        (tag::STRING_ABI, _) => matches!(value, "cxx03" | "cxx11").then(|| value.to_owned()),
        (tag::LIBGFORTRAN, _) => version.and_then(|v| compiler_tag(&format!("libgfortran{}", v.part(0)))).map(|t| t.2),
        (tag::LIBSTDCXX, _) => {
            value.strip_prefix("3.4.").and_then(|n| compiler_tag(&format!("libstdcxx{n}"))).map(|t| t.2)
        }
        (tag::OS_VERSION, System::MacOs) => version.map(|v| v.part(0).to_string()),
        (tag::OS_VERSION, System::FreeBsd) => version.map(|v| format!("{}.{}", v.part(0), v.part(1))),
        (tag::OS_VERSION, _) => None,
        _ => Some(value.to_owned()),
    }
    .ok_or_else(|| Error::input(format!("`{key}` cannot be set to `{value}` here")))?;
    platform.tags.insert(key.to_owned(), value);
    Ok(())
}

fn validate(platform: &Platform) -> Result<()> {
    let (arch, system) = (platform.arch, platform.system);
    let exists = match system {
        System::WindowsMingw | System::WindowsMsvc => {
            matches!(arch, Arch::I686 | Arch::X86_64 | Arch::Armv7l | Arch::Aarch64)
        }
        System::MacOs => arch.names().apple.is_some(),
        _ => true,
    };
    if !exists {
        return Err(Error::input(format!("{} does not run on {}", system.os(), arch.name())));
    }
    match platform.tag(tag::CALL_ABI) {
        Some(call_abi) if !arch.is_arm32() || !system.is_linux() => {
            Err(Error::input(format!("`{call_abi}` is only for 32-bit ARM Linux")))
        }
        _ => Ok(()),
    }
}
