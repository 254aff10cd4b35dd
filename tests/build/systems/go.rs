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
}
