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

/// The limit for padding a column. A longer cell overflows it.
pub(super) const MAX_COLUMN_WIDTH: usize = 200;

/// Control characters, and those that change the direction of text.
fn is_terminal_control(c: char) -> bool {
    let changes_direction =
        matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    changes_direction || c.is_control() && c != '\n' && c != '\t'
}

/// Escapes line breaks, so that a name that contains one cannot look like a second entry.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains('\n') { text.replace('\n', "\\n").into() } else { text.into() }
}

/// Escapes what a terminal would act on. Names and logs come from other people's files.
pub(super) fn printable(text: &str) -> Cow<'_, str> {
    // Whole blocks are tested with no branch, as a listing can be megabytes.
    let is_suspect = |byte: &u8| (*byte < 0x20) & (*byte != b'\n') | (*byte >= 0x7f);
    let has_suspect =
        text.as_bytes().chunks(256).any(|block| block.iter().fold(false, |any, byte| any | is_suspect(byte)));
    if !has_suspect || !text.contains(is_terminal_control) {
        return text.into();
    }
    text.chars().map(|c| if is_terminal_control(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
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

/// Prints JSON without our schema version, for formats that others define.
pub(super) fn bare_json(value: &impl Serialize) -> Result<()> {
    // GitHub's runner treats `##[` anywhere in a line as a command. In JSON it can occur only inside a string.
    let text = serde_json::to_string_pretty(value).map_err(Error::failed)?.replace("##[", "#\\u0023[");
    // serde_json leaves some control characters unescaped, and the escapes of `printable` are not valid JSON.
    let escape = |c: char| if is_terminal_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    let is_plain =
        text.is_ascii() && memchr::memchr(0x7f, text.as_bytes()).is_none() || !text.contains(is_terminal_control);
    print(&if is_plain { text } else { text.chars().map(escape).collect() })
}

/// Prints text on stderr. A failure is ignored, because there is nowhere to report it.
pub(super) fn stderr_line(text: &str) {
    let _ = writeln!(io::stderr(), "{}", github::fenced(&printable(text)));
}

pub(super) fn error(error: &Error) {
    diagnostic("error", Level::ERROR, error);
    github::annotate_error("error", error);
}

pub(super) fn warning(warning: &Error) {
    diagnostic("warning", Level::WARNING, warning);
    github::annotate_error("warning", warning);
}

pub(super) fn note(note: &Error) {
    diagnostic("note", Level::NOTE, note);
}

fn diagnostic(label: &str, level: Level<'static>, error: &Error) {
    let message = printable(&error.message);
    let help: Vec<_> = error.help.iter().map(|advice| printable(advice)).collect();
    let text = match &error.excerpt {
        Some(excerpt) => {
            // The renderer replaces ASCII controls itself. These replacements keep the byte length, so the span stays
            // valid.
            let stand_in = |c: char| if c.len_utf8() == 2 { '¿' } else { char::REPLACEMENT_CHARACTER };
            let source: String = excerpt
                .text
                .chars()
                .map(|c| if is_terminal_control(c) && !c.is_ascii() { stand_in(c) } else { c })
                .collect();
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
    // A failure to write to stderr cannot be reported anywhere.
    let _ = writeln!(anstream::stderr(), "{}", github::fenced(&text));
}
