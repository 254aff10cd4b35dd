//! Names, versions and paths.

use std::path::{Component, Path};

use proptest::collection::vec;
use proptest::prelude::*;

use super::seeded;
use crate::util::names::{Constraint, InnerPath, Name, Version};

fn dotted(parts: &[u32]) -> String {
    parts.iter().map(u32::to_string).collect::<Vec<_>>().join(".")
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn an_accepted_name_is_one_file_name_and_one_word_of_a_command(text in r"[-_.+a-c0-2]{0,4}[ /\\$'*é\n\x00]?[.a0]{0,2}") {
        let accepted = [text.parse::<Name>().map(|it| it.to_string()), text.parse::<Version>().map(|it| it.to_string())];
        for name in accepted.into_iter().flatten() {
            prop_assert_eq!(Path::new(&name).components().collect::<Vec<_>>(), [Component::Normal(text.as_ref())]);
            prop_assert_eq!(shlex::try_quote(&name).unwrap(), &*text);
            prop_assert!(!name.starts_with(['-', '.']));
        }
    }

    #[test]
    fn constraints_order_versions_as_numbers(a in vec(0..12u32, 3), b in vec(0..12u32, 3)) {
        let version: Version = dotted(&a).parse().unwrap();
        let allows = |constraint: String| constraint.parse::<Constraint>().unwrap().allows(&version);
        for (operator, expected) in [("", a == b), ("<", a < b), (">=", a >= b), ("!=", a != b)] {
            prop_assert_eq!(allows(format!("{operator}{}", dotted(&b))), expected, "{}", operator);
        }
        prop_assert_eq!(allows(format!("{}.*", b[0])), a[0] == b[0]);
    }

    #[test]
    fn an_inner_path_stays_inside_and_has_one_spelling(text in r"(\.\.|\.|/|/|\\|a|é|C:){0,6}") {
        match text.parse::<InnerPath>() {
            Ok(path) => {
                let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains('\\');
                prop_assert!(&*path == "." || path.split('/').all(is_plain), "{}", path);
                prop_assert_eq!(path.parse::<InnerPath>().map(|it| it.to_string()).ok(), Some(path.to_string()));
            }
            Err(_) => prop_assert!(text.contains("..") || text.contains(':') || text.starts_with(['/', '\\'])),
        }
    }
}
