//! Finds the logs, and divides the page's size budget among them.

use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use abismith_common::Error;

use super::results::{LogPath, ReportedBuild, ReportedStatus, Results};

const LOG_BUDGET: u64 = 16 << 20;
const MAX_BYTES_PER_LOG: u64 = 256 << 10;
/// A shorter tail of a log says too little to be worth including.
const MIN_BYTES_PER_LOG: u64 = 2 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub enum LogSelection {
    /// The logs of failed builds, and the others if they all fit
    #[default]
    All,
    Failed,
    None,
}

pub(super) enum ReportLog {
    Shown { end: String, bytes_left_out: u64 },
    Unreadable(String),
}

/// The log and the test log of each build, in the order of [`Results::builds`].
pub struct Logs {
    pub(super) of_builds: Vec<[Option<ReportLog>; 2]>,
    /// How many logs did not fit in the budget.
    pub(super) left_out: usize,
}

struct LogFile {
    build: usize,
    slot: usize,
    path: PathBuf,
    size: u64,
}

impl Logs {
    /// `cache` is the cache's folder of logs.
    pub fn gather(results: &Results, selection: LogSelection, cache: Option<&Path>) -> Self {
        let cache = cache.and_then(|folder| folder.canonicalize().ok());
        let mut logs = Self { of_builds: results.builds().map(|_| [None, None]).collect(), left_out: 0 };
        let mut budget = LOG_BUDGET;
        if selection != LogSelection::None {
            let failed = logs.find(results, |build| build.status == ReportedStatus::Failed, cache.as_deref());
            logs.fit(failed, &mut budget);
        }
        if selection == LogSelection::All {
            let others = logs.find(results, |build| build.status != ReportedStatus::Failed, cache.as_deref());
            if minimum_budget(&others) <= budget {
                logs.fit(others, &mut budget);
            } else {
                logs.left_out += others.len();
            }
        }
        logs
    }

    pub fn warning(&self) -> Option<Error> {
        let mut reasons = self.of_builds.iter().flatten().filter_map(|log| match log {
            Some(ReportLog::Unreadable(reason)) => Some(reason),
            _ => None,
        });
        let first = reasons.next()?;
        let logs = super::text::counted(reasons.count() + 1, "log");
        let advice = "`abismith build --results DIR` keeps the logs beside the results";
        Some(Error::input(format!("{logs} could not be read: {first}")).help(advice))
    }

    fn find(
        &mut self,
        results: &Results,
        is_wanted: impl Fn(&ReportedBuild) -> bool,
        cache: Option<&Path>,
    ) -> Vec<LogFile> {
        let mut found = Vec::new();
        for (index, build) in results.builds().enumerate().filter(|(_, build)| is_wanted(build)) {
            for (slot, log) in [&build.log, &build.test_log].into_iter().enumerate() {
                match log.as_ref().map(|log| locate(log, cache)) {
                    None | Some(Ok((_, 0))) => {}
                    Some(Ok((path, size))) => found.push(LogFile { build: index, slot, path, size }),
                    Some(Err(reason)) => self.of_builds[index][slot] = Some(ReportLog::Unreadable(reason)),
                }
            }
        }
        found
    }

    /// Each log gets an equal share of the budget, and what short logs do not use goes to the long ones.
    fn fit(&mut self, mut found: Vec<LogFile>, budget: &mut u64) {
        let mut needed = minimum_budget(&found);
        while let Some(last) = found.pop_if(|_| needed > *budget) {
            needed -= last.size.min(MIN_BYTES_PER_LOG);
            self.left_out += 1;
        }
        found.sort_by_key(|log| log.size);
        for (index, log) in found.iter().enumerate() {
            let share = (*budget / (found.len() - index) as u64).min(MAX_BYTES_PER_LOG).min(log.size);
            *budget -= share;
            let read = read_tail(log, share).unwrap_or_else(|error| ReportLog::Unreadable(error.to_string()));
            self.of_builds[log.build][log.slot] = Some(read);
        }
    }
}

fn minimum_budget(found: &[LogFile]) -> u64 {
    found.iter().map(|log| log.size.min(MIN_BYTES_PER_LOG)).sum()
}

/// Results may come from an untrusted pull request and the page gets published, so a log's path is restricted.
fn locate(log: &LogPath, cache: Option<&Path>) -> Result<(PathBuf, u64), String> {
    let folder = &log.folder;
    let unreadable = |error: io::Error| format!("{}: {error}", log.path);
    let copy = folder.join("logs").join(Path::new(&log.path).file_name().unwrap_or_default());
    let path = copy.canonicalize().or_else(|_| folder.join(&log.path).canonicalize()).map_err(unreadable)?;
    let is_inside = cache.is_some_and(|cache| path.starts_with(cache)) || path.starts_with(folder);
    let metadata = path.metadata().map_err(unreadable)?;
    if is_inside && metadata.is_file() && path.extension().is_some_and(|extension| extension == "log") {
        return Ok((path, metadata.len()));
    }
    Err(format!("{} is not a .log file in the results' folder or the cache", log.path))
}

fn read_tail(log: &LogFile, length: u64) -> io::Result<ReportLog> {
    let mut file = fs_err::File::open(&log.path)?;
    let start = file.seek(io::SeekFrom::Start(log.size - length))?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    let next_line = memchr::memchr(b'\n', &bytes).map(|at| at + 1).filter(|&at| start > 0 && at <= bytes.len() / 2);
    let cut = next_line.unwrap_or(0);
    let (end, _) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes[cut..]);
    Ok(ReportLog::Shown { end: end.into_owned(), bytes_left_out: start + cut as u64 })
}
