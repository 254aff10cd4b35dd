//! A recipe's `[variants]`: the tagged platforms that one platform expands to, and which of them a dependent gets.

use abismith_common::{Error, Result, suggest};
use abismith_platform::{Arch, Platform, tag};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Recipe;
use super::resolve::last;
use crate::toolchain::{Definitions, Host};
use crate::util::string_types::checked_string;

const MARCH: &str = "march";
pub(crate) const MAX_VARIANTS: usize = 256;
/// These keys already have a meaning in a triple.
const RESERVED: [&str; 9] =
    ["arch", "os", "libc", "call_abi", "libstdcxx_version", MARCH, tag::OS_VERSION, tag::LIBGFORTRAN, tag::STRING_ABI];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Variants {
    /// libstdc++'s string ABIs to build for. Platforms with another C++ library do not expand.
    string_abi: Vec<StringAbiVariant>,
    /// The CPU levels to build for, by architecture.
    #[schemars(with = "IndexMap<Word, Vec<Word>>")]
    march: IndexMap<Spanned<Word>, Vec<Spanned<Word>>>,
    /// The recipe's own tags, each with its values.
    #[schemars(with = "IndexMap<Word, Vec<Word>>")]
    tags: IndexMap<Spanned<Word>, Vec<Word>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "StringAbi")]
enum StringAbiVariant {
    Cxx03,
    Cxx11,
}

checked_string!(
    /// One side of a `key+value` tag.
    Word,
    |text: &str| {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_.".contains(c);
        if (1..=32).contains(&text.len()) && text.chars().all(is_plain) {
            return Ok(text.to_owned());
        }
        Err(Error::input(format!("`{text}` cannot be part of a tag"))
            .help("use up to 32 lower-case letters, digits, `_` and `.`"))
    }
);

/// A tag's key, and the values that it takes.
type Axis<'a> = (&'a str, Vec<&'a str>);

impl Recipe {
    /// The builds that `platform` stands for. A tag that it already has is kept, and does not expand.
    /// Variants that the recipe does not support are left out, so there may be none.
    pub fn variants(&self, platform: &Platform, definitions: &Definitions) -> Result<Vec<Platform>> {
        if self.package().any_platform {
            return Ok(vec![self.only_build()?]);
        }
        let mut variants = vec![platform.clone()];
        for (key, values) in self.axes(platform, definitions)?.iter().filter(|(key, _)| platform.tag(key).is_none()) {
            if variants.len() * values.len() > MAX_VARIANTS {
                let message = format!("{platform} has more than the limit of {MAX_VARIANTS} variants");
                return Err(self.refuse(self.package.span(), message, "list fewer values under [variants]"));
            }
            let tagged = variants.iter().flat_map(|variant| values.iter().map(|value| with_tag(variant, key, value)));
            variants = tagged.collect::<Result<_>>()?;
        }
        let mut variants: Vec<_> = variants.iter().map(|variant| self.with_fortran(variant)).collect::<Result<_>>()?;
        let mut seen = std::collections::HashSet::new();
        variants.retain(|variant| self.supports(variant) && seen.insert(variant.clone()));
        Ok(variants)
    }

    /// The build of this recipe that a build for `dependent` uses.
    pub fn variant_for(&self, dependent: &Platform, definitions: &Definitions) -> Result<Platform> {
        if self.package().any_platform {
            return self.only_build();
        }
        let defined = definitions.platforms().filter(|base| dependent.is_variant_of(base));
        let mut variant = defined.max_by_key(|base| base.tags().len()).cloned().unwrap_or_else(|| dependent.untagged());
        for (key, values) in self.axes(&variant, definitions)? {
            let wanted = dependent.tag(key);
            let value = match (key, wanted) {
                (_, Some(wanted)) if values.contains(&wanted) => Some(wanted),
                // Code for an architecture's older CPUs runs on its newer ones.
                (MARCH, _) => {
                    let levels = definitions.march_levels(dependent.arch());
                    let most = levels.iter().position(|level| Some(*level) == wanted).unwrap_or(0);
                    levels.into_iter().take(most + 1).find(|level| values.contains(level))
                }
                // `cxx11` is the compiler's default.
                (tag::STRING_ABI, None) => values.contains(&"cxx11").then_some("cxx11"),
                (_, None) => {
                    let is_built = |value: &&str| with_tag(&variant, key, value).is_ok_and(|it| self.supports(&it));
                    values.iter().copied().find(is_built).or(values.first().copied())
                }
                (_, Some(_)) => None,
            };
            let value = value.ok_or_else(|| {
                let name = &self.package().name;
                Error::input(format!(
                    "{name} has no variant that fits {dependent}: its {key} is {}",
                    values.join(" or ")
                ))
                .shared_by_platforms(format!("{name} {key} {values:?}"))
                .help("list the same values under [variants] in both recipes")
            })?;
            variant = with_tag(&variant, key, value)?;
        }
        self.with_fortran(&variant)
    }

    /// A package for any platform is built as if for the build machine.
    fn only_build(&self) -> Result<Platform> {
        let Variants { string_abi, march, tags } = &self.variants;
        let has_variants = !(string_abi.is_empty() && march.is_empty() && tags.is_empty());
        let package = self.package();
        if has_variants || package.platforms.is_some() || !package.unsupported.is_empty() || !self.overrides.is_empty()
        {
            let advice = "remove `platforms`, `unsupported`, [variants] and [target], or else `any-platform`";
            return Err(self.refuse(self.package.span(), "a package for any platform has only one build", advice));
        }
        with_tag(&Host::platform(), tag::PLATFORM, "any")
    }

    fn axes(&self, platform: &Platform, definitions: &Definitions) -> Result<Vec<Axis<'_>>> {
        let Variants { string_abi, march, tags } = &self.variants;
        let mut axes = Vec::new();
        let toolchain = definitions.with_features(&self.with_fortran(platform)?, &self.features(platform));
        if toolchain.is_ok_and(|definition| definition.uses_libstdcxx()) {
            let name = |abi: &StringAbiVariant| if matches!(abi, StringAbiVariant::Cxx03) { "cxx03" } else { "cxx11" };
            axes.push((tag::STRING_ABI, string_abi.iter().map(name).collect()));
        }
        for (name, levels) in march {
            let Some(arch) = Arch::ALL.into_iter().find(|arch| arch.name() == &**name.get_ref()) else {
                let advice = suggest::advice(name.get_ref(), Arch::ALL.map(Arch::name));
                return Err(self.refuse(name.span(), format!("unknown architecture `{}`", name.get_ref()), advice));
            };
            let known = definitions.march_levels(arch);
            if let Some(level) = levels.iter().find(|level| !known.contains(&&**level.get_ref())) {
                let message = format!("{} has no march level `{}`", arch.name(), level.get_ref());
                return Err(self.refuse(level.span(), message, suggest::advice(level.get_ref(), known)));
            }
            if arch == platform.arch() {
                axes.push((MARCH, levels.iter().map(|level| &**level.get_ref()).collect()));
            }
        }
        for (key, values) in tags {
            if RESERVED.contains(&&**key.get_ref()) {
                let message = format!("the tag `{}` has a meaning of its own", key.get_ref());
                return Err(self.refuse(
                    key.span(),
                    message,
                    "use another name, or `march` or `string-abi` of [variants]",
                ));
            }
            axes.push((key.get_ref(), values.iter().map(|value| &**value).collect()));
        }
        axes.retain(|(_, values): &Axis<'_>| !values.is_empty());
        Ok(axes)
    }

    fn with_fortran(&self, platform: &Platform) -> Result<Platform> {
        let builds: Vec<_> = self.layers_for(platform).iter().filter_map(|layer| layer.build.as_ref()).collect();
        match last(&builds, |build| &build.fortran) {
            Some(true) if platform.tag(tag::LIBGFORTRAN).is_none() => with_tag(platform, tag::LIBGFORTRAN, "5"),
            _ => Ok(platform.clone()),
        }
    }
}

/// Any tag can be spelt `key+value` at the end of a triple.
fn with_tag(platform: &Platform, key: &str, value: &str) -> Result<Platform> {
    Ok(format!("{platform}-{key}+{value}").parse()?)
}
