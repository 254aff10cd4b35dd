use serde_json::Value;

use super::{copy_ogg_and_vorbis, jobs, list, outline, work};
use crate::harness::{Home, LINUX, Run};
use crate::server::{Server, reply};
use crate::services::{S3, S3_KEY_ID, S3_SECRET, aim_s3_at};

const BASE: &str = "[build]\nscript = 'echo a > $prefix/a; echo b > $prefix/b'\n[outputs.extra]\nfiles = ['b']";
const TOP: &str =
    "[dependencies]\nbase = '*'\n[build]\nscript = 'cat $prefix/a > $prefix/c'\n[[test]]\nsource = 'test.c'";

/// Another machine, with its own checkout and cache. `$SHARED` is the store's folder.
fn machine(store: &Home) -> Home {
    let mut home = Home::new();
    home.recipe("base", BASE).recipe("top", TOP).write("recipes/top/test.c", "int main(void) { return 0; }");
    for name in ["ABISMITH_SHARED_CACHE", "SHARED"] {
        home.set(name, store.path("shared").display());
    }
    home
}

/// Where each build of a run that succeeded came from.
fn origins(run: &Run) -> Vec<&'static str> {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let origin = |build: &Value| match (build["status"].as_str(), build["from_shared_cache"].as_bool()) {
        (Some("cached"), Some(true)) => "shared",
        (Some("cached"), Some(false)) => "local",
        (Some("built"), Some(false)) => "built",
        _ => panic!("{build}"),
    };
    run.builds().iter().map(origin).collect()
}

fn left(home: &Home) -> String {
    outline(&jobs(home, &["--skip-cached", "-p", LINUX]))
}

fn files(home: &Home, folder: &str) -> String {
    home.shell(&format!("cd {folder}; find . -type f | sort | xargs -r sha256sum")).succeeds().stdout
}

#[test]
fn workers_share_libogg_through_s3_and_a_third_builds_nothing() {
    let s3 = S3::start();
    let worker = |may_write: bool| {
        let mut home = Home::new();
        copy_ogg_and_vorbis(&home);
        home.set("ABISMITH_SHARED_CACHE", "s3://bucket/a prefix");
        if may_write {
            s3.admit(&mut home)
        } else {
            s3.show(&mut home)
        }
        home
    };
    let (first, second, third) = (worker(true), worker(true), worker(false));
    let matrix = first.run(&["matrix", "--skip-cached", "-p", LINUX, "--format", "github"]).succeeds().json();
    let [ogg, vorbis] = list(&matrix["stages"]) else { panic!("{matrix}") };
    let (ogg, vorbis) = (&ogg["include"][0]["command"], &vorbis["include"][0]["command"]);
    work(&first, ogg).succeeds().says("Building libogg");
    assert_eq!(left(&third), "libvorbis[]");
    let run = work(&second, vorbis).succeeds().says("Building libvorbis").says("Testing libvorbis");
    assert_eq!(
        Vec::from_iter(run.stderr.lines().map(str::trim).filter(|line| line.contains("libogg 1"))),
        [format!("Fetching libogg 1.3.5 for {LINUX} from the shared cache")]
    );

    // It has no toolchain, and is left with none.
    third.shell("rm cache/*").succeeds();
    let run = third.build("libvorbis", LINUX);
    assert_eq!((origins(&run), &run.builds()[1]["tests"]), (vec!["shared"; 2], &"passed".into()));
    assert!(["store-v1", "trees-v1", "work-v1"].iter().all(|it| !third.path("cache").join(it).exists()), "{run:?}");
    assert_eq!((files(&third, "dist"), &*left(&third)), (files(&second, "dist"), ""));

    // This goes up in parts.
    let large = "[build]\nscript = 'head -c 9M /dev/urandom > $prefix/a'";
    let [sent, taken] = [&first, &third].map(|home| home.recipe("large", large).build("large", LINUX).built());
    assert_eq!(sent["sha256"], taken["sha256"]);

    let mut stranger = machine(&third);
    s3.show(&mut stranger);
    stranger.set("ABISMITH_SHARED_CACHE", "s3://bucket");
    let run = stranger.build("top", LINUX).succeeds().says("the request was not signed");
    assert_eq!(run.stderr.matches("warning: cannot write to the shared cache").count(), 1);
}

#[test]
fn a_job_is_shared_whole_and_only_if_it_succeeds() {
    let store = Home::new();
    let (first, second) = (machine(&store), machine(&store));
    assert_eq!(origins(&first.build("top", LINUX)), ["built", "built"]);
    let before = store.shell("ls -liR shared").stdout;
    assert_eq!(origins(&second.build("top", LINUX)), ["shared", "shared"]);
    assert_eq!(origins(&second.build("top", LINUX)), ["local", "local"]);
    assert_eq!((files(&second, "dist"), second.list("dist").len()), (files(&first, "dist"), 5));
    assert_eq!((store.shell("ls -liR shared").stdout, &*left(&second)), (before, ""));

    let third = machine(&store);
    third.write("recipes/top/test.c", "int main(void) { return 1; }");
    let run = third.build("top", LINUX).exits(1).says("Testing top");
    assert!(!run.stderr.contains("Building"));
    assert_eq!(left(&third), "top[]");
    let run = second.run(&["build", "base", "-p", LINUX, "--rebuild", "--format", "json"]).says("Auditing");
    assert_eq!(origins(&run), ["built"]);
}

#[test]
fn a_reader_adds_nothing_and_a_writer_adds_what_it_had_already() {
    let store = Home::new();
    let mut home = machine(&store);
    home.run(&["build", "base", "-p", LINUX, "--shared-cache-read-only"]).succeeds().says("there is no folder");
    store.shell("mkdir shared").succeeds();
    home.set("ABISMITH_SHARED_CACHE_READ_ONLY", "true");
    assert_eq!((origins(&home.build("top", LINUX)), store.list("shared").len()), (vec!["local", "built"], 0));
    home.set("ABISMITH_SHARED_CACHE_READ_ONLY", "maybe");
    home.build("top", LINUX).exits(2).says("neither true nor false");
    home.set("ABISMITH_SHARED_CACHE_READ_ONLY", "false");
    assert_eq!(origins(&home.build("top", LINUX)), ["local", "local"]);

    let folder = store.path("shared");
    let site = Server::new(move |request| match fs_err::read(folder.join(&request.path[1..])) {
        Ok(bytes) => reply(200, "", &bytes),
        Err(_) => reply(404, "", b""),
    });
    let mut reader = machine(&store);
    reader.set("ABISMITH_SHARED_CACHE", site.url.replace("://", "://me:password@"));
    let offline = reader.run(&["build", "base", "-p", LINUX, "--offline", "--format", "json"]).says("not used offline");
    assert_eq!((origins(&offline), offline.stderr.contains("password")), (vec!["built"], false));
    assert_eq!(origins(&reader.build("top", LINUX)), ["local", "shared"]);
}

#[test]
fn damage_is_a_warning_and_is_mended() {
    let store = Home::new();
    let build = || machine(&store).build("base", LINUX);
    let sha256 = build().built()["sha256"].clone();
    for (damage, origin) in [
        ("truncate -s 9 tarballs/*", "built"),
        ("rm \"$(ls tarballs/* | head -1)\"", "built"),
        ("sed -i 's/\"size\":/&1/' builds/*", "built"),
        ("cp jobs/* builds/*", "built"),
        ("truncate -s 0 jobs/*", "shared"),
    ] {
        store.shell(&format!("cd shared/cache-v1; {damage}")).succeeds();
        let run = build().says("the shared cache, so it is made again");
        assert_eq!((origins(&run), &run.builds()[0]["sha256"]), (vec![origin], &sha256), "{damage}");
        let again = build();
        assert_eq!(origins(&again), ["shared"], "{damage}");
        assert!(!again.stderr.contains("warning") && !again.stderr.contains("Auditing"), "{damage}: {}", again.stderr);
    }
    let home = machine(&store);
    assert_eq!(left(&home), "top[]");
    store.shell("rm shared/cache-v1/tarballs/*").succeeds();
    assert_eq!(left(&home), "base[] top[base]");
}

#[test]
fn writers_that_race_with_different_bytes_leave_one_whole_build() {
    let store = Home::new();
    let machines = [(); 4].map(|()| machine(&store));
    for home in &machines {
        home.recipe("base", "[build]\nscript = 'sleep 1; date +%N > $prefix/a'");
    }
    let [writers @ .., reader] = &machines;
    // Tests share their locks, which would make the writers take turns. With the toolchain there, they need none.
    reader.recipe("warm", "[build]\nscript = ''").build("warm", LINUX).succeeds();
    let racing =
        format!("mv cache/locks-v1 .; \"$ABISMITH\" build base -p {LINUX}; rm -r cache/locks-v1; mv locks-v1 cache");
    let mut runs = std::thread::scope(|scope| {
        let threads = writers.each_ref().map(|home| scope.spawn(|| home.shell(&racing).succeeds()));
        Vec::from(threads.map(|thread| thread.join().unwrap()))
    });
    runs.extend(writers.iter().map(|home| home.build("top", LINUX).succeeds()));
    let run = reader.build("top", LINUX);
    assert_eq!(origins(&run), ["shared", "shared"]);
    assert!(runs.iter().chain([&run]).all(|run| !run.stderr.contains("warning")));
    assert_eq!(reader.packed_file(&run.builds()[0], "a"), reader.packed_file(&run.builds()[1], "c"));
}

#[test]
fn a_dead_store_is_one_warning_and_no_credential_shows_anywhere() {
    let token = "test-session-token";
    let silent = Server::new(|_| Vec::new());
    let telling = Server::new(|request| {
        let sent = [request.header("authorization"), request.header("x-amz-security-token")];
        reply(403, "", format!("<Error><Code>AccessDenied</Code>{sent:?}</Error>").as_bytes())
    });
    for server in [silent, telling] {
        let mut home = machine(&Home::new());
        aim_s3_at(&mut home, &server.url);
        home.recipe("base", "[build]\nscript = 'env; cat /proc/1/environ || :; touch $prefix/a'");
        let secrets = [("ACCESS_KEY_ID", S3_KEY_ID), ("SECRET_ACCESS_KEY", S3_SECRET), ("SESSION_TOKEN", token)];
        secrets.iter().for_each(|(name, value)| home.set(&format!("AWS_{name}"), value));
        home.set("ABISMITH_SHARED_CACHE", "s3://bucket");
        let run = home.run(&["build", "top", "-p", LINUX, "-v", "--results", "results", "--format", "json"]);
        assert_eq!(origins(&run), ["built", "built"]);
        assert_eq!(run.stderr.matches("warning: cannot read the shared cache").count(), 1, "{}", run.stderr);
        let written = home.shell("cat dist/*.json cache/logs-v1/* results/*.json").succeeds().stdout;
        let doctor = home.run(&["doctor"]).exits(1).stdout;
        assert!(written.contains("PREFIX=") && doctor.contains("failed  shared"), "{doctor}");
        let all = [written, doctor, run.stderr].concat();
        assert!(secrets.iter().all(|(_, value)| !all.contains(value)), "{all}");
        assert_eq!(left(&home), "base[] top[base]");
    }
}

#[test]
fn with_a_trusted_key_only_signed_records_are_taken() {
    let store = Home::new();
    store.keys("ours theirs");
    let build = |flags: &str| {
        let mut home = machine(&store);
        home.set("KEYS", store.path("").display());
        home.abismith(&format!("build base -p {LINUX} --format json {flags}"))
    };
    let (trusting, signing) = ("--trusted-key \"$KEYS/ours.pub\"", "--sign-key \"$KEYS/ours.key\"");
    assert_eq!(origins(&build("")), ["built"]);
    let unsigned = files(&store, "shared");
    assert_eq!(origins(&build(trusting).says("signed by no trusted key")), ["built"]);
    assert_eq!(files(&store, "shared"), unsigned);
    // A signer takes nothing unsigned, or it would vouch for that.
    assert_eq!(origins(&build("--sign-key \"$KEYS/theirs.key\"")), ["built"]);
    assert_eq!(origins(&build(trusting)), ["built"]);
    assert_eq!(origins(&build(signing)), ["built"]);
    assert_eq!([origins(&build(trusting).never_says("warning")), origins(&build(""))], [["shared"]; 2]);
    let check = "for record in shared/cache-v1/{builds,jobs}/*; do
        for signature in shared/cache-v1/signatures/$(sha256sum < $record | cut -c-64).*; do
            minisign -Vq -p ours.pub -m $record -x $signature && echo valid || true
        done
    done";
    assert_eq!(store.shell(check).succeeds().stdout, "valid\nvalid\n");
    store.shell("cd shared/cache-v1/signatures; for file in *; do minisign -S -s ../../../ours.key -m /dev/null -x $file; done").succeeds();
    assert_eq!(origins(&build(trusting)), ["built"]);
}

#[test]
fn a_signing_key_among_the_sources_stays_out_of_the_sandbox() {
    let mut home = Home::new();
    home.recipe("own", "[[source]]\npath = '.'\n[build]\nscript = 'ls > $prefix/seen; env >> $prefix/seen'");
    home.keys("recipes/own/ours recipes/own/other").shell("mv recipes/own/ours.key recipes/own/ours-secret").succeeds();
    home.set("ABISMITH_SHARED_CACHE", "shared");
    home.set("ABISMITH_SHARED_CACHE_SIGN_KEY", "recipes/own/ours-secret");
    home.set("ABISMITH_SIGN_KEY_PASSWORD", "hush");
    let seen = home.packed_file(&home.build("own", LINUX).built(), "seen");
    assert!(
        seen.contains("ours.pub") && ["ours-secret", "other.key", "hush"].iter().all(|it| !seen.contains(it)),
        "{seen}"
    );
    assert_eq!(left(&home), "");
    home.abismith(&format!("build own -p {LINUX} --sign-key /usr/bin/env")).exits(2).says("tests could read");
}
