//! A build's software bill of materials, in CycloneDX 1.6. It has no time and no serial number, so it is reproducible.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::materials::{self, Material};
use crate::build::package::PackedFile;
use crate::build::package::recorded::RecordedDependency;
use crate::distribute::Package;
use crate::util::digest::Sha256;

fn hashes(sha256: Option<Sha256>) -> Value {
    json!([sha256.map(|sha256| json!({ "alg": "SHA-256", "content": sha256 }))])
}

/// Intel's licences have no SPDX name.
fn licenses(text: Option<&str>) -> Value {
    json!([text.map(|text| match spdx::Expression::parse(text) {
        Ok(_) => json!({ "expression": text }),
        Err(_) => json!({ "license": { "name": text } }),
    })])
}

fn property(name: &str, value: impl ToString) -> Value {
    json!({ "name": format!("abismith:{name}"), "value": value.to_string() })
}

fn material_component(material: &Material) -> Value {
    let kind = if material.commit.is_some() { "vcs" } else { "distribution" };
    json!({
        "type": if material.purl.is_some() { "library" } else { "file" },
        "name": material.name,
        "version": material.version.as_ref().or(material.commit.as_ref()),
        "purl": material.purl,
        "hashes": hashes(material.sha256),
        "licenses": licenses(material.license.as_deref()),
        "externalReferences": [material.url.as_ref().map(|url| json!({ "type": kind, "url": url }))],
        "properties": [material.listing.map(|listing| property("folder-sha256", listing))],
    })
}

fn dependency_component(dependency: &RecordedDependency, role: &str) -> Value {
    json!({
        "type": if role == "tool" { "application" } else { "library" },
        "name": dependency.name,
        "version": dependency.version,
        "licenses": licenses(Some(&dependency.license)),
        "properties": [property("role", role)],
        "components": materials::of_dependency(dependency).iter().map(material_component).collect::<Value>(),
    })
}

pub(super) fn generate(package: &Package) -> Value {
    let (manifest, purl) = (&package.manifest, materials::purl_of(&package.identity));
    let files = package.tarballs().into_iter().flat_map(|tarball| tarball.files).filter_map(|file| match file {
        PackedFile::File { path, sha256, .. } => {
            Some((path, json!({ "type": "file", "name": path, "hashes": hashes(Some(*sha256)) })))
        }
        PackedFile::Link { .. } => None,
    });
    let runtimes = manifest.compiler_runtimes.iter().map(|runtime| {
        let versions = runtime.versions.iter().map(|version| property("symbol-version", version));
        let properties: Value = [property("role", "compiler-runtime")].into_iter().chain(versions).collect();
        json!({ "type": "library", "name": runtime.name, "properties": properties })
    });
    let for_running =
        manifest.runtime_dependencies.iter().map(|it| dependency_component(it, "runtime")).chain(runtimes);
    let for_building = manifest.inputs.build_dependencies.iter().map(|it| dependency_component(it, "build"));
    let mut components: Vec<Value> = for_running.chain(for_building).collect();
    for (number, component) in (1..).zip(&mut components) {
        component["bom-ref"] = format!("dependency-{number}").into();
    }
    let tools = manifest.toolchain.packages.iter().chain(&manifest.inputs.build.tools);
    let is_program = manifest.products.libraries.is_empty() && !manifest.products.executables.is_empty();
    let sources: Value = materials::of_sources(&manifest.inputs).iter().map(material_component).collect();
    let needed: Value = components.iter().map(|component| component["bom-ref"].clone()).collect();
    let writer = json!({ "type": "application", "name": "abismith", "version": env!("CARGO_PKG_VERSION") });
    let mut bom = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": { "components": [writer] },
            "component": {
                "type": if is_program { "application" } else { "library" },
                "bom-ref": purl,
                "purl": purl,
                "name": manifest.name,
                "version": package.identity.release(),
                "description": manifest.description,
                "hashes": hashes(Some(manifest.sha256)),
                "licenses": licenses(Some(&manifest.license)),
                "properties": [property("platform", &manifest.platform)],
                "pedigree": { "ancestors": sources },
                // Each output has the licence files too.
                "components": files.collect::<BTreeMap<_, _>>().into_values().collect::<Value>(),
            },
        },
        "components": components,
        "dependencies": [{ "ref": purl, "dependsOn": needed }],
        // A source may bundle other code, or pull in crates.
        "compositions": [{ "aggregate": "unknown", "dependencies": [purl] }],
        "formulation": [{ "components": tools.map(|tool| dependency_component(tool, "tool")).collect::<Value>() }],
    });
    materials::without_blanks(&mut bom);
    bom
}
