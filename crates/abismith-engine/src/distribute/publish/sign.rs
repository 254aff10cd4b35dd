//! Signs a published build's manifest and tarballs.

use std::io::Cursor;

use abismith_common::{Error, Result};
use serde_json::{Map, Value};

use super::{Publisher, needs_revision};
use crate::distribute::package::MANIFEST;
use crate::distribute::repository::{RepositoryBackend, VerifiedFile};
use crate::distribute::signatures::signature_names;
use crate::distribute::{Package, abbreviated_list};
use crate::fetch::remote::RemoteStore;
use crate::util::signing::{SignatureCheck, SigningKey};

/// Of two machines that make the same build, only one may be able to run its tests.
const INCIDENTAL_KEY: &str = "tests";

/// The keys that differ between two manifests.
fn differences(ours: &Package, theirs: &Package) -> Result<Vec<String>> {
    let read = |package: &Package| serde_json::from_slice::<Map<String, Value>>(&package.text).map_err(Error::failed);
    if ours.text == theirs.text {
        return Ok(Vec::new());
    }
    let (ours, theirs) = (read(ours)?, read(theirs)?);
    let keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
    Ok(keys.filter(|key| *key != INCIDENTAL_KEY && ours.get(*key) != theirs.get(*key)).cloned().collect())
}

impl Publisher<'_> {
    /// `published` is the manifest that the place has for `ours`. Returns whether a signature was missing.
    pub(super) fn sign(
        &self,
        ours: &Package,
        published: &Package,
        tarballs: &[(VerifiedFile, String)],
    ) -> Result<bool> {
        let Some(key) = self.signing_key else { return Ok(false) };
        let is_signed = || -> Result<bool> {
            Ok(self.to.check_signatures(published, &key.public())?.contains(&SignatureCheck::Valid))
        };
        // Whoever can write to the place may have put that manifest there, to have it signed.
        let differences = differences(ours, published)?;
        if !differences.is_empty() {
            if is_signed()? {
                return Ok(false);
            }
            let (to, keys) = (self.to, abbreviated_list(differences));
            let message = format!("its manifest in {to} differs from this build's in {keys}, so it is not signed");
            return Err(needs_revision(ours, message).help("or publish the first build's files again with the key"));
        }
        let (manifest, comment) = (published.identity.file(MANIFEST), published.identity.to_string());
        match &self.to.place {
            RepositoryBackend::Registry(_) if is_signed()? => Ok(false),
            RepositoryBackend::Registry(_) if self.is_dry_run => Ok(true),
            RepositoryBackend::Registry(registry) => {
                let mut signatures = vec![(&*manifest, key.sign(&*published.text, &comment)?)];
                for (tarball, file) in tarballs {
                    signatures.push((file, key.sign(fs_err::File::open(tarball.path())?, &comment)?));
                }
                registry.put_signatures(published, &key.id(), &signatures, self.to.scratch()?.path()).map(|()| true)
            }
            RepositoryBackend::Store(store) => {
                let signer = StoreSigner { store, key, comment: &comment, is_dry_run: self.is_dry_run };
                let (name, mut is_new) = (&published.identity.name, false);
                for (tarball, file) in tarballs {
                    is_new |= signer.sign(&format!("{name}/{file}"), fs_err::File::open(tarball.path())?)?;
                }
                Ok(signer.sign(&format!("{name}/{manifest}"), Cursor::new(&published.text))? || is_new)
            }
        }
    }
}

struct StoreSigner<'a> {
    store: &'a RemoteStore,
    key: &'a SigningKey,
    comment: &'a str,
    is_dry_run: bool,
}

impl StoreSigner<'_> {
    /// Never replaces another key's signature. Returns whether ours was missing.
    fn sign(&self, file: &str, mut content: impl std::io::Read + std::io::Seek) -> Result<bool> {
        let (public, [usual, own]) = (self.key.public(), signature_names(file, &self.key.id()));
        let (mut is_taken, mut is_missing) = (false, false);
        for name in [&usual, &own] {
            let mut change = |old: Option<&[u8]>| {
                let check = old.map(|old| public.check(old, &mut content));
                is_taken = *name == usual && matches!(check, Some(SignatureCheck::Untrusted(_)));
                is_missing = !is_taken && check != Some(SignatureCheck::Valid);
                content.rewind()?;
                (is_missing && !self.is_dry_run).then(|| self.key.sign(&mut content, self.comment)).transpose()
            };
            if self.is_dry_run {
                change(self.store.read(name)?.as_deref())?;
            } else {
                self.store.update(name, change)?;
            }
            if !is_taken {
                break;
            }
        }
        Ok(is_missing)
    }
}
