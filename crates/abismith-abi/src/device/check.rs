//! The device side of `check`. Host files are passed on to the link and load checks.

use std::path::PathBuf;

use abismith_common::Result;

use super::binding::{self, NamedModule};
use super::image::DeviceCode;
use super::{Backend, check_backends, is_device_file};
use crate::binary::{FileStore, is_bitcode};
use crate::diagnose::details::Details;
use crate::diagnose::details::DeviceProblem;
use crate::diagnose::{self, Diagnosis, Finding, Findings, Libraries, Unexamined};

pub fn check(files: &[PathBuf], mut libraries: Libraries, backends: &[Backend]) -> Result<Diagnosis> {
    let store = FileStore::default();
    // An unreadable file counts as a host file, so that the host check reports what is wrong with it.
    let file_is = |path: &PathBuf, kind: fn(&[u8]) -> bool| store.map(path).is_ok_and(kind);
    let has_device_files = files.iter().chain(&libraries.against).any(|path| file_is(path, is_device_file));
    // A CPU's kernel library may look like any LTO object, so bitcode counts as device code only if some input is
    // clearly a device file.
    let is_host_file =
        |path: &PathBuf| !(has_device_files && (file_is(path, is_bitcode) || file_is(path, is_device_file)));
    let host_files: Vec<_> = files.iter().filter(|path| is_host_file(path)).cloned().collect();
    let against = libraries.against.clone();
    libraries.against.retain(is_host_file);

    let mut findings = Findings::default();
    // A check of backends or device libraries skips the host check, unless host libraries are given too.
    let names_host_libraries =
        !libraries.against.is_empty() || !libraries.folders.is_empty() || libraries.sysroot.is_some();
    let host = if host_files.is_empty() || (has_device_files || !backends.is_empty()) && !names_host_libraries {
        let mut skipped = Findings::default();
        skipped.unexamined.extend((!host_files.is_empty()).then_some(Unexamined::HostCode));
        skipped.into_diagnosis()
    } else {
        diagnose::check(&host_files, &libraries)?.into_diagnosis()
    };
    if !has_device_files && backends.is_empty() {
        return Ok(host);
    }

    let read_one = |path: &PathBuf| {
        let label = path.display().to_string();
        let code = match is_host_file(path) {
            true => DeviceCode::read(&store, path)?,
            false => DeviceCode::from_device_file(&label, store.map(path)?)?,
        };
        Ok((label, code))
    };
    let read = |paths: &[PathBuf]| paths.iter().map(read_one).collect::<Result<Vec<_>>>();
    let checked = read(files)?;
    if !backends.is_empty() {
        let files: Vec<_> = checked.iter().map(|(path, code)| (&**path, code)).collect();
        let inputs_label = if let [(only, _)] = files[..] { only } else { "the input" };
        findings.extend(check_backends(&files, backends, inputs_label));
    }
    if has_device_files {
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
    all.extend(host.findings);
    all.sort_by_key(|finding| (finding.severity, finding.code));
    Ok(Diagnosis { findings: all, ..host })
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
