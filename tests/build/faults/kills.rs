//! A process that is killed leaves nothing that the next one takes for whole.

use super::*;
use crate::harness::{fixture, tests_all};

/// The default run tries about this many of the points, and `tests/run --all` every one.
const POINTS: usize = 25;

/// Kills `command` at each point in turn. `reset` comes before each run, and `recover` after each death.
fn kill_everywhere(home: &Home, command: &str, reset: impl Fn(), recover: impl Fn(usize)) {
    home.shell(&format!("gcc -shared -fPIC '{}' -o dies.so", fixture("faults/dies.c"))).succeeds();
    let run = |at: usize| {
        reset();
        home.shell(&format!("DIE_AT={at} DIE_COUNT=count LD_PRELOAD=./dies.so exec {command}"))
    };
    run(0).succeeds();
    let count: usize = home.read("count").parse().unwrap();
    let step = if tests_all() { 1 } else { count.div_ceil(POINTS) };
    // A download comes in a varying number of pieces, so the last points may never be reached.
    let deaths = (1..=count).step_by(step).filter(|at| run(*at).code.is_none()).map(recover).count();
    assert!(deaths * step > count * 3 / 4, "{deaths} deaths in {count} points of {command}");
}

#[test]
fn a_build_that_is_killed_anywhere_gives_the_same_bytes_next_time() {
    let (home, _server) = home_with_whole_recipe();
    let (expected, files) = (built_hash(&home), home.list("dist"));
    let recover = |at| {
        home.run(&["cache", "verify"]).succeeds();
        let tarball = fs_err::read(home.path("dist").join(&files[1]));
        assert!(tarball.is_err() || sha256(&tarball.unwrap()) == expected, "point {at}");
        assert_eq!((built_hash(&home), &home.list("dist")), (expected.clone(), &files), "point {at}");
    };
    kill_everywhere(&home, BUILD, || forget(&home), recover);
}

#[test]
fn a_signal_ends_everything_in_the_sandbox() {
    let home = Home::with_empty_store();
    // The children ignore what they can. Each holds a file open for as long as it lives.
    let script = "trap '' INT TERM HUP; exec 9< held; (sleep 600 &); touch started; sleep 600";
    home.recipe("slow", &format!("[build]\nscript = '''touch held; {script}'''"));
    for signal in ["INT", "TERM", "KILL"] {
        home.shell(&format!(
            "rm -rf cache/work-v1; set -m; \"$ABISMITH\" build slow -p {LINUX} & build=$!
            until ls cache/work-v1/*/srcdir/started; do kill -0 $build; sleep 0.05; done
            held=$(echo cache/work-v1/*/srcdir/held)
            holders() {{ find /proc/[0-9]*/fd/9 -follow -maxdepth 0 -samefile \"$held\" 2>/dev/null | wc -l; }}
            (($(holders) >= 2))
            kill -{signal} $build; wait $build && exit 1
            for _ in {{1..600}}; do (($(holders))) || exit 0; sleep 0.05; done; exit 1"
        ))
        .succeeds();
    }
    assert!(home.list("dist").is_empty());
}

#[test]
fn a_publication_that_is_killed_anywhere_is_finished_by_the_next() {
    let (home, _server) = home_with_whole_recipe();
    built_hash(&home);
    let publish = "\"$ABISMITH\" publish --to site";
    let published = || home.shell(&format!("{publish} >&2; cd site; sha256sum */*")).succeeds().stdout;
    let expected = published();
    let recover = |at| {
        // A reader gets all of it, or is told that there is none.
        let run = home.shell(
            "\"$ABISMITH\" install whole --from site --prefix prefix && cmp prefix/all <(tar -xOf dist/*.zst all)",
        );
        assert_eq!(run.code == Some(0), home.path("site/whole/index.json").exists(), "point {at}: {run:?}");
        assert_eq!(published(), expected, "point {at}");
    };
    kill_everywhere(&home, publish, || drop(home.shell("rm -rf site prefix").succeeds()), recover);
}
