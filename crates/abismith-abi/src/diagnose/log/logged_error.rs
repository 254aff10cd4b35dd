//! Extracts the errors from the output of GNU ld, lld, link.exe, ld64 and the loaders.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::diagnose::Code;

/// One error that a tool reported.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LoggedError {
    /// `MissingSymbol` for any undefined symbol, because the log does not show why it is undefined.
    pub(super) code: Code,
    /// A symbol, a library or a version.
    pub(super) subject: String,
    /// The file that fails, if the log names it.
    pub(super) file: Option<String>,
    /// The library that lacks a version, or the other file that defines a duplicate.
    pub(super) other: Option<String>,
    pub(super) version: Option<String>,
    /// Whether the tool takes off the underscore that Mach-O and 32-bit Windows put before C names.
    pub(super) strips_underscore: bool,
    pub(super) line: String,
}

/// Each pattern captures the subject in a group named `it` or `or`, and may capture `file`, `other` and `version`. The
/// first pattern that matches a line is used.
#[rustfmt::skip]
const PATTERNS: &[(Code, &str)] = &[
    // link.exe gives the mangled name after the demangled one.
    (Code::MissingSymbol, r#"^(?:\d+>)?(?<file>.+?) : error LNK20(?:19|01): unresolved external symbol (?:".*?" \((?<or>[^\s)]+)\)|(?<it>\S+))"#),
    (Code::MissingSymbol, r"undefined reference to (?:symbol )?[`'‘](?<it>.+?)(?:@@?(?<version>[A-Z][\w.]*))?['’]$"),
    (Code::MissingSymbol, r"symbol lookup error: (?<file>.+?): undefined symbol: (?<it>[^\s,]+)(?:, version (?<version>\S+))?"),
    (Code::MissingSymbol, r"error: undefined (?:hidden |protected )?(?:symbol|reference)(?: due to --no-allow-shlib-undefined)?: (?<it>.+?)(?:@(?<version>[A-Z][\w.]*))?$"),
    (Code::MissingSymbol, r"(?<file>[^\s:]+): undefined symbol: (?<it>[^\s,']+)(?:, version (?<version>[\w.]+))?"),
    (Code::MissingSymbol, r"(?<file>[^\s:]+): symbol (?<it>[^\s,]+),? version (?<version>\S+) not defined in file"),
    (Code::MissingSymbol, r#"^\s+"(?<it>.+)", referenced from:"#),
    (Code::MissingSymbol, r"Error relocating (?<file>.+?): (?<it>\S+): symbol not found"),
    (Code::MissingSymbol, r"(?:Symbol not found: \(?|symbol not found in flat namespace [('])(?<it>[^\s)']+)"),
    (Code::MissingSymbol, r"(?i)(?:unimplemented function|No implementation for) \S+?\.dll\.(?<it>[^\s,]+)"),
    (Code::MissingSymbol, r"procedure entry point (?<it>\S+) could not be located"),
    (Code::SymbolVersion, r"(?<other>[^\s:]+): version [`'](?<it>[\w.]+)' not found \(required by (?<file>.+?)\)"),
    (Code::ArchMismatch, r"(?<it>[^\s:]+): wrong ELF class"),
    (Code::ArchMismatch, r"architecture of input file [`'](?<it>.+?)' is incompatible"),
    (Code::ArchMismatch, r"skipping incompatible (?<it>.+?) when searching"),
    (Code::ArchMismatch, r"error: (?<it>.+?)(?: is incompatible with |: machine type \S+ conflicts| has platform .+ different| has architecture |: cannot link object files with different )"),
    (Code::ArchMismatch, r"^(?:\d+>)?(?<it>.+?) : (?:fatal error LNK1112|warning LNK4272)"),
    (Code::ArchMismatch, r"(?:ignoring file '?(?<it>[^\s,']+).*(?:architecture|built for)|building for .+ but linking in \w+(?: file)? \((?<or>.+?)\) built for)"),
    (Code::ArchMismatch, r"(?<it>[^\s:]+): error adding symbols: file in wrong format"),
    (Code::FormatMismatch, r"(?<it>[^\s:]+): (?:file not recognized|unknown file type|invalid ELF header|plugin needed to handle lto object|error adding symbols: file format not)"),
    (Code::FormatMismatch, r"^(?:\d+>)?(?<it>.+?) : fatal error LNK1(?:107|136)"),
    (Code::MissingLibrary, r"(?<file>[^\s:]+): error while loading shared libraries: (?<it>[^\s:]+): cannot open"),
    (Code::MissingLibrary, r"(?<it>[^\s:]+): cannot open shared object file"),
    (Code::MissingLibrary, r"Error loading shared library (?<it>[^\s:]+): No such.*\(needed by (?<file>.+?)\)"),
    (Code::MissingLibrary, r"warning: (?<it>\S+), needed by (?<file>.+?), not found"),
    (Code::MissingLibrary, r"(?:cannot find|unable to find library|library not found for) (?<it>-l[^\s:]+)"),
    (Code::MissingLibrary, r"(?:could not open|LNK1104: cannot open file|LNK1181: cannot open input file) '(?<it>.+?\.(?i:lib|a))'"),
    (Code::MissingLibrary, r"ld: library '(?<it>.+?)' not found"),
    (Code::MissingLibrary, r"Library not loaded: '?(?<it>[^\s']+)"),
    (Code::MissingLibrary, r#"Library (?<it>\S+) \(which is needed by L"(?<file>.+?)"\) not found"#),
    (Code::MissingLibrary, r"cannot proceed because (?<it>\S+) was not found"),
    (Code::SignatureMismatch, r"(?<it>[^\s:]+): (?:non-)?TLS (?:definition|reference) in .* mismatches|TLS attribute mismatch: (?<or>.+)"),
    (Code::CrtMismatch, r"mismatch detected for '(?<it>.+?)'"),
    (Code::SymbolHidden, r"(?:hidden|internal|protected) symbol [`'](?<it>.+?)' isn't defined"),
    (Code::SymbolHidden, r"hidden symbol [`'](?<it>.+?)' in (?<other>.+?) is referenced by DSO"),
    (Code::DuplicateSymbol, r"multiple definition of [`'‘](?<it>.+?)['’](?:; (?<other>.+?):[^/\\]*first defined here|$)"),
    (Code::DuplicateSymbol, r"duplicate symbol(?:: (?<it>.+)| '(?<or>.+)' in:)$"),
    (Code::DuplicateSymbol, r#"^(?:\d+>)?(?<file>.+?) : error LNK2005: (?:".*" \((?<or>\S+)\)|(?<it>\S+)) already defined in (?<other>\S+)"#),
];

static COMPILED: LazyLock<Vec<(Code, Regex)>> =
    LazyLock::new(|| PATTERNS.iter().map(|(code, pattern)| (*code, regex(pattern))).collect());

/// Colours, and the time that CI systems put before each line.
static NOISE: LazyLock<Regex> = LazyLock::new(|| regex(r"\x1b\[[0-9;]*[A-Za-z]|^\d{4}-\d\d-\d\dT[\d:.]+Z "));

/// GNU ld names the file on the error's own line or, for a series of errors, on an earlier line.
static GNU_FILE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|: )(?<file>(?:[A-Za-z]:)?[^:]+\.(?:o|obj|a|lib|dll|so[.\d]*)(?:\([^)]+\))?):(?:[^ ]*: | [Ii]n function| )",
    )
});

/// The other tools name the file on one of the lines after the error.
static LATER_FILE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^>>> +(?:referenced by |defined (?:at|in) +)?(?<file>[^:]+?\.(?:o|obj|a|lib|so[.\d]*)(?:\([^)]+\))?)(?::\(|$| \()|^\s+.* in (?<or>\S+\.o\)?)$|Referenced from: (?:<.*> )?'?(?<it>[^\s']+)",
    )
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is well formed")
}

fn group(found: &Captures<'_>, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| found.name(name)).map(|text| text.as_str().trim().to_owned())
}

pub(super) fn parse(log: &str) -> Vec<LoggedError> {
    // A progress line ends in a lone CR, and text copied from a web page has no-break spaces.
    let log = log.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let cleaned: Vec<_> = log.lines().map(|line| NOISE.replace_all(line.trim_end(), "")).collect();
    let (mut found, mut gnu_file) = (Vec::new(), None);
    for (index, line) in cleaned.iter().enumerate() {
        // A duplicate's line goes on to name the other file.
        let own_part = line.split("multiple definition of").next().unwrap_or_default();
        gnu_file = GNU_FILE.captures(own_part).and_then(|found| group(&found, &["file"])).or(gnu_file);
        let Some((code, parts)) = COMPILED.iter().find_map(|(code, pattern)| Some((*code, pattern.captures(line)?)))
        else {
            continue;
        };
        let is_gnu = line.contains("undefined reference to") || line.contains("multiple definition of");
        let following = cleaned[index + 1..].iter().take(4).take_while(|line| line.starts_with([' ', '\t', '>']));
        let mut later = following.filter_map(|line| group(&LATER_FILE.captures(line)?, &["file", "or", "it"]));
        let file = group(&parts, &["file"]).or_else(|| if is_gnu { gnu_file.clone() } else { later.next() });
        found.push(LoggedError {
            code,
            subject: group(&parts, &["it", "or"]).unwrap_or_default(),
            file,
            other: group(&parts, &["other"]).or_else(|| later.next().filter(|_| code == Code::DuplicateSymbol)),
            version: group(&parts, &["version"]),
            strips_underscore: is_gnu,
            line: line.trim().to_owned(),
        });
    }
    found
}
