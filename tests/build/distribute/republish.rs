//! Publishing a build that a place lists already.

use super::registry::Registry;
use super::statuses;
use crate::harness::{Home, LINUX};
use crate::server::Server;

const RECIPE: &str = "recipes/one/recipe.toml";

fn published() -> Home {
    let home = Home::new();
    home.release("one", "1.0", "echo a > include/a.h; echo b > b", "[outputs]\ndev.files = ['include/**']");
    home.abismith("publish --to place").succeeds();
    home
}

#[test]
fn a_lost_or_damaged_file_is_put_back_and_is_not_called_unchanged() {
    let home = published();
    home.shell("cp -r place whole").succeeds();
    let publish = |flags: &str| home.abismith(&format!("publish --to place --format json {flags}")).succeeds();
    for ending in ["tar.zst", "dev.tar.zst", "json", "cdx.json", "intoto.json"] {
        for (harm, state) in [("rm", "missing"), (": >", "damaged"), ("printf X 1<>", "damaged")] {
            let file = format!("one.v1.0.{LINUX}.{ending}");
            home.shell(&format!("{harm} place/one/{file}")).succeeds();
            assert_eq!(statuses(&publish("--dry-run")), ["new one"]);
            assert_eq!(statuses(&publish("").says(&format!("{file} of place is {state}"))), ["published one"]);
            home.shell("diff -r place whole").succeeds();
        }
    }
    assert_eq!(statuses(&publish("")), ["unchanged one"]);
}

#[test]
fn a_corrected_licence_needs_a_revision_and_a_description_is_noted() {
    let home = published();
    let republish = |old: &str, new: &str| {
        home.edit(RECIPE, old, new).build("one", LINUX).succeeds();
        home.abismith("publish --to place")
    };
    republish("\"MIT\"", "\"Zlib\"").exits(1).says("has the licence MIT").says("revision = 1");
    republish("\"Zlib\"", "\"MIT\"\ndescription = 'new'").succeeds().says("keeps its first description");
    republish("[outputs]", "[products]\nfiles = ['b']\n[outputs]").exits(1).says("other products");

    // The first manifest is gone, so nothing shows that this one says the same.
    home.shell(&format!("rm place/one/one.v1.0.{LINUX}.json")).succeeds();
    home.abismith("publish --to place").exits(1).says("is lost or damaged");
}

#[test]
fn a_build_is_copied_from_a_place_that_must_be_downloaded_from() {
    let home = published();
    let server = Server::of_folder(home.path("place"));
    home.abismith(&format!("publish one --from {} --to copy && diff -r place copy", server.url)).succeeds();
}

#[test]
fn a_letter_release_is_newer_than_the_one_that_it_follows() {
    let home = Home::new();
    for version in ["1.1.1", "1.1.1rc1", "1.1.1w"] {
        home.release("ssl", version, &format!("echo {version} > version"), "");
    }
    home.release("user", "1.0", "", "[dependencies]\nssl = '>=1.1.1'");
    home.abismith("publish --to place && \"$ABISMITH\" install ssl --from place --prefix prefix").succeeds();
    assert_eq!(home.read("prefix/version"), "1.1.1w\n");
    assert_eq!(home.read_json("place/ssl/index.json")["platforms"][LINUX][0]["version"], "1.1.1w");
}

#[test]
fn a_registry_gets_back_a_blob_that_it_has_lost() {
    let (mut home, registry) = (published(), Registry::start());
    let address = registry.admit(&mut home);
    let publish = || home.abismith(&format!("publish --to {address} --format json"));
    publish().succeeds();
    let hash = home.read_json(&format!("dist/one.v1.0.{LINUX}.json"))["sha256"].as_str().unwrap().to_owned();
    let blob = registry.data.path().join(format!("docker/registry/v2/blobs/sha256/{}/{hash}", &hash[..2]));
    fs_err::remove_dir_all(&blob).unwrap();
    assert_eq!(statuses(&publish().succeeds().says("is missing")), ["published one"]);
    home.abismith(&format!("install one --from {address} --prefix prefix")).succeeds();
    fs_err::write(blob.join("data"), "other bytes").unwrap();
    publish().exits(1).says("keeps its damaged copy");
}
