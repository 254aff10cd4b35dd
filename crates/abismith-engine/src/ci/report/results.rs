//! Reads what `build` reports. A different release may have written it, so keys and finding codes may be unknown.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use abismith_abi::diagnose::{Evidence, Severity};
use abismith_common::{Error, Result};
use serde::Deserialize;

use crate::build::package::manifest::Repair;

const LARGEST_INPUT: u64 = 256 << 20;
const ADVICE: &str = "give it what `abismith build --format json` prints, or the folder of `build --results`";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ReportedStatus {
    Built,
    Cached,
    Failed,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ReportedTests {
    Passed,
    Failed,
    NotRun,
    #[default]
    None,
}

#[derive(Deserialize)]
pub(super) struct ReportedFinding {
    pub(super) code: String,
    pub(super) severity: Severity,
    pub(super) message: String,
    #[serde(default)]
    pub(super) notes: Vec<String>,
    #[serde(default)]
    pub(super) help: Vec<String>,
    #[serde(default)]
    pub(super) symbols: Vec<Evidence>,
}

#[derive(Deserialize)]
pub(super) struct ReportedBuild {
    pub(super) recipe: String,
    #[serde(default)]
    pub(super) version: String,
    pub(super) platform: String,
    pub(super) status: ReportedStatus,
    #[serde(default)]
    pub(super) tests: ReportedTests,
    pub(super) seconds: Option<f64>,
    pub(super) size: Option<u64>,
    pub(super) tarball: Option<String>,
    pub(super) sha256: Option<String>,
    pub(super) message: Option<String>,
    #[serde(default)]
    pub(super) help: Vec<String>,
    #[serde(default)]
    pub(super) findings: Vec<ReportedFinding>,
    #[serde(default)]
    pub(super) repairs: Vec<Repair>,
    pub(super) log: Option<LogPath>,
    pub(super) test_log: Option<LogPath>,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct LogPath {
    pub(super) path: String,
    /// The folder of the results file that names this log, with symlinks resolved.
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

impl ReportedBuild {
    pub(super) fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Each dependent's job reports a build again, as cached. The time and logs are kept from the job that built it.
    fn merge_earlier(&mut self, earlier: Self) {
        if (earlier.status, self.status) == (ReportedStatus::Built, ReportedStatus::Cached)
            && earlier.sha256 == self.sha256
        {
            (self.status, self.seconds) = (earlier.status, earlier.seconds);
            self.log = earlier.log.or(self.log.take());
            if self.tests == earlier.tests {
                self.test_log = earlier.test_log.or(self.test_log.take());
            }
        }
    }
}

/// One build for each recipe, version and platform.
#[derive(Default)]
pub struct Results(BTreeMap<(String, String, String), ReportedBuild>);

impl Results {
    /// Adds a file, or all results under a folder. They replace earlier results for the same builds.
    pub fn add_path(&mut self, path: &Path) -> Result<()> {
        if !path.is_dir() {
            let builds = read_file(path)?.ok_or_else(|| no_results(path.display()))?;
            self.add(builds);
            return Ok(());
        }
        let mut builds = Vec::new();
        for file in json_files(path)? {
            let time = time_of(&file);
            builds.extend(read_file(&file)?.into_iter().flatten().map(|build| (time, build)));
        }
        if builds.is_empty() {
            return Err(no_results(path.display()));
        }
        // Among results with equal or unknown times, a failure sorts last so that it is not hidden.
        builds.sort_by_key(|(time, build)| (*time, build.status));
        self.add(builds.into_iter().map(|(_, build)| build));
        Ok(())
    }

    pub fn add_stream(&mut self, name: &str, stream: impl Read) -> Result<()> {
        self.add(read(name, stream, Path::new("."))?.ok_or_else(|| no_results(name))?);
        Ok(())
    }

    fn add(&mut self, builds: impl IntoIterator<Item = ReportedBuild>) {
        for mut build in builds {
            let key = (build.recipe.clone(), build.version.clone(), build.platform.clone());
            if let Some(earlier) = self.0.remove(&key) {
                build.merge_earlier(earlier);
            }
            self.0.insert(key, build);
        }
    }

    /// Sorted by recipe, version and platform.
    pub(super) fn builds(&self) -> impl Iterator<Item = &ReportedBuild> {
        self.0.values()
    }
}

fn no_results(name: impl std::fmt::Display) -> Error {
    Error::input(format!("{name} holds no results of builds")).help(ADVICE)
}

/// `build --results` starts a file's name with the time in milliseconds.
fn time_of(file: &Path) -> Option<u64> {
    let (start, _) = file.file_name()?.to_str()?.split_once('-')?;
    start.parse().ok().filter(|_| start.len() == 13)
}

/// Links to folders are not followed, as they can form a loop.
fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(folder).map_err(Error::input)? {
        let (entry, path) = entry.map(|entry| (entry.file_type(), entry.path())).map_err(Error::input)?;
        if entry.is_ok_and(|kind| kind.is_dir()) {
            files.extend(json_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "json") && path.is_file() {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn read_file(path: &Path) -> Result<Option<Vec<ReportedBuild>>> {
    let file = fs_err::File::open(path).map_err(Error::input)?;
    let name = path.display().to_string();
    if file.metadata()?.len() > LARGEST_INPUT {
        return Err(too_large(&name));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    read(&name, file, folder.unwrap_or(Path::new(".")))
}

fn too_large(name: &str) -> Error {
    Error::input(format!("{name} is larger than the limit of 256 MiB"))
}

/// Returns `None` for other kinds of JSON, such as a manifest. Several runs may have been appended to one file.
fn read(name: &str, stream: impl Read, folder: &Path) -> Result<Option<Vec<ReportedBuild>>> {
    #[derive(Deserialize)]
    struct Run {
        builds: Vec<ReportedBuild>,
        schema: u32,
    }
    let mut bytes = Vec::new();
    stream.take(LARGEST_INPUT + 1).read_to_end(&mut bytes).map_err(|error| Error::input(error).context(name))?;
    if bytes.len() as u64 > LARGEST_INPUT {
        return Err(too_large(name));
    }
    // `decode` honours a byte order mark, so it also reads the UTF-16 that PowerShell writes.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.trim().is_empty() {
        return Err(Error::input(format!("{name} is empty")).help(ADVICE));
    }
    let other_schema = |schema: &dyn std::fmt::Display| {
        Error::input(format!("{name} has schema {schema}, and this abismith reads 1")).help("upgrade abismith")
    };
    let mut builds = Vec::new();
    for run in serde_json::Deserializer::from_str(&text).into_iter::<Run>() {
        match run {
            Ok(run) if run.schema == 1 => builds.extend(run.builds),
            Ok(run) => return Err(other_schema(&run.schema)),
            Err(error) => {
                return match error.is_data().then(|| serde_json::from_str::<serde_json::Value>(&text)) {
                    Some(Ok(value)) if value.get("builds").is_none() => Ok(None),
                    Some(Ok(value)) if value["schema"].as_u64() > Some(1) => Err(other_schema(&value["schema"])),
                    _ => Err(Error::input(format!("cannot read {name}: {error}")).help(ADVICE)),
                };
            }
        }
    }
    let folder = fs_err::canonicalize(folder).map_err(Error::input)?;
    for log in builds.iter_mut().flat_map(|build| [&mut build.log, &mut build.test_log]).flatten() {
        log.folder = folder.clone();
    }
    Ok(Some(builds))
}
