//! Where builds are kept: an output folder, or a location that they were published to. No repository is trusted.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result, suggest};
use abismith_platform::Platform;

use super::index::{self, Index, PublishedBuild};
use super::oci::Registry;
use super::package::{MANIFEST, PROVENANCE, Package, SBOM, Tarball, read_record};
use crate::build::package::recorded::{RecordedDependency, from_json};
use crate::fetch::Fetcher;
use crate::fetch::remote::{Download, OnRefusal, RemoteStore, StoreAddress};
use crate::util::catalog::Location;
use crate::util::digest::Sha256;
use crate::util::files::{Cache, CacheBucket};
use crate::util::names::Name;
use crate::util::signing::TrustedKeys;

pub struct Repository {
    pub(super) place: RepositoryBackend,
    /// If there are any, each package that is read must be signed by one.
    pub(super) trusted: TrustedKeys,
    cache: Cache,
    /// An output folder is listed once and each manifest is read once, as there may be tens of thousands.
    listing: OnceCell<Vec<String>>,
    unindexed: RefCell<HashMap<String, PublishedBuild>>,
}

pub(super) enum RepositoryBackend {
    Store(RemoteStore),
    Registry(Box<Registry>),
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Read(&'a TrustedKeys),
    Publish,
}

/// A file that has the hash that was asked for. A download is removed when this is dropped.
pub(super) struct VerifiedFile {
    path: PathBuf,
    _download: Option<tempfile::TempDir>,
}

impl VerifiedFile {
    pub(super) fn path(&self) -> &Path {
        &self.path
    }
}

impl Repository {
    /// Makes no request.
    pub fn open(address: &str, purpose: Purpose<'_>, fetcher: &Fetcher) -> Result<Self> {
        if let Some(registry) = Registry::open(address)? {
            return Ok(Self::at(RepositoryBackend::Registry(Box::new(registry)), purpose, fetcher));
        }
        let address = address.parse().map_err(|it: Error| it.help("a registry is oci://HOST/PATH"))?;
        Self::of_store(&address, purpose, fetcher)
    }

    pub fn of_folder(folder: &Path, purpose: Purpose<'_>, fetcher: &Fetcher) -> Result<Self> {
        Self::of_store(&StoreAddress::Folder(folder.to_owned()), purpose, fetcher)
    }

    fn of_store(address: &StoreAddress, purpose: Purpose<'_>, fetcher: &Fetcher) -> Result<Self> {
        // A publisher must know for sure what is there already.
        let on_refusal = if matches!(purpose, Purpose::Publish) { OnRefusal::Fail } else { OnRefusal::TakeAsMissing };
        let store = RemoteStore::open(address, on_refusal, fetcher.progress.clone())?;
        Ok(Self::at(RepositoryBackend::Store(store), purpose, fetcher))
    }

    fn at(place: RepositoryBackend, purpose: Purpose<'_>, fetcher: &Fetcher) -> Self {
        let trusted = if let Purpose::Read(keys) = purpose { keys.clone() } else { TrustedKeys::default() };
        Self { place, trusted, cache: fetcher.cache.clone(), listing: OnceCell::new(), unindexed: RefCell::default() }
    }

    /// A file's key in a folder or a bucket.
    pub(super) fn key(&self, name: &Name, file: &str) -> String {
        if self.output_folder(name).is_some() { file.to_owned() } else { format!("{name}/{file}") }
    }

    /// The first refusal that was taken to mean that a file is missing.
    pub(super) fn refusal(&self) -> Option<&Error> {
        if let RepositoryBackend::Store(store) = &self.place { store.refusal() } else { None }
    }

    /// Adds that what seems to be missing may only be out of reach, if a read was refused.
    fn unless_refused(&self, missing: Error) -> Error {
        match self.refusal() {
            Some(refusal) => refusal.clone().context(format!("{missing}, or will not show it")),
            None => missing,
        }
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        let real = |folder: &Path| fs_err::canonicalize(folder).ok();
        self.folder().and_then(real).is_some_and(|ours| Some(ours) == real(folder))
    }

    /// The sorted names in a folder.
    fn listing(&self) -> &[String] {
        self.listing.get_or_init(|| {
            let names = self.folder().into_iter().flat_map(|root| Location::Disk(root.to_owned()).names());
            names.collect::<BTreeSet<_>>().into_iter().collect()
        })
    }

    pub fn folder(&self) -> Option<&Path> {
        match &self.place {
            RepositoryBackend::Store(RemoteStore { address: StoreAddress::Folder(root), .. }) => Some(root),
            _ => None,
        }
    }

    /// The folder, if it holds the package's files as a build leaves them: side by side, with no index.
    pub(super) fn output_folder(&self, name: &Name) -> Option<&Path> {
        self.folder().filter(|root| !root.join(index::key(name)).is_file())
    }

    /// The builds in an output folder whose file names begin with `start`.
    pub(super) fn unindexed_builds(&self, start: &str) -> Result<Vec<PublishedBuild>> {
        let Some(root) = self.folder() else { return Ok(Vec::new()) };
        let files = &self.listing()[self.listing().partition_point(|file| **file < *start)..];
        let read = |file: &String| {
            if let Some(build) = self.unindexed.borrow().get(file) {
                return Ok(build.clone());
            }
            let (path, package) = (root.join(file), Package::read(&root.join(file))?);
            if package.identity.file(MANIFEST) != *file {
                return Err(Error::input(format!("{} is the manifest of {}", path.display(), package.identity))
                    .help("give it back its name, or move it away"));
            }
            Ok(self.unindexed.borrow_mut().entry(file.clone()).or_insert(PublishedBuild::of(&package)).clone())
        };
        files
            .iter()
            .take_while(|file| file.starts_with(start))
            .filter(|file| is_manifest_name(file))
            .map(read)
            .collect()
    }

    pub(super) fn builds(&self, name: &Name) -> Result<Vec<PublishedBuild>> {
        if self.output_folder(name).is_none() {
            return self.published(name);
        }
        Ok(self
            .unindexed_builds(&format!("{name}.v"))?
            .into_iter()
            .filter(|build| build.identity.name == *name)
            .collect())
    }

    pub(super) fn published(&self, name: &Name) -> Result<Vec<PublishedBuild>> {
        match &self.place {
            RepositoryBackend::Registry(registry) => registry.builds(name),
            RepositoryBackend::Store(store) => {
                Ok(self.index(name, store.read(&index::key(name))?.as_deref())?.builds(name))
            }
        }
    }

    pub(super) fn index(&self, name: &Name, bytes: Option<&[u8]>) -> Result<Index> {
        bytes.map_or_else(|| Ok(Index::new(name)), |it| from_json(it, &format!("{} of {self}", index::key(name))))
    }

    pub(super) fn missing_package_error(&self, name: &Name) -> Error {
        let error = Error::input(format!("{self} has no package named `{name}`"));
        if self.folder().is_none() {
            return self.unless_refused(error);
        }
        let names: BTreeSet<&str> = self.listing().iter().filter_map(|file| file.split(".v").next()).collect();
        error.help(match suggest::closest(name, names).filter(|near| *near != &**name) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("run `abismith build {name}`, or name another place with --from"),
        })
    }

    pub(super) fn package(&self, build: &PublishedBuild) -> Result<Package> {
        let (identity, file) = (&build.identity, build.identity.file(MANIFEST));
        let text = read_record(&self.file(&identity.name, &file, build.manifest_sha256)?.path)?;
        let package = Package::parse(text, &format!("{file} of {self}"))?;
        if package.identity != *identity || package.manifest.sha256 != build.sha256 {
            return Err(Error::failed(format!(
                "{file} of {self} is not the manifest of the build that the index lists"
            )));
        }
        self.require_signature(&package)?;
        Ok(package)
    }

    /// The exact build that `user` was built against.
    pub(super) fn dependency(&self, dependent: &Package, dependency: &RecordedDependency) -> Result<PublishedBuild> {
        let (name, dependent) = (&dependency.name, &dependent.identity);
        let tarball = dependency.tarball.as_deref().unwrap_or(name);
        let advice = format!("`abismith build {}` builds a matching pair of both packages", dependent.name);
        match self.builds(name)?.into_iter().find(|build| build.is_named_by(dependency)) {
            Some(build) if build.is_exactly(dependency) => Ok(build),
            Some(_) => Err(Error::failed(format!("{dependent} was built against another {tarball} than {self} has"))),
            None => Err(Error::failed(format!("{dependent} needs {tarball}, which {self} does not have"))),
        }
        .map_err(|error| error.help(advice))
    }

    /// Reads a file to see whether it is there, and has this hash.
    pub(super) fn examine(&self, name: &Name, file: &str, sha256: Sha256) -> Result<Download> {
        Ok(self.read(name, file, sha256)?.0)
    }

    fn read(&self, name: &Name, file: &str, sha256: Sha256) -> Result<(Download, VerifiedFile)> {
        // A signed file is copied as it is hashed, or a writer of the folder could swap it before it is used.
        Ok(if let Some(root) = self.folder().filter(|_| self.trusted.is_empty()) {
            let path = root.join(self.key(name, file));
            let found = path.is_file().then(|| Sha256::of_file(&path)).transpose()?;
            let outcome =
                found.map_or(Download::Missing, |it| if it == sha256 { Download::Done } else { Download::Damaged });
            (outcome, VerifiedFile { path, _download: None })
        } else {
            let scratch = self.scratch()?;
            let path = scratch.path().join("download");
            let outcome = match &self.place {
                RepositoryBackend::Store(store) => store.download(&self.key(name, file), sha256, &path)?,
                RepositoryBackend::Registry(registry) => registry.download(name, sha256, &path)?,
            };
            (outcome, VerifiedFile { path, _download: Some(scratch) })
        })
    }

    pub(super) fn file(&self, name: &Name, file: &str, sha256: Sha256) -> Result<VerifiedFile> {
        let (outcome, verified) = self.read(name, file, sha256)?;
        match outcome {
            Download::Done => Ok(verified),
            Download::Missing => Err(self.unless_refused(Error::failed(format!("{self} does not have {file}")))),
            Download::Damaged => Err(Error::failed(format!("{file} of {self} does not have the SHA-256 {sha256}"))
                .help("it was damaged or replaced: do not trust this copy")),
        }
    }

    /// Only an output folder can be checked without a request, so this is false for any other repository.
    pub(super) fn is_known_to_lack(&self, name: &Name, file: &str) -> bool {
        self.output_folder(name).is_some_and(|root| !root.join(file).exists())
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::Builder::new().prefix("package-").tempdir_in(self.cache.writable_path(CacheBucket::Work, "")?)?)
    }

    pub(super) fn unpack(&self, package: &Package, tarballs: &[Tarball<'_>], root: &Path) -> Result<()> {
        tarballs.iter().try_for_each(|Tarball { file, sha256, files, .. }| {
            let tarball = self.file(&package.identity.name, file, *sha256)?;
            crate::build::package::unpack(&tarball.path, files, root)
                .map_err(|error| error.context(format!("cannot unpack {file}")))
        })
    }
}

/// An output folder may hold other JSON files, whose names do not end in a triple.
fn is_manifest_name(file: &str) -> bool {
    let stem = file.strip_suffix(MANIFEST).filter(|_| !file.ends_with(SBOM) && !file.ends_with(PROVENANCE));
    let rest = stem.and_then(|stem| stem.split_once(".v")).map_or("", |(_, rest)| rest);
    rest.match_indices('.').any(|(dot, _)| rest[dot + 1..].parse::<Platform>().is_ok())
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            RepositoryBackend::Store(store) => store.address.fmt(formatter),
            RepositoryBackend::Registry(registry) => registry.fmt(formatter),
        }
    }
}
