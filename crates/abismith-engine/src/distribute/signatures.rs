//! Checks who signed a build. Its manifest names it and holds its tarballs' hashes, so one signature covers them all.

use abismith_common::{Error, Result};

use super::package::{MANIFEST, Package};
use super::repository::{Repository, RepositoryBackend};
use crate::util::signing::{KeyId, SIGNATURE_ENDING, SignatureCheck, TrustedKeys};

/// In a folder or a bucket, the first key to sign a file gets the name that minisign looks for.
pub(super) fn signature_names(file: &str, id: &KeyId) -> [String; 2] {
    [format!("{file}{SIGNATURE_ENDING}"), format!("{file}.{id}{SIGNATURE_ENDING}")]
}

impl Repository {
    /// What the signatures that may be by these keys show. It stops at a valid one.
    pub(super) fn check_signatures(&self, package: &Package, keys: &TrustedKeys) -> Result<Vec<SignatureCheck>> {
        let (name, mut checks) = (&package.identity.name, Vec::new());
        let mut is_valid = |signature: Option<Vec<u8>>| {
            checks.extend(signature.map(|it| keys.check_bytes(&it, &package.text)));
            checks.contains(&SignatureCheck::Valid)
        };
        for (place, id) in keys.ids().enumerate() {
            let is_signed = match &self.place {
                RepositoryBackend::Registry(registry) => {
                    is_valid(registry.signature(package, &id, self.scratch()?.path())?)
                }
                RepositoryBackend::Store(store) => {
                    let [usual, own] = signature_names(&package.identity.file(MANIFEST), &id);
                    place == 0 && is_valid(store.read(&self.key(name, &usual))?)
                        || is_valid(store.read(&self.key(name, &own))?)
                }
            };
            if is_signed {
                break;
            }
        }
        Ok(checks)
    }

    /// Does nothing if no key is trusted.
    pub(super) fn require_signature(&self, package: &Package) -> Result<()> {
        let checks = self.check_signatures(package, &self.trusted)?;
        if self.trusted.is_empty() || checks.contains(&SignatureCheck::Valid) {
            return Ok(());
        }
        let refusal = |cause: String| Error::failed(format!("{} of {self} {cause}", package.identity));
        let mut others = Vec::new();
        for check in checks {
            let cause = match check {
                SignatureCheck::Valid => continue,
                SignatureCheck::Untrusted(id) => {
                    others.push(id.to_string());
                    continue;
                }
                SignatureCheck::Mismatch(id) => format!("is not what the key {id} signed"),
                SignatureCheck::Unreadable => "has a signature that cannot be read".to_owned(),
            };
            return Err(refusal(cause).help("it was damaged or replaced: do not trust this copy"));
        }
        if let RepositoryBackend::Registry(registry) = &self.place {
            others.extend(registry.signers(package)?);
            others.retain(|other| self.trusted.ids().all(|id| id.to_string() != *other));
        }
        Err(match others.first() {
            Some(other) => refusal(format!("is signed by the key {other}, which is not trusted"))
                .help("if its publisher has a new key, get that from them and give it to --trusted-key"),
            None => refusal("is not signed".to_owned())
                .help("its publisher signs it with `abismith publish --sign-key FILE`")
                .help("for builds of your own, pass --ignore-signatures in place of any key"),
        })
    }
}
