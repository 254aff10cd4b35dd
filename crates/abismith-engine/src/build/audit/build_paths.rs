//! Checks that no file contains a path that exists only where the file was built.

use std::path::Path;

use abismith_abi::diagnose::{Code, Finding};
use regex::bytes::Regex;

use super::AuditContext;
use super::package::AuditedFile;
use crate::toolchain::sandbox::layout::{self, BUILD_TREE, PREFIX, RUNTIME, SOURCE_TREE, SYSROOT, TOOLCHAIN, TOOLS};

const MOST_SHOWN: usize = 3;
const LONGEST_OPTION: usize = 32;

pub(super) struct PathSearch {
    in_binaries: Regex,
    /// Also matches the toolchain's paths. They are harmless in debug information, but a script or a `.pc` file would
    /// use them.
    in_text: Regex,
}

impl PathSearch {
    /// `prefix` is the package's folder. A build outside abismith may have installed it there, so it is searched for
    /// too.
    pub(super) fn new(prefix: &Path, context: &AuditContext) -> Self {
        let mut folders = [SOURCE_TREE, PREFIX, BUILD_TREE].map(regex::escape).to_vec();
        let mounted = context.dependencies.iter().map(|dependency| layout::dependency(&dependency.name));
        let own = fs_err::canonicalize(prefix).ok().and_then(|path| path.to_str().map(str::to_owned));
        folders.extend(mounted.chain(own.filter(|path| path != "/")).map(|folder| regex::escape(&folder)));
        let pattern = |folders: &[String]| {
            let pattern = format!(r#"(?:{})(?:/(?-u:[!#-&*-9=?-~]){{0,120}}|(?-u:[^\w.-])|$)"#, folders.join("|"));
            Regex::new(&pattern).expect("the folders are escaped")
        };
        let in_binaries = pattern(&folders);
        folders.extend([TOOLCHAIN, SYSROOT, TOOLS, RUNTIME].map(regex::escape));
        Self { in_binaries, in_text: pattern(&folders) }
    }

    pub(super) fn check(&self, path: &str, data: &[u8], binary: Option<&AuditedFile<'_>>) -> Option<Finding> {
        // A PDB records the linker's command, which no option leaves out and no program follows.
        if data.starts_with(b"Microsoft C/C++ MSF 7.00") {
            return None;
        }
        let is_text = memchr::memchr(0, data).is_none();
        let pattern = if is_text { &self.in_text } else { &self.in_binaries };
        // A match may be only the tail of an unrelated path. But a real one can follow an option such as -L or a
        // variable such as $(DESTDIR).
        let starts_a_path = |at: usize| {
            let before = &data[at.saturating_sub(LONGEST_OPTION)..at];
            let word = before
                .rsplit(|byte| !byte.is_ascii_graphic() || b"\"'`=:;,(<".contains(byte))
                .next()
                .unwrap_or_default();
            match word {
                [] | [.., b'}' | b')'] => true,
                [b'-', option @ ..] if option.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'-') => true,
                // In a binary, strings may follow each other with nothing between.
                [.., last] => !is_text && *last != b'.',
            }
        };
        let matches = pattern.find_iter(data).filter(|found| starts_a_path(found.start()));
        let texts = matches.map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned());
        let mut found: Vec<String> = Vec::new();
        for text in absolute_search_paths(binary).chain(texts) {
            let text = text.trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned();
            if !found.contains(&text) {
                found.push(text);
            }
            if found.len() == MOST_SHOWN {
                break;
            }
        }
        let (first, others) = found.split_first()?;
        let finding = Finding::build_error(Code::BuildPath, path, format!("{path} holds the build's path {first}"));
        let finding = others.iter().fold(finding, |finding, other| finding.note(format!("it also holds {other}")));
        let is_followed = absolute_search_paths(binary).next().is_some()
            || is_text
                && (data.starts_with(b"#!")
                    || path.starts_with("bin/")
                    || [".pc", ".cmake"].iter().any(|ending| path.ends_with(ending)));
        Some(match (is_followed, is_text) {
            (true, _) => finding.help("make the file use paths relative to its own location, or do not install it"),
            (false, true) => finding.help("this does no harm unless a program reads the path; if one does, edit the file in `after`").warning(),
            (false, false) => finding
                .help("a source's name or a default folder does no harm, unless the code has no other way to find its files")
                .help("if it needs that folder, let it take one from a variable, or find it from its own location")
                .warning(),
        })
    }
}

/// Wherever it points, an absolute search path ties a binary to one machine. Apple's own folders are on every Mac.
fn absolute_search_paths(file: Option<&AuditedFile<'_>>) -> impl Iterator<Item = String> {
    let linked = file.and_then(AuditedFile::linked).into_iter();
    let paths = linked.flat_map(|binary| {
        let names = binary.needed.iter().map(|needed| &needed.name).chain(&binary.soname);
        let loader =
            binary.interpreter.iter().filter(|path| !path.starts_with("/lib") && !path.starts_with("/usr/lib"));
        binary.rpath.iter().chain(&binary.runpath).chain(names).chain(loader)
    });
    let is_apple_system_path = |path: &str| {
        path.starts_with("/usr/lib/") && path.ends_with(".dylib")
            || path.starts_with("/System/")
            || path == "/usr/lib/swift"
    };
    paths.filter(move |path| path.starts_with('/') && !is_apple_system_path(path)).map(|path| (*path).to_owned())
}
