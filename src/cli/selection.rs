//! The arguments that several commands share: which recipes, for which platforms.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use abismith_common::{Error, Result};
use abismith_engine::build::{self, Plan, PlanOptions, Planners};
use abismith_engine::fetch;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::recipe::Recipe;
use abismith_engine::toolchain::Definitions;
use abismith_engine::util::catalog::Catalog;
use abismith_engine::util::environment;
use abismith_platform::{Platform, Selector};

use super::settings;

#[derive(Default, clap::Args)]
pub(super) struct Selection {
    /// A recipe's name, its folder or its recipe.toml
    #[arg(required = true, value_name = "RECIPE")]
    recipes: Vec<PathBuf>,

    /// A triple, a selector such as `windows`, or `all` [default: all of the recipe's platforms]
    #[arg(short, long = "platform", value_name = "PLATFORM", value_delimiter = ',')]
    platforms: Vec<String>,

    /// Look for each file in this folder, by hash, before downloading it
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,

    #[command(flatten)]
    sdks: Sdks,
}

#[derive(Default, clap::Args)]
pub(super) struct Sdks {
    /// Your own Microsoft SDK, in xwin's layout, to use for MSVC platforms
    #[arg(long, value_name = "DIR")]
    msvc_sdk: Option<PathBuf>,

    /// Your own macOS SDK, for recipes that need Apple's frameworks
    #[arg(long, value_name = "DIR")]
    macos_sdk: Option<PathBuf>,
}

impl Sdks {
    pub(super) fn added_to(&self, options: PlanOptions) -> PlanOptions {
        PlanOptions { msvc_sdk: self.msvc_sdk.clone(), macos_sdk: self.macos_sdk.clone(), ..options }
    }

    pub(super) fn flags(&self) -> impl Iterator<Item = String> {
        let sdks = [("msvc", &self.msvc_sdk), ("macos", &self.macos_sdk)];
        sdks.into_iter().filter_map(|(maker, sdk)| Some(format!("--{maker}-sdk={}", sdk.as_ref()?.display())))
    }
}

/// The catalog that a recipe's dependencies come from: its own repository's, then that of the current folder.
pub(super) fn catalog_of(recipe: &Recipe, catalog: &Catalog) -> Catalog {
    catalog.around(&recipe.location)
}

impl Selection {
    /// All the platforms of one recipe.
    pub(super) fn for_recipe(recipe: &Path) -> Self {
        Self { recipes: vec![recipe.to_owned()], ..Self::default() }
    }

    pub(super) fn fetch_options(&self, network: NetworkAccess) -> fetch::FetchOptions {
        fetch::FetchOptions { offline: network == NetworkAccess::Offline, sources_dir: self.sources_dir.clone() }
    }

    /// Every build that is requested or needed, in dependency order. An unsupported platform fails before any work
    /// starts.
    pub(super) fn plans(&self, excluded_from_sources: &[&Path]) -> Result<Vec<Arc<Plan>>> {
        Ok(build::in_dependency_order(&self.requested_plans(excluded_from_sources)?))
    }

    /// The builds that the arguments name, of which there is at least one.
    pub(super) fn requested_plans(&self, excluded_from_sources: &[&Path]) -> Result<Vec<Arc<Plan>>> {
        self.attempts(excluded_from_sources)?.into_iter().collect()
    }

    /// Like [`Self::requested_plans`], but skips the platforms that cannot be planned.
    pub(super) fn plannable(&self, excluded_from_sources: &[&Path]) -> Result<Vec<Arc<Plan>>> {
        Ok(self.attempts(excluded_from_sources)?.into_iter().flatten().collect())
    }

    fn attempts(&self, excluded_from_sources: &[&Path]) -> Result<Vec<Result<Arc<Plan>>>> {
        let catalog = settings::catalog()?;
        let recipes: Vec<Recipe> =
            self.recipes.iter().map(|argument| Recipe::find(&catalog, argument)).collect::<Result<_>>()?;
        let options = self.sdks.added_to(options_for(&recipes, excluded_from_sources));

        let (mut plans, mut planners) = (Vec::new(), Planners::new(&options));
        for recipe in &recipes {
            let planner = planners.for_catalog(&catalog_of(recipe, &catalog))?;
            let all = ["all".to_owned()];
            for argument in if self.platforms.is_empty() { &all[..] } else { &self.platforms } {
                for platform in platforms(argument, recipe, &planner.definitions)? {
                    plans.push(planner.plan(recipe, &platform));
                }
            }
        }
        Ok(plans)
    }
}

pub(super) fn options_for<'a>(
    named: impl IntoIterator<Item = &'a Recipe>,
    excluded_from_sources: &[&Path],
) -> PlanOptions {
    let mut named = Vec::from_iter(named);
    // Of several versions, the last is taken, and that should be the one whose folder has no `@VERSION`.
    named.sort_by_key(|recipe| !recipe.is_other_version());
    PlanOptions {
        excluded_from_sources: excluded_from_sources
            .iter()
            .copied()
            .chain(environment::variable(super::ci::SIGN_KEY).as_deref().map(Path::new))
            .filter_map(|folder| fs_err::canonicalize(folder).ok())
            .collect(),
        named: named.into_iter().map(|recipe| (recipe.package().name.clone(), recipe.location.clone())).collect(),
        ..PlanOptions::default()
    }
}

fn platforms(argument: &str, recipe: &Recipe, definitions: &Definitions) -> Result<Vec<Platform>> {
    if let Ok(platform) = argument.parse() {
        let variants = recipe.variants(&platform, definitions)?;
        return if variants.is_empty() {
            Err(recipe.unsupported_platform_error(&platform, definitions.platforms()))
        } else {
            Ok(variants)
        };
    }
    let selector: Selector = argument.parse()?;
    let selected: Vec<&Platform> = definitions.platforms().filter(|platform| selector.selects(platform)).collect();
    // A selector may name a tag, which only the variants have.
    let variants = definitions.platforms().map(|platform| recipe.variants(platform, definitions));
    let mut supported = variants.collect::<Result<Vec<_>>>()?.concat();
    // Prefer to report a platform for which the recipe supports a close alternative, so that the error can suggest it.
    let nearest = selected.iter().find(|it| supported.iter().any(|other| other.shares_machine_with(it)));
    supported.retain(|variant| selector.asks_for(variant));
    supported.dedup();
    match (nearest, &selected[..]) {
        _ if !supported.is_empty() => Ok(supported),
        (Some(refused), _) | (None, [refused]) => {
            Err(recipe.unsupported_platform_error(refused, definitions.platforms()))
        }
        _ => Err(Error::input(format!(
            "{} has no platform that matches `{selector}` and has a toolchain",
            recipe.package().name
        ))
        .help("`abismith platform --list` shows those with a toolchain")),
    }
}
