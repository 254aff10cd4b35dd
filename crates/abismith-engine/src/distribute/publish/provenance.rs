//! How a build was made, as an in-toto statement with SLSA's provenance predicate. It is not signed.

use serde_json::{Value, json};
use url::Url;

use super::materials::{self, Material};
use crate::distribute::Package;
use crate::distribute::package::MANIFEST;
use crate::util::digest::Sha256;

const BUILD_TYPE: &str = "urn:abismith:build-type:recipe:v1";

fn resource(material: &Material, role: &str) -> Value {
    let scheme = if material.commit.is_some() { "git+" } else { "" };
    json!({
        "name": material.name,
        "uri": material.purl.clone().or_else(|| material.url.as_ref().map(|url| format!("{scheme}{url}"))),
        "digest": { "sha256": material.sha256, "gitCommit": material.commit, "abismithFolder": material.listing },
        "annotations": { "role": role },
    })
}

fn file(name: String, sha256: Sha256) -> Value {
    json!({ "name": name, "digest": { "sha256": sha256 } })
}

pub(super) fn statement(package: &Package, builder: &Url) -> Value {
    let (manifest, inputs, tools) = (&package.manifest, &package.manifest.inputs, &package.manifest.toolchain);
    let mut resolved: Vec<Value> = materials::of_sources(inputs).iter().map(|it| resource(it, "source")).collect();
    for (role, dependencies) in [
        ("runtime", &manifest.runtime_dependencies),
        ("build", &inputs.build_dependencies),
        ("tool", &inputs.build.tools),
        ("toolchain", &tools.packages),
    ] {
        resolved.extend(dependencies.iter().flat_map(materials::of_dependency).map(|it| resource(&it, role)));
    }
    for (name, listing) in [("Microsoft SDK", tools.msvc_sdk_sha256), ("macOS SDK", tools.macos_sdk_sha256)] {
        let sdk = Material { name: name.to_owned(), listing, ..Material::default() };
        resolved.extend(listing.map(|_| resource(&sdk, "toolchain")));
    }
    resolved.iter_mut().for_each(materials::without_blanks);
    json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": package.tarballs().into_iter().map(|tarball| file(tarball.file, tarball.sha256)).collect::<Value>(),
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": BUILD_TYPE,
                "externalParameters": {
                    "name": manifest.name,
                    "version": manifest.version,
                    "revision": manifest.revision,
                    "platform": manifest.platform,
                    "build": inputs.build.settings,
                },
                "internalParameters": { "key": inputs.key, "toolchain": tools.description },
                "resolvedDependencies": resolved,
            },
            "runDetails": {
                "builder": { "id": builder.as_str() },
                "byproducts": [file(package.identity.file(MANIFEST), Sha256::of_bytes(&package.text))],
            },
        },
    })
}
