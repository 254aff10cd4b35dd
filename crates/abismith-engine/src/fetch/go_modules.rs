//! Go's modules: the files that a `go.sum` names, and how a module proxy serves them.
//!
//! A `go.sum` has the hash of a module's contents and not of its archive, so a download is checked after it is read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use abismith_common::{Error, Result};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::{Address, Addresses, Fetcher, Origin, PARALLEL_DOWNLOADS, in_parallel};
use crate::util::digest::Sha256;
use crate::util::document::Document;
use crate::util::files::{self, CacheBucket};
use crate::util::names::InnerPath;

/// Go itself refuses a module or a `go.mod` that is larger.
const LARGEST_MODULE: u64 = 500 << 20;
const LARGEST_GO_MOD: u64 = 16 << 20;

/// A module's archive, or its `go.mod` alone.
pub struct GoModuleFile {
    /// Where a proxy has it.
    pub path: InnerPath,
    /// As `go.sum` spells it.
    hash: String,
}

pub fn listed_files(go_sum: &Document) -> Result<Vec<GoModuleFile>> {
    let (mut found, mut start) = (BTreeMap::new(), 0);
    for line in go_sum.text().split_inclusive('\n') {
        let span = start..start + line.trim_end().len();
        start += line.len();
        let refuse = |why: &str| go_sum.error_at(span.clone(), Error::input(why).help("run `go mod tidy`"));
        let (module, version, hash) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            [module, version, hash] if hash.starts_with("h1:") => (module, version, hash),
            _ => return Err(refuse("expected a module, a version and an `h1:` hash")),
        };
        let file = version.strip_suffix("/go.mod").map_or(format!("{version}.zip"), |version| format!("{version}.mod"));
        let path = escaped(&format!("{module}/@v/{file}"));
        let is_plain = path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!+-./@_~".contains(&byte));
        let parsed =
            path.parse().ok().filter(|_| is_plain).ok_or_else(|| refuse("this is no module's path and version"))?;
        if found.insert(path, GoModuleFile { path: parsed, hash: hash.to_owned() }).is_some_and(|it| it.hash != hash) {
            return Err(refuse("an earlier line gives this file another hash"));
        }
    }
    Ok(found.into_values().collect())
}

/// A proxy's paths must work on a file system that ignores case.
fn escaped(path: &str) -> String {
    path.chars()
        .map(|c| if c.is_ascii_uppercase() { format!("!{}", c.to_ascii_lowercase()) } else { c.into() })
        .collect()
}

/// The proxies in a value of `GOPROXY`. Its `direct` would run Git for each module, and is skipped.
pub fn proxies(setting: &str) -> Result<Vec<Address>> {
    let listed = setting.split([',', '|']).map(str::trim).take_while(|entry| *entry != "off");
    let with_scheme = |entry: &str| if entry.contains("://") { entry.to_owned() } else { format!("https://{entry}") };
    listed.filter(|entry| !["direct", ""].contains(entry)).map(|entry| with_scheme(entry).parse()).collect()
}

/// The value of `GOPROXY` in a file such as `go env -w` writes.
pub fn proxy_setting(file: &Path) -> Option<String> {
    let text = fs_err::read_to_string(file).ok()?;
    text.lines().rev().find_map(|line| line.strip_prefix("GOPROXY=")).map(str::to_owned)
}

fn hash_of_listing(mut files: Vec<(String, Sha256)>) -> String {
    files.sort();
    let listing: String = files.iter().map(|(name, sha256)| format!("{sha256}  {name}\n")).collect();
    format!("h1:{}", STANDARD.encode(Sha256::of_bytes(listing.as_bytes()).bytes()))
}

fn hash_of_archive(file: &Path) -> Result<String> {
    let mut archive =
        zip::ZipArchive::new(std::io::BufReader::new(fs_err::File::open(file)?)).map_err(Error::failed)?;
    let (mut files, mut left) = (Vec::new(), LARGEST_MODULE);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(Error::failed)?;
        let (name, size) = (String::from_utf8_lossy(entry.name_raw()).into_owned(), entry.size());
        left = left.checked_sub(size).ok_or_else(|| Error::failed("it is larger than Go's limit of 500 MiB"))?;
        files.push((name, Sha256::of_copy(std::io::Read::take(entry, size), std::io::sink())?));
    }
    Ok(hash_of_listing(files))
}

fn hash_of_go_mod(sha256: Sha256) -> String {
    hash_of_listing(vec![("go.mod".to_owned(), sha256)])
}

impl GoModuleFile {
    fn hash_of(&self, file: &Path) -> Result<String> {
        if self.path.ends_with(".zip") { hash_of_archive(file) } else { Ok(hash_of_go_mod(Sha256::of_file(file)?)) }
    }

    /// A link from the hash in `go.sum` to a file of the store.
    fn pointer(&self, fetcher: &Fetcher) -> Result<PathBuf> {
        fetcher.cache.writable_path(CacheBucket::Origins, &format!("{}.go", Sha256::of_inputs(&self.hash)))
    }
}

impl Fetcher {
    /// Returns the SHA-256 and the path in the store of each file. `default_proxies` is asked only if the user names none.
    pub fn fetch_go_modules(
        &self,
        files: &[GoModuleFile],
        default_proxies: impl Fn() -> Result<Vec<Address>> + Sync,
    ) -> Result<Vec<(Sha256, PathBuf)>> {
        let (supplied, found) = (self.supplied_go_modules()?, Mutex::new(HashMap::new()));
        in_parallel(files, PARALLEL_DOWNLOADS, |file| {
            let sha256 = self.go_module(file, &supplied, &default_proxies);
            let sha256 = sha256.map_err(|error| error.context(format!("cannot fetch the Go module {}", file.path)))?;
            found.lock().expect("no holder of this lock panics").insert(file.hash.clone(), sha256);
            Ok(())
        })?;
        let found = found.into_inner().expect("no holder of this lock panics");
        Ok(files.iter().map(|file| (found[&file.hash], self.stored(found[&file.hash]))).collect())
    }

    fn go_module(
        &self,
        file: &GoModuleFile,
        supplied: &HashMap<String, (Sha256, PathBuf)>,
        default_proxies: &impl Fn() -> Result<Vec<Address>>,
    ) -> Result<Sha256> {
        let (pointer, is_right) = (file.pointer(self)?, |sha256: &Sha256| {
            file.hash_of(&self.stored(*sha256)).is_ok_and(|it| it == file.hash)
        });
        let known = fs_err::read_to_string(&pointer).ok().and_then(|text| text.parse().ok()).filter(is_right);
        let sha256 = match (known, supplied.get(&file.hash)) {
            (Some(sha256), _) => sha256,
            (None, Some((sha256, local))) => {
                let stored = self.cache.writable_path(CacheBucket::Store, &sha256.to_string())?;
                files::write_atomically(&stored, |to| std::io::copy(&mut fs_err::File::open(local)?, to))?;
                *sha256
            }
            (None, None) => self.download_go_module(file, default_proxies)?,
        };
        self.mark_used(sha256);
        // A read-only cache has the pointer already.
        let _ = files::write_atomically(&pointer, |to| write!(to, "{sha256}"));
        Ok(sha256)
    }

    fn download_go_module(&self, file: &GoModuleFile, default: &impl Fn() -> Result<Vec<Address>>) -> Result<Sha256> {
        self.require_online()?;
        let proxies = self.mirrors.go()?.clone().map_or_else(default, Ok)?;
        if proxies.is_empty() {
            return Err(Error::failed("GOPROXY names no proxy").help("set ABISMITH_GO_MIRROR to the proxy to use"));
        }
        let url = Addresses(proxies.iter().map(|proxy| proxy.join(&file.path)).collect::<Result<_>>()?);
        let sha256 = self.fetch_unpinned(&Origin::Upstream { url, debian: None })?;
        match file.hash_of(&self.stored(sha256))? {
            found if found == file.hash => Ok(sha256),
            found => Err(Error::failed(format!(
                "it has the wrong hash\n    go.sum has {}\n    found      {found}",
                file.hash
            ))
            .help("if the module was meant to change, correct go.sum; otherwise do not trust this copy")),
        }
    }

    /// The files of `--sources-dir`, by the hash that each would have in a `go.sum`.
    fn supplied_go_modules(&self) -> Result<HashMap<String, (Sha256, PathBuf)>> {
        let mut supplied = HashMap::new();
        for (sha256, file) in self.sources()? {
            let is_small = file.metadata().is_ok_and(|metadata| metadata.len() <= LARGEST_GO_MOD);
            let hashes = hash_of_archive(file).ok().into_iter().chain(is_small.then(|| hash_of_go_mod(*sha256)));
            supplied.extend(hashes.map(|hash| (hash, (*sha256, file.clone()))));
        }
        Ok(supplied)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(go_sum: &str) -> Result<Vec<String>> {
        let files = listed_files(&Document::new("go.sum", go_sum.as_bytes())?)?;
        Ok(files.iter().map(|file| file.path.to_string()).collect())
    }

    #[test]
    fn a_line_names_an_archive_or_a_go_mod() {
        let listed =
            paths("a.test/BurntX v1.0.0-RC1 h1:a=\r\n\r\na.test/b v2.0.0+incompatible/go.mod h1:b=\r\n").unwrap();
        assert_eq!(listed, ["a.test/!burnt!x/@v/v1.0.0-!r!c1.zip", "a.test/b/@v/v2.0.0+incompatible.mod"]);
        for bad in ["<<<<<<< HEAD", "../../a v1 h1:a=", "a.test/b?x v1 h1:a=", "a v1 h2:a=", "a v1 h1:a=\na v1 h1:b="] {
            assert!(paths(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn goproxy_is_read_as_go_reads_it() {
        let listed = proxies("http://localhost/a|localhost/b,direct,off,http://localhost/c").unwrap();
        assert_eq!(listed, ["http://localhost/a".parse().unwrap(), "https://localhost/b".parse().unwrap()]);
    }
}
