//! Types that users write as one string in a recipe or another document.

/// Gives a type serde's traits and a JSON schema, through its `FromStr` and `Display`.
macro_rules! string_type {
    ($type:ty) => {
        abismith_common::serde_as_string!($type);
        abismith_common::schema_as_string!($type);
    };
}
pub(crate) use string_type;

/// Declares a string that has passed `$check`, a function from the text as typed to the text to keep.
macro_rules! checked_string {
    ($(#[$attribute:meta])* $name:ident, $check:expr) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(unreachable_pub, reason = "some of these types are private to the crate")]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = abismith_common::Error;
            fn from_str(text: &str) -> abismith_common::Result<Self> {
                $check(text).map(Self)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }

        $crate::util::string_types::string_type!($name);
    };
}
pub(crate) use checked_string;
