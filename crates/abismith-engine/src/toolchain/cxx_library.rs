//! The `cxx-library` of a platform file or a manifest.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use abismith_abi::symbol::StandardLibrary;

/// A library's name, which decides how it is treated, and then any remarks for people: `libc++ 20, static`.
#[derive(Debug, Clone)]
pub struct CxxLibrary {
    /// `None` for any library other than libstdc++ and libc++.
    pub kind: Option<StandardLibrary>,
    text: String,
}

impl CxxLibrary {
    /// The name without the remarks.
    pub fn name(&self) -> &str {
        self.text.split([' ', ',']).next().unwrap_or_default()
    }
}

impl FromStr for CxxLibrary {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let names = [("libstdc++", StandardLibrary::Libstdcxx), ("libc++", StandardLibrary::Libcxx)];
        let kind = names.into_iter().find(|(name, _)| text.starts_with(name)).map(|(_, kind)| kind);
        Ok(Self { kind, text: text.to_owned() })
    }
}

impl fmt::Display for CxxLibrary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

abismith_common::serde_as_string!(CxxLibrary);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remarks_do_not_decide_the_kind() {
        let kind = |text: &str| text.parse::<CxxLibrary>().unwrap().kind;
        assert_eq!(kind("libc++ 20, in place of libstdc++"), Some(StandardLibrary::Libcxx));
        assert_eq!(kind("libstdc++"), Some(StandardLibrary::Libstdcxx));
        assert_eq!(kind("Microsoft's STL, not libc++"), None);
    }
}
