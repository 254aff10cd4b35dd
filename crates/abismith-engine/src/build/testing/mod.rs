//! Runs a recipe's tests on the unpacked tarball, so that what is tested is what ships.

mod libraries;
mod linux;
mod machine;
mod wine;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abismith_abi::device::library_files;
use abismith_common::{Error, Result};
use abismith_platform::{Platform, System};

use super::plan::{Plan, Provider};
use super::script;
use super::worker::{Built, Worker};
use crate::build::Reuse;
use crate::build::package::{self, PackedFile};
use crate::fetch::artifact::{self, TestSetup};
use crate::recipe::{DependencyRole, Program, Test};
use crate::toolchain::Host;
use crate::toolchain::sandbox::layout::{PREFIX, WORKSPACE};
use crate::toolchain::sandbox::{BuildLog, SandboxJob, SandboxView};
use crate::toolchain::{mount_scratch, quoted};
use crate::util::digest::Sha256;
use crate::util::files::{self, Cache, CacheBucket};
use libraries::CompilerLibraries;
use linux::Linux;
use wine::Wine;

pub use machine::host_programs;

pub(super) enum TestVerdict {
    Passed,
    Failed(Error),
    CannotRun(Error),
}

enum Executor {
    Native,
    Linux(Linux),
    Wine(Wine),
}

/// What all the tests of one build share.
struct TestContext<'a> {
    plan: &'a Plan,
    built: &'a Built,
    executor: Executor,
    /// The package and its dependencies.
    installed: SandboxView,
    /// The host's folders that hold those.
    folders: Vec<PathBuf>,
    setups: Vec<&'a TestSetup>,
}

/// Runs the tests of one build.
pub(super) struct TestRunner<'a> {
    pub(super) worker: &'a Worker<'a>,
    pub(super) reuse: Reuse,
}

impl TestRunner<'_> {
    /// Only a pass is cached. A failure may be caused by the machine, so failed tests run again.
    pub(super) fn run(&self, plan: &Plan, built: &Built, log_path: &Path) -> Result<TestVerdict> {
        let (fetcher, providers) = (self.worker.fetcher, plan.providers(DependencyRole::Test));
        let (setups, tarballs, tests) = (setups(&providers), self.worker.tarballs_of(&providers)?, &plan.recipe.tests);
        let key = Sha256::of_inputs(&(
            plan.key,
            built.packed.sha256,
            tests,
            compiled_test_inputs(plan)?,
            keys(&providers),
            tarballs,
            &setups,
        ));
        let mark = fetcher.cache.path(CacheBucket::Tests, &key.to_string());
        if mark.is_file() && self.reuse == Reuse::Cached {
            Cache::mark_used(&mark);
            return Ok(TestVerdict::Passed);
        }
        let executor = match self.executor(plan)? {
            Ok(executor) => executor,
            Err(why) => return Ok(TestVerdict::CannotRun(why)),
        };
        artifact::install(fetcher, &plan.artifacts(DependencyRole::Test), &[])?;
        fetcher.progress.step("Testing", &plan.title());
        if mark.is_file() {
            fs_err::remove_file(&mark)?;
        }

        let work = fetcher.cache.writable_path(CacheBucket::Work, &format!("{}.test", super::entry_name(plan)))?;
        files::recreate_folder(&work)?;
        let (prefix, dependencies) =
            (work.join("destdir"), super::prefix::mount_dependencies(self.worker, &providers)?);
        dependencies.link_into(&prefix)?;
        built.unpack(&prefix)?;
        files::normalize_folders(&prefix)?;
        let mut installed = dependencies.mounts;
        installed.mount(&prefix, PREFIX);
        let folders = [vec![prefix], self.worker.all_unpacked(&providers)?].concat();
        let context = TestContext { plan, built, executor, installed, folders, setups };

        let mut log = BuildLog::create(log_path, fetcher.progress.clone())?;
        for (index, test) in plan.recipe.tests.iter().enumerate() {
            match self.run_test(&context, test, &work.join(index.to_string()), &mut log)? {
                TestVerdict::Passed => {}
                TestVerdict::Failed(error) => {
                    return Ok(TestVerdict::Failed(
                        error.help(format!("the test's folders are kept in {}", work.display())),
                    ));
                }
                cannot_run @ TestVerdict::CannotRun(_) => return Ok(files::remove_folder(&work).map(|()| cannot_run)?),
            }
        }
        files::remove_folder(&work)?;
        files::write_atomically(&mark, |_| Ok(()))?;
        Ok(TestVerdict::Passed)
    }

    /// The inner error says why nothing here can run the platform's programs.
    fn executor(&self, plan: &Plan) -> Result<Result<Executor>> {
        let platform = &plan.recipe.platform;
        Ok(if let Err(why) = machine::require_features(&plan.toolchain) {
            Err(why)
        } else if let Err(why) = artifact::install(self.worker.fetcher, &plan.test_libcs(), &[]) {
            Err(why.context("they need a C library to run on"))
        } else if Host::runs_natively(platform) {
            Ok(Executor::Native)
        } else if platform.system().is_linux() {
            // A cached build has unpacked nothing, and the C library is needed to see whether it runs here.
            artifact::install(self.worker.fetcher, &plan.toolchain.packages.iter().collect::<Vec<_>>(), &[])?;
            Linux::choose(&plan.toolchain, self.worker.fetcher, self.worker.sandbox()?)?.map(Executor::Linux)
        } else if can_run_somewhere(platform) {
            match Wine::find() {
                Ok(program) => Wine::prepare(program, self.worker.fetcher, self.worker.sandbox()?).map(Executor::Wine),
                Err(why) => Err(why),
            }
        } else {
            Err(Error::failed(format!("this machine cannot run programs for {platform}")))
        })
    }

    fn run_test(
        &self,
        context: &TestContext<'_>,
        test: &Test,
        folder: &Path,
        log: &mut BuildLog,
    ) -> Result<TestVerdict> {
        let (plan, sandbox, maker) = (context.plan, self.worker.sandbox()?, self.worker.runtime_maker()?);
        let mut shared = SandboxView::default();
        mount_scratch(&mut shared, folder)?;
        shared.extend(&context.installed);

        let (name, program, toolchain) = match &test.program {
            Program::Installed(name) => {
                (name.to_string(), format!("{PREFIX}/{}", context.built.products.executables[&**name]), &plan.toolchain)
            }
            Program::Compiled { file_name, is_cxx, flags, platform, files } => {
                let (name, toolchain) = (format!("{file_name} ({platform})"), &plan.test_toolchains[platform]);
                let program = format!("{WORKSPACE}/test-program{}", platform.system().executable_suffix());
                files.write_to(&folder.join("workspace"))?;
                let mut view = toolchain.view(maker)?;
                let parts = toolchain.serve_parts(maker, &context.folders, &folder.join("parts"), &mut view)?;
                view.extend(&shared);
                let start =
                    [if *is_cxx { "c++" } else { "cc" }, &format!("./{file_name}"), "-o", &program].map(str::to_owned);
                let mut libraries = libraries(context.built, platform.system());
                let device_libraries =
                    plan.recipe.sycl.iter().filter(|_| *is_cxx).flat_map(|sycl| sycl.libraries.keys());
                libraries.extend(device_libraries.map(|name| format!("{PREFIX}/{}", library_files(name)[1])));
                let command = quoted(start.iter().chain(&libraries).chain(flags).map(String::as_str).chain(["-lm"]));
                writeln!(log, "$ {command}")?;
                let (what, job) = (format!("compiling the test {name}"), SandboxJob::shell(&view, WORKSPACE, &command));
                if let Err(error) = parts.during(|| sandbox.run(&what, &job, log)) {
                    return Ok(TestVerdict::Failed(error));
                }
                (name, program, toolchain)
            }
        };

        let mut command: Vec<String> = [program].into_iter().chain(test.args.iter().cloned()).collect();
        writeln!(log, "$ {}", quoted(&command))?;
        let users = [&context.folders[..], &[folder.join("workspace")]].concat();
        let compiler = CompilerLibraries::new(self.worker, plan, toolchain, &users)?;
        let path = script::library_path(&compiler.folders);
        let mut view = match &context.executor {
            // This has the sysroot's C library and no other, so a pass also shows that the glibc floor holds.
            Executor::Native => {
                let mut view = toolchain.view(maker)?;
                view.set("LD_LIBRARY_PATH", path);
                view
            }
            Executor::Linux(linux) => {
                command = linux.command(&path, &command);
                linux.view(toolchain, &path, self.worker.fetcher)?
            }
            Executor::Wine(wine) => wine.view(&folder.join("wine"), &compiler.folders, &context.setups)?,
        };
        view.extend(&compiler.mounts);
        view.extend(&shared);
        let variables = context.setups.iter().flat_map(|setup| &setup.env).chain(&test.env);
        variables.for_each(|(name, value)| view.set(name, value));

        let time_limit = Some(Duration::from_secs(test.timeout_seconds.into()));
        let (what, job) =
            (format!("the test {name}"), SandboxJob { view: &view, folder: WORKSPACE, command, time_limit });
        match &context.executor {
            Executor::Wine(wine) => {
                wine.run(&what, &job, &context.setups, sandbox, log, &*self.worker.fetcher.progress)
            }
            _ => Ok(sandbox.run(&what, &job, log).map_or_else(TestVerdict::Failed, |()| TestVerdict::Passed)),
        }
    }
}

/// Whether a file of the host is in the system's folders, which a test under qemu or wine can read.
pub fn is_visible_to_tests(file: &Path) -> bool {
    let mut folders = linux::HOST_PATHS.iter().chain(&wine::HOST_PATHS).filter_map(|it| fs_err::canonicalize(it).ok());
    fs_err::canonicalize(file).is_ok_and(|file| folders.any(|folder| file.starts_with(folder)))
}

/// Whether a build machine with qemu and wine can run the platform's programs.
pub(super) fn can_run_somewhere(platform: &Platform) -> bool {
    platform.system().is_linux() || platform.system().is_windows() && platform.arch() == Host::ARCH
}

/// What a test links against. GNU ld can take a DLL itself when there is no import library.
fn libraries(built: &Built, system: System) -> Vec<String> {
    let installed: Vec<&str> = built.packed.files.iter().map(PackedFile::path).collect();
    let to_link = built.products.libraries.iter().filter_map(|(name, path)| {
        let import_library = package::import_library(name, system, &installed).filter(|_| system.is_windows());
        import_library.or((system != System::WindowsMsvc).then_some(path))
    });
    to_link.map(|path| format!("{PREFIX}/{path}")).collect()
}

fn setups<'a>(providers: &[&'a Provider]) -> Vec<&'a TestSetup> {
    providers.iter().filter_map(|provider| Some(&provider.artifact()?.test_setup)).collect()
}

/// The files and the toolchain of each test that is compiled.
fn compiled_test_inputs(plan: &Plan) -> Result<Vec<(Sha256, Sha256)>> {
    let mut compiled = Vec::new();
    for test in &plan.recipe.tests {
        if let Program::Compiled { files, platform, .. } = &test.program {
            compiled.push((files.digest()?, plan.test_toolchains[platform].key));
        }
    }
    Ok(compiled)
}

fn keys(providers: &[&Provider]) -> Vec<Sha256> {
    providers.iter().map(|provider| provider.key()).collect()
}

/// What decides the tests' result, besides the tarballs.
pub(super) fn inputs(plan: &Plan) -> Result<impl serde::Serialize> {
    let providers = plan.providers(DependencyRole::Test);
    Ok((&plan.recipe.tests, &plan.recipe.products, compiled_test_inputs(plan)?, keys(&providers), setups(&providers)))
}
