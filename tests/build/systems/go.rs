//! Go, with cgo, and with modules from a proxy on loopback.

use crate::harness::{Home, LINUX, MINGW, MSVC, fixture};
use crate::server::Server;

/// Go checks these hashes again in the sandbox, so they are what it would write itself.
const PUBLISH: &str = r#"root='example.test/Words@v1.2.0' served='proxy/example.test/!words/@v'
    mkdir -p $root $served
    printf 'module example.test/Words\n' | tee $root/go.mod > $served/v1.2.0.mod
    printf 'package words\n\nconst World = "world"\n' > $root/words.go
    zip -qrD $served/v1.2.0.zip $root
    h1() { sha256sum "$@" | openssl dgst -sha256 -binary | base64; }
    echo "example.test/Words v1.2.0 h1:$(h1 $root/go.mod $root/words.go)" > recipes/greeter/src/go.sum
    echo "example.test/Words v1.2.0/go.mod h1:$(cd $root; h1 go.mod)" >> recipes/greeter/src/go.sum
    echo 'require example.test/Words v1.2.0' >> recipes/greeter/src/go.mod"#;

fn greeter_with_a_module() -> (Home, Server) {
    let mut home = Home::new();
    home.shell(&format!("mkdir recipes; cp -r '{}' recipes; {PUBLISH}", fixture("greeter"))).succeeds();
    // No other test may have fetched this module.
    home.shell("rm cache/origins-v1").succeeds();
    home.edit("recipes/greeter/src/greeter.go", "\nvar greeting", "import \"example.test/Words\"\n\nvar greeting");
    home.edit("recipes/greeter/src/greeter.go", "C.GoString(name)", "words.World");
    let proxy = Server::of_folder(home.path("proxy"));
    home.set("ABISMITH_GO_MIRROR", "");
    home.set("GOPROXY", format!("{}/missing,{},direct", proxy.url, proxy.url));
    (home, proxy)
}

#[test]
fn c_calls_a_go_library_that_has_a_module_from_a_proxy() {
    let (home, _proxy) = greeter_with_a_module();
    home.abismith(&format!("fetch greeter -p {LINUX} -p {MINGW}")).succeeds();
    home.shell("rm -r proxy").succeeds();
    for platform in [LINUX, MINGW] {
        let build = home.abismith(&format!("build greeter -p {platform} --offline --format json")).built();
        assert_eq!((&build["tests"], &build["findings"]), (&"passed".into(), &serde_json::json!([])));
    }
}

#[test]
fn a_module_is_checked_against_go_sum_wherever_it_comes_from() {
    let (home, _proxy) = greeter_with_a_module();
    let fetch = |flags: &str| home.abismith(&format!("fetch greeter -p {LINUX} {flags}"));
    home.shell("cp -r proxy kept; echo more > extra; zip -q proxy/*/*/@v/v1.2.0.zip extra").succeeds();
    fetch("").exits(1).says("example.test/!words/@v/v1.2.0.zip").says("wrong hash");
    fetch("--offline").exits(1).says("--offline was given");
    fetch("--offline --sources-dir kept").succeeds();
    home.write("recipes/greeter/src/go.sum", "<<<<<<< HEAD\n");
    fetch("").exits(2).says("go.sum of greeter:1").says("go mod tidy");
}

#[test]
fn a_library_is_refused_where_go_cannot_make_one() {
    let home = Home::new();
    home.build(&fixture("greeter"), MSVC).exits(2).says("needs cgo");
    home.build(&fixture("greeter"), "x86_64-linux-musl").exits(2).says("musl");
    home.build(&fixture("greeter"), "aarch64-apple-darwin").exits(2).says("aarch64-apple-darwin21");
}

#[test]
#[ignore = "it compiles Go's runtime for each platform; run tests/run --all"]
fn new_drafts_a_go_program_that_runs_on_each_kind_of_platform() {
    let home = Home::new();
    home.write("hello/go.mod", "module example.test/hello\n\ngo 1.22\n")
        .write("hello/main.go", "package main\n\nfunc main() { println(1) }\n");
    home.shell(&format!("cp '{}' hello", fixture("greeter/src/LICENSE"))).succeeds();
    home.abismith("new hello").succeeds();
    home.write(
        "hello/recipe.toml",
        home.read("hello/recipe.toml") + "[products]\nexecutables = ['hello']\n[[test]]\nexecutable = 'hello'",
    );
    let builds = home
        .build("hello", &format!("{LINUX},{MSVC},armv7l-linux-musleabihf,aarch64-apple-darwin21"))
        .succeeds()
        .builds();
    assert_eq!(builds.iter().filter(|build| build["tests"] == "passed").count(), 3, "{builds:#?}");
    assert!(builds.iter().all(|build| build["findings"] == serde_json::json!([])), "{builds:#?}");
}

#[test]
#[ignore = "it compiles Go's runtime again; run tests/run --all"]
fn c_links_a_go_archive() {
    let home = Home::new();
    home.shell(&format!("mkdir recipes; cp -r '{}' recipes", fixture("greeter"))).succeeds();
    let recipe = "[[source]]\npath = 'src'\n[build]\nsystem = 'go'\noptions = { buildmode = 'c-archive', ldflags = '-X main.greeting=hello' }
        [[test]]\nsource = 'caller.c'\nflags = ['-l:libgreeter.a', '-pthread']";
    assert_eq!(home.recipe("greeter", recipe).build("greeter", LINUX).built()["tests"], "passed");
}
