//! What a manifest records of an artifact besides its packages, so that it can be installed without its TOML file.

use abismith_platform::{DottedVersion, Platform};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::{Artifact, ExistingJll, TestSetup};
use crate::fetch::Pin;
use crate::util::names::{Name, Version};

#[derive(Clone, Serialize, Deserialize)]
pub struct Placement {
    #[serde(flatten)]
    layout: Layout,
    glibc: Option<DottedVersion>,
    setup: TestSetup,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jll: Option<ExistingJll>,
}

impl Artifact {
    /// Whether it is found at run time through a variable or the registry, as a device's driver is.
    pub fn is_driver(&self) -> bool {
        !self.test_setup.env.is_empty() || !self.test_setup.registry.is_empty()
    }

    pub fn placement(&self) -> Placement {
        Placement {
            layout: self.layout.clone(),
            glibc: self.glibc.clone(),
            setup: self.test_setup.clone(),
            jll: self.jll.clone(),
        }
    }
}

impl Placement {
    pub fn into_artifact(
        self,
        name: &Name,
        version: &Version,
        license: &str,
        pins: &[Pin],
        platform: &Platform,
        mount_point: &str,
    ) -> Artifact {
        Artifact {
            name: name.clone(),
            version: version.clone(),
            license: license.to_owned(),
            platform: Some(platform.clone()),
            glibc: self.glibc,
            works_with: Vec::new(),
            dependencies: Vec::new(),
            jll: self.jll,
            pins: pins.to_vec(),
            test_setup: self.setup,
            mount_point: mount_point.to_owned(),
            layout: self.layout,
        }
    }
}
