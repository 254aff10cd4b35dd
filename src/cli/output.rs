//! Results on stdout and errors on stderr.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use abismith_common::{Error, Result};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use super::ci::github;

#[derive(Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(super) enum OutputFormat {
    #[default]
    Text,
    Json,
}

/// A longer cell is left to stick out.
pub(super) const WIDEST_COLUMN: usize = 200;

/// Control characters, and those that change the direction of text.
fn acts(c: char) -> bool {
    let turns = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    turns || c.is_control() && c != '\n' && c != '\t'
}

/// A name in a file may hold a line break, which must not pass for another entry.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains('\n') { text.replace('\n', "\\n").into() } else { text.into() }
}

/// Escapes what a terminal would act on. Names and logs come from other people's files.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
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
    // GitHub's runner obeys `##[` anywhere in a line, and only a string can hold that.
    let text = serde_json::to_string_pretty(value).map_err(Error::failed)?.replace("##[", "#\\u0023[");
    // JSON leaves some of those that act raw, and `printable` would escape them in a way that is not JSON.
    let escape = |c: char| if acts(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    let is_plain = text.is_ascii() && memchr::memchr(0x7f, text.as_bytes()).is_none() || !text.contains(acts);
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
            // The renderer replaces ASCII's controls itself. These stand-ins are as long, so the span still fits.
            let stand_in = |c: char| if c.len_utf8() == 2 { '¿' } else { char::REPLACEMENT_CHARACTER };
            let source: String =
                excerpt.text.chars().map(|c| if acts(c) && !c.is_ascii() { stand_in(c) } else { c }).collect();
            let snippet = Snippet::source(&source)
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
