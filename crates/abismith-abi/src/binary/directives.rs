//! Options that an object passes to the linker.

use super::FileStore;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Directive<'a> {
    DefaultLibrary(&'a str),
    NoDefaultLibrary(&'a str),
    /// Every object of a link must give `key` the same value.
    FailIfMismatch {
        key: &'a str,
        value: &'a str,
    },
    /// A symbol that must be defined, though no code refers to it.
    Include(&'a str),
    /// If nothing defines `name`, the linker uses `fallback` instead.
    AlternateName {
        name: &'a str,
        fallback: &'a str,
    },
    Export(&'a str),
    Other(&'a str),
}

/// Reads the text of a `.drectve` section, in Microsoft's spelling or MinGW's.
pub(super) fn parse<'a>(store: &'a FileStore, text: &'a str) -> Vec<Directive<'a>> {
    let mut quoted = false;
    let ends_word = |c: char| {
        quoted ^= c == '"';
        !quoted && (c.is_whitespace() || c == '\0' || c == '\u{feff}')
    };
    let unquoted = |word: &'a str| if word.contains('"') { store.keep(word.replace('"', "")) } else { word };
    text.split(ends_word).filter(|word| !word.is_empty()).map(unquoted).map(directive).collect()
}

fn directive(word: &str) -> Directive<'_> {
    let Some((option, argument)) = word.strip_prefix(['/', '-']).and_then(|rest| rest.split_once(':')) else {
        return Directive::Other(word);
    };
    match (option.to_ascii_lowercase().as_str(), argument.split_once('=')) {
        ("defaultlib", _) => Directive::DefaultLibrary(argument),
        ("nodefaultlib", _) => Directive::NoDefaultLibrary(argument),
        ("failifmismatch", Some((key, value))) => Directive::FailIfMismatch { key, value },
        ("include", _) => Directive::Include(argument),
        ("alternatename", Some((name, fallback))) => Directive::AlternateName { name, fallback },
        ("export", _) => Directive::Export(argument.split([',', '=']).next().unwrap_or(argument)),
        _ => Directive::Other(word),
    }
}
