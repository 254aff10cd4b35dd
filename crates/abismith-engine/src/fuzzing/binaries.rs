//! The readers of binaries and device code, and the resolution of what they read.

use std::path::Path;

use abismith_abi::binary::{FileStore, dynamic_strings, has_appended_data};
use abismith_abi::device::{self, Backend, DeviceCode, is_device_file};
use abismith_abi::diagnose::{self, FailedLink, Libraries};
use abismith_abi::implib;
use abismith_abi::inspect::{self, ListedRole};
use abismith_common::Mounts;

use super::folder::FuzzFolder;
use crate::build::package::{DiffOptions, diff};

/// One file in any format, as `inspect --symbols` and the repairs read it.
pub fn binary(data: &[u8]) {
    let store = FileStore::default();
    let Ok(Some(contents)) = store.parse(Path::new("input"), data) else { return };
    inspect::summarise(&contents);
    inspect::symbols(&contents, &[ListedRole::Export, ListedRole::Import, ListedRole::Local], "").for_each(drop);
    dynamic_strings(data);
    has_appended_data(data);
}

/// Device code, alone or embedded in a host binary. The input also serves as the library that defines its builtins.
pub fn device(data: &[u8]) {
    let store = FileStore::default();
    let code = match is_device_file(data) {
        true => DeviceCode::from_device_file("input", data).ok(),
        false => store
            .parse(Path::new("input"), data)
            .ok()
            .flatten()
            .and_then(|it| DeviceCode::from_contents("input", &it).ok()),
    };
    let Some(code) = code else { return };
    device::check_backends(&[("input", &code)], <Backend as clap::ValueEnum>::value_variants(), "input");
    code.images.iter().flat_map(|image| &image.kernels).for_each(|kernel| drop(device::kernel_name(kernel)));
    let mut folder = FuzzFolder::empty();
    let against = vec![folder.add("input", data)];
    let _ = device::check(&folder.files, Libraries { against, ..Libraries::default() }, &[]);
}

/// A sysroot whose first file is checked against the others. Its `command` and `log` are those of a failed link.
pub fn resolve(data: &[u8]) {
    let folder = FuzzFolder::of(data);
    let mut files = Mounts::starting_in("/");
    files.add(folder.path(), "/");
    let is_text = |path: &&Path| path.ends_with("command") || path.ends_with("log") || path.ends_with("ld.so.conf");
    let binaries: Vec<_> = folder.files.iter().filter(|path| !is_text(&path.as_path())).cloned().collect();
    let Some((first, others)) = binaries.split_first() else { return };

    let sysroot = folder.path().join("etc").is_dir().then(|| folder.path().to_owned());
    let against = if sysroot.is_some() { Vec::new() } else { others.to_vec() };
    let libraries = Libraries { against, sysroot, folders: vec![folder.path().into()], ..Libraries::default() };
    let _ = device::check(std::slice::from_ref(first), libraries, &[]);
    for other in others {
        let _ = (diff(first, other, &DiffOptions::default()), implib::from_dll(other));
    }
    if let (Some(command), Some(output)) = (files.text("command", u64::MAX), files.text("log", u64::MAX)) {
        let command = ["cc"].into_iter().chain(command.split_whitespace()).map(str::to_owned).collect();
        diagnose::explain_failed_links([FailedLink { command, files, output, glibc: None }].into_iter());
    }
}

/// A caller, then a library, with their debug files. The library is also compared with itself, which reads all its types.
pub fn types(data: &[u8]) {
    let folder = FuzzFolder::of(data);
    let [caller, library, ..] = &folder.files[..] else { return };
    let libraries = Libraries { against: vec![library.clone()], ..Libraries::default() };
    let _ =
        (diagnose::check(std::slice::from_ref(caller), &libraries), diff(library, library, &DiffOptions::default()));
}
