//! Gets pinned files into the content-addressed store, and unpacks them safely.

pub(crate) mod archive;
pub(crate) mod conda;
pub(crate) mod crates;
mod debian;
mod download;
pub(crate) mod git;
pub(crate) mod http;
mod mirrors;
mod pin;
pub(crate) mod pypi;
pub(crate) mod unpack;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::digest::Sha256;
use crate::error::{Error, Result};
use crate::files::{self, Bucket, Cache, Content, Node, Tree};
use crate::report::Reporter;

pub(crate) use debian::apt_mirrors;
pub(crate) use http::Address;
pub(crate) use mirrors::Mirrors;
pub(crate) use pin::{Addresses, Origin, Pin};

const PARALLEL_DOWNLOADS: usize = 6;

#[derive(Default, Clone)]
pub(crate) struct Options {
    pub(crate) offline: bool,
    /// A folder whose files are matched to pins by their hashes.
    pub(crate) sources_dir: Option<PathBuf>,
}

pub(crate) struct Fetcher {
    pub(crate) cache: Cache,
    pub(crate) reporter: Arc<dyn Reporter>,
    mirrors: Mirrors,
    sources_dir: Option<PathBuf>,
    sources: OnceLock<Result<HashMap<Sha256, PathBuf>>>,
    http: http::Client,
    /// The stored files whose hashes this process has checked.
    verified: Mutex<HashMap<Sha256, PathBuf>>,
    /// Where each index of crates has its files.
    crate_patterns: Mutex<HashMap<Address, String>>,
}

impl Fetcher {
    pub(crate) fn new(cache: Cache, reporter: Arc<dyn Reporter>, mirrors: Mirrors, options: Options) -> Self {
        let http = http::Client::new(options.offline, reporter.clone());
        let (sources, verified, crate_patterns) = Default::default();
        Self { cache, reporter, mirrors, sources_dir: options.sources_dir, sources, http, verified, crate_patterns }
    }

    pub(crate) fn has(&self, pin: &Pin) -> bool {
        self.cache.path(Bucket::Store, &pin.sha256.to_string()).is_file()
    }

    /// Fetches in parallel, largest first. One failure does not stop the others.
    pub(crate) fn fetch_all<'a>(&self, pins: impl IntoIterator<Item = &'a Pin>) -> Result<()> {
        let distinct: BTreeMap<Sha256, &Pin> = pins.into_iter().map(|pin| (pin.sha256, pin)).collect();
        let mut queue: Vec<&Pin> = distinct.into_values().collect();
        queue.sort_by_key(|pin| std::cmp::Reverse(pin.size));
        in_parallel(&queue, PARALLEL_DOWNLOADS, |pin| self.fetch(pin).map(drop))
    }

    /// The pin's file in the store, checked against its hash.
    pub(crate) fn fetch(&self, pin: &Pin) -> Result<PathBuf> {
        let verified = || self.verified.lock().expect("no holder of this lock panics");
        if let Some(path) = verified().get(&pin.sha256) {
            return Ok(path.clone());
        }
        let path =
            self.obtain(pin).map_err(|error| error.context(format!("cannot fetch {}", pin.origin.file_name())))?;
        verified().insert(pin.sha256, path.clone());
        Ok(path)
    }

    fn obtain(&self, pin: &Pin) -> Result<PathBuf> {
        let name = pin.sha256.to_string();
        let stored = self.cache.path(Bucket::Store, &name);
        let is_whole = || Sha256::of_file(&stored).is_ok_and(|found| found == pin.sha256);
        if is_whole() {
            return Ok(stored);
        }
        let _lock = self.cache.lock_awaiting(&name, &format!("another download of {}", pin.origin.file_name()))?;
        if is_whole() {
            return Ok(stored);
        }
        if stored.exists() {
            self.reporter
                .note(&format!("the stored copy of {} is damaged, so it is fetched again", pin.origin.file_name()));
            fs_err::remove_file(&stored)?;
        }
        if let Some(local) = self.sources()?.get(&pin.sha256) {
            files::write_atomically(&stored, |to| io::copy(&mut fs_err::File::open(local)?, to).map(drop))?;
            return Ok(stored);
        }
        self.require_online()?;
        let partial = self.cache.writable_path(Bucket::Store, &format!("{name}.partial"))?;
        self.first_that_works(&pin.origin, Some(pin.sha256), |address| {
            download::pinned(&self.http, address, pin, &partial)
        })?;
        fs_err::rename(partial, &stored)?;
        Ok(stored)
    }

    fn require_online(&self) -> Result<()> {
        if self.http.is_offline() {
            return Err(Error::failed("it is not in the store, and --offline was given").help(
                "run `abismith fetch` on the recipe while online, or pass a folder that has it as --sources-dir",
            ));
        }
        Ok(())
    }

    /// Stores a file whose hash is not known yet, and gives that hash.
    pub(crate) fn fetch_unpinned(&self, origin: &Origin) -> Result<Sha256> {
        let scratch =
            tempfile::Builder::new().suffix(".partial").tempdir_in(self.cache.writable_path(Bucket::Store, "")?)?;
        let partial = scratch.path().join("download");
        let sha256 =
            self.first_that_works(origin, None, |address| download::unpinned(&self.http, address, &partial))?;
        fs_err::rename(&partial, self.cache.path(Bucket::Store, &sha256.to_string()))?;
        Ok(sha256)
    }

    fn first_that_works<T>(
        &self,
        origin: &Origin,
        sha256: Option<Sha256>,
        attempt: impl Fn(&Address) -> Result<T>,
    ) -> Result<T> {
        match origin {
            Origin::Conda { file } => first_success(self.mirrors.conda(), |channel| attempt(&channel.join(file)?)),
            Origin::Pypi { project, file } => {
                first_success(self.mirrors.pypi()?, |index| attempt(&pypi::locate(&self.http, index, project, file)?))
            }
            Origin::Crate { name, version } => first_success(self.mirrors.cargo()?, |index| {
                let sha256 = sha256.ok_or_else(|| Error::input("a crate is fetched by its checksum"))?;
                attempt(&crates::locate(index, &self.crate_pattern(index)?, name, version, sha256)?)
            }),
            Origin::Upstream { url, debian } => {
                let mut addresses = Vec::new();
                if let Some(pool_path) = debian {
                    addresses =
                        self.mirrors.debian().iter().map(|mirror| mirror.join(pool_path)).collect::<Result<_>>()?;
                }
                addresses.extend(url.0.iter().flat_map(|address| self.mirrors.with_replacements(address)));
                first_success(&addresses, attempt)
            }
        }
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
        Node::File { content: Content::Disk(path), .. } => Some(path),
        _ => Some(folder.join(name)).filter(|linked| linked.is_file()),
    });
    paths.map(|path| Ok((Sha256::of_file(&path)?, path))).collect()
}

/// Tries each address in turn. If all fail, the error tells of every one.
fn first_success<T>(addresses: &[Address], attempt: impl Fn(&Address) -> Result<T>) -> Result<T> {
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
        Error::failed("this machine has no Debian mirror, and no `url` is given")
            .help("set ABISMITH_DEBIAN_MIRROR to the address of any Debian mirror: the folder that has pool/")
    }))
}

/// Does all the items on a few threads, and gives the error of the earliest that failed.
pub(crate) fn in_parallel<T: Sync>(items: &[T], threads: usize, work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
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
