//! What goes wrong on a real machine: killed processes, crowds, bad disks, bad servers, and builds that mean harm.

mod crowds;
mod disks;
mod kills;
mod links;
mod servers;

use crate::harness::{Home, LINUX, sha256};
use crate::server::Server;

const BUILD: &str = "\"$ABISMITH\" build whole -p x86_64-linux-gnu";

/// A recipe that takes every step: it downloads a source and an artifact, unpacks both, builds, and is tested.
/// Any byte that a step loses changes its tarball. The server must be kept.
fn home_with_whole_recipe() -> (Home, Server) {
    let home = Home::with_empty_store();
    home.shell(
        "mkdir -p served top/deep; seq 30000 > top/deep/numbers; echo word > top/word; ln -s word top/link
        tar -czf served/source.tar.gz top; seq 7 40000 > top/deep/numbers; tar -cf served/given.tar top",
    )
    .succeeds();
    let server = Server::of_folder(home.path("served"));
    let pin = |name: &str| {
        let bytes = fs_err::read(home.path(&format!("served/{name}"))).unwrap();
        format!("url = '{}/{name}'\nsha256 = '{}'", server.url, sha256(&bytes))
    };
    let about = "[artifact]\ndescription = 'Numbers'\nversion = '1'\nlicense = 'MIT'";
    home.write("artifacts/given.toml", format!("{about}\n[[target.all.file]]\n{}", pin("given.tar")));
    let script =
        "cat link deep/numbers $prefix/link $prefix/deep/numbers > $prefix/all; cp $(type -P true) $prefix/bin/yes";
    home.recipe(
        "whole",
        &format!(
            "[[source]]\n{}\n[build-dependencies]\ngiven = '*'\n[build]\nscript = '{script}'
            [products]\nexecutables = ['yes']\n[[test]]\nexecutable = 'yes'",
            pin("source.tar.gz")
        ),
    );
    (home, server)
}

/// The hash of the tarball in `dist`, after checking that it is the one that the build names.
#[track_caller]
fn built_hash(home: &Home) -> String {
    let build = home.build("whole", LINUX).built();
    let hash = sha256(&fs_err::read(home.path(build["tarball"].as_str().unwrap())).unwrap());
    assert_eq!((&build["sha256"], &build["tests"]), (&hash.as_str().into(), &"passed".into()));
    assert_eq!(home.manifest(&build)["sha256"], hash);
    hash
}

/// Removes all but the toolchain, which is linked in.
fn forget(home: &Home) {
    home.shell("rm -rf dist cache/{store,builds,audits,tests,work,logs,locks}-v1 cache/trees-v1/{given,whole}-*")
        .succeeds();
}
