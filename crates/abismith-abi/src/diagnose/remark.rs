//! A finding's notes and advice.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One note or one piece of advice. It reads and serializes as its text.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Remark {
    text: String,
    #[serde(skip)]
    topic: Topic,
}

/// What a remark is about, so that a caller can drop those that do not apply to its own users.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// The files themselves.
    #[default]
    Files,
    /// The options of `abismith check` or `abismith explain`.
    CommandLine,
    /// The folders in which a library was looked for.
    SearchPath,
}

impl Remark {
    pub(crate) fn about(topic: Topic, text: impl Into<String>) -> Self {
        Self { text: text.into(), topic }
    }

    /// What it is about. A remark that was deserialized is about [`Topic::Files`].
    pub fn topic(&self) -> Topic {
        self.topic
    }
}

impl From<String> for Remark {
    fn from(text: String) -> Self {
        Self::about(Topic::Files, text)
    }
}

impl From<&str> for Remark {
    fn from(text: &str) -> Self {
        Self::about(Topic::Files, text)
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}
