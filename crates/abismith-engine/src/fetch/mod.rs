//! Gets pinned files into the content-addressed store, and unpacks them safely.

pub mod archive;
pub mod artifact;
mod availability;
mod cargo_index;
pub mod conda;
pub mod crates;
mod debian;
mod download;
pub mod git;
pub mod go_modules;
pub mod http;
mod mirrors;
mod origins;
mod pin;
pub mod pypi;
pub mod remote;
mod sparse;
mod store;
pub mod unpack;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use abismith_common::{Error, Result};

use crate::util::digest::Sha256;
use crate::util::files::{Cache, FileContent, Node, Tree};
use crate::util::progress::Progress;

pub use availability::Availability;
pub use cargo_index::cargo_index;
pub use debian::apt_mirrors;
pub use http::Address;
pub use mirrors::Mirrors;
pub use origins::Provenance;
pub use pin::{Addresses, Origin, Pin};

const PARALLEL_DOWNLOADS: usize = 6;
pub const NAME_A_MIRROR: &str =
    "set ABISMITH_DEBIAN_MIRROR to the address of any Debian mirror: the folder that has pool/";
const POOL_CHANGES: &str = "Debian removes a file when it updates the package: \
    add a mirror of an earlier date to ABISMITH_DEBIAN_MIRROR, or supply the file with --sources-dir";

#[derive(Default, Clone)]
pub struct FetchOptions {
    pub offline: bool,
    /// A folder whose files are matched to pins by their hashes.
    pub sources_dir: Option<PathBuf>,
}

pub struct Fetcher {
    pub cache: Cache,
    pub progress: Arc<dyn Progress>,
    mirrors: Mirrors,
    sources_dir: Option<PathBuf>,
    sources: OnceLock<Result<HashMap<Sha256, PathBuf>>>,
    http: http::Client,
    /// The pins whose stored files this process has checked.
    verified: Mutex<HashSet<(Sha256, Origin)>>,
    /// Where each index of crates has its files.
    crate_patterns: Mutex<HashMap<Address, String>>,
    /// What the user has been told already, as several builds may need one artifact.
    mentioned: Mutex<HashSet<String>>,
}

impl Fetcher {
    pub fn new(cache: Cache, progress: Arc<dyn Progress>, mirrors: Mirrors, options: FetchOptions) -> Self {
        let network = http::NetworkAccess::from_offline_flag(options.offline);
        let http = http::Client::new(network, progress.clone());
        let (sources, verified, crate_patterns, mentioned) = Default::default();
        Self {
            cache,
            progress,
            mirrors,
            sources_dir: options.sources_dir,
            sources,
            http,
            verified,
            crate_patterns,
            mentioned,
        }
    }

    pub fn is_first_mention(&self, fact: String) -> bool {
        self.mentioned.lock().expect("an insertion cannot panic").insert(fact)
    }

    /// Fetches in parallel, largest first. One failure does not stop the others.
    pub fn fetch_all<'a>(&self, pins: impl IntoIterator<Item = &'a Pin>) -> Result<()> {
        let mut seen = HashSet::new();
        let mut queue: Vec<&Pin> = pins.into_iter().filter(|pin| seen.insert((pin.sha256, &pin.origin))).collect();
        queue.sort_by_key(|pin| (std::cmp::Reverse(pin.size), pin.sha256));
        in_parallel(&queue, PARALLEL_DOWNLOADS, |pin| self.fetch(pin).map(drop))
    }

    fn require_online(&self) -> Result<()> {
        if self.http.is_offline() {
            return Err(Error::failed("it is not in the store, and --offline was given").help(
                "run `abismith fetch` on the recipe while online, or pass a folder that has it as --sources-dir",
            ));
        }
        Ok(())
    }

    /// Also returns which of [`Origin::upstream_addresses`] worked, directly or through a mirror.
    fn first_that_works<T>(
        &self,
        origin: &Origin,
        sha256: Option<Sha256>,
        attempt: impl Fn(&Address) -> Result<T>,
    ) -> Result<(T, Option<String>)> {
        let value = match origin {
            Origin::Conda { file } => first_success(self.mirrors.conda(), |channel| attempt(&channel.join(file)?)),
            Origin::Pypi { project, file } => {
                first_success(self.mirrors.pypi()?, |index| attempt(&pypi::locate(&self.http, index, project, file)?))
            }
            Origin::Crate { name, version } => first_success(self.mirrors.cargo()?, |index| {
                let sha256 = sha256.ok_or_else(|| Error::input("a crate is fetched by its checksum"))?;
                attempt(&crates::locate(index, &self.crate_pattern(index)?, name, version, sha256)?)
            }),
            Origin::Upstream { url, debian } => {
                let mut candidates = Vec::new();
                if let Some(pool_path) = debian {
                    for mirror in self.mirrors.debian() {
                        candidates.push((mirror.join(pool_path)?, pool_path.to_string()));
                    }
                }
                for named in &url.0 {
                    candidates
                        .extend(self.mirrors.with_replacements(named).into_iter().map(|it| (it, named.to_string())));
                }
                let advice = (origin.is_only_in_pool() && !candidates.is_empty()).then(|| POOL_CHANGES.to_owned());
                return first_success(&candidates, |(address, named)| Ok((attempt(address)?, Some(named.clone()))))
                    .map_err(|error| error.maybe_help(advice));
            }
        };
        Ok((value?, None))
    }

    fn crate_pattern(&self, index: &Address) -> Result<String> {
        let mut known = self.crate_patterns.lock().expect("no holder of this lock panics");
        if !known.contains_key(index) {
            known.insert(index.clone(), crates::download_pattern(&self.http, index)?);
        }
        Ok(known[index].clone())
    }

    fn sources(&self) -> Result<&HashMap<Sha256, PathBuf>> {
        let index = || self.sources_dir.as_deref().map_or_else(|| Ok(HashMap::new()), files_by_hash);
        self.sources.get_or_init(index).as_ref().map_err(Error::clone)
    }
}

fn files_by_hash(folder: &Path) -> Result<HashMap<Sha256, PathBuf>> {
    let paths = Tree::scan_all(folder)?.0.into_iter().filter_map(|(name, node)| match node {
        Node::File { content: FileContent::Disk(path), .. } => Some(path),
        _ => Some(folder.join(name)).filter(|linked| linked.is_file()),
    });
    paths.map(|path| Ok((Sha256::of_file(&path)?, path))).collect()
}

/// Tries each address in turn. If all fail, the error lists every failure.
fn first_success<A, T>(addresses: &[A], attempt: impl Fn(&A) -> Result<T>) -> Result<T> {
    let mut failures: Option<Error> = None;
    for address in addresses {
        match (attempt(address), &mut failures) {
            (Ok(value), _) => return Ok(value),
            (Err(error), None) => failures = Some(error),
            (Err(error), Some(all)) => {
                all.message = format!("{}\n  {}", all.message, error.message);
                all.help = error.help;
            }
        }
    }
    Err(failures.unwrap_or_else(|| {
        Error::failed("this machine has no Debian mirror, and no `url` is given").help(NAME_A_MIRROR)
    }))
}

/// Processes all the items on a few threads, and returns the error of the first item that failed.
pub fn in_parallel<T: Sync>(items: &[T], threads: usize, work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let queue = Mutex::new(items.iter().enumerate());
    let failures = Mutex::new(BTreeMap::new());
    let next = || queue.lock().expect("no holder of this lock panics").next();
    std::thread::scope(|scope| {
        for _ in 0..threads.min(items.len()) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    if let Err(error) = work(item) {
                        failures.lock().expect("no holder of this lock panics").insert(index, error);
                    }
                }
            });
        }
    });
    failures.into_inner().expect("no holder of this lock panics").into_values().next().map_or(Ok(()), Err)
}
