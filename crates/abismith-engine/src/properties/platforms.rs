//! Triples and selectors.

use abismith_platform::{Arch, Platform, Selector, System};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::seeded;

const BASES: &[&str] = &[
    "x86_64-linux-gnu",
    "i686-linux-musl",
    "armv7l-linux-gnueabihf",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin20",
    "x86_64-w64-mingw32",
    "aarch64-pc-windows-msvc",
    "x86_64-unknown-freebsd13.4",
];
/// In their canonical order.
const TAGS: &[&str] = &["libgfortran5", "cxx11", "libstdcxx26", "cuda+12.1", "julia_version+1.12.0", "mpi+mpich"];

fn triple() -> impl Strategy<Value = String> {
    (select(BASES), subsequence(TAGS, 0..=TAGS.len())).prop_map(|(base, tags)| [vec![base], tags].concat().join("-"))
}

type Predicate = fn(&Platform) -> bool;

const WORDS: &[(&str, Predicate)] = &[
    ("linux", |it| it.to_string().contains("-linux-")),
    ("windows", |it| matches!(it.system(), System::WindowsMingw | System::WindowsMsvc)),
    ("musl", |it| it.to_string().contains("musl")),
    ("x86_64", |it| it.arch() == Arch::X86_64),
    ("cxx11", |it| it.to_string().contains("-cxx11")),
    ("mpi+mpich", |it| it.to_string().ends_with("mpi+mpich")),
    ("x86_64-linux-gnu", |it| it.to_string().starts_with("x86_64-linux-gnu")),
];

#[derive(Debug, Clone)]
enum Formula {
    Word(usize),
    Not(Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
}

impl Formula {
    fn any() -> impl Strategy<Value = Self> {
        (0..WORDS.len()).prop_map(Self::Word).prop_recursive(5, 24, 2, |inner| {
            let inner = inner.prop_map(Box::new);
            prop_oneof![
                inner.clone().prop_map(Self::Not),
                (inner.clone(), inner.clone()).prop_map(|(a, b)| Self::And(a, b)),
                (inner.clone(), inner).prop_map(|(a, b)| Self::Or(a, b)),
            ]
        })
    }

    fn holds(&self, platform: &Platform) -> bool {
        match self {
            Self::Word(index) => WORDS[*index].1(platform),
            Self::Not(inner) => !inner.holds(platform),
            Self::And(a, b) => a.holds(platform) && b.holds(platform),
            Self::Or(a, b) => a.holds(platform) || b.holds(platform),
        }
    }

    /// Adds parentheses only if the formula binds less tightly than the operator `around` it.
    fn text(&self, around: u8) -> String {
        let (precedence, text) = match self {
            Self::Word(index) => (2, WORDS[*index].0.to_owned()),
            Self::Not(inner) => (2, format!("!{}", inner.text(2))),
            Self::And(a, b) => (1, format!("{} && {}", a.text(1), b.text(1))),
            Self::Or(a, b) => (0, format!("{}||{}", a.text(0), b.text(0))),
        };
        if precedence < around { format!("({text})") } else { text }
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_canonical_triple_prints_as_itself_and_selects_itself(triple in triple()) {
        let platform: Platform = triple.parse().unwrap();
        prop_assert_eq!(platform.to_string(), &*triple);
        prop_assert!(triple.parse::<Selector>().unwrap().selects(&platform));
    }

    #[test]
    fn extended_tags_may_come_in_any_order(base in select(BASES), tags in Just(TAGS[3..].to_vec()).prop_shuffle()) {
        let platform: Platform = format!("{base}-{}", tags.join("-")).parse().unwrap();
        prop_assert_eq!(platform.to_string(), format!("{base}-{}", TAGS[3..].join("-")));
    }

    #[test]
    fn a_misspelt_triple_is_refused_or_reads_back(triple in triple(), at in 0..60usize, slip in "[-+.a-zA-Z0-9_é]{0,3}") {
        let at = at % triple.len();
        if let Ok(platform) = format!("{}{slip}{}", &triple[..at], &triple[at + 1..]).parse::<Platform>() {
            prop_assert_eq!(platform.to_string().parse::<Platform>().ok(), Some(platform));
        }
    }

    #[test]
    fn a_host_prefers_its_own_triple_in_any_order(host in triple(), others in prop::collection::vec(triple(), 0..12)) {
        let host: Platform = host.parse().unwrap();
        let others: Vec<Platform> = others.iter().map(|other| other.parse().unwrap()).collect();
        prop_assert_eq!(host.best_match(&others), host.best_match(others.iter().rev()));
        prop_assert_eq!(host.best_match(others.iter().chain([&host])), Some(&host));
    }

    #[test]
    fn a_selector_means_what_its_formula_does(formula in Formula::any(), triple in triple()) {
        let (selector, platform): (Selector, _) = (formula.text(0).parse().unwrap(), triple.parse().unwrap());
        prop_assert_eq!(selector.selects(&platform), formula.holds(&platform), "{}", selector);
    }
}
