//! Extracts the errors from the output of GNU ld, lld, link.exe, ld64 and the loaders.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pasted::{self, regex};

/// What a tool's message says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Complaint {
    /// The log does not show why the symbol is undefined.
    Undefined,
    LackingVersion,
    OtherTarget,
    OtherFloatAbi,
    OtherFormat,
    LibraryNotFound,
    /// Windows does not say whether the file itself is missing, or a DLL that it needs.
    ModuleNotFound,
    /// Nor does it say which import.
    ImportNotFound,
    StartFileNotFound,
    LoaderNotFound,
    SharedInStaticLink,
    VersionNotInScript,
    OnlyIndirect,
    ThreadLocal,
    SettingDiffers,
    Hidden,
    Duplicate,
    NoIndex,
    NotPicForLibrary,
    NotPicForProgram,
    ExecutableStack,
    StaticTls,
    PageAlignment,
    SecondOpenMp,
}

/// One error that a tool reported.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LoggedError {
    pub(super) complaint: Complaint,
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
const PATTERNS: &[(Complaint, &str)] = &[
    // link.exe gives the mangled name after the demangled one.
    (Complaint::Undefined, r#"(?:^(?<file>.+?)(?::-1| )?: error:? )?LNK20(?:19|01):?\s+unresolved external symbol (?:".*?" \((?<or>[^\s)]+)\)|(?<it>[^\s"]+))"#),
    (Complaint::Undefined, r"undefined reference to (?:symbol )?[`'‘]?(?<it>.+?)(?:@@?(?<version>[A-Z][\w.]*))?['’](?:$|\s)"),
    (Complaint::ImportNotFound, r"DLL load failed(?: while importing (?<it>\S+))?: The specified procedure could not be found"),
    (Complaint::Undefined, r"symbol lookup error: (?<file>.+?): undefined symbol: (?<it>[^\s,]+)(?:, version (?<version>\S+))?"),
    (Complaint::Undefined, r"error: undefined (?:hidden |protected )?(?:symbol|reference)(?: due to --no-allow-shlib-undefined)?: (?<it>.+?)(?:@(?<version>[A-Z][\w.]*))?$"),
    (Complaint::Undefined, r"(?<file>[^\s:]+): undefined symbol: (?<it>[^\s,']+)(?:, version (?<version>[\w.]+))?"),
    (Complaint::Undefined, r"(?<file>[^\s:]+): symbol (?<it>[^\s,]+),? version (?<version>\S+) not defined in file"),
    (Complaint::Undefined, r#"^\s*"(?<it>.+)", referenced from:|^\s+(?<or>\S.*), referenced from:"#),
    (Complaint::StaticTls, r"initial-exec TLS resolves to dynamic definition in (?<it>\S+)|(?<or>[^\s:]+): cannot allocate memory in static TLS block"),
    (Complaint::Undefined, r#"could not load symbol "(?<it>[^"]+)":$"#),
    (Complaint::Undefined, r"Error relocating (?<file>.+?): (?<it>\S+): symbol not found"),
    (Complaint::Undefined, r"(?:Symbol not found: \(?|symbol not found in flat namespace [('])(?<it>[^\s)']+)"),
    (Complaint::Undefined, r"(?i)(?:unimplemented function|No implementation for) \S+?\.dll\.(?<it>[^\s,]+)"),
    (Complaint::Undefined, r"procedure entry point (?<it>\S+) could not be located"),
    (Complaint::LackingVersion, r"(?<other>[^\s:]+): version [`'](?<it>[\w.]+)' not found \(required by (?<file>.+?)\)"),
    (Complaint::OtherFloatAbi, r"(?:error: )?(?<it>[^\s:]+) uses VFP register arguments, (?<other>\S+) does not"),
    (Complaint::OtherFloatAbi, r"(?<it>[^\s:]+): (?:can't link \w+-float modules with|incompatible Tag_ABI_VFP_args)"),
    (Complaint::OtherTarget, r"'(?<it>[^']+)' \((?:mach-o|fat) file, but (?:is an incompatible|missing compatible) architecture|(?<or>[^\s:]+): mach-o, but wrong architecture"),
    (Complaint::OtherTarget, r"(?:DLL load failed(?: while importing (?<it>\S+))?: |WinError 193\] )?%1 is not a valid Win32 application"),
    (Complaint::OtherTarget, r"(?<it>[^\s:]+): Relocations in generic ELF"),
    (Complaint::OtherTarget, r"(?<it>[^\s:]+): wrong ELF class"),
    (Complaint::OtherTarget, r"architecture of input file [`'](?<it>.+?)' is incompatible"),
    (Complaint::OtherTarget, r"skipping incompatible (?<it>.+?) when searching"),
    (Complaint::OtherTarget, r"error: (?<it>.+?)(?: is incompatible with |: machine type \S+ conflicts| has platform .+ different| has architecture |: cannot link object files with different )"),
    (Complaint::OtherTarget, r"^(?<it>.+?) : (?:fatal error LNK1112|warning LNK4272)"),
    (Complaint::OtherTarget, r"(?:ignoring file '?(?<it>[^\s,']+).*(?:architecture|built for)|building for .+ but linking in \w+(?: file)? \((?<or>.+?)\) built for)"),
    (Complaint::OtherTarget, r"(?<it>[^\s:]+): error adding symbols: [Ff]ile in wrong format"),
    (Complaint::OtherFormat, r"(?<it>[^\s:]+): (?:file not recognized|unknown file type|invalid ELF header|plugin needed to handle lto object|error adding symbols: file format not)"),
    (Complaint::OtherFormat, r"^(?<it>.+?) : fatal error LNK1(?:107|136)"),
    (Complaint::LibraryNotFound, r"(?<file>[^\s:]+): error while loading shared libraries: (?<it>[^\s:]+): cannot open"),
    (Complaint::LibraryNotFound, r"(?<it>[^\s:]+): cannot open shared object file"),
    (Complaint::LibraryNotFound, r"Error loading shared library (?<it>[^\s:]+): No such[^(]*(?:\(needed by (?<file>.+?)\))?"),
    (Complaint::LibraryNotFound, r"warning: (?<it>\S+), needed by (?<file>.+?), not found"),
    (Complaint::LibraryNotFound, r"(?:cannot find|unable to find library|library not found for) (?<it>-l[^\s:]+)|ld[\w.]*: cannot find (?<or>\S+\.(?:a|so[.\d]*|lib))(?::|$)"),
    (Complaint::StartFileNotFound, r"(?:cannot find|cannot open|could not open) '?(?<it>(?:[SMgr]|dll)?crt\w+\.o)\b"),
    (Complaint::LoaderNotFound, r"(?<it>[^\s:]+): cannot execute: required file not found"),
    (Complaint::SharedInStaticLink, r"attempted static link of dynamic object [`']?(?<it>[^\s']+)"),
    (Complaint::VersionNotInScript, r"version node not found for symbol (?<it>\S+)|error: (?:(?<file>[^\s:]+): )?symbol (?<or>\S+@\S+) has undefined version"),
    (Complaint::Undefined, r"cannot export (?<it>\S+): symbol not (?:defined|found)|version script assignment of '[^']+' to symbol '(?<or>[^']+)' failed"),
    (Complaint::OnlyIndirect, r"(?<it>[^\s:]+): error adding symbols: DSO missing from command line|is defined in DSO (?<or>\S+) so try adding it"),
    (Complaint::ModuleNotFound, r#"DLL load failed(?: while importing (?<it>\S+))?: The specified module could not be found|Could not find module '(?<or>[^']+)' \(or one of its dep"#),
    (Complaint::ModuleNotFound, r#"(?:^|WinError 126\] )The specified module could not be found(?:\. Error loading "(?<it>[^"]+)")?"#),
    (Complaint::ImportNotFound, r#"(?:^|WinError 127\] )The specified procedure could not be found(?:\. Error loading "(?<it>[^"]+)")?"#),
    (Complaint::NoIndex, r"(?<it>[^\s:]+):? (?:(?:error adding|could not read) symbols: [Aa]rchive has no index|no archive symbol table)|archive has no table of contents(?: file '(?<or>[^']+))?"),
    (Complaint::NotPicForProgram, r"(?:(?<file>[^\s:]+): )?(?:warning: )?relocation R_\w+ against (?:[\w ]*[`'‘](?<it>.+?)['’])?.* can not be used when making a PIE object"),
    (Complaint::NotPicForLibrary, r"(?:(?<file>[^\s:]+): )?(?:warning: )?relocation R_\w+ against (?:[\w ]*[`'‘](?<it>.+?)['’])?.* can ?not be used when making a shared object"),
    (Complaint::NotPicForLibrary, r"relocation R_\w+ (?:cannot be used against|against) (?:symbol:? '?)?(?<it>[^';]+?)'?(?:; recompile with -fPIC| cannot be used with -shared)"),
    (Complaint::NotPicForLibrary, r"can't create dynamic relocation R_\w+ against (?:symbol: )?(?<it>.+?) in readonly segment"),
    (Complaint::NotPicForLibrary, r"(?<file>[^\s:]+): requires (?:unsupported )?dynamic (?:R_\w+ )?reloc.*recompile with -fPIC"),
    (Complaint::ExecutableStack, r"(?<it>[^\s:]+): cannot enable executable stack as shared object requires"),
    (Complaint::PageAlignment, r#"(?<it>[^\s:]+): ELF load command (?:address/offset|alignment) not (?:page-|properly )aligned|"(?<or>[^"]+)" program alignment \(\d+\) cannot be smaller"#),
    (Complaint::SecondOpenMp, r"Error #15: Initializing (?<it>\S+), but found (?<other>.+?) already initialized"),
    (Complaint::LibraryNotFound, r"(?:could not open|LNK1104: cannot open file|LNK1181: cannot open input file) '(?<it>.+?\.(?i:lib|a))'"),
    (Complaint::LibraryNotFound, r"ld: library '(?<it>.+?)' not found"),
    (Complaint::LibraryNotFound, r"Library not loaded: '?(?<it>[^\s']+)"),
    (Complaint::LibraryNotFound, r#"Library (?<it>\S+) \(which is needed by L"(?<file>.+?)"\) not found"#),
    (Complaint::LibraryNotFound, r"cannot proceed because (?<it>\S+) was not found"),
    (Complaint::ThreadLocal, r"(?<it>[^\s:]+): (?:non-)?TLS (?:definition|reference) in .* mismatches|TLS attribute mismatch: (?<or>.+)"),
    (Complaint::SettingDiffers, r"mismatch detected for '(?<it>.+?)'"),
    (Complaint::Hidden, r"(?:hidden|internal|protected) symbol [`'](?<it>.+?)' isn't defined"),
    (Complaint::Hidden, r"hidden symbol [`'](?<it>.+?)' in (?<other>.+?) is referenced by DSO"),
    (Complaint::Duplicate, r"multiple definition of [`'‘](?<it>.+?)['’](?:; (?<other>.+?):[^/\\]*first defined here|$)"),
    (Complaint::Duplicate, r"duplicate symbol(?:: (?<it>.+)| '(?<or>.+)' in:)$"),
    (Complaint::Duplicate, r#"^(?<file>.+?) : error LNK2005: (?:".*" \((?<or>\S+)\)|(?<it>\S+)) already defined in +(?<other>\S+)"#),
    (Complaint::OtherTarget, r"ld: in '?(?<it>.+?)'?, building for .+ but linking in|building for .+ but linking in object file built for .+, file '(?<or>[^']+)'"),
    (Complaint::Undefined, r"relocation error: file (?<file>\S+): symbol (?<it>\S+): referenced symbol not found"),
    // Microsoft's numbers are the same in every language, and Visual Studio's error list puts the file last.
    (Complaint::Undefined, r"LNK20(?:19|01)\b.*?\((?<it>(?:__imp_)?\?[^\s)]+)\)"),
    (Complaint::Duplicate, r"LNK2005\b.*?\((?<it>\?[^\s)]+)\)"),
    (Complaint::SettingDiffers, r#"LNK2038\b[^'“"]*['“"](?<it>\w+)['”"](?:.*\t(?<file>[^\t]+\.(?:obj|lib)[^\t]*))?"#),
    (Complaint::LibraryNotFound, r#"LNK1(?:104|181)\b[^'“"]*['“"](?<it>.+?\.(?i:lib))\b"#),
    (Complaint::OtherTarget, r"LNK1112\t.*\t(?<it>[^\t]+\.(?:obj|lib)[^\t]*)"),
    (Complaint::ModuleNotFound, r#"WinError 126\].*Error loading "(?<it>[^"]+)""#),
    (Complaint::ImportNotFound, r#"WinError 127\].*Error loading "(?<it>[^"]+)""#),
];

static COMPILED: LazyLock<Vec<(Complaint, Regex)>> =
    LazyLock::new(|| PATTERNS.iter().map(|(complaint, pattern)| (*complaint, regex(pattern))).collect());

/// Julia names the library on the line before Windows' message.
static JULIA_LIBRARY: LazyLock<Regex> = LazyLock::new(|| regex(r#"could not load library "(?<it>[^"]+)""#));

/// GNU ld names the file on the error's own line or, for a series of errors, on an earlier line.
static GNU_FILE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|: )(?<file>(?:[A-Za-z]:)?[^:]+\.(?:o|obj|a|lib|dll|so[.\d]*)(?:\([^)]+\))?):(?:[^ ]*: | [Ii]n function| )",
    )
});

/// The other tools name the file on one of the lines after the error.
static LATER_FILE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^\s*>>> +(?:referenced by |defined (?:at|in) +)?(?<file>[^:]+?\.(?:o|obj|a|lib|so[.\d]*)(?:\([^)]+\))?)(?::\(|$| \()|^\s+.* in (?<or>\S+\.o\)?)$|Referenced from: (?:<.*> )?'?(?<it>[^\s']+)",
    )
});

fn group(found: &Captures<'_>, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| found.name(name)).map(|text| text.as_str().trim().to_owned())
}

/// Of the ways to read a log that may have wrapped lines, this takes the one that gives the most whole errors.
pub(super) fn parse(log: &str) -> Vec<LoggedError> {
    let score = |errors: &Vec<LoggedError>| {
        let is_balanced = |text: &str| {
            ["()", "<>"].iter().all(|pair| text.matches(&pair[..1]).count() <= text.matches(&pair[1..]).count())
        };
        let whole = || errors.iter().filter(|error| is_balanced(&error.subject) || error.subject.contains("operator"));
        let with_a_file = whole().filter(|error| error.file.is_some()).count();
        // A name that was cut at the edge is shorter than the whole one. A wrong join also makes one longer, so a space
        // that only the join brought counts against it.
        let length = |error: &LoggedError| {
            if error.subject.contains(' ') && !error.subject.contains(['(', ':']) {
                0
            } else {
                error.subject.replace(' ', "").len()
            }
        };
        (whole().count(), with_a_file, whole().map(length).sum::<usize>())
    };
    let parsed = pasted::readings(log).into_iter().map(|reading| parse_lines(&Vec::from_iter(reading.lines())));
    parsed.rev().max_by_key(score).unwrap_or_default()
}

fn parse_lines(lines: &[&str]) -> Vec<LoggedError> {
    let (mut found, mut gnu_file) = (Vec::new(), None);
    for (index, line) in lines.iter().enumerate() {
        // A duplicate's line goes on to name the other file.
        let own_part = line.split("multiple definition of").next().unwrap_or_default();
        gnu_file = GNU_FILE.captures(own_part).and_then(|found| group(&found, &["file"])).or(gnu_file);
        let matched = COMPILED.iter().find_map(|(complaint, pattern)| Some((*complaint, pattern.captures(line)?)));
        let Some((complaint, parts)) = matched else { continue };
        let is_gnu = line.contains("undefined reference to") || line.contains("multiple definition of");
        let following = lines[index + 1..].iter().take(4).take_while(|line| line.starts_with([' ', '\t', '>']));
        let mut later = following.filter_map(|line| group(&LATER_FILE.captures(line)?, &["file", "or", "it"]));
        let file = group(&parts, &["file"]).or_else(|| if is_gnu { gnu_file.clone() } else { later.next() });
        let named_before = || group(&JULIA_LIBRARY.captures(lines[..index].last()?)?, &["it"]);
        found.push(LoggedError {
            complaint,
            subject: group(&parts, &["it", "or"]).or_else(named_before).unwrap_or_default(),
            file,
            other: group(&parts, &["other"]).or_else(|| later.next().filter(|_| complaint == Complaint::Duplicate)),
            version: group(&parts, &["version"]),
            strips_underscore: is_gnu,
            line: line.trim().to_owned(),
        });
    }
    found
}
