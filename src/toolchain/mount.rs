//! Lays a toolchain out in a sandbox, making its runtime on first use.

use std::path::Path;

use super::{HOST_SYSROOT, SYSROOT, Toolchain, wrappers};
use crate::error::Result;
use crate::fetch::Fetcher;
use crate::files::{self, Bucket, Tree};
use crate::sandbox::{Job, Log, Sandbox, View};

/// Gives a job `/tmp`, a home and `/workspace`, all inside the host's `folder`.
pub(crate) fn mount_scratch(view: &mut View, folder: &Path) -> Result<()> {
    view.mount_writable(&folder.join("tmp"), "/tmp")?;
    view.mount_writable(&folder.join("workspace"), "/workspace")?;
    view.set("HOME", "/tmp");
    Ok(())
}

impl Toolchain {
    /// A root that has the toolchain and a shell, and nothing of the host.
    pub(crate) fn view(&self, fetcher: &Fetcher, sandbox: &Sandbox) -> Result<View> {
        let mut view = self.packages_view(fetcher)?;
        let native = self.packages.iter().all(|package| package.mount_point != HOST_SYSROOT);
        let libc = if native { SYSROOT } else { HOST_SYSROOT };
        view.link(&format!("{libc}/lib64"), "/lib64");
        view.link(&format!("{libc}/usr/lib64"), "/usr/lib64");
        view.link("/opt/tools/bin", "/bin");
        view.link("/opt/tools/bin", "/usr/bin");

        let name = format!("{}-{}", self.platform, self.key.short());
        view.mount(&fetcher.cache.tree(&name, |root| self.wrappers.write_to(root))?, wrappers::MOUNT_POINT);
        view.set("PATH", format!("{}/bin:/opt/tools/bin", wrappers::MOUNT_POINT));
        for tool in &self.tool_names {
            view.set(&wrappers::variable(tool), format!("{}/bin/{tool}", wrappers::MOUNT_POINT));
        }
        view.set("LC_ALL", "C");
        view.set("TZ", "UTC");
        view.set("SOURCE_DATE_EPOCH", files::FIXED_TIME);
        view.set("JOBS", std::thread::available_parallelism().map_or(1, usize::from));

        if let Some((sdk, _)) = &self.msvc_sdk {
            view.mount(sdk, "/opt/msvc-sdk");
        }
        if let Some(sources) = &self.runtime_sources {
            let name = format!("{name}-runtime");
            let runtime =
                fetcher.cache.tree(&name, |root| self.make_runtime(&name, sources, root, &view, fetcher, sandbox))?;
            view.mount(&runtime, "/opt/runtime");
        }
        Ok(view)
    }

    /// The packages alone, for running what was built.
    pub(crate) fn packages_view(&self, fetcher: &Fetcher) -> Result<View> {
        let mut view = View::default();
        for package in &self.packages {
            view.mount(&package.unpacked(fetcher)?, &package.mount_point);
        }
        Ok(view)
    }

    fn make_runtime(
        &self,
        name: &str,
        sources: &Tree,
        root: &Path,
        view: &View,
        fetcher: &Fetcher,
        sandbox: &Sandbox,
    ) -> Result<()> {
        fetcher.reporter.step("Preparing", &format!("the runtime of {}, once", self.platform));
        let work = fetcher.cache.writable_path(Bucket::Work, name)?;
        files::fresh_folder(&work)?;
        sources.write_to(&work.join("sources"))?;
        let mut view = view.clone();
        mount_scratch(&mut view, &work)?;
        view.mount(&work.join("sources"), "/opt/runtime-sources");
        view.mount_writable(root, "/opt/runtime")?;
        view.set("OUT", "/opt/runtime");

        let mut log =
            Log::create(&fetcher.cache.writable_path(Bucket::Logs, &format!("{name}.log"))?, fetcher.reporter.clone())?;
        let job = Job::shell(&view, "/workspace", "bash /opt/runtime-sources/setup.sh");
        sandbox.run("the toolchain's set-up", &job, &mut log)?;
        Ok(files::remove_folder(&work)?)
    }
}
