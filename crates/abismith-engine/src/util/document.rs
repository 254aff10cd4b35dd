//! TOML files that users write: reading them, and errors that point at a line.

use std::ops::Range;
use std::sync::Arc;

use abismith_common::{Error, Excerpt, Result, suggest};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

pub const LARGEST_DOCUMENT: u64 = 1 << 20;

#[derive(Clone)]
pub struct Document {
    path: Arc<str>,
    text: Arc<str>,
}

impl Document {
    /// Removes a byte order mark and Windows line endings, so that they change no script and no cache key.
    pub fn new(path: &str, bytes: &[u8]) -> Result<Self> {
        if bytes.len() as u64 > LARGEST_DOCUMENT {
            return Err(Error::input(format!("{path} is larger than the limit of 1 MiB")));
        }
        let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
        let document = Self { path: path.into(), text: text.replace("\r\n", "\n").into() };
        match document.text.find(char::REPLACEMENT_CHARACTER).filter(|_| damaged) {
            Some(at) => {
                Err(document.error_at(at..at + 3, Error::input("this is not UTF-8").help("save the file as UTF-8")))
            }
            None => Ok(document),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        // A newer format may have any keys, so its number is checked before they are.
        #[derive(Deserialize)]
        struct Header {
            #[serde(default, rename = "format")]
            _format: FormatVersion,
        }
        toml::from_str::<Header>(&self.text)
            .and_then(|_| toml::from_str(&self.text))
            .map_err(|error| self.locate(&error))
    }

    /// An error of the parser, reworded and pointing at its line.
    pub fn locate(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or_default();
        let advice = self.text.get(span.start..).and_then(|rest| pasted_character(rest.lines().next()?));
        self.error_at(span, in_plain_words(error.message()).maybe_help(advice))
    }

    pub fn error_at(&self, span: Range<usize>, mut error: Error) -> Error {
        error.excerpt = Some(Box::new(Excerpt { path: self.path.to_string(), text: self.text.to_string(), span }));
        error
    }
}

/// Rewords serde's messages for someone who is writing TOML, and adds a suggestion.
fn in_plain_words(message: &str) -> Error {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let unknown = |kind: &str| {
        let (typed, known) = quoted.split_first()?;
        Some(Error::input(format!("unknown {kind} `{typed}`")).help(suggest::advice(typed, known)))
    };
    let reworded = if message.starts_with("unknown field") {
        unknown("key")
    } else if message.starts_with("unknown variant") {
        unknown("value")
    } else if message.starts_with("missing field") {
        quoted
            .first()
            .map(|key| Error::input(format!("the key `{key}` is missing")).help(format!("add `{key}` to this table")))
    } else if message.starts_with("invalid type") || message.starts_with("invalid value") {
        message.rsplit_once(", expected ").map(|(_, expected)| wrong_type(expected))
    } else {
        None
    };
    reworded.unwrap_or_else(|| Error::from_help_lines(message))
}

/// What web pages and word processors put in place of TOML's own characters.
fn pasted_character(rest_of_line: &str) -> Option<String> {
    let advice = rest_of_line.split(' ').next()?.chars().find_map(|found| match found {
        '\u{a0}' => Some("there is a no-break space here: replace it with a plain one"),
        '“' | '”' | '‘' | '’' => Some("there is a curly quote here: replace it with a straight one"),
        _ => None,
    });
    advice.map(str::to_owned)
}

fn wrong_type(expected: &str) -> Error {
    let (expected, advice) = match expected {
        "a string" => (expected, "put it in double quotes"),
        "a sequence" => ("a list", "write a list in brackets, [\"like\", \"this\"], or a list of tables as [[name]]"),
        "a boolean" => (expected, "write true or false, without quotes"),
        "u32" | "u64" => ("a whole number", "write 0 or more, without quotes"),
        "a nonzero u32" => ("a whole number above 0", "write 1 or more, without quotes"),
        _ if expected == "a map" || expected.starts_with("struct ") => {
            ("a table", "write a table as [name] or { key = value }")
        }
        _ => return Error::input("this is the wrong kind of value").help(format!("write {expected}")),
    };
    Error::input(format!("expected {expected}")).help(advice)
}

/// The `format` key of any of our files. Leaving it out means 1, the only version so far.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct FormatVersion(u32);

impl Default for FormatVersion {
    fn default() -> Self {
        Self(1)
    }
}

impl<'de> Deserialize<'de> for FormatVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            1 => Ok(Self(1)),
            other => Err(serde::de::Error::custom(
                Error::input(format!("this abismith reads format 1, not {other}"))
                    .help("upgrade abismith")
                    .with_help_lines(),
            )),
        }
    }
}
