//! Results on stdout and errors on stderr.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use super::ci::github;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

/// Escapes what a terminal would act on. Names and logs come from other people's files.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() && c != '\n' && c != '\t';
    // Whole blocks are tested with no branch, as a listing can be megabytes.
    let is_suspect = |byte: &u8| (*byte < 0x20) & (*byte != b'\n') | (*byte >= 0x7f);
    let has_suspect =
        text.as_bytes().chunks(256).any(|block| block.iter().fold(false, |any, byte| any | is_suspect(byte)));
    if !has_suspect || !text.contains(acts) {
        return text.into();
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Prints a result. A reader that has gone away, such as `head`, is not an error.
pub(super) fn line(text: impl Display) -> Result<()> {
    print(&printable(&text.to_string()))
}

fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::from(error).context("cannot print")),
        _ => Ok(()),
    }
}

/// `fields` as one object, with the schema's version first.
pub(super) fn versioned(fields: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema: u32,
        #[serde(flatten)]
        fields: T,
    }
    Versioned { schema: 1, fields }
}

pub(super) fn json(fields: &impl Serialize) -> Result<()> {
    bare_json(&versioned(fields))
}

/// Prints JSON whose schema is someone else's.
pub(super) fn bare_json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value).map_err(Error::failed)?;
    // JSON leaves DEL and the C1 controls raw, and `printable` would escape them in a way that is not JSON.
    let escape = |c: char| if c.is_control() && c != '\n' { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    // Each of those has one of these bytes.
    let is_plain = memchr::memchr2(0x7f, 0xc2, text.as_bytes()).is_none();
    print(&if is_plain { text } else { text.chars().map(escape).collect() })
}

/// Prints text on stderr. If that is gone there is nowhere left to say so.
pub(super) fn aside(text: &str) {
    let _ = writeln!(io::stderr(), "{}", github::fenced(&printable(text)));
}

pub(super) fn error(error: &Error) {
    diagnostic("error", Level::ERROR, error);
}

pub(super) fn warning(warning: &Error) {
    diagnostic("warning", Level::WARNING, warning);
}

fn diagnostic(label: &str, level: Level<'static>, error: &Error) {
    let message = printable(&error.message);
    let help: Vec<_> = error.help.iter().map(|advice| printable(advice)).collect();
    let text = match &error.excerpt {
        Some(excerpt) => {
            let snippet = Snippet::source(&excerpt.text)
                .path(printable(&excerpt.path))
                .annotation(AnnotationKind::Primary.span(excerpt.span.clone()));
            let group = Group::with_title(level.primary_title(message))
                .element(snippet)
                .elements(help.into_iter().map(|advice| Level::HELP.message(advice)));
            Renderer::styled().render(&[group])
        }
        None => help.iter().fold(format!("{label}: {message}"), |text, advice| format!("{text}\n  help: {advice}")),
    };
    // If stderr is gone there is nowhere left to say so.
    let _ = writeln!(anstream::stderr(), "{}", github::fenced(&text));
    github::annotate_error(label, error);
}
