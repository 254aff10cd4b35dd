//! The device side of `check`. Host files go on to the diagnosis of links and loads.

use std::path::PathBuf;

use abismith_common::Result;

use super::binding::{self, NamedModule};
use super::image::DeviceCode;
use super::{Backend, check_backends, is_device_file};
use crate::binary::{FileStore, is_bitcode};
use crate::diagnose::details::Details;
use crate::diagnose::details::DeviceProblem;
use crate::diagnose::{self, Finding, Findings, Libraries};

pub fn check(files: &[PathBuf], mut libraries: Libraries, backends: &[Backend]) -> Result<Vec<Finding>> {
    let store = FileStore::default();
    // An unreadable file counts as the host's, whose check says what is wrong with it.
    let is = |path: &PathBuf, kind: fn(&[u8]) -> bool| store.map(path).is_ok_and(kind);
    let binds = files.iter().chain(&libraries.against).any(|path| is(path, is_device_file));
    // A CPU's kernel library may look like any LTO object, so its company must tell.
    let is_host_file = |path: &PathBuf| !(binds && (is(path, is_bitcode) || is(path, is_device_file)));
    let host_files: Vec<_> = files.iter().filter(|path| is_host_file(path)).cloned().collect();
    let against = libraries.against.clone();
    libraries.against.retain(is_host_file);

    let mut findings = Findings::default();
    // A question about backends or device libraries is not one about the host's libraries, unless some are given.
    let names_host_libraries =
        !libraries.against.is_empty() || !libraries.folders.is_empty() || libraries.sysroot.is_some();
    let of_host = if host_files.is_empty() || (binds || !backends.is_empty()) && !names_host_libraries {
        Vec::new()
    } else {
        diagnose::check(&host_files, &libraries)?
    };
    if !binds && backends.is_empty() {
        return Ok(of_host);
    }

    let read_one = |path: &PathBuf| {
        let label = path.display().to_string();
        let code = match is_host_file(path) {
            true => DeviceCode::read(&store, path)?,
            false => DeviceCode::of_device_file(&label, store.map(path)?)?,
        };
        Ok((label, code))
    };
    let read = |paths: &[PathBuf]| paths.iter().map(read_one).collect::<Result<Vec<_>>>();
    let checked = read(files)?;
    if !backends.is_empty() {
        let files: Vec<_> = checked.iter().map(|(path, code)| (&**path, code)).collect();
        let whole = if let [(only, _)] = files[..] { only } else { "the input" };
        findings.extend(check_backends(&files, backends, whole));
    }
    if binds {
        let (modules, offered) = (modules(&checked)?, modules(&read(&against)?)?);
        let unread = checked.iter().filter(|(path, _)| modules.iter().all(|(other, _)| other != path));
        findings.extend(
            unread
                .filter(|_| backends.is_empty() || !against.is_empty())
                .map(|(path, _)| Finding::new(path, Details::Device(DeviceProblem::NoReadableModule)).warning()),
        );
        binding::check(&modules, &offered, &mut findings);
    }
    let mut all = findings.into_sorted();
    all.extend(of_host);
    all.sort_by_key(|finding| (finding.severity, finding.code));
    Ok(all)
}

fn modules(files: &[(String, DeviceCode<'_>)]) -> Result<Vec<NamedModule>> {
    let mut modules = Vec::new();
    for (path, code) in files {
        // A fat binary's images for other vendors have libraries of their own.
        for image in code.images.iter().filter(|image| image.model.is_none() || image.target.starts_with("spir")) {
            modules.extend(code.module(image, path)?.map(|module| (path.clone(), module)));
        }
    }
    Ok(modules)
}
