//! Turns the platforms of a file's calls into the builds of one recipe, and their tags into variants.

use std::collections::{BTreeMap, BTreeSet};

use abismith_platform::{Platform, tag};
use indexmap::{IndexMap, IndexSet};

use super::Losses;
use super::declared::DeclaredBuild;
use crate::toolchain::Definitions;

const MARCH: &str = "march";

/// A platform with the tags of its variant, and where the file declares it.
pub(super) struct ImportedBuild<'a> {
    pub(super) platform: Platform,
    pub(super) call: &'a DeclaredBuild,
    /// In the call's platforms.
    pub(super) place: usize,
    pub(super) has_fortran: bool,
}

#[derive(Default)]
pub(super) struct ImportedBuilds<'a> {
    pub(super) all: Vec<ImportedBuild<'a>>,
    pub(super) is_for_any_platform: bool,
    pub(super) has_old_string_abi: bool,
    /// By architecture.
    pub(super) march: IndexMap<&'static str, IndexSet<String>>,
    pub(super) tags: BTreeMap<String, IndexSet<String>>,
}

/// Its tags, but for those that every platform of its CPU has.
pub(super) fn variant_tags(platform: &Platform) -> Vec<(&String, &String)> {
    platform.tags().iter().filter(|(key, _)| platform.untagged().tag(key).is_none()).collect()
}

impl<'a> ImportedBuilds<'a> {
    pub(super) fn new(calls: &[&'a DeclaredBuild], definitions: &Definitions, losses: &mut Losses) -> Self {
        let mut builds = Self::default();
        for (call, (place, declared)) in
            calls.iter().flat_map(|call| call.platforms.iter().enumerate().map(move |it| (*call, it)))
        {
            let mut tags = declared.tags.clone();
            let string_abi = tags.remove(tag::STRING_ABI);
            builds.has_old_string_abi |= string_abi.is_some_and(|abi| abi == "cxx03");
            let fortran = tags.remove(tag::LIBGFORTRAN);
            if fortran.as_ref().is_some_and(|version| !version.starts_with('5')) {
                losses.add("its builds for libgfortran 3 and 4 are left out, as abismith has only libgfortran 5");
            }
            // The toolchain sets these.
            tags.retain(|key, _| ![tag::OS_VERSION, tag::LIBSTDCXX].contains(&&**key));
            let build = |platform| ImportedBuild { platform, call, place, has_fortran: fortran.is_some() };
            if declared.triple == "any" {
                builds.is_for_any_platform = true;
                builds.all.extend(definitions.platforms().cloned().map(build));
                continue;
            }
            let triple =
                tags.iter().fold(declared.triple.clone(), |text, (key, value)| format!("{text}-{key}+{value}"));
            let has_level =
                |it: &Platform| it.tag(MARCH).is_none_or(|level| definitions.march_levels(it.arch()).contains(&level));
            match triple.parse::<Platform>() {
                Ok(platform)
                    if definitions.platforms().any(|it| *it == platform.untagged()) && has_level(&platform) =>
                {
                    builds.all.push(build(platform));
                }
                _ => losses.add(format!("its build for {triple} is left out, as abismith has no such platform")),
            }
        }
        builds.keep_variants(losses);
        let mut seen = BTreeSet::new();
        builds.all.retain(|build| seen.insert(build.platform.clone()));
        builds
    }

    /// A variant's tag is on every build of the recipe, or for `march` on every build of an architecture.
    fn keep_variants(&mut self, losses: &mut Losses) {
        let keys: BTreeSet<String> =
            self.all.iter().flat_map(|it| variant_tags(&it.platform)).map(|(key, _)| key.clone()).collect();
        for key in keys {
            let lacking = self.all.iter().filter(|it| it.platform.tag(&key).is_none());
            let plain: BTreeSet<_> = lacking.map(|it| (key == MARCH).then(|| it.platform.arch().name())).collect();
            let count = self.all.len();
            self.all.retain(|it| {
                it.platform.tag(&key).is_none() || !plain.contains(&(key == MARCH).then(|| it.platform.arch().name()))
            });
            if self.all.len() < count {
                losses.add(format!("its builds with the tag `{key}` are left out, as only some builds have that tag"));
            }
        }
        for platform in self.all.iter().map(|build| &build.platform) {
            for (key, value) in variant_tags(platform) {
                match &**key {
                    MARCH => self.march.entry(platform.arch().name()).or_default(),
                    _ => self.tags.entry(key.clone()).or_default(),
                }
                .insert(value.clone());
            }
        }
    }

    /// Every build that the variants stand for, whether or not the file has it.
    pub(super) fn combinations(&self) -> Vec<Platform> {
        let bases: IndexSet<Platform> = self.all.iter().map(|build| build.platform.untagged()).collect();
        let expand = |base: &Platform| {
            let levels = self.march.get(base.arch().name()).map(|levels| (MARCH, levels));
            let axes = levels.into_iter().chain(self.tags.iter().map(|(key, values)| (&**key, values)));
            axes.fold(vec![base.to_string()], |texts, (key, values)| {
                texts.iter().flat_map(|text| values.iter().map(move |value| format!("{text}-{key}+{value}"))).collect()
            })
        };
        bases.iter().flat_map(expand).filter_map(|triple| triple.parse().ok()).collect()
    }

    /// The most variants that one platform has.
    pub(super) fn most_variants(&self) -> usize {
        let levels = self.march.values().map(IndexSet::len).max().unwrap_or(1);
        self.tags.values().map(IndexSet::len).fold(levels, usize::saturating_mul)
    }
}
