//! `abismith update`

use crate::harness::{Home, LINUX, sha256};
use crate::server::{Server, reply};

const RECIPE: &str = "recipes/one/recipe.toml";

/// Serves tarballs of three releases, whose `version` file says which each is.
fn site(home: &Home) -> Server {
    home.shell(
        "for version in 1.2.0 1.3.1 1.4.0; do
            mkdir -p one-$version site/${version%.*}; echo $version > one-$version/version
            tar -czf site/${version%.*}/one_${version//./_}.tar.gz one-$version
        done; echo terms > site/LICENSE",
    )
    .succeeds();
    Server::of_folder(home.path("site"))
}

fn hash_of(home: &Home, path: &str) -> String {
    sha256(&fs_err::read(home.path(path)).unwrap())
}

#[test]
fn the_version_addresses_and_hashes_change_and_nothing_else_does() {
    let home = Home::with_empty_store();
    let url = site(&home).url;
    let recipe = |version: &str, revision: u32, file: &str| {
        let (hash, license) = (hash_of(&home, &format!("site/{file}")), hash_of(&home, "site/LICENSE"));
        format!(
            "# Was 1.2.0 at first.
[package]
name = 'one'
version   = '{version}'  # upstream's
revision = {revision}
license = 'MIT'
license-files = ['LICENSE']

[[source]]
url = [
    '{url}/gone/{file}',  # often down
    \"{url}/{file}\",
]
sha256 = \"{hash}\" # é

[[source]]
url = '{url}/LICENSE'
sha256 = '{license}'

[build]
script = 'cp version $prefix  # unlike 1.2.0'

[target.windows]
source = [{{ url = '{url}/{file}', sha256 = '{hash}' }}]
"
        )
    };
    let (old, new) = (recipe("1.2.0", 2, "1.2/one_1_2_0.tar.gz"), recipe("1.3.1", 0, "1.3/one_1_3_1.tar.gz"));
    let as_windows_saves = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    home.write(RECIPE, as_windows_saves(&old)).abismith("update one 1.3.1").succeeds();
    assert_eq!(home.read(RECIPE), as_windows_saves(&new));

    let preview = home.write(RECIPE, &old).abismith("update one 1.3.1 --dry-run --format json").succeeds().json();
    assert_eq!(preview["changes"][0], serde_json::json!({ "key": "version", "old": "1.2.0", "new": "1.3.1" }));
    assert_eq!(home.read(RECIPE), old);
    home.abismith("update one 1.3.1").succeeds().says("is left as it is").says("this line still has 1.2.0");
    assert_eq!(home.read(RECIPE), new);
    let build = home.abismith(&format!("build one -p {LINUX} --offline --sources-dir site --format json")).built();
    assert_eq!(home.packed_file(&build, "version"), "1.3.1\n");
}

#[test]
fn an_update_that_would_keep_the_old_source_changes_nothing() {
    let home = Home::with_empty_store();
    let (good, old) = (site(&home), fs_err::read(home.path("site/1.2/one_1_2_0.tar.gz")).unwrap());
    let hash = sha256(&old);
    let (latest, page) = (Server::new(move |_| reply(200, "", &old)), Server::new(|_| reply(200, "", b"<html>")));
    for (url, version, status, cause) in [
        (format!("{}/1.2/one_1_2_0.tar.gz", good.url), "9.9.9", 1, "404"),
        (format!("{}/1.2/one_1_2_0.tar.gz", good.url), "1.2.0", 2, "at 1.2.0 already"),
        (format!("{}/1.2/one_1_2_0.tar.gz", good.url), "1 3", 2, "not a valid version"),
        (format!("{}/1.2/latest.tar.gz", good.url), "1.3.1", 2, "does not show where to find 1.3.1"),
        (format!("{}/one-1.2.0.tar.gz", latest.url), "1.3.1", 1, "the very file"),
        (format!("{}/one-1.2.0.tar.gz", page.url), "1.3.1", 1, "is not an archive"),
    ] {
        home.recipe("one", &format!("[[source]]\nurl = '{url}'\nsha256 = '{hash}'\n[build]\nscript = ''"));
        let before = home.edit(RECIPE, "\"1.0\"", "\"1.2.0\"").read(RECIPE);
        home.run(&["update", "one", version]).exits(status).says(cause);
        assert_eq!(home.read(RECIPE), before);
    }
    let sources = format!("[[source]]\nurl = '{0}/latest.zip'\n[[source]]\nurl = '{0}/docs-1.0.zip'", good.url);
    home.recipe("one", &sources).abismith("update one 1.1").exits(2).says("the first source");
    home.recipe("one", &format!("[[source]]\nurl = '{}/one.zip'", page.url))
        .abismith("lock")
        .exits(1)
        .says("is a page");
    home.abismith("update lz4 2.0").exits(2).says("built in");
}

#[test]
fn a_git_source_follows_the_tags() {
    let home = Home::with_empty_store();
    let made = home.shell(
        "export GIT_CONFIG_GLOBAL=/dev/null; git() { command git -c user.name=a -c user.email=a@localhost \"$@\"; }
        git init -q work; cd work
        for version in 1_0 1_1 next; do echo $version > version; git add .; git commit -qm $version; git rev-parse HEAD; done
        git tag ONE_1_0 HEAD~2; git tag -am annotated ONE_1_1 HEAD~1
        git clone -q --bare . ../site/one.git; git -C ../site/one.git update-server-info",
    );
    let (commits, server) = (made.succeeds().stdout, Server::of_folder(home.path("site")));
    let [first, second, untagged] = Vec::from_iter(commits.lines())[..] else { panic!("{commits}") };
    let source = format!("[[source]]\ngit = '{}/one.git'\ncommit = '{first}'", server.url);
    home.recipe("one", &format!("{source}\n[build]\nscript = 'cp version $prefix'"));

    home.abismith("update one 1.2").exits(1).says("has no tag ONE_1_2");
    home.abismith("update one 1.1").succeeds();
    assert!(home.read(RECIPE).contains(second));
    home.abismith(&format!("update one 1.2 --commit {}", "1".repeat(40))).exits(1).says("no such commit");
    home.abismith(&format!("update one 1.2 --commit {second}")).exits(1).says("the very commit");
    home.abismith(&format!("update one 1.2 --commit {untagged}")).succeeds();
    let build = home.abismith(&format!("build one -p {LINUX} --offline --format json")).built();
    assert_eq!((&build["version"], &*home.packed_file(&build, "version")), (&"1.2".into(), "next\n"));
    home.abismith("update one 1.3").exits(2).says("--commit");
}
