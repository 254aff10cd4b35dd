//! A place that has filled up over time, with packages built against several releases of one library.

use super::registry::{PASSWORD, Registry};
use super::statuses;
use crate::harness::Home;
use crate::server::{Server, reply};

/// `old` and `pinned` were built against lib 1.0, and `new` against 2.0.
fn home_with_history() -> Home {
    let home = Home::new();
    for (version, users) in [("1.0", &[("old", ">=1"), ("pinned", "==1.0")][..]), ("2.0", &[("new", ">=1")])] {
        home.release(
            "lib",
            version,
            &format!("echo -n {version} > version; touch extra"),
            "[outputs]\nmore.files = ['extra']",
        );
        for (name, constraint) in users {
            home.release(name, "1.0", &format!("touch {name}"), &format!("[dependencies]\nlib = '{constraint}'"));
        }
    }
    home
}

#[test]
fn no_package_gets_an_older_library_than_it_was_built_against_unless_that_is_named() {
    let home = home_with_history();
    for (names, prefix) in [("old new", "a"), ("new old", "b")] {
        home.abismith(&format!("install {names} --prefix {prefix}")).succeeds();
        assert_eq!(home.read(format!("{prefix}/version")), "2.0");
    }
    home.abismith("install pinned --prefix a").exits(1).says("new was built against lib 2.0").says("lib@1.0");
    home.abismith("install pinned lib@1.0 --prefix a").succeeds();
    assert_eq!(home.read("a/version"), "1.0");

    home.abismith("install new --outputs none --prefix b").succeeds();
    assert!(home.path("b/extra").exists());

    for (names, user, bound) in [("old new", "new", "2.0.0"), ("pinned", "pinned", "=1.0.0")] {
        home.abismith(&format!("export julia {names} --out julia --url https://files.example")).succeeds();
        assert!(home.read(format!("julia/{user}_jll/Project.toml")).contains(&format!("lib_jll = \"{bound}\"")));
    }
}

#[test]
fn an_upgrade_loses_no_file() {
    let home = Home::new();
    home.release("x", "1.0", "echo x > both; mkdir doc; echo text > doc/page; touch c:d", "");
    home.release("y", "1.0", "echo y > both", "");
    home.shell("mkdir -p p/share; ln -s share p/doc; \"$ABISMITH\" install x y --overwrite --prefix p").succeeds();
    home.release("x", "2.0", "mkdir -p share; echo text > share/page", "");
    home.abismith("install x --prefix p; \"$ABISMITH\" install y --prefix p").succeeds();
    assert_eq!([home.read("p/both"), home.read("p/share/page")], ["y\n", "text\n"]);
}

#[test]
fn what_is_published_stays_usable() {
    let home = home_with_history();
    home.abismith("publish --to site").succeeds();
    home.edit("site/lib/index.json", "\"platforms\": {", "\"platforms\": { \"future64-linux-gnu\": [],");
    home.abismith("install new --from site --prefix p").succeeds();
    for out in ["site/new", "dist"] {
        home.abismith(&format!("verify new --from site --out {out}")).exits(2).says("--out");
    }
    home.abismith("verify dist/lib.v2.0.*.more.tar.zst").succeeds();

    home.release("new", "1.0", "touch new", "");
    home.abismith("publish new --to site").exits(1).says("has other dependencies").says("revision = 1");
    home.abismith("publish --to s3:/bucket").exits(2).says("two slashes");
}

#[test]
fn a_registry_may_delete_an_old_build() {
    let (registry, mut home) = (Registry::start(), Home::new());
    let place = registry.admit(&mut home);
    let publish = || statuses(&home.abismith(&format!("publish --to {place} --format json")).succeeds());
    home.release("one", "1.0", "touch a", "");
    publish();
    let digest = registry.get(&home, "one/manifests/index")["manifests"][0]["digest"].clone();
    home.shell(&format!(
        "curl -qsf -u tester:{PASSWORD} -X DELETE http://{}/v2/team/one/manifests/{digest}",
        registry.host
    ))
    .succeeds();
    home.release("one", "2.0", "touch b", "");
    assert_eq!(publish(), ["published one"; 2]);
}

#[test]
fn credentials_are_neither_printed_nor_published() {
    let mut home = Home::new();
    home.release("one", "1.0", "touch a", "");
    home.set("ABISMITH_OCI_USERNAME", "me");
    home.set("ABISMITH_OCI_PASSWORD", "hunter2");
    let proxy =
        Server::new(|request| reply(if request.path == "/v2/" { 200 } else { 502 }, "", b"no way for me:hunter2"));
    for (arguments, expected) in [
        (format!("publish --to oci+{}/team", proxy.url), "502"),
        ("publish --to site --builder-id https://me:hunter2@ci.example".to_owned(), "--builder-id"),
        (format!("install one --prefix p --from '{}/?signature=hunter2'", proxy.url), "query"),
    ] {
        let run = home.abismith(&arguments).says(expected);
        assert!(run.code != Some(0) && !format!("{run:?}").contains("hunter2"), "{run:?}");
    }
}
