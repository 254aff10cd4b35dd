//! Checks a build that is already published, and uploads again any of its files that is missing or corrupt.

use std::path::Path;

use abismith_common::{Error, Result};

use super::{Publisher, needs_revision};
use crate::distribute::Package;
use crate::distribute::index::PublishedBuild;
use crate::distribute::package::MANIFEST;
use crate::distribute::repository::{RepositoryBackend, VerifiedFile};
use crate::fetch::remote::Download;
use crate::util::digest::Sha256;

impl Publisher<'_> {
    /// `build` is the index's entry for `ours`. Returns whether a file was restored or signed, or would be.
    pub(super) fn restore(
        &self,
        ours: &Package,
        build: &PublishedBuild,
        tarballs: &[(VerifiedFile, String)],
    ) -> Result<bool> {
        let (name, manifest) = (&ours.identity.name, ours.identity.file(MANIFEST));
        let mut is_restored = false;
        let fetched;
        let published = if PublishedBuild::of(ours).manifest_sha256 == build.manifest_sha256 {
            let file = self.from.file(name, &manifest, build.manifest_sha256)?;
            is_restored |= self.restore_file(ours, &manifest, build.manifest_sha256, file.path())?;
            ours
        } else if self.to.examine(name, &manifest, build.manifest_sha256)? == Download::Done {
            fetched = self.to.package(build)?;
            self.require_same(ours, &fetched)?;
            self.note_lesser_differences(ours, &fetched);
            &fetched
        } else {
            let message = format!("{manifest} of {} is lost or damaged, and this build's is not the same", self.to);
            return Err(needs_revision(ours, message).help("or publish the first build's files again"));
        };
        for (tarball, (verified, file)) in ours.tarballs().iter().zip(tarballs) {
            is_restored |= self.restore_file(ours, file, tarball.sha256, verified.path())?;
        }
        is_restored |= self.restore_attachments(published)?;
        Ok(self.sign(ours, published, tarballs)? || is_restored)
    }

    fn restore_file(&self, package: &Package, file: &str, sha256: Sha256, copy: &Path) -> Result<bool> {
        let name = &package.identity.name;
        match self.to.examine(name, file, sha256)? {
            Download::Done => return Ok(false),
            found => self.announce(file, &found),
        }
        match &self.to.place {
            _ if self.is_dry_run => {}
            RepositoryBackend::Store(store) => store.upload(&format!("{name}/{file}"), copy)?,
            RepositoryBackend::Registry(registry) => {
                registry.put_blob(name, copy)?;
                if self.to.examine(name, file, sha256)? != Download::Done {
                    return Err(Error::failed(format!("{} keeps its damaged copy of {file}", self.to))
                        .help(format!("delete the blob sha256:{sha256} there, and publish again")));
                }
            }
        }
        Ok(true)
    }

    /// A store records no hash of these files, and each builder's provenance differs, so any valid JSON counts as
    /// intact.
    fn restore_attachments(&self, published: &Package) -> Result<bool> {
        let RepositoryBackend::Store(store) = &self.to.place else { return Ok(false) };
        let mut is_restored = false;
        for (file, _, text) in self.attachments(published)? {
            let key = format!("{}/{file}", published.identity.name);
            match store.read(&key)? {
                Some(found) if serde_json::from_slice::<serde::de::IgnoredAny>(&found).is_ok() => continue,
                found => self.announce(&file, &found.map_or(Download::Missing, |_| Download::Damaged)),
            }
            if !self.is_dry_run {
                store.write(&key, &text)?;
            }
            is_restored = true;
        }
        Ok(is_restored)
    }

    fn announce(&self, file: &str, found: &Download) {
        let state = if *found == Download::Missing { "missing" } else { "damaged" };
        let action = if self.is_dry_run { "would be" } else { "is" };
        self.progress.note(&format!("{file} of {} is {state}, so it {action} published again", self.to));
    }
}
