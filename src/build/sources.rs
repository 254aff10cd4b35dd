//! Makes a build's source tree.

use std::path::Path;

use super::Builder;
use super::plan::{Plan, Source};
use crate::error::{Error, Result};
use crate::fetch::unpack::unpack_upstream;
use crate::files;

impl Builder<'_> {
    pub(super) fn lay_out_sources(&self, plan: &Plan, root: &Path) -> Result<()> {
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
