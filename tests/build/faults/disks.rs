//! Disks that are full, read-only or wrong. Each is a real mount, in a namespace of the test's own.

use super::*;
use crate::harness::Run;

/// The old options are ignored, as they name an ordinary user by an ID that the namespace does not have.
const RESIZE: &str = "--options-mode ignore -o remount,size";

fn in_namespace(home: &Home, script: &str) -> Run {
    home.write("mounted.sh", script).shell("unshare --map-root-user --mount bash -e mounted.sh")
}

#[test]
fn a_full_disk_is_named_and_does_no_lasting_harm() {
    let (home, _server) = home_with_whole_recipe();
    let expected = built_hash(&home);
    // The first line of the error, unless there was room.
    let failure = |folder: &str, kib: usize| {
        forget(&home);
        let script = format!(
            "mkdir -p dist small; mount -t tmpfs none small; cp -a {folder}/. small
            mount --no-mtab --move small {folder}
            mount {RESIZE}=$(($(df --output=used {folder} | tail -n 1) + {kib}))k {folder}
            {BUILD} || echo \"status $?\"
            mount {RESIZE}=50m {folder}
            {BUILD}; \"$ABISMITH\" cache verify; sha256sum dist/*.zst; ls -A dist | wc -l"
        );
        let run = in_namespace(&home, &script).succeeds();
        assert!(run.stdout.contains(&expected) && run.stdout.ends_with("\n2\n"), "{run:?}");
        let run = Some(run).filter(|run| run.stdout.contains("status"))?.says("No space left on device");
        assert!(run.stdout.contains("status 1"), "{run:?}");
        run.stderr.lines().find(|line| line.starts_with("error")).map(str::to_owned)
    };
    let mut failures: Vec<_> = (40..5000).step_by(100).map_while(|kib| failure("cache", kib)).collect();
    failures.extend(failure("dist", 16));
    for step in ["cannot fetch", "cannot unpack", "logs-v1", "cannot write dist"] {
        assert!(failures.iter().any(|failure| failure.contains(step)), "no `{step}` in {failures:#?}");
    }
}

#[test]
fn a_read_only_cache_gives_what_it_has_and_says_why_not_more() {
    let (home, _server) = home_with_whole_recipe();
    let expected = built_hash(&home);
    let read_only = |rest: &str| in_namespace(&home, &format!("mount --bind -o ro cache cache; {rest}"));
    let run = read_only(&format!("rm -r dist; {BUILD}; sha256sum dist/*.zst; \"$ABISMITH\" cache verify")).succeeds();
    assert!(run.stdout.starts_with("cached") && run.stdout.contains(&expected), "{run:?}");
    read_only(&format!("{BUILD} --rebuild")).exits(1).says("Read-only file system").says("ABISMITH_CACHE");
    read_only("\"$ABISMITH\" cache prune").exits(1).says("Read-only file system");
}

#[test]
fn any_damaged_file_of_the_cache_is_made_again() {
    let (home, _server) = home_with_whole_recipe();
    let expected = built_hash(&home);
    for bucket in ["store", "builds", "audits", "tests"] {
        let names = home.list(&format!("cache/{bucket}-v1"));
        assert!(!names.is_empty(), "{bucket}");
        for name in names {
            let path = format!("cache/{bucket}-v1/{name}");
            let whole = fs_err::read(home.path(&path)).unwrap();
            let zeroed = [&whole[..whole.len() / 2], &vec![0; whole.len().div_ceil(2)]].concat();
            for damaged in [&whole[..whole.len() / 2], &zeroed] {
                let needed = if bucket == "store" { "cache/builds-v1 cache/trees-v1/given-*" } else { "" };
                home.write(&path, damaged).shell(&format!("rm -rf dist {needed}")).succeeds();
                assert_eq!(built_hash(&home), expected, "{path}");
            }
        }
    }
}
