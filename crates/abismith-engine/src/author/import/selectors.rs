//! Finds short selectors for a set of platforms.

use std::collections::BTreeSet;

use abismith_platform::{Platform, Selector};

use super::builds::variant_tags;

const FAMILIES: &str = "linux windows macos freebsd bsd unix glibc musl msvc mingw arm";

/// Words joined by `&&`, or a triple.
struct Term {
    text: String,
    /// For each platform, in order.
    selects: Vec<bool>,
}

/// Tells apart the subsets of some platforms. What a selector says of any other platform is left open.
pub(super) struct SelectorFinder {
    /// The simplest come first.
    terms: Vec<Term>,
}

impl SelectorFinder {
    pub(super) fn new(platforms: &[Platform]) -> Self {
        let tags = |it: &Platform| Vec::from_iter(variant_tags(it).iter().map(|(key, value)| format!("{key}+{value}")));
        let term = |text: String| {
            let selector: Selector = text.parse().ok()?;
            Some(Term { selects: platforms.iter().map(|it| selector.selects(it)).collect(), text })
        };
        let arches: BTreeSet<_> = platforms.iter().map(|it| it.arch().name().to_owned()).collect();
        let all_tags: BTreeSet<_> = platforms.iter().flat_map(tags).collect();
        let words = FAMILIES.split(' ').map(str::to_owned).chain(arches).chain(all_tags);
        let words: Vec<Term> = words.filter_map(term).filter(|it| it.selects.contains(&true)).collect();
        let pairs = words.iter().enumerate().flat_map(|(place, one)| {
            words[place + 1..].iter().map(|other| Term {
                text: format!("{} && {}", one.text, other.text),
                selects: one.selects.iter().zip(&other.selects).map(|(a, b)| *a && *b).collect(),
            })
        });
        let pairs: Vec<Term> = pairs.filter(|it| it.selects.contains(&true)).collect();
        let triples: BTreeSet<_> = platforms.iter().map(|it| it.untagged().to_string()).collect();
        let exact = platforms.iter().map(|it| [vec![it.untagged().to_string()], tags(it)].concat().join(" && "));
        let (triples, exact) = (triples.into_iter().filter_map(term), exact.filter_map(term));
        Self { terms: words.into_iter().chain(triples).chain(pairs).chain(exact).collect() }
    }

    /// Selectors of which one holds for each platform that is `wanted`, and none for the others.
    pub(super) fn list(&self, wanted: &[bool]) -> Vec<String> {
        let negated = |term: &str| if term.contains(' ') { format!("!({term})") } else { format!("!{term}") };
        let others = self.cover(&Vec::from_iter(wanted.iter().map(|it| !it)));
        let excluding = Vec::from_iter(others.into_iter().map(negated)).join(" && ");
        let including = self.cover(wanted);
        match excluding.is_empty() {
            true => vec!["all".to_owned()],
            false if excluding.len() < including.join(" || ").len() => vec![excluding],
            false => including.into_iter().map(str::to_owned).collect(),
        }
    }

    pub(super) fn selector(&self, wanted: &[bool]) -> String {
        self.list(wanted).join(" || ")
    }

    /// Takes the term that adds the most, until nothing is left.
    fn cover(&self, wanted: &[bool]) -> Vec<&str> {
        let fits = |term: &&Term| term.selects.iter().zip(wanted).all(|(selected, wanted)| *wanted || !selected);
        let (fitting, mut left) = (Vec::from_iter(self.terms.iter().filter(fits)), wanted.to_vec());
        let mut chosen = Vec::new();
        loop {
            let gain = |term: &Term| term.selects.iter().zip(&left).filter(|(a, b)| **a && **b).count();
            let best = fitting.iter().min_by_key(|term| std::cmp::Reverse(gain(term)));
            let Some(best) = best.filter(|term| gain(term) > 0) else { return chosen };
            left.iter_mut().zip(&best.selects).for_each(|(left, selected)| *left &= !selected);
            chosen.push(&*best.text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_subset_gets_selectors_that_select_exactly_it() {
        let triples = "i686-linux-gnu x86_64-linux-gnu-mpi+a x86_64-linux-gnu-mpi+b armv6l-linux-musleabihf \
            armv7l-linux-gnueabihf x86_64-w64-mingw32 aarch64-pc-windows-msvc aarch64-apple-darwin x86_64-unknown-freebsd";
        let platforms: Vec<Platform> = triples.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let finder = SelectorFinder::new(&platforms);
        for subset in 1..1 << platforms.len() {
            let wanted: Vec<bool> = (0..platforms.len()).map(|place| subset >> place & 1 == 1).collect();
            let selector: Selector = finder.selector(&wanted).parse().unwrap();
            assert_eq!(Vec::from_iter(platforms.iter().map(|it| selector.selects(it))), wanted, "{selector}");
        }
        let unix = Vec::from_iter(platforms.iter().map(|it| !it.system().is_windows()));
        assert_eq!(finder.list(&unix), ["unix"]);
    }
}
