//! Finds the links that made a build fail, among those that the toolchain's wrappers recorded.

use std::path::Path;

use abismith_abi::binary::FileStore;
use abismith_abi::diagnose::{self, FailedLink, Finding};
use abismith_common::{Mounts, Result};
use abismith_platform::DottedVersion;
use regex::bytes::Regex;

use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::{LINK_RECORDS, LINK_WATCHER};

/// `make -k` can fail hundreds of links for one cause.
const MOST_DIAGNOSED: usize = 8;
const LARGEST_RECORD: u64 = 64 << 20;

/// Makes the wrappers record failed links under `work`. The result goes in front of the `bash` that runs the script.
pub(super) fn watch(view: &mut SandboxView, work: &Path) -> Result<String> {
    fs_err::write(work.join("watch.sh"), include_str!("watch.sh"))?;
    view.mount(&work.join("watch.sh"), LINK_WATCHER);
    view.mount_writable(&work.join("links"), LINK_RECORDS)?;
    view.set("ABISMITH_LINKS", LINK_RECORDS);
    Ok(format!("BASH_ENV={LINK_WATCHER}"))
}

/// The build itself wrote the records, so a missing or malformed one is skipped.
pub(super) fn diagnose(view: &SandboxView, log: &Path, glibc: Option<&DottedVersion>) -> Vec<Finding> {
    let (root, store) = (view.files("/"), FileStore::default());
    let log = store.map(log).unwrap_or_default();
    let listed = root.text(format!("{LINK_RECORDS}/failed"), LARGEST_RECORD).unwrap_or_default();
    let links = listed.lines().rev().filter_map(|name| {
        let record = format!("{LINK_RECORDS}/{name}");
        let output = root.text(format!("{record}.log"), LARGEST_RECORD)?;
        stopped_the_build(&output, log).then(|| read_record(view, &root, &record, output, glibc))?
    });
    diagnose::explain_failed_links(links.take(MOST_DIAGNOSED))
}

/// Configure checks fail links on purpose. Their output either never reaches the log, or is followed by a different
/// error.
fn stopped_the_build(output: &str, log: &[u8]) -> bool {
    let another_error = r"(?m)[:(]\d+(?:[:,]\d+)?\)?: (?:fatal )?error|^(?:configure: error|CMake Error|Error: )";
    let complaints = output.lines().map(str::trim).filter(|line| !line.is_empty()).take(3);
    let places: Option<Vec<usize>> = complaints.map(|line| memchr::memmem::rfind(log, line.as_bytes())).collect();
    let last = places.and_then(|places| places.into_iter().max());
    last.is_some_and(|last| !Regex::new(another_error).expect("it is well formed").is_match(&log[last..]))
}

fn read_record(
    view: &SandboxView,
    root: &Mounts,
    record: &str,
    mut output: String,
    glibc: Option<&DottedVersion>,
) -> Option<FailedLink> {
    let words = |name: &str| {
        let list = root.text(format!("{record}/{name}"), LARGEST_RECORD).unwrap_or_default();
        list.split_terminator('\0').map(str::to_owned).collect::<Vec<_>>()
    };
    let command = words("command");
    let (folder, command) = command.split_first()?;
    let mut files = view.files(folder);
    files.add(&root.resolve(format!("{record}/files"))?, "/");
    // Each source's object takes the source's place, so that findings name a file that the user knows.
    let sources = words("sources");
    if let [only] = &sources[..] {
        let temporary = regex::Regex::new(r"/tmp/[\w-]+\.o\b").expect("it is well formed");
        let object = Path::new(only).with_extension("o");
        output = temporary.replace_all(&output, regex::NoExpand(&object.to_string_lossy())).into_owned();
    }
    for (index, source) in sources.iter().enumerate() {
        files.add(&root.resolve(format!("{record}/{index}.o"))?, Path::new(folder).join(files.normalize(source)));
    }
    Some(FailedLink { command: command.to_vec(), files, output, glibc: glibc.cloned() })
}
