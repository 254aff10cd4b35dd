use serde_json::json;

use crate::harness::{Home, LINUX, sha256};
use crate::server::Server;

const ARTIFACT: &str = "[artifact]\nversion = '1'\nlicense = 'Terms of the Maker'\n[target.linux]\n";

/// An index in the HTML form, with wheels that `zip` made.
fn wheel_index(home: &Home) -> Server {
    let mut page = String::new();
    for (version, platform, mark) in [
        ("1.9", "win_amd64", ""),
        ("1.10", "win_amd64", ""),
        ("1.11", "win_amd64", " data-yanked=\"\""),
        ("1.12", "manylinux_2_28_x86_64", ""),
        ("1.13rc1", "win_amd64", ""),
        ("2.0", "win_amd64", ""),
    ] {
        let name = format!("my_lib-{version}-py3-none-{platform}.whl");
        home.write("wheel/my_lib.data/data/Library/version.txt", version)
            .write("wheel/my_lib.dist-info/LICENSE.txt", "terms");
        home.shell(&format!("mkdir -p site/files; cd wheel; zip -qr ../site/files/{name} .")).succeeds();
        let hash = sha256(&fs_err::read(home.path(&format!("site/files/{name}"))).unwrap());
        page += &format!("<a href=\"../../files/{name}#sha256={hash}\"{mark}>{name}</a><br>\n");
    }
    home.write("site/simple/my-lib/index.html", page);
    home.write(
        "artifacts/lib.toml",
        format!("{ARTIFACT}pypi = {{ platform = 'win_amd64', packages = ['My_Lib<2'] }}\nmove = {{ Library = '.' }}"),
    );
    home.recipe("user", "[dependencies]\nlib = '1'\n[build]\nscript = 'cd $prefix; cat version.txt share/licenses/*/LICENSE.txt > seen'");
    Server::of_folder(home.path("site"))
}

#[test]
fn a_wheel_for_another_platform_is_locked_and_unpacked() {
    let mut home = Home::with_empty_store();
    home.set("ABISMITH_PYPI_MIRROR", format!("{}/simple", wheel_index(&home).url));
    home.build("user", LINUX).exits(2).says("abismith lock lib");
    home.run(&["lock", "user"]).succeeds();
    assert!(!home.read("artifacts/lib.lock").contains("127.0.0.1"));

    let build = home.build("user", LINUX).says("licence: Terms of the Maker").built();
    assert_eq!(home.packed_file(&build, "seen"), "1.10terms");
    assert!(!home.run(&["build", "user", "-p", LINUX, "--rebuild"]).succeeds().stderr.contains("licence"));

    home.write("artifacts/lib.toml", home.read("artifacts/lib.toml").replace("<2", ">=2"));
    home.build("user", LINUX).exits(2).says("has changed since it was locked");
}

#[test]
fn pips_own_configuration_names_the_index() {
    let mut home = Home::with_empty_store();
    let index = wheel_index(&home);
    home.write("pip.conf", format!("[global]\nindex-url = {}/simple\n", index.url)).write("config.toml", "");
    for (name, value) in [
        ("PIP_CONFIG_FILE", "pip.conf"),
        ("PIP_INDEX_URL", ""),
        ("ABISMITH_PYPI_MIRROR", ""),
        ("ABISMITH_CONFIG", "config.toml"),
    ] {
        home.set(name, value);
    }
    home.run(&["lock"]).succeeds();
    assert_eq!(index.requests()[0].path, "/simple/my-lib/");
}

#[test]
fn conda_packages_are_solved_once_and_moved_to_their_prefix() {
    let mut home = Home::with_empty_store();
    let mut packages = serde_json::Map::new();
    for (name, version, depends) in [("top", "1", vec!["base <3"]), ("base", "2", vec![]), ("base", "3", vec![])] {
        let (folder, file) = (format!("{name}-{version}"), format!("{name}-{version}-0.tar.bz2"));
        let listed =
            json!({"_path": name, "path_type": "hardlink", "file_mode": "text", "prefix_placeholder": "/built/here"});
        home.write(&format!("{folder}/info/paths.json"), json!({"paths_version": 1, "paths": [listed]}).to_string());
        home.write(&format!("{folder}/{name}"), format!("{folder} in /built/here\n"));
        home.shell(&format!("mkdir -p site/linux-64; tar -C {folder} -cjf site/linux-64/{file} .")).succeeds();
        let hash = sha256(&fs_err::read(home.path(&format!("site/linux-64/{file}"))).unwrap());
        packages.insert(file, json!({"name": name, "version": version, "build": "0", "build_number": 0, "depends": depends, "subdir": "linux-64", "sha256": hash}));
    }
    for (subdir, packages) in [("linux-64", packages), ("noarch", serde_json::Map::new())] {
        let index = json!({"info": {"subdir": subdir}, "packages": packages}).to_string();
        home.write(&format!("site/{subdir}/repodata.json.zst"), zstd::encode_all(index.as_bytes(), 1).unwrap());
    }
    let channel = Server::of_folder(home.path("site"));
    home.set("ABISMITH_CONDA_MIRROR", &channel.url);
    home.write("artifacts/lib.toml", format!("{ARTIFACT}conda = {{ subdir = 'linux-64', packages = ['top'] }}"));
    home.recipe(
        "user",
        &("[dependencies]\nlib = '*'\n[build]\nscript = 'cd $prefix; test ! -e info; cat top base > seen'".to_owned()
            + &crate::harness::allowing(&[("build-path", "seen")])),
    );

    home.run(&["lock"]).succeeds();
    let asked_to_lock = channel.requests().len();
    assert_eq!(
        home.packed_file(&home.build("user", LINUX).built(), "seen"),
        "top-1 in /deps/lib\nbase-2 in /deps/lib\n"
    );
    assert!(channel.requests()[asked_to_lock..].iter().all(|request| request.path.ends_with(".tar.bz2")));

    home.write("artifacts/lib.toml", home.read("artifacts/lib.toml").replace("'top'", "'top', 'base=3'"));
    home.run(&["lock"]).exits(1).says("artifacts/lib.toml").says("base <3");
}

#[test]
fn after_fetch_a_fresh_cache_builds_offline() {
    let (online, offline) = (Home::new(), Home::new());
    let recipe = crate::harness::fixture("one");
    online.run(&["fetch", &recipe, "-p", LINUX]).succeeds();
    // The shared store holds more than this recipe needs, so a second fetch picks from it into an empty one.
    let fetch = format!("\"$ABISMITH\" fetch '{recipe}' -p {LINUX} --offline --sources-dir carried");
    offline.shell(&format!("cd cache; mkdir ../carried; ln -s \"$(realpath store-v1)\"/*[0-9a-f] ../carried; rm store-v1 trees-v1; cd ..; {fetch}")).succeeds();
    let run = offline.run(&["build", &recipe, "-p", LINUX, "--offline", "--format", "json"]).says("Unpacking gcc");
    // A toolchain unpacked at another time and place also gives the same bytes.
    assert_eq!(run.built()["sha256"], online.build(&recipe, LINUX).built()["sha256"]);
}

#[test]
fn the_built_in_locks_are_current() {
    let run = Home::new().shell(&format!("cd '{}'; \"$ABISMITH\" lock --check", env!("CARGO_MANIFEST_DIR"))).succeeds();
    assert!(run.stdout.contains("current artifacts/intel-sycl-rt.toml"), "{}", run.stdout);
}

#[test]
fn an_index_is_read_as_html_and_the_best_wheel_of_a_version_is_taken() {
    let mut home = Home::with_empty_store();
    home.set("ABISMITH_PYPI_MIRROR", format!("{}/simple", Server::of_folder(home.path("site")).url));
    home.write("artifacts/lib.toml", format!("{ARTIFACT}pypi = {{ platform = 'win_amd64', packages = ['p'] }}"));
    let link = |name: &str| format!("<a href='/files/{name}'>{name}</a>");
    let (plain, any) = ("p-1-py3-none-win_amd64.whl", "p-1-py3-none-any.whl");
    let [ninth, tenth] = [9, 10].map(|build| format!("p-1-{build}-py3-none-win_amd64.whl"));
    for (page, expected) in [
        ([plain, &tenth, &ninth].map(link).concat(), &*tenth),
        ([any, "p-1-py2.py3-none-win_amd64.whl"].map(link).concat(), "p-1-py2.py3-none-win_amd64.whl"),
        (format!("<base href='/files/'><A download HREF={any}>\n{any}\n</A>"), any),
        (link("p-1&#43;cpu-py3-none-any.whl"), "p-1+cpu-py3-none-any.whl"),
        (link(any) + &link("p-2-py3-none-any.whl").replace("'>", "' download data-yanked>"), any),
    ] {
        // With no hash on the page, a lock downloads the file.
        home.write("site/simple/p/index.html", &page).write(&format!("site/files/{expected}"), "bytes");
        home.shell("rm -f artifacts/lib.lock; \"$ABISMITH\" lock lib").succeeds();
        assert!(home.read("artifacts/lib.lock").contains(&format!("\"{expected}\"")), "{page}");
    }
    home.write("site/simple/p/index.html", format!("<meta name=pypi:repository-version content=2.0>{}", link(any)));
    home.shell("rm artifacts/lib.lock; \"$ABISMITH\" lock lib").exits(1).says("version 2.0");
}

#[test]
fn part_of_an_old_conda_package_comes_from_a_plain_mirror() {
    let mut home = Home::with_empty_store();
    home.set("ABISMITH_CONDA_MIRROR", Server::of_folder(home.path("site")).url);
    let record =
        json!({"name": "p", "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"});
    home.write("site/noarch/repodata.json", json!({"packages": {"p-1-0.tar.bz2": record}}).to_string());
    home.write("p/bin/first", "/opt/anaconda1anaconda2anaconda3/lib").write("p/info/files", "bin/first\nlib/second\n");
    home.write("p/info/has_prefix", "bin/first\nlib/second\n");
    home.shell("cd p; mkdir lib; ln bin/first lib/second; tar -cjf ../site/noarch/p-1-0.tar.bz2 info bin lib")
        .succeeds();
    home.write(
        "artifacts/lib.toml",
        format!("{ARTIFACT}conda = {{ subdir = 'noarch', packages = ['p'] }}\nonly = ['lib/**']"),
    );
    let script = "[[ $(< $prefix/lib/second) == /deps/lib/lib && ! -e $prefix/bin/first ]]";
    home.recipe("user", &format!("[build-dependencies]\nlib = '1'\n[build]\nscript = '{script}'"));
    home.run(&["lock", "user"]).succeeds();
    home.build("user", LINUX).built();
}
