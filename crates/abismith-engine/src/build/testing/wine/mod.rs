//! Runs Windows tests under the host's wine, which is the only host software that a test's sandbox gets.

mod forwarder;
mod output;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abismith_abi::file_names::file_name;
use abismith_common::{Error, Result};
use indexmap::IndexSet;

use super::TestVerdict;
use super::machine::find_program;
use crate::fetch::Fetcher;
use crate::fetch::artifact::TestSetup;
use crate::toolchain::sandbox::layout::{PREFIX, WINE_PREFIX, WINE_TEMPLATE};
use crate::toolchain::sandbox::{BuildLog, Exit, Sandbox, SandboxJob, SandboxView};
use crate::toolchain::{mount_scratch, quoted};
use crate::util::digest::Sha256;
use crate::util::files::{self, CacheBucket, FileMode, Node, Tree};
use crate::util::progress::Progress;
use output::WineOutput;

/// With its debugger on, wine exits 0 after a crash. The others would offer to download Mono and Gecko.
const DISABLED: &str = "winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d";
/// Now and then wine exits before it has loaded the program, as when something else lies at an address that it needs.
const ATTEMPTS: usize = 3;
/// The wine debug channels that say why it cannot start a process.
const START_ERRORS: &str = "-all,err+virtual,err+server";
pub(super) const HOST_PATHS: [&str; 8] =
    ["/usr", "/bin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache"];

pub(super) struct Wine {
    program: PathBuf,
    /// A prefix that wine has set up. Each test gets a copy made of links, as a real one takes seconds and 700 MB.
    template: PathBuf,
}

impl Wine {
    pub(super) fn find() -> Result<PathBuf> {
        let advice = "install wine, for example with `sudo apt-get install wine wine64`, and build again to run them";
        find_program("ABISMITH_WINE", &["wine64", "wine"]).map_err(|error| error.help(advice))
    }

    pub(super) fn prepare(program: PathBuf, fetcher: &Fetcher, sandbox: &Sandbox) -> Result<Self> {
        let version = std::process::Command::new(&program).arg("--version").output().map(|output| output.stdout);
        let version =
            version.map_err(|error| Error::from(error).context(format!("cannot run {}", program.display())))?;
        let name = format!("wine-{}", Sha256::of_inputs(&(program.to_string_lossy(), version)).short());
        let template = fetcher.cache.tree(&name, |root| {
            fetcher.progress.step("Preparing", "wine, once");
            let work = fetcher.cache.writable_path(CacheBucket::Work, &name)?;
            let mut view = host_view(&program);
            mount_scratch(&mut view, &work)?;
            view.mount_writable(root, WINE_PREFIX)?;
            // The server writes the registry as it exits, and the sandbox must not end before then.
            let script = format!(
                "{} wineboot --init; until [ -s {WINE_PREFIX}/system.reg ] && ! grep -qs wineserver /proc/[0-9]*/comm; do sleep 0.1; done",
                quoted([program.to_string_lossy()])
            );
            let job = SandboxJob { view: &view, folder: "/tmp", command: shell(script), time_limit: Some(Duration::from_secs(600)) };
            let log = fetcher.cache.writable_path(CacheBucket::Logs, &format!("{name}.log"))?;
            let mut log = BuildLog::create(&log, fetcher.progress.clone())?;
            let mut exit = sandbox.run_into(&job, &mut log)?;
            for _ in 1..ATTEMPTS {
                if matches!(exit, Exit::Status(1..)) {
                    files::recreate_folder(root)?;
                    exit = sandbox.run_into(&job, &mut log)?;
                }
            }
            let ran = exit.into_result("setting up wine", &log);
            files::remove_folder(&work)?;
            ran
        })?;
        Ok(Self { program, template })
    }

    /// Wine, a prefix of its own in the host's `folder`, and a search path with the compilers' DLLs.
    pub(super) fn view(
        &self,
        folder: &Path,
        compiler_folders: &IndexSet<String>,
        setups: &[&TestSetup],
    ) -> Result<SandboxView> {
        let template = Tree::scan_all(&self.template)?;
        let mut copy = template.clone().linked_from(WINE_TEMPLATE);
        // Wine rewrites the registry files at the top.
        copy.0.extend(
            template.0.iter().filter(|(path, _)| !path.contains('/')).map(|(path, node)| (path.clone(), node.clone())),
        );
        // Go and Rust take random numbers from this DLL of Windows 10, which wine has only since 8.15.
        let random = "drive_c/windows/system32/bcryptprimitives.dll";
        if !template.0.contains_key(random) {
            let dll = forwarder::forwarder(file_name(random), "ProcessPrng", "advapi32.SystemFunction036");
            copy.add_file(random, dll, FileMode::Plain);
        }
        copy.write_to(folder)?;
        for (path, _) in template.0.iter().filter(|(_, node)| matches!(node, Node::Folder)) {
            files::make_folder(folder, path)?;
        }

        let mut view = host_view(&self.program);
        view.mount(&self.template, WINE_TEMPLATE);
        view.mount_writable(folder, WINE_PREFIX)?;
        let mut dll_folders = vec![format!("Z:{PREFIX}/bin")];
        dll_folders.extend(compiler_folders.iter().map(|folder| format!("Z:{folder}")));
        view.set("WINEPATH", dll_folders.join(";").replace('/', "\\"));
        let native = setups.iter().flat_map(|setup| &setup.native_dlls);
        view.set("WINEDLLOVERRIDES", native.fold(DISABLED.to_owned(), |overrides, dll| format!("{overrides};{dll}=n")));
        Ok(view)
    }

    /// Runs the job's command as a Windows program. `what` is the test's name in messages.
    pub(super) fn run(
        &self,
        what: &str,
        job: &SandboxJob<'_>,
        setups: &[&TestSetup],
        sandbox: &Sandbox,
        log: &mut BuildLog,
        progress: &dyn Progress,
    ) -> Result<TestVerdict> {
        let attempt = |command: &[String], log: &mut BuildLog| -> Result<_> {
            let mut output = WineOutput::new(log, &command[0]);
            let exit = sandbox.run_into(&SandboxJob { command: self.command(setups, command), ..*job }, &mut output)?;
            Ok((exit, output.has_started, output.has_heap_corruption))
        };
        let mut attempts = 0;
        loop {
            attempts += 1;
            let (exit, has_started, has_heap_corruption) = attempt(&job.command, log)?;
            let Err(error) = exit.into_result(what, log) else {
                let corruption = has_heap_corruption.then(|| log.failure(&format!("{what} damaged the heap")));
                return Ok(corruption.map_or(TestVerdict::Passed, TestVerdict::Failed));
            };
            if has_started || matches!(exit, Exit::TimedOut(_)) {
                return Ok(TestVerdict::Failed(error));
            }
            let message = format!("wine did not start {what}");
            if attempts == ATTEMPTS {
                let error = log.failure(&format!("{message} in {ATTEMPTS} attempts"));
                // If wine can start one of its own programs, the problem is in the test program.
                let (exit, ..) = attempt(&["cmd.exe", "/c", "exit"].map(str::to_owned), log)?;
                return Ok(if exit == Exit::SUCCESS {
                    TestVerdict::Failed(error)
                } else {
                    TestVerdict::CannotRun(error)
                });
            }
            progress.note(&log.failure(&format!("{message}, so it is tried again")).message);
            writeln!(log, "{message}, so it is tried again")?;
        }
    }

    /// Installs the DLLs and registry values that dependencies ask for, then runs `command`.
    fn command(&self, setups: &[&TestSetup], command: &[String]) -> Vec<String> {
        let wine = quoted([self.program.to_string_lossy()]);
        let mut script = String::new();
        // Some programs look for a system DLL nowhere else, as SYCL 2026 does for OpenCL's.
        for dll in setups.iter().flat_map(|setup| &setup.native_dlls).map(|dll| format!("{}.dll", dll.to_lowercase())) {
            let (folder, link) = (format!("{PREFIX}/bin"), format!("{WINE_PREFIX}/drive_c/windows/system32/{dll}"));
            let find = ["find", &folder, "-maxdepth", "1", "-iname", &dll, "-exec", "ln", "-sf", "{}", &link, ";"];
            script += &format!("[ ! -d {folder} ] || {}\n", quoted(find));
        }
        for (key, values) in setups.iter().flat_map(|setup| &setup.registry) {
            for (name, value) in values {
                let arguments =
                    quoted(["reg", "add", key, "/v", name, "/t", "REG_DWORD", "/d", &value.to_string(), "/f"]);
                script += &format!("WINEDEBUG={START_ERRORS} {wine} {arguments} >/dev/null\n");
            }
        }
        // A test may set WINEDEBUG itself, so the channels that are parsed here are appended to it.
        shell(format!("{script}WINEDEBUG=$WINEDEBUG,{} exec {wine} {}", output::CHANNELS, quoted(command)))
    }
}

fn shell(script: String) -> Vec<String> {
    vec!["/bin/sh".to_owned(), "-ec".to_owned(), script]
}

fn host_view(program: &Path) -> SandboxView {
    let mut view = SandboxView::default();
    HOST_PATHS.iter().for_each(|path| view.mount_if_present(Path::new(path), path));
    // Builds from WineHQ live in a folder such as /opt/wine-stable, with bin, lib and share inside.
    if let Some(root) = program.ancestors().nth(2).filter(|root| !root.starts_with("/usr")) {
        for part in ["bin", "lib/wine", "lib64/wine", "share/wine"].map(|part| root.join(part)) {
            view.mount_if_present(&part, &part.to_string_lossy());
        }
    }
    view.set("PATH", "/usr/bin:/bin");
    view.set("LC_ALL", "C.UTF-8");
    view.set("USER", "abismith");
    view.set("WINEPREFIX", WINE_PREFIX);
    view.set("WINEDEBUG", START_ERRORS);
    view.set("WINEDLLOVERRIDES", DISABLED);
    view
}
