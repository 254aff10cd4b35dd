//! conda-forge: solving for pins, and moving an unpacked package to its place in the sandbox.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result, with_causes};
use abismith_platform::DottedVersion;
use rattler_conda_types::package::{FileMode, HasPrefix, PackageFile, PathsJson};
use rattler_conda_types::{
    Channel, ChannelConfig, GenericVirtualPackage, MatchSpec, ParseStrictness, RepoData, RepoDataRecord,
};
use rattler_solve::{SolverImpl, SolverTask, resolvo::Solver};
use serde::{Deserialize, Serialize};

use super::{Address, Fetcher, Origin, Pin, first_success};
use crate::util::files;
use crate::util::names::Name;
use crate::util::string_types::checked_string;

const LARGEST_REPODATA: u64 = 4 << 30;

/// The conda packages that an artifact asks for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CondaRequest {
    subdir: Name,
    packages: Vec<Spec>,
    /// Dependencies to leave out of the solution.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    without: Vec<Name>,
    /// The glibc that the solver may assume, for packages that do not run on the build machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    glibc: Option<DottedVersion>,
}

impl CondaRequest {
    pub fn new(subdir: Name, packages: Vec<Spec>) -> Self {
        Self { subdir, packages, without: Vec::new(), glibc: None }
    }
}

checked_string!(Spec, |text: &str| match_spec(text).map(|_| text.to_owned()));

fn match_spec(text: &str) -> Result<MatchSpec> {
    MatchSpec::from_str(text, ParseStrictness::Lenient).map_err(|error| {
        Error::input(format!("`{text}` is not a conda requirement: {error}"))
            .help("write it like \"cmake\" or \"lld=20\"")
    })
}

fn channel() -> Channel {
    Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(PathBuf::new()))
}

pub fn default_address() -> Address {
    url::Url::from(channel().base_url).into()
}

fn records(fetcher: &Fetcher, subdir: &str) -> Result<Vec<RepoDataRecord>> {
    fetcher.progress.step("Reading", &format!("conda-forge's index of {subdir}"));
    let repodata: RepoData = first_success(fetcher.mirrors.conda(), |channel| {
        let page = |name: &str| fetcher.http.page(&channel.join(&format!("{subdir}/{name}"))?, "*/*");
        // A mirror may have only the uncompressed index.
        let (address, body) = page("repodata.json.zst").or_else(|error| page("repodata.json").map_err(|_| error))?;
        let mut json = Vec::new();
        super::archive::decompressed(&body[..])
            .and_then(|decoder| decoder.take(LARGEST_REPODATA).read_to_end(&mut json))
            .and_then(|_| Ok(serde_json::from_slice(&json)?))
            .map_err(|error| Error::failed(format!("{address} is not a conda index: {error}")))
    })?;
    Ok(repodata.into_repo_data_records(&channel()))
}

/// What the solver may assume of a machine. Tools must run on the oldest sysroot, so they get its glibc.
fn virtual_packages(request: &CondaRequest) -> Vec<GenericVirtualPackage> {
    let glibc = request.glibc.as_ref().map_or_else(|| "2.17".to_owned(), ToString::to_string);
    let assumed: &[(&str, &str)] = match request.subdir.split('-').next() {
        Some("linux") => &[("__unix", "0"), ("__linux", "4.18"), ("__glibc", &glibc)],
        Some("osx") => &[("__unix", "0"), ("__osx", "11.0")],
        Some("win") => &[("__win", "10")],
        _ => &[],
    };
    let package = |(name, version): &(&str, &str)| {
        Some(GenericVirtualPackage {
            name: name.parse().ok()?,
            version: version.parse().ok()?,
            build_string: "0".parse().ok()?,
        })
    };
    assumed.iter().filter_map(package).collect()
}

/// Caches each index, because locking many artifacts would read the same ones repeatedly.
#[derive(Default)]
pub struct Resolver {
    indexes: std::collections::HashMap<String, Vec<RepoDataRecord>>,
}

impl Resolver {
    /// Pins the request and its dependencies, in the order to unpack them.
    pub fn resolve(&mut self, fetcher: &Fetcher, request: &CondaRequest) -> Result<Vec<Pin>> {
        let mut subdirs = vec![&*request.subdir, "noarch"];
        subdirs.dedup();
        for subdir in &subdirs {
            if !self.indexes.contains_key(*subdir) {
                self.indexes.insert((*subdir).to_owned(), records(fetcher, subdir)?);
            }
        }
        let task = SolverTask {
            specs: request.packages.iter().map(|spec| match_spec(spec)).collect::<Result<_>>()?,
            virtual_packages: virtual_packages(request),
            ..SolverTask::from_iter(subdirs.iter().map(|subdir| &self.indexes[*subdir]))
        };
        let mut solution = Solver.solve(task).map_err(|error| Error::failed(with_causes(&error)))?.records;
        solution.sort_by(|a, b| a.package_record.name.cmp(&b.package_record.name));
        solution
            .retain(|record| request.without.iter().all(|name| **name != *record.package_record.name.as_normalized()));
        rattler_conda_types::PackageRecord::sort_topologically(solution)
            .iter()
            .map(|record| pin(fetcher, record))
            .collect()
    }
}

fn pin(fetcher: &Fetcher, record: &RepoDataRecord) -> Result<Pin> {
    let package = &record.package_record;
    let origin = Origin::Conda { file: format!("{}/{}", package.subdir, record.identifier).parse()? };
    let sha256 = package.sha256.map_or_else(|| fetcher.fetch_unpinned(&origin), |hash| hex::encode(hash).parse())?;
    Ok(Pin { origin, sha256, size: package.size, license: package.license.clone() })
}

/// Replaces the prefix that a package was built in with `mount_point`, then removes its `info` folder.
/// `placed` says where each of the package's paths was unpacked, if it was.
pub fn relocate(root: &Path, mount_point: &str, placed: impl Fn(&str) -> Option<String>) -> Result<()> {
    let listed = placeholders(root).map_err(|error| Error::from(error).context("its list of files cannot be read"))?;
    for (listed_path, prefix, mode) in listed {
        let Some(path) = placed(&listed_path.to_string_lossy()) else { continue };
        let path = files::resolve_inside(root, &root.join(path))?;
        let bytes = replace_prefix(&fs_err::read(&path)?, prefix.as_bytes(), mount_point.as_bytes(), mode)
            .ok_or_else(|| Error::failed(format!("{} has no room for its new prefix", listed_path.display())))?;
        fs_err::OpenOptions::new().write(true).truncate(true).open(&path)?.write_all(&bytes)?;
    }
    Ok(files::remove_folder(&root.join("info"))?)
}

/// The files that contain their build prefix. An old package lists them in `info/has_prefix`, if it has any.
fn placeholders(root: &Path) -> std::io::Result<Vec<(PathBuf, String, FileMode)>> {
    if root.join(PathsJson::package_path()).exists() {
        let entries = PathsJson::from_package_directory(root)?.paths.into_iter();
        Ok(entries
            .filter_map(|it| {
                it.prefix_placeholder.map(|prefix| (it.relative_path, prefix.placeholder, prefix.file_mode))
            })
            .collect())
    } else if root.join(HasPrefix::package_path()).exists() {
        let entries = HasPrefix::from_package_directory(root)?.files.into_iter();
        Ok(entries.map(|it| (it.relative_path, it.prefix.into_owned(), it.file_mode)).collect())
    } else {
        Ok(Vec::new())
    }
}

/// In a binary, each C string is padded back to its length so that no offset moves.
fn replace_prefix(bytes: &[u8], old: &[u8], new: &[u8], mode: FileMode) -> Option<Vec<u8>> {
    let is_binary = mode == FileMode::Binary;
    if old.is_empty() || is_binary && new.len() > old.len() {
        return None;
    }
    let finder = memchr::memmem::Finder::new(old);
    let (mut result, mut rest) = (Vec::with_capacity(bytes.len()), bytes);
    while let Some(at) = finder.find(rest) {
        result.extend_from_slice(&rest[..at]);
        result.extend_from_slice(new);
        rest = &rest[at + old.len()..];
        let end = memchr::memchr(0, rest).unwrap_or(rest.len());
        if is_binary && finder.find(&rest[..end]).is_none() {
            result.extend_from_slice(&rest[..end]);
            rest = &rest[end..];
            result.resize(bytes.len() - rest.len(), 0);
        }
    }
    result.extend_from_slice(rest);
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::{FileMode, replace_prefix};

    #[test]
    fn a_binary_keeps_its_offsets_and_a_text_file_shrinks() {
        let replace = |bytes: &[u8], mode| replace_prefix(bytes, b"/long", b"/s", mode).unwrap();
        assert_eq!(replace(b"a\0/long/x:/long/y\0z/long", FileMode::Binary), b"a\0/s/x:/s/y\0\0\0\0\0\0\0z/s\0\0\0");
        assert_eq!(replace(b"/long/x:/long/y\n", FileMode::Text), b"/s/x:/s/y\n");
        assert_eq!(replace_prefix(b"/a", b"/a", b"/longer", FileMode::Binary), None);
    }
}
