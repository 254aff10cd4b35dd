//! Conditions on a platform, such as `linux && !musl`.

use std::fmt;
use std::str::FromStr;

use abismith_common::{Error, Result, suggest};

use super::parse::compiler_tag;
use super::{Arch, ParseError, Platform, System};

const MAX_NESTING: usize = 32;

type SystemPredicate = fn(System) -> bool;

/// Words for groups of systems.
const FAMILIES: [(&str, SystemPredicate); 12] = [
    ("all", |_| true),
    ("linux", |system| system.is_linux()),
    ("windows", System::is_windows),
    ("macos", |system| system == System::MacOs),
    ("freebsd", |system| system == System::FreeBsd),
    ("openbsd", |system| system == System::OpenBsd),
    ("bsd", |system| matches!(system, System::FreeBsd | System::OpenBsd | System::MacOs)),
    ("unix", |system| !system.is_windows()),
    ("glibc", |system| system == System::LinuxGlibc),
    ("musl", |system| system == System::LinuxMusl),
    ("mingw", |system| system == System::WindowsMingw),
    ("msvc", |system| system == System::WindowsMsvc),
];

/// A condition on a platform: words, tags and triples joined by `!`, `&&`, `||` and parentheses.
#[derive(Debug, Clone)]
pub struct Selector {
    text: String,
    condition: Condition,
}

#[derive(Debug, Clone)]
enum Condition {
    Family(SystemPredicate),
    Arch(Arch),
    Tag(String, String),
    Triple(Platform),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Selector {
    /// Whether the condition holds for `platform`.
    pub fn selects(&self, platform: &Platform) -> bool {
        self.condition.holds(platform)
    }

    /// Whether somebody who asks for these platforms needs a build for `platform`.
    #[doc(hidden)]
    pub fn asks_for(&self, platform: &Platform) -> bool {
        platform.is_any() || self.selects(platform)
    }
}

impl Condition {
    fn holds(&self, platform: &Platform) -> bool {
        match self {
            Self::Family(includes) => includes(platform.system),
            Self::Arch(arch) => platform.arch == *arch,
            Self::Tag(key, value) => platform.tag(key) == Some(value),
            Self::Triple(triple) => {
                (triple.arch, triple.system) == (platform.arch, platform.system)
                    && triple.tags.iter().all(|(key, value)| platform.tag(key) == Some(value))
            }
            Self::Not(inner) => !inner.holds(platform),
            Self::All(parts) => parts.iter().all(|part| part.holds(platform)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(platform)),
        }
    }
}

impl FromStr for Selector {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parser = SelectorParser { rest: text };
        let condition = parser.any(0).map_err(ParseError)?;
        if !parser.rest.trim().is_empty() {
            return Err(ParseError(parser.unexpected("`&&` or `||`")));
        }
        Ok(Self { text: text.trim().to_owned(), condition })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

// Selectors are keys of tables, where two are the same if they are written the same.
impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Selector {}

impl std::hash::Hash for Selector {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

struct SelectorParser<'a> {
    rest: &'a str,
}

impl SelectorParser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Result<Condition> {
        let mut parts = vec![self.all(depth)?];
        while self.eat("||") {
            parts.push(self.all(depth)?);
        }
        Ok(Condition::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Result<Condition> {
        let mut parts = vec![self.term(depth)?];
        while self.eat("&&") {
            parts.push(self.term(depth)?);
        }
        Ok(Condition::All(parts))
    }

    fn term(&mut self, depth: usize) -> Result<Condition> {
        if depth > MAX_NESTING {
            return Err(Error::input(format!("a selector may nest at most {MAX_NESTING} deep")));
        }
        if self.eat("!") {
            return Ok(Condition::Not(Box::new(self.term(depth + 1)?)));
        }
        if self.eat("(") {
            let inner = self.any(depth + 1)?;
            return if self.eat(")") { Ok(inner) } else { Err(self.unexpected("`)`")) };
        }
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_alphanumeric() && !"_-+.".contains(c)).unwrap_or(text.len());
        if end == 0 {
            return Err(self.unexpected("a word or a triple"));
        }
        self.rest = &text[end..];
        word(&text[..end])
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let found = match self.rest.trim() {
            "" => "its end".to_owned(),
            rest => format!("`{rest}`"),
        };
        Error::input(format!("expected {wanted} in the selector, but found {found}"))
            .help("a selector looks like `linux && !musl` or `(windows || macos) && x86_64`")
    }
}

fn word(word: &str) -> Result<Condition> {
    if let Some((_, includes)) = FAMILIES.iter().find(|(name, _)| *name == word) {
        Ok(Condition::Family(*includes))
    } else if word == "arm" {
        Ok(Condition::Any(vec![Condition::Arch(Arch::Armv6l), Condition::Arch(Arch::Armv7l)]))
    } else if let Some(arch) = Arch::named(word) {
        Ok(Condition::Arch(arch))
    } else if word.contains('-') {
        Ok(Condition::Triple(word.parse()?))
    } else if let Some((key, value)) = word.split_once('+') {
        Ok(Condition::Tag(key.to_lowercase(), value.to_lowercase()))
    } else if let Some((_, key, value)) = compiler_tag(word) {
        Ok(Condition::Tag(key.to_owned(), value))
    } else {
        let known = FAMILIES.iter().map(|(name, _)| *name).chain(Arch::ALL.map(Arch::name));
        Err(Error::input(format!("unknown word `{word}` in a selector")).help(suggest::advice(word, known)))
    }
}
