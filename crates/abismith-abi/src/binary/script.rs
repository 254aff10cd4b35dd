//! GNU linker scripts. Only the commands that add files and symbols to a link are read.

use super::{ParseResult, format_error};

#[derive(Debug, Default)]
pub struct LinkerScript<'a> {
    /// Paths, and libraries as `-lNAME`.
    pub inputs: Vec<&'a str>,
    pub search_folders: Vec<&'a str>,
    /// The symbols that it assigns.
    pub symbols: Vec<&'a str>,
}

const COMMANDS: [&str; 14] = [
    "INPUT",
    "GROUP",
    "STARTUP",
    "INCLUDE",
    "SEARCH_DIR",
    "OUTPUT_FORMAT",
    "OUTPUT_ARCH",
    "TARGET",
    "ENTRY",
    "EXTERN",
    "SECTIONS",
    "MEMORY",
    "PHDRS",
    "PROVIDE",
];

/// `None` means that the bytes do not start like a linker script.
pub(super) fn parse(data: &[u8]) -> Option<ParseResult<LinkerScript<'_>>> {
    let mut rest = str::from_utf8(data).ok()?;
    let mut words = std::iter::from_fn(|| take_word(&mut rest)).peekable();
    let first = words.next()?;
    let opens = words.peek().is_some_and(|next| matches!(*next, "(" | "{") || first == "INCLUDE");
    (opens && COMMANDS.contains(&first)).then(|| read(std::iter::once(first).chain(words)))
}

fn read<'a>(mut words: impl Iterator<Item = &'a str>) -> ParseResult<LinkerScript<'a>> {
    let mut script = LinkerScript::default();
    let mut previous = "";
    while let Some(word) = words.next() {
        match (previous, word) {
            ("INPUT" | "GROUP" | "STARTUP", "(") => script.inputs.extend(arguments(&mut words)?),
            ("SEARCH_DIR", "(") => script.search_folders.extend(arguments(&mut words)?),
            ("INCLUDE", path) => script.inputs.push(path),
            (symbol, "=") if symbol != "." => script.symbols.push(symbol),
            _ => script.symbols.extend(word.split_once('=').map(|(symbol, _)| symbol).filter(|name| name.len() > 1)),
        }
        previous = word;
    }
    Ok(script)
}

fn arguments<'a>(words: &mut impl Iterator<Item = &'a str>) -> ParseResult<Vec<&'a str>> {
    let (mut found, mut depth) = (Vec::new(), 1);
    while depth > 0 {
        match words.next().ok_or_else(|| format_error("a list in this linker script has no `)`"))? {
            "(" => depth += 1,
            ")" => depth -= 1,
            "," | "AS_NEEDED" => {}
            word => found.push(word),
        }
    }
    Ok(found)
}

fn take_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    const PUNCTUATION: [char; 6] = ['(', ')', '{', '}', ',', ';'];
    *rest = rest.trim_start();
    while let Some(comment) = rest.strip_prefix("/*") {
        *rest = comment.split_once("*/")?.1.trim_start();
    }
    let (word, after) = match rest.chars().next()? {
        '"' => rest[1..].split_once('"')?,
        c if PUNCTUATION.contains(&c) => rest.split_at(1),
        _ => rest.split_at(rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(&c)).unwrap_or(rest.len())),
    };
    *rest = after;
    Some(word)
}
