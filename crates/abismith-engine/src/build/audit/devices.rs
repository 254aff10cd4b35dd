//! Checks that device code is registered, exists for each target and backend, and defines what its recipe declares.

use std::collections::HashSet;
use std::path::Path;

use abismith_abi::binary::FileStore;
use abismith_abi::device::{DeviceCode, Model, State, check_backends, library_files};
use abismith_abi::diagnose::{Code, Evidence, Finding};
use abismith_abi::symbol::CxxName;
use abismith_common::{Error, Result};

use super::Rules;
use super::package::AuditedPackage;
use crate::util::files::Node;

const WHOLE_PACKAGE: &str = "the package";

pub(super) fn check(package: &AuditedPackage<'_>, folder: &Path, rules: &Rules) -> Vec<Finding> {
    let (store, mut findings, mut files) = (FileStore::default(), Vec::new(), Vec::new());
    let hosts = package.binaries.iter().map(|file| (&file.path, DeviceCode::from_contents(&file.path, &file.contents)));
    let read = |path: &String| DeviceCode::from_device_file(path, store.map(&folder.join(path))?);
    for (path, code) in hosts.chain(package.device_files.iter().map(|path| (path, read(path)))) {
        match code {
            Ok(code) => files.extend((!code.is_empty()).then_some((&**path, code))),
            // Only a warning, as vendors change these formats and the host code may still be valid.
            Err(error) => findings.push(Finding::build_error(Code::NotInspected, path, error.message).warning()),
        }
    }
    let unread: Vec<String> = findings.iter().map(|finding| finding.file.clone()).collect();
    let listed: Vec<_> = files.iter().map(|(path, code)| (*path, code)).collect();
    let mut backend_findings = check_backends(&listed, &rules.devices.backends, WHOLE_PACKAGE);
    backend_findings
        .iter_mut()
        .filter(|finding| finding.file == WHOLE_PACKAGE)
        .for_each(|finding| finding.file = ".".to_owned());
    findings.extend(backend_findings);
    findings.extend(missing_targets(&listed, rules));

    for (library, exports) in &rules.devices.libraries {
        // A file that does not exist is reported as a missing product instead.
        for path in
            library_files(library).iter().filter(|path| matches!(package.tree.0.get(*path), Some(Node::File { .. })))
        {
            let code = listed.iter().find(|(other, _)| other == path).map(|(_, code)| *code);
            let not_inspected = |error: Error| Some(Finding::build_error(Code::NotInspected, path, error.message));
            findings.extend(missing_exports(path, code, exports).unwrap_or_else(not_inspected));
        }
    }
    // What seems to be missing may be in a file that could not be read.
    let is_in_doubt = |finding: &Finding| match finding.code {
        Code::NotInspected => false,
        _ => unread.contains(&finding.file) || finding.file == "." && !unread.is_empty(),
    };
    findings.retain(|finding| !is_in_doubt(finding));
    findings
}

fn missing_targets(files: &[(&str, &DeviceCode<'_>)], rules: &Rules) -> Vec<Finding> {
    let targets = &rules.devices.targets;
    let finding = |path: &str, subject: &str, lacking: Vec<String>| {
        let message = format!("{subject} has no image for {}, which [build.sycl] lists", lacking.join(", "));
        Finding::build_error(Code::DeviceImageMissing, path, message)
    };
    let is_sycl = |code: &DeviceCode<'_>| {
        code.images.iter().any(|image| image.model == Some(Model::Sycl) && image.state != State::Unregistered)
    };
    if !targets.is_empty() && files.iter().all(|(_, code)| !is_sycl(code) && code.unregistered_kernels.is_empty()) {
        let advice = "compile its kernels with $CXX, or if it has none, remove [build.sycl]";
        return vec![finding(".", WHOLE_PACKAGE, targets.iter().map(ToString::to_string).collect()).help(advice)];
    }
    let check_file = |(path, code): &(&str, &DeviceCode<'_>)| {
        let lacking = targets.iter().filter(|target| !code.images.iter().any(|image| target.is_target_of(image)));
        let lacking: Vec<_> = lacking.map(ToString::to_string).collect();
        (!lacking.is_empty()).then(|| finding(path, path, lacking).help("compile and link it with $CXX"))
    };
    files.iter().filter(|(_, code)| is_sycl(code)).filter_map(check_file).collect()
}

fn missing_exports(path: &str, code: Option<&DeviceCode<'_>>, exports: &[String]) -> Result<Option<Finding>> {
    let mut defined: Vec<(String, HashSet<String>)> = Vec::new();
    for (code, image) in code.iter().flat_map(|code| code.images.iter().map(move |image| (code, image))) {
        let module = code.module(image, path)?;
        let symbols = module.iter().flat_map(|module| module.exported_names());
        let qualified = |symbol| CxxName::parse(symbol).map(|name| name.path.to_string());
        defined.push((
            image.full_target(),
            symbols.flat_map(|it| qualified(it).into_iter().chain([it.to_owned()])).collect(),
        ));
    }
    let evidence = exports.iter().filter_map(|export| {
        let lacking: Vec<_> =
            defined.iter().filter(|(_, names)| !names.contains(export)).map(|(target, _)| &**target).collect();
        let difference = (!lacking.is_empty()).then(|| format!("not defined for: {}", lacking.join(", ")));
        (defined.is_empty() || difference.is_some()).then(|| Evidence::unresolved(export, "the recipe", difference))
    });
    let finding =
        Finding::build_error(Code::DeviceExportMissing, path, format!("{path} lacks exports that its recipe declares"))
            .with_evidence(evidence)
            .help("mark each SYCL_EXTERNAL, and list its file in the library's `sources`");
    Ok(Some(finding).filter(|finding| !finding.symbols.is_empty()))
}
