//! Finds the links that made a build fail, among those that the toolchain's wrappers recorded.

use std::path::Path;

use crate::binary::Store;
use crate::diagnose::{self, FailedLink, Finding};
use crate::error::Result;
use crate::files::Mounts;
use crate::sandbox::View;

const RECORDS: &str = "/opt/links";
const WATCH: &str = "/opt/watch.sh";
/// `make -k` can fail hundreds of links for one cause.
const MOST_DIAGNOSED: usize = 8;
const LARGEST_RECORD: u64 = 64 << 20;

/// Makes the wrappers record failed links under `work`. The result goes in front of the `bash` that runs the script.
pub(super) fn watch(view: &mut View, work: &Path) -> Result<String> {
    fs_err::write(work.join("watch.sh"), include_str!("watch.sh"))?;
    view.mount(&work.join("watch.sh"), WATCH);
    view.mount_writable(&work.join("links"), RECORDS)?;
    view.set("ABISMITH_LINKS", RECORDS);
    Ok(format!("BASH_ENV={WATCH}"))
}

/// A build wrote the records, so one that is missing or makes no sense is passed over.
pub(super) fn diagnose(view: &View, log: &Path) -> Vec<Finding> {
    let (root, store) = (view.files("/"), Store::default());
    let log = store.map(log).unwrap_or_default();
    let listed = root.text(format!("{RECORDS}/failed"), LARGEST_RECORD).unwrap_or_default();
    let links = listed.lines().rev().filter_map(|name| {
        let record = format!("{RECORDS}/{name}");
        let output = root.text(format!("{record}.log"), LARGEST_RECORD)?;
        // A configure script keeps the complaints of its probes to itself.
        let is_shown = |line: &str| memchr::memmem::find(log, line.trim().as_bytes()).is_some();
        let mut complaints = output.lines().filter(|line| !line.trim().is_empty()).peekable();
        (complaints.peek().is_some() && complaints.take(3).all(is_shown)).then_some(())?;
        recorded(view, &root, &record, output)
    });
    diagnose::explain_failed_links(links.take(MOST_DIAGNOSED))
}

fn recorded(view: &View, root: &Mounts, record: &str, output: String) -> Option<FailedLink> {
    let words = |name: &str| {
        let list = root.text(format!("{record}/{name}"), LARGEST_RECORD).unwrap_or_default();
        list.split_terminator('\0').map(str::to_owned).collect::<Vec<_>>()
    };
    let command = words("command");
    let [folder, _program, arguments @ ..] = &command[..] else { return None };
    let mut files = view.files(folder);
    files.add(&root.resolve(format!("{record}/files"))?, "/");
    // Each source's object takes the source's place, so that findings name a file that the user knows.
    for (index, source) in words("sources").into_iter().enumerate() {
        files.add(&root.resolve(format!("{record}/{index}.o"))?, Path::new(folder).join(files.tidy(&source)));
    }
    Some(FailedLink { arguments: arguments.to_vec(), files, output })
}
