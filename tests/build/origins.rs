//! A hash stands for a file only at the addresses that gave it.

use crate::harness::{Home, LINUX, Run, sha256};
use crate::server::{Server, reply};

const RECIPE: &str = "recipes/data/recipe.toml";

/// Has `/N/data.txt` for each release, and the first again under `/mirror`.
fn server() -> Server {
    Server::new(|request| match &*request.path {
        "/1.0/data.txt" | "/mirror/data.txt" | "/data-1.0.zip" => reply(200, "", b"first"),
        "/1.1/data.txt" | "/data-1.1.zip" => reply(200, "", b"second"),
        _ => reply(404, "", b""),
    })
}

fn built_at_first_release(server: &Server) -> Home {
    let home = Home::with_empty_store();
    let source = format!("[[source]]\nurl = '{}/1.0/data.txt'\nsha256 = '{}'", server.url, sha256(b"first"));
    home.recipe("data", &format!("{source}\n[build]\nscript = 'cat data* > $prefix/seen'"));
    home.build("data", LINUX).succeeds();
    home
}

fn build(home: &Home, flags: &str) -> Run {
    home.abismith(&format!("build data -p {LINUX} --format json {flags}"))
}

#[test]
fn a_new_address_with_the_old_hash_is_refused_until_it_is_pinned_again() {
    let server = server();
    let home = built_at_first_release(&server);
    // The file's name is the same, so the build is cached too.
    home.edit(RECIPE, "/1.0/", "/1.1/");
    build(&home, "").exits(1).says("wrong SHA-256").says(&format!("is that of {}/1.0/data.txt", server.url));
    home.edit(RECIPE, "\"1.0\"", "\"1.1\"");
    build(&home, "").exits(1).says(&sha256(b"second"));
    build(&home, "--offline").exits(1).says("/1.0/data.txt").says("--offline");
    home.abismith(&format!("fetch data -p {LINUX}")).exits(1).says("wrong SHA-256");
    assert_eq!(home.abismith("lock --check --format json").exits(1).json()["locks"][0]["status"], "stale");
    home.abismith("lock").exits(1).says("lock --update");
    assert!(home.read(RECIPE).contains(&sha256(b"first")));

    home.abismith("lock --update data && \"$ABISMITH\" lock --check").succeeds();
    assert_eq!(home.packed_file(&build(&home, "--offline").built(), "seen"), "second");
}

#[test]
fn a_file_that_has_moved_is_fetched_once_more_or_supplied() {
    let server = server();
    let home = built_at_first_release(&server);
    home.edit(RECIPE, "/1.0/", "/mirror/");
    for flags in ["", "--rebuild", "--offline --rebuild"] {
        build(&home, flags).succeeds();
    }
    assert_eq!(server.requests().len(), 2);

    home.edit(RECIPE, "/mirror/", "/gone/").write("carried/any name", "first");
    build(&home, "").exits(1).says("404");
    build(&home, "--offline --sources-dir carried").succeeds().says("taken from --sources-dir");
    build(&home, "--offline --rebuild").succeeds();
    // The folder may only have held the last version, so that does not speak for the address.
    build(&home, "").exits(1).says("404");
    home.write("carried/data.txt", "second");
    build(&home, "--sources-dir carried").exits(1).says("carried/data.txt has another SHA-256");
}

#[test]
fn a_store_with_no_record_works_offline_and_is_checked_online() {
    let server = server();
    let home = built_at_first_release(&server);
    home.shell("rm -r cache/origins-v1").succeeds();
    build(&home, "--offline --rebuild").succeeds().says("by its hash alone");
    home.edit(RECIPE, "/1.0/", "/gone/");
    build(&home, "--rebuild").succeeds().says("by its hash alone");
    home.edit(RECIPE, "/gone/", "/1.1/").edit(RECIPE, "\"1.0\"", "\"1.1\"");
    build(&home, "").exits(1).says("wrong SHA-256");
    build(&home, "--offline").exits(1).says("a file that was stored earlier");
    home.shell("rm -r cache/origins-v1; \"$ABISMITH\" lock --update").succeeds();
    assert_eq!(home.packed_file(&build(&home, "").built(), "seen"), "second");
}

#[test]
fn two_recipes_of_one_command_cannot_lend_each_other_a_hash() {
    let home = built_at_first_release(&server());
    let copied = home.read(RECIPE).replace("\"data\"", "\"copy\"").replace("/1.0/", "/1.1/");
    home.write("recipes/copy/recipe.toml", copied);
    let builds = home.abismith(&format!("build data copy -p {LINUX} --rebuild --format json")).exits(1).builds();
    assert_eq!([&builds[0]["status"], &builds[1]["status"]], ["built", "failed"]);
}

#[test]
fn an_artifact_is_held_to_its_address_too() {
    let (server, home) = (server(), Home::with_empty_store());
    let file = format!("[[target.all.file]]\nurl = '{}/1.0/data.txt'\nsha256 = '{}'", server.url, sha256(b"first"));
    home.write("artifacts/blob.toml", format!("[artifact]\nversion = '1.0'\nlicense = 'MIT'\n{file}"));
    home.recipe("data", "[build-dependencies]\nblob = '*'\n[build]\nscript = 'cat $prefix/data.txt > $prefix/seen'");
    build(&home, "").succeeds();
    home.edit("artifacts/blob.toml", "'1.0'", "'1.1'").edit("artifacts/blob.toml", "/1.0/", "/1.1/");
    build(&home, "").exits(1).says("wrong SHA-256");
}

#[test]
fn an_address_that_an_update_missed_does_not_give_the_old_source() {
    let (server, mut home) = (server(), Home::with_empty_store());
    home.set("ABISMITH_DEBIAN_MIRROR", &server.url);
    let hash = format!("sha256 = '{}'", sha256(b"first"));
    let source = format!("url = '{}/data-1.0.zip'\ndebian = 'data-1.0.zip'\n{hash}", server.url);
    home.recipe("data", &format!("[[source]]\n{source}\n[build]\nscript = 'cat data* > $prefix/seen'"));
    build(&home, "").succeeds().never_says("is not used");

    home.edit(RECIPE, "\"1.0\"", "\"1.0.1\"")
        .abismith("lint data")
        .says("data-1.0.zip is named for a release before 1.0.1");
    home.edit(RECIPE, "\"1.0.1\"", "\"1.1\"").edit(RECIPE, "/data-1.0", "/data-1.1");
    home.abismith("lint data").says("data-1.0.zip is named for a release before 1.1");
    build(&home, "").exits(1).says("is not used").says("data-1.1.zip has the wrong SHA-256");
    home.edit(RECIPE, &hash, "").abismith("lock").succeeds();
    assert_eq!(home.packed_file(&build(&home, "").built(), "seen"), "second");
}

#[test]
fn an_address_with_other_bytes_is_not_passed_over_in_silence() {
    let (server, home) = (server(), Home::with_empty_store());
    let source =
        format!("url = ['{0}/1.1/data.txt', '{0}/1.0/data.txt']\nsha256 = '{1}'", server.url, sha256(b"first"));
    home.recipe("data", &format!("[[source]]\n{source}\n[build]\nscript = ''"));
    build(&home, "").succeeds().says("/1.1/data.txt has another SHA-256");
}
