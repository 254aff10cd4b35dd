//! Runs `build_tarballs.jl` files in the sandbox, with a locked Julia and our stand-in for BinaryBuilder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use abismith_common::{Error, Result};
use tempfile::TempDir;

use super::declared::{DeclaredBuild, Evaluation};
use crate::fetch::{self, Fetcher};
use crate::toolchain::sandbox::layout::{self, IMPORT_PROGRAM, IMPORT_RESULTS, IMPORTED_TREE};
use crate::toolchain::sandbox::{BuildLog, SandboxJob};
use crate::toolchain::{start_sandbox, view_with_package};
use crate::util::files::{self, CacheBucket, FileMode, Tree};

const PROGRAM: [(&str, &[u8]); 4] = [
    ("evaluate.jl", include_bytes!("julia/evaluate.jl")),
    ("warm_up.jl", include_bytes!("julia/warm_up.jl")),
    ("BinaryBuilder.jl", include_bytes!("julia/BinaryBuilder.jl")),
    ("BinaryBuilderBase.jl", include_bytes!("julia/BinaryBuilderBase.jl")),
];
/// One thread, so that it can fork. A recipe's code runs once, and compiling it would take longer than that.
const JULIA_OPTIONS: &str =
    "--startup-file=no --history-file=no --compiled-modules=existing --compile=min -O0 --threads=1,0 --gcthreads=1";
/// Starting another Julia costs about as much as evaluating this many files.
const FEWEST_FILES_A_PROCESS: usize = 20;
const START_UP_LIMIT: Duration = Duration::from_secs(300);
const LARGEST_RESULT: u64 = 64 << 20;

/// A `build_tarballs.jl`, and the folder that it may read.
pub(super) struct JuliaFile {
    pub(super) root: PathBuf,
    pub(super) inner_path: PathBuf,
}

pub(super) struct Evaluated {
    scratch: TempDir,
}

pub(super) fn evaluate(all: &[&JuliaFile], time_limit: Duration, fetcher: &Fetcher) -> Result<Evaluated> {
    let (sandbox, mut view) = (start_sandbox(fetcher)?, view_with_package("julia", fetcher)?);
    let scratch = tempfile::tempdir_in(fetcher.cache.writable_path(CacheBucket::Work, "")?)?;
    let mut program = Tree::default();
    PROGRAM.into_iter().for_each(|(name, text)| program.add_file(name, text, FileMode::Plain));

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let processes = all.len().div_ceil(FEWEST_FILES_A_PROCESS).clamp(1, cores);
    let (mut roots, mut lists) = (indexmap::IndexSet::new(), vec![Vec::new(); processes]);
    for (number, file) in all.iter().enumerate() {
        let start = format!("{number}\0{IMPORTED_TREE}/{}/", roots.insert_full(&file.root).0);
        lists[number % processes]
            .extend([start.as_bytes(), file.inner_path.as_os_str().as_encoded_bytes(), b"\0"].concat());
    }
    lists.into_iter().enumerate().for_each(|(it, list)| program.add_file(format!("list-{it}"), list, FileMode::Plain));
    program.write_to(&scratch.path().join("program"))?;

    roots.iter().enumerate().for_each(|(number, root)| view.mount(root, &format!("{IMPORTED_TREE}/{number}")));
    view.mount(&scratch.path().join("program"), IMPORT_PROGRAM);
    view.mount_writable(&scratch.path().join("results"), IMPORT_RESULTS)?;
    for (name, value) in [
        ("HOME", "/tmp"),
        ("JULIA_LOAD_PATH", &format!("{IMPORT_PROGRAM}:@stdlib")),
        // Its LLVM expects the system to have zlib.
        ("LD_LIBRARY_PATH", &format!("{}/lib", layout::package("julia"))),
        ("JULIA_PKG_OFFLINE", "true"),
        ("OPENBLAS_NUM_THREADS", "1"),
    ] {
        view.set(name, value);
    }
    fetcher.progress.step("Evaluating", &format!("{} file{}", all.len(), if all.len() == 1 { "" } else { "s" }));
    fetch::in_parallel(&Vec::from_iter(0..processes), processes, |process| {
        let mut view = view.clone();
        view.mount_writable(&scratch.path().join(format!("tmp-{process}")), "/tmp")?;
        let script = format!(
            "exec {}/bin/julia {JULIA_OPTIONS} {IMPORT_PROGRAM}/evaluate.jl {} {IMPORT_RESULTS} {IMPORT_PROGRAM}/list-{process}",
            layout::package("julia"),
            time_limit.as_secs()
        );
        let time_limit = time_limit.saturating_mul(all.len().try_into().unwrap_or(u32::MAX)) + START_UP_LIMIT;
        let job = SandboxJob { time_limit: Some(time_limit), ..SandboxJob::shell(&view, "/tmp", &script) };
        let log = fetcher.cache.writable_path(CacheBucket::Logs, &format!("import-{process}.log"))?;
        sandbox.run("Julia", &job, &mut BuildLog::create(&log, fetcher.progress.clone())?)
    })?;
    Ok(Evaluated { scratch })
}

impl Evaluated {
    /// A recipe's code could have put a link here.
    fn path(&self, number: usize, name: &str) -> Result<PathBuf> {
        let root = self.scratch.path().join("results");
        files::resolve_inside(&root, &root.join(number.to_string()).join(name))
    }

    /// The calls of `build_tarballs` that a file made.
    pub(super) fn calls(&self, number: usize) -> Result<Vec<DeclaredBuild>> {
        let path = self.path(number, "result.toml")?;
        if !is_small_file(&path) {
            return Err(Error::input("what it declares is larger than the limit of 64 MiB"));
        }
        match toml::from_str(&fs_err::read_to_string(path)?) {
            Ok(Evaluation::Calls(calls)) => Ok(calls),
            Ok(Evaluation::Failure(cause)) => Err(Error::input(format!("Julia cannot evaluate it: {cause}"))),
            Err(error) => Err(Error::input(format!("its call of `build_tarballs` is malformed: {}", error.message()))),
        }
    }

    /// The files of one of its local sources.
    pub(super) fn folder(&self, number: usize, copy: u32) -> Result<Tree> {
        Tree::scan_all(&self.path(number, &copy.to_string())?)
    }
}

fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_RESULT)
}
