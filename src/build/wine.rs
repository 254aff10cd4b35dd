//! Runs Windows tests under the host's wine, which is the one thing of the host that a test's sandbox gets.

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::testing::find_program;
use crate::artifact::TestSetup;
use crate::digest::Sha256;
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::files::{self, Bucket, Node, Tree};
use crate::sandbox::{Job, Log, Sandbox, View};
use crate::toolchain::{PREFIX, Toolchain, mount_scratch, quoted};

const WINE_PREFIX: &str = "/wine/prefix";
const TEMPLATE: &str = "/wine/template";
/// With its debugger on, wine exits 0 after a crash. The others would offer to download Mono and Gecko.
const DISABLED: &str = "winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d";
const HOST_PATHS: [&str; 8] =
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
            fetcher.reporter.step("Preparing", "wine, once");
            let work = fetcher.cache.writable_path(Bucket::Work, &name)?;
            let mut view = host_view(&program);
            mount_scratch(&mut view, &work)?;
            view.mount_writable(root, WINE_PREFIX)?;
            // The server writes the registry as it exits, and the sandbox must not end before then.
            let script = format!(
                "{} wineboot --init; until [ -s {WINE_PREFIX}/system.reg ] && ! grep -qs wineserver /proc/[0-9]*/comm; do sleep 0.1; done",
                quoted([program.to_string_lossy()])
            );
            let job = Job { view: &view, folder: "/tmp", command: shell(script), time_limit: Some(Duration::from_secs(600)) };
            let log = fetcher.cache.writable_path(Bucket::Logs, &format!("{name}.log"))?;
            let ran = sandbox.run("setting up wine", &job, &mut Log::create(&log, fetcher.reporter.clone())?);
            files::remove_folder(&work)?;
            ran
        })?;
        Ok(Self { program, template })
    }

    /// Wine, a prefix of its own in the host's `folder`, and the toolchains' run-time DLLs.
    pub(super) fn view(
        &self,
        fetcher: &Fetcher,
        folder: &Path,
        toolchains: &[&Toolchain],
        setups: &[&TestSetup],
    ) -> Result<View> {
        let template = Tree::scan_all(&self.template)?;
        let mut copy = template.clone().linked_from(TEMPLATE);
        // Wine rewrites the registry files at the top.
        copy.0.extend(
            template.0.iter().filter(|(path, _)| !path.contains('/')).map(|(path, node)| (path.clone(), node.clone())),
        );
        copy.write_to(folder)?;
        for (path, _) in template.0.iter().filter(|(_, node)| matches!(node, Node::Folder)) {
            files::make_folder(folder, path)?;
        }

        let mut view = host_view(&self.program);
        view.mount(&self.template, TEMPLATE);
        view.mount_writable(folder, WINE_PREFIX)?;
        let mut dll_folders = vec![format!("Z:{PREFIX}/bin")];
        for toolchain in toolchains {
            view.extend(&toolchain.packages_view(fetcher)?);
            dll_folders.extend(toolchain.runtime_path.iter().map(|folder| format!("Z:{folder}")));
        }
        view.set("WINEPATH", dll_folders.join(";").replace('/', "\\"));
        let native = setups.iter().flat_map(|setup| &setup.native_dlls);
        view.set("WINEDLLOVERRIDES", native.fold(DISABLED.to_owned(), |overrides, dll| format!("{overrides};{dll}=n")));
        // A block that is freed wrongly does not crash under wine. Only this check shows it.
        view.set("WINEDEBUG", "-all,err+module,err+seh,err+heap,warn+heap");
        Ok(view)
    }

    /// Installs the DLLs and registry values that dependencies ask for, then runs `command`.
    pub(super) fn command(&self, setups: &[&TestSetup], command: &[String]) -> Vec<String> {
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
                script += &format!("WINEDEBUG=-all {wine} {arguments} >/dev/null\n");
            }
        }
        shell(format!("{script}exec {wine} {}", quoted(command)))
    }
}

fn shell(script: String) -> Vec<String> {
    vec!["/bin/sh".to_owned(), "-ec".to_owned(), script]
}

fn host_view(program: &Path) -> View {
    let mut view = View::default();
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
    view.set("WINEDEBUG", "-all");
    view.set("WINEDLLOVERRIDES", DISABLED);
    view
}

/// Running out of memory is reported on the same channel, and is no damage.
pub(super) fn saw_heap_damage(log: &Log) -> Result<bool> {
    for line in std::io::BufReader::new(fs_err::File::open(log.path())?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if (line.contains(":warn:heap:") || line.contains(":err:heap:")) && !line.contains("Could not allocate") {
            return Ok(true);
        }
    }
    Ok(false)
}
