//! Undoes what happens to a tool's output on its way into a report: colours, prefixes and wrapped lines.

use std::sync::LazyLock;

use regex::Regex;

/// Colour codes. A browser may show their escape character as a symbol or drop it.
static COLOURS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:\x1b|␛|\^\[|\\e|\\033|\\x1b|\u{fffd})\[[0-9;]*[A-Za-z]|\[(?:[0-9]{1,2}(?:;[0-9]{1,3})*)?m(?:\[K)?")
});

/// What CI systems, build tools and mail put before each line. Each takes at most one space, so that indentation stays.
static PREFIXES: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x) ^ (?:
          (?: [^\t]*\t[^\t]*\t )? \[? \d{4}[-/]\d\d[-/]\d\d [T\ ] [\d:.,]+ (?: Z | [+-]\d\d:?\d\d )? \]? (?: \ \d\d[OE]\+? )? :? \ ?
        | \[? \d\d:\d\d:\d\d (?: [.,]\d+ )? \]? :? \ ?
        | \[ \ * \d+ (?: \.\d+ )? s \] \ ?
        | (?: \#\d+\ )? \d+\.\d{1,3} \  | \d+:\d\d\.\d\d \ 
        | \#\#\[\w+\] | ::(?:error|warning) [^:]* ::
        | \s* \d+ (?: :\d+ )? >
        | \s* (?: npm | gyp ) \  (?: ERR! | error | WARN | warn ) \ ?
        | \s* (?: remote: | =\ note: | cargo:warning= | stderr: | DEBUG: | E\ \ ) \ ?
        | \s* \[ (?i: error | info | warn | warning | exec | apply | build | stderr | stdout | proc ) \] :? \ ?
        | \s* >>\ \d+ \ + | \s* [│|>] \  | [\w.+-]+ > \  | [\w.-]+ \ + \| \ 
        )+",
    )
});

/// MSBuild names the project after each message.
static PROJECT: LazyLock<Regex> = LazyLock::new(|| regex(r" \[[^\[\]]+\.\w*proj\]\s*$"));

/// No terminal or mail program wraps at more columns than this.
const WIDEST_WRAP: usize = 240;
const NARROWEST_WRAP: usize = 40;
/// Only a pasted excerpt is wrapped, and each reading of a large log takes long.
const LARGEST_WRAPPED: usize = 1 << 20;

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is well formed")
}

fn plain(log: &str) -> String {
    // A progress line ends in a lone CR, and text copied from a web page has no-break spaces.
    let log = log.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ").replace('\u{feff}', "");
    COLOURS.replace_all(&log, "").into_owned()
}

fn without_decorations(log: &str) -> String {
    log.lines().map(|line| PROJECT.replace(&PREFIXES.replace(line, ""), "").trim_end().to_owned() + "\n").collect()
}

pub(in crate::diagnose) fn cleaned(log: &str) -> String {
    without_decorations(&plain(log))
}

/// The log as it stands, and then as it would be if its lines had been wrapped in each of the usual ways.
pub(super) fn readings(log: &str) -> Vec<String> {
    let log = plain(log);
    let width = log.lines().map(|line| line.chars().count()).max().unwrap_or(0);
    let mut readings = vec![without_decorations(&log)];
    if (NARROWEST_WRAP..=WIDEST_WRAP).contains(&width) && log.len() <= LARGEST_WRAPPED {
        let at_the_edge = |line: &str, next: &str| {
            (line.chars().count() == width).then_some(if lost_a_space(line, next) { " " } else { "" })
        };
        let between_words = |line: &str, next: &str| {
            let word = next.split(' ').next().unwrap_or_default();
            (line.chars().count() + 1 + word.chars().count() > width).then_some(if line.ends_with(' ') {
                ""
            } else {
                " "
            })
        };
        readings
            .extend([joined(&log, at_the_edge), joined(&log, between_words)].iter().map(|it| without_decorations(it)));
    }
    readings
}

/// A demangled name always has a space after a comma or `unsigned`, and before `const`.
fn lost_a_space(line: &str, next: &str) -> bool {
    let first_word = next.split(|c: char| !c.is_alphanumeric() && c != '_').next();
    !line.ends_with(' ')
        && !next.starts_with(' ')
        && (line.ends_with(',') || line.ends_with(" unsigned") || first_word == Some("const"))
}

/// `glue` gives what to put between a line and the next, if the one goes on in the other.
fn joined(log: &str, glue: impl Fn(&str, &str) -> Option<&'static str>) -> String {
    static STARTS_A_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^\s*(?:>>> |$|\S*(?:ld|lld|lld-link|collect2|clang)[\w.+-]*: (?:error|warning|\S+[:(])|\S+ : (?:fatal )?error )",
        )
    });
    let (mut text, mut lines) = (String::new(), log.lines().peekable());
    while let Some(line) = lines.next() {
        text += line;
        text += lines
            .peek()
            .filter(|next| !STARTS_A_MESSAGE.is_match(next) && !PREFIXES.is_match(next) && !next.starts_with("  "))
            .and_then(|next| glue(line, next))
            .unwrap_or("\n");
    }
    text
}
