//! What went into a build, in the terms that its SBOM and its provenance share.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::build::package::recorded::{RecordedDependency, RecordedInputs, RecordedSource};
use crate::distribute::Identity;
use crate::fetch::{Origin, Pin};
use crate::util::digest::Sha256;

/// A file, a folder or a commit.
#[derive(Default)]
pub(super) struct Material {
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) sha256: Option<Sha256>,
    pub(super) commit: Option<String>,
    /// The hash of a folder's listing, which is not the hash of any file.
    pub(super) listing: Option<Sha256>,
    pub(super) license: Option<String>,
    /// Its package URL, which names a registry and no host.
    pub(super) purl: Option<String>,
    pub(super) url: Option<String>,
}

fn purl(kind: &str, name: &str, version: &str, qualifiers: &[(&str, &str)]) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let qualifiers: Vec<_> = qualifiers.iter().map(|(key, value)| format!("{key}={}", escaped(value))).collect();
    format!("pkg:{kind}/{}@{}?{}", escaped(name), escaped(version), qualifiers.join("&")).trim_end_matches('?').into()
}

pub(super) fn purl_of(identity: &Identity) -> String {
    purl("generic", &identity.name, &identity.release(), &[("platform", &identity.platform.to_string())])
}

/// The name, version and package URL that a registry's file has in its name.
fn registered(origin: &Origin) -> Option<(String, String, String)> {
    let described = |kind, name: &str, version: &str, qualifiers: &[_]| {
        Some((name.to_owned(), version.to_owned(), purl(kind, name, version, qualifiers)))
    };
    match origin {
        Origin::Conda { file } => {
            let (subdir, file) = file.split_once('/')?;
            let (stem, kind) = ["conda", "tar.bz2"].iter().find_map(|it| Some((file.strip_suffix(it)?, *it)))?;
            let mut parts = stem.trim_end_matches('.').rsplitn(3, '-');
            let (build, version, name) = (parts.next()?, parts.next()?, parts.next()?);
            let qualifiers = [("build", build), ("channel", "conda-forge"), ("subdir", subdir), ("type", kind)];
            described("conda", name, version, &qualifiers)
        }
        Origin::Pypi { project, file } => {
            let (name, file) = (project.to_lowercase().replace('_', "-"), file.file_name());
            described("pypi", &name, file.split('-').nth(1)?, &[("file_name", file)])
        }
        Origin::Crate { name, version } => described("cargo", name, version, &[]),
        Origin::Upstream { .. } => None,
    }
}

fn of_pin(pin: &Pin) -> Material {
    let mut material = Material {
        name: pin.origin.file_name(),
        sha256: Some(pin.sha256),
        license: pin.license.clone(),
        ..Material::default()
    };
    if let Some((name, version, purl)) = registered(&pin.origin) {
        material = Material { name, version: Some(version), purl: Some(purl), ..material };
    }
    if let Origin::Upstream { url, .. } = &pin.origin {
        material.url = url.0.first().map(ToString::to_string);
    }
    material
}

/// An artifact's packages, or a recipe's tarball.
pub(super) fn of_dependency(dependency: &RecordedDependency) -> Vec<Material> {
    let tarball = dependency.tarball.iter();
    let tarball =
        tarball.map(|file| Material { name: file.to_string(), sha256: dependency.sha256, ..Material::default() });
    tarball.chain(dependency.packages.iter().map(of_pin)).collect()
}

/// The sources, then the patches.
pub(super) fn of_sources(inputs: &RecordedInputs) -> Vec<Material> {
    let sources = (1..).zip(&inputs.sources).map(|(number, source)| {
        let named = Material { name: format!("source {number}"), ..Material::default() };
        match source {
            RecordedSource::Download(pin) => of_pin(pin),
            RecordedSource::Folder { sha256 } => Material { listing: Some(*sha256), ..named },
            RecordedSource::Git { url, commit } => {
                Material { commit: Some(commit.clone()), url: url.first().cloned(), ..named }
            }
        }
    });
    let patches = inputs.patches.iter();
    let patches =
        patches.map(|it| Material { name: it.path.to_string(), sha256: Some(it.sha256), ..Material::default() });
    sources.chain(patches).collect()
}

/// Both formats treat a missing key as empty, and neither accepts `null`.
pub(super) fn without_blanks(value: &mut serde_json::Value) {
    if let Some(items) = value.as_array_mut() {
        items.retain(|item| !item.is_null());
        items.iter_mut().for_each(without_blanks);
    } else if let Some(fields) = value.as_object_mut() {
        fields.values_mut().for_each(without_blanks);
        fields.retain(|_, field| !field.is_null() && field.as_array().is_none_or(|items| !items.is_empty()));
    }
}
