//! `abismith ci init`

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_engine::build::PoolNeeds;
use abismith_engine::ci::MatrixRequest;
use abismith_engine::ci::init::{self, CiSystem, PipelineSettings};
use abismith_engine::fetch::Address;
use abismith_engine::fetch::remote::StoreAddress;
use abismith_engine::util::files;
use url::Url;

use crate::cli::{keys, output, selection, settings};

/// Write a workflow that runs `matrix`, and then its jobs
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  abismith ci init github --git https://git.example/abismith --shared-cache s3://bucket/cache"
)]
pub(in crate::cli) struct InitArguments {
    #[arg(value_enum, default_value_t)]
    system: CiSystem,

    /// A shell command that puts abismith on the path [default: cargo install]
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["git", "rev"])]
    install: Option<String>,

    /// The Git address that `cargo install` takes abismith from [default: the CI variable ABISMITH_GIT]
    #[arg(long, value_name = "URL")]
    git: Option<String>,

    /// The commit or tag of abismith to install
    #[arg(long, value_name = "REV")]
    rev: Option<String>,

    /// The value of ABISMITH_DEBIAN_MIRROR for the jobs
    #[arg(long, value_name = "URL")]
    debian_mirror: Option<String>,

    /// The value of ABISMITH_SHARED_CACHE for the jobs
    #[arg(long, value_name = "ADDRESS")]
    shared_cache: Option<String>,

    /// A minisign public key that must have signed what the jobs take from the shared cache. May be repeated
    #[arg(long = "trusted-key", value_name = "FILE")]
    trusted_keys: Vec<PathBuf>,

    /// The value of AWS_REGION for the jobs
    #[arg(long, value_name = "REGION")]
    aws_region: Option<String>,

    /// The value of AWS_ENDPOINT_URL for the jobs
    #[arg(long, value_name = "URL")]
    aws_endpoint: Option<String>,

    /// How many stages a GitHub workflow has. Deeper dependency chains share the last stage
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=100))]
    stages: u8,

    /// Replace files that differ
    #[arg(long)]
    force: bool,
}

impl InitArguments {
    /// `None` if the jobs must get the address from the CI system's settings.
    fn known_install_command(&self, top: &Path) -> Option<String> {
        let from_git = self.git.as_deref().map(|address| init::install_from_git(Some(address), self.rev.as_deref()));
        self.install.clone().or(from_git).or_else(|| init::install_from_checkout(top).filter(|_| self.rev.is_none()))
    }

    fn variables(&self) -> Result<Vec<(&'static str, String)>> {
        let addresses = [
            ("--git", &self.git),
            ("--debian-mirror", &self.debian_mirror),
            ("--shared-cache", &self.shared_cache),
            ("--aws-endpoint", &self.aws_endpoint),
        ];
        for (flag, text) in addresses.iter().filter_map(|(flag, text)| Some((flag, text.as_deref()?))) {
            let has_login = |url: Url| url.password().is_some() || url.scheme() != "ssh" && !url.username().is_empty();
            if Url::parse(text).is_ok_and(has_login) {
                return Err(Error::input(format!("{flag} has credentials, which would be committed"))
                    .help("leave the flag out, and set its variable in the CI system's settings"));
            }
            match *flag {
                "--git" => Ok(()),
                "--shared-cache" => text.parse::<StoreAddress>().map(drop),
                _ => text.parse::<Address>().map(drop),
            }
            .map_err(|error| error.context(flag))?;
        }
        let keys = keys::of_flag(&self.trusted_keys)?;
        let all = [
            ("ABISMITH_DEBIAN_MIRROR", self.debian_mirror.clone()),
            ("ABISMITH_SHARED_CACHE", self.shared_cache.clone()),
            ("ABISMITH_SHARED_CACHE_TRUSTED_KEYS", (!keys.is_empty()).then(|| Vec::from_iter(keys.texts()).join(" "))),
            ("AWS_ENDPOINT_URL", self.aws_endpoint.clone()),
            ("AWS_REGION", self.aws_region.clone()),
        ];
        Ok(all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }
}

pub(super) fn run(arguments: &InitArguments) -> Result<()> {
    let here = std::env::current_dir()?;
    if let Some(top) = here.ancestors().find(|folder| folder.join(".git").exists()).filter(|top| *top != here) {
        return Err(Error::input("a CI system looks for its files at the top of the checkout")
            .help(format!("run this in {}", top.display())));
    }
    let flags = [("--install", &arguments.install), ("--git", &arguments.git), ("--rev", &arguments.rev)];
    if let (Some((flag, _)), CiSystem::Buildkite) = (flags.iter().find(|(_, it)| it.is_some()), arguments.system) {
        return Err(Error::input(format!("{flag} is not for Buildkite")).help("install abismith on the agents"));
    }
    let known_install = arguments.known_install_command(&here);
    let settings = PipelineSettings {
        install: known_install.clone().unwrap_or_else(|| init::install_from_git(None, arguments.rev.as_deref())),
        stages: arguments.stages.into(),
        variables: arguments.variables()?,
    };
    let wanted = init::files(arguments.system, &settings);
    for (path, text) in wanted.iter().filter(|(path, _)| !arguments.force && here.join(path).exists()) {
        if String::from_utf8_lossy(&fs_err::read(path)?).trim_start_matches('\u{feff}').replace("\r\n", "\n") != *text {
            return Err(Error::input(format!("{path} is there already, and differs")).help("--force replaces it"));
        }
    }
    for (path, text) in wanted {
        files::write_atomically(&here.join(path), |to| to.write_all(text.as_bytes()))?;
        output::line(path)?;
    }
    still_needed(arguments, known_install.is_some(), &here).iter().for_each(output::note);
    Ok(())
}

/// What the pipeline needs that its files do not hold.
fn still_needed(arguments: &InitArguments, knows_install: bool, top: &Path) -> Vec<Error> {
    let system = arguments.system;
    let unset = |problem: String, flag: &str, variable: &str| {
        let caveat = if system == CiSystem::Github { ", which a fork's pull request cannot read" } else { "" };
        Error::input(problem).help(format!("pass {flag}, or set the CI variable {variable}{caveat}"))
    };
    let mut notes = Vec::new();
    if !knows_install && system != CiSystem::Buildkite {
        notes.push(unset("the jobs cannot install abismith yet".to_owned(), "--git or --install", "ABISMITH_GIT"));
    }
    // GitLab's jobs run in a Debian image, whose apt knows a mirror.
    if arguments.debian_mirror.is_none() && system != CiSystem::Gitlab {
        notes.extend(mirror_needs(top).map(|problem| unset(problem, "--debian-mirror", "ABISMITH_DEBIAN_MIRROR")));
    }
    match &arguments.shared_cache {
        None => {
            let problem = "with no shared cache, each job will build its own dependencies";
            notes.push(unset(problem.to_owned(), "--shared-cache", "ABISMITH_SHARED_CACHE"));
        }
        Some(address) if matches!(address.parse(), Ok(StoreAddress::S3 { .. })) => {
            notes.push(
                Error::input("set the secrets AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
                    .help("a fork's pull request gets none, so it uses the shared cache only if anyone may read that"),
            );
        }
        Some(_) => {}
    }
    if !arguments.trusted_keys.is_empty() {
        notes.push(Error::input(match system {
            CiSystem::Github => {
                "to write to the shared cache, the jobs need the secret key as the secret ABISMITH_SIGN_KEY"
            }
            _ => "to write to the shared cache, the jobs need the secret key's path in ABISMITH_SHARED_CACHE_SIGN_KEY",
        }));
    }
    match system {
        CiSystem::Github => {}
        CiSystem::Gitlab => notes.push(Error::input("the runner must allow user namespaces")),
        CiSystem::Buildkite => notes.push(Error::input("the agents need abismith on their PATH, and user namespaces")),
    }
    notes
}

fn mirror_needs(top: &Path) -> Option<String> {
    let needs = || -> Result<Vec<PoolNeeds>> {
        let options = selection::options_for([], &[Path::new(settings::DEFAULT_OUT), &settings::cache_folder()?]);
        let request = MatrixRequest::new(top, &[], options, settings::cores())?;
        request.pool_needs(&request.graph(&["all".to_owned()])?)
    };
    // There may be no recipes yet, and `matrix` reports any that are wrong.
    let Ok(needs) = needs() else { return Some("some jobs may need a Debian mirror".to_owned()) };
    let [build, tests] =
        [PoolNeeds::Build, PoolNeeds::Tests].map(|kind| needs.iter().filter(|it| **it == kind).count());
    (build + tests > 0).then(|| {
        format!(
            "with no Debian mirror, {build} of {} jobs will fail, and {tests} more will not run their tests",
            needs.len()
        )
    })
}
