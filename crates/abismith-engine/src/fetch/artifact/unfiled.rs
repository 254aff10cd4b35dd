//! Artifacts that have no TOML file, and the JLL that such a file names.

use abismith_common::Result;

use super::Artifact;
use super::definition::{ArtifactFile, ExistingJll};
use super::layout::Layout;
use crate::fetch::Pin;
use crate::toolchain::sandbox::layout;
use crate::util::catalog::Location;
use crate::util::names::Name;

impl Artifact {
    /// An artifact made of conda packages, with no TOML file, mounted at `/opt/NAME`.
    pub fn of_conda_packages(name: Name, pins: Vec<Pin>) -> Result<Self> {
        // A `noarch` Python package has its modules in a top-level `site-packages`, which Python does not search.
        let python = pins.iter().find_map(|pin| {
            let file = pin.origin.file_name();
            Some(format!("lib/python3.{}/site-packages", file.strip_prefix("python-3.")?.split('.').next()?))
        });
        let moves = match python {
            Some(folder) => vec![("site-packages".parse()?, folder.parse()?)],
            None => Vec::new(),
        };
        let licenses: std::collections::BTreeSet<&str> = pins.iter().filter_map(|pin| pin.license.as_deref()).collect();
        Ok(Self {
            mount_point: layout::package(&name),
            name,
            version: "1".parse()?,
            license: Vec::from_iter(licenses).join(", "),
            platform: None,
            glibc: None,
            works_with: Vec::new(),
            dependencies: Vec::new(),
            jll: None,
            pins,
            test_setup: Default::default(),
            layout: Layout { moves, ..Layout::default() },
        })
    }

    /// The JLL that an artifact's file was written from.
    pub fn jll_of(location: &Location) -> Result<Option<ExistingJll>> {
        Ok(location.document()?.parse::<ArtifactFile>()?.artifact.jll)
    }
}
