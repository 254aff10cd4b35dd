//! The one error type: a cause, advice on what to do about it, and optionally a location in a file.

use std::fmt;
use std::io::ErrorKind;
use std::ops::Range;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const HELP_SEPARATOR: &str = "\nhelp: ";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ErrorCategory {
    /// Bad usage or unreadable input: exit status 2.
    Input,
    /// The work was attempted and failed: exit status 1.
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Error {
    pub kind: ErrorCategory,
    pub message: String,
    pub help: Vec<String>,
    pub excerpt: Option<Box<Excerpt>>,
    pub shared_cause: Option<Box<SharedCause>>,
}

/// Identifies errors that are the same apart from the platform that they name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SharedCause {
    raised_at: &'static std::panic::Location<'static>,
    subject: String,
}

/// The place in a file that an error points at.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Excerpt {
    pub path: String,
    pub text: String,
    pub span: Range<usize>,
}

impl Error {
    pub fn input(message: impl fmt::Display) -> Self {
        Self {
            kind: ErrorCategory::Input,
            message: message.to_string(),
            help: Vec::new(),
            excerpt: None,
            shared_cause: None,
        }
    }

    pub fn failed(message: impl fmt::Display) -> Self {
        Self { kind: ErrorCategory::Failed, ..Self::input(message) }
    }

    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.help.push(advice.into());
        self
    }

    /// Says that the same line would raise this error for the same `subject` on other platforms too.
    #[track_caller]
    pub fn shared_by_platforms(self, subject: impl fmt::Display) -> Self {
        let cause = SharedCause { raised_at: std::panic::Location::caller(), subject: subject.to_string() };
        Self { shared_cause: Some(Box::new(cause)), ..self }
    }

    pub fn maybe_help(mut self, advice: Option<String>) -> Self {
        self.help.extend(advice);
        self
    }

    /// The message and advice as one text, for passing through serde's errors. [`Self::from_help_lines`] undoes it.
    pub fn with_help_lines(&self) -> String {
        self.help.iter().fold(self.message.clone(), |text, advice| format!("{text}{HELP_SEPARATOR}{advice}"))
    }

    pub fn from_help_lines(text: &str) -> Self {
        let mut parts = text.split(HELP_SEPARATOR);
        let error = Self::input(parts.next().unwrap_or_default());
        parts.fold(error, Self::help)
    }

    /// Prefixes the message with the operation that failed.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let advice = match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                Some("`abismith cache prune` frees space, and ABISMITH_CACHE moves the cache")
            }
            ErrorKind::ReadOnlyFilesystem => Some("if that path is in the cache, ABISMITH_CACHE moves it"),
            _ => None,
        };
        Self::failed(with_causes(&error)).maybe_help(advice.map(str::to_owned))
    }
}

/// An error and its chain of causes on one line, leaving out those that it already quotes.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
