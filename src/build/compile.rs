//! Runs one build in the sandbox and packs what it installs.

use std::path::Path;

use super::Builder;
use super::plan::{Plan, Source};
use super::script::{self, SOURCE_TREE};
use crate::artifact;
use crate::catalog::Location;
use crate::error::{Error, Result};
use crate::fetch::unpack::unpack_upstream;
use crate::files::{self, Bucket, Node, Tree};
use crate::package::{self, Located, Packed};
use crate::recipe::Role;
use crate::sandbox::{Job, Log};
use crate::suggest;
use crate::toolchain::{PREFIX, mount_scratch};

impl Builder<'_> {
    pub(super) fn compile(&self, plan: &Plan, tarball: &Path, log_path: &Path) -> Result<(Located, Packed)> {
        let (fetcher, sandbox, recipe) = (self.fetcher, self.sandbox()?, &plan.recipe);
        artifact::install(fetcher, &plan.artifacts(Role::Build), &plan.downloads())?;
        let mut view = plan.toolchain.view(fetcher, sandbox)?;
        fetcher.reporter.step("Building", &plan.title());

        let work = fetcher.cache.writable_path(Bucket::Work, &super::entry_name(plan))?;
        let (sources, prefix) = (work.join("srcdir"), work.join("destdir"));
        files::fresh_folder(&work)?;
        self.lay_out_sources(plan, &sources)?;
        let licenses = licenses(plan, &sources)?;
        let dependencies = self.dependencies(&plan.providers(Role::Build))?;
        dependencies.link_into(&prefix)?;
        for usual in ["bin", "include", "lib"] {
            files::make_folder(&prefix, usual)?;
        }
        if !sources.join(&*recipe.folder).is_dir() {
            return Err(Error::failed(format!("the sources have no folder {}, which [build] names", recipe.folder)));
        }
        files::settle_folders(&sources)?;
        files::settle_folders(&prefix)?;
        fs_err::write(work.join("build.sh"), script::text(recipe))?;

        mount_scratch(&mut view, &work)?;
        // As mounts of their own, these two cannot be swapped for links to somewhere else.
        view.mount_writable(&sources, SOURCE_TREE)?;
        view.mount_writable(&prefix, PREFIX)?;
        view.mount(&work.join("build.sh"), "/opt/build.sh");
        view.extend(&dependencies.mounts);
        script::variables(recipe, &plan.toolchain).iter().for_each(|(name, value)| view.set(name, value));
        let folder = format!("{SOURCE_TREE}/{}", recipe.folder);
        let job = Job::shell(
            &view,
            folder.trim_end_matches("/."),
            "export nproc=${nproc:-$JOBS}; exec bash -e /opt/build.sh",
        );

        let packed =
            sandbox.run("the build", &job, &mut Log::create(log_path, fetcher.reporter.clone())?).and_then(|()| {
                let mut installed = dependencies.installed_over(&prefix)?;
                let paths: Vec<&str> =
                    installed.0.keys().map(String::as_str).filter(|path| installed.leads_somewhere(path)).collect();
                let products = package::locate(&recipe.products, recipe.platform.system(), &paths)?;
                add_licenses(&mut installed, licenses)?;
                Ok((products, package::pack(&installed, tarball)?))
            });
        let packed =
            packed.map_err(|error| error.help(format!("the build's folders are kept in {}", work.display())))?;
        files::remove_folder(&work)?;
        Ok(packed)
    }

    fn lay_out_sources(&self, plan: &Plan, root: &Path) -> Result<()> {
        fs_err::create_dir_all(root)?;
        for (source, into) in &plan.sources {
            let folder = files::make_folder(root, into)?;
            match source {
                Source::Download(pin) => {
                    let name = pin.origin.file_name();
                    unpack_upstream(&self.fetcher.fetch(pin)?, &name, &folder, |path| Some(path.to_owned()))
                        .map_err(|error| error.context(format!("cannot unpack {name}")))?;
                }
                Source::Folder(tree, digest) => {
                    tree.write_to(&folder)?;
                    // Otherwise the new files' build would be cached under the old files' key.
                    if tree.digest()? != *digest {
                        return Err(
                            Error::failed("a source file changed after abismith started").help("run the command again")
                        );
                    }
                }
            }
        }
        Ok(())
    }
}

/// Read before the build starts, which could otherwise change them or link them to a file of the host.
fn licenses(plan: &Plan, sources: &Path) -> Result<Tree> {
    let package = &plan.recipe.package;
    let mut tree = Tree::default();
    for path in &package.license_files {
        let file = sources.join(&**path);
        if !file.is_file() {
            let names = Location::Disk(file.parent().unwrap_or(sources).to_owned()).names();
            return Err(Error::failed(format!("the sources have no licence file {path}"))
                .help(suggest::advice(path.file_name(), names)));
        }
        let shares_its_name =
            package.license_files.iter().any(|other| other != path && other.file_name() == path.file_name());
        let name = if shares_its_name { path } else { path.file_name() };
        tree.add_file(
            format!("share/licenses/{}/{name}", package.name),
            fs_err::read(files::resolve_inside(sources, &file)?)?,
            false,
        );
    }
    Ok(tree)
}

fn add_licenses(installed: &mut Tree, licenses: Tree) -> Result<()> {
    for (path, license) in licenses.0 {
        let mut parents = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        if let Some(parent) =
            parents.find(|parent| matches!(installed.0.get(*parent), Some(Node::File { .. } | Node::Link(_))))
        {
            return Err(Error::failed(format!(
                "the licence cannot go in {parent}, which the build did not leave as a folder"
            )));
        }
        installed.0.insert(path, license);
    }
    Ok(())
}
