//! A machine that knows no Debian mirror, or whose mirror has dropped a pinned file.

use serde_json::Value;

use crate::harness::{Home, LINUX, sha256};
use crate::server::{Server, reply};

const MUSL: &str = "armv7l-linux-musleabihf";
const GLIBC: &str = "armv7l-linux-gnueabihf";

fn home_with_no_mirror() -> Home {
    let mut home = Home::new();
    home.write("apt.conf", "Dir::Etc::sourcelist \"/dev/null\"; Dir::Etc::sourceparts \"/dev/null\";")
        .write("config.toml", "");
    home.set("APT_CONFIG", home.path("apt.conf").display());
    home.set("ABISMITH_CONFIG", "config.toml");
    home.set("ABISMITH_DEBIAN_MIRROR", "");
    home
}

fn pool_file(name: &str) -> String {
    format!("debian = 'pool/{name}.deb'\nsha256 = '{}'", sha256(name.as_bytes()))
}

#[test]
fn a_library_is_built_and_audited_without_the_c_library_of_its_tests() {
    let mut home = home_with_no_mirror();
    // The real ones may be in the store already.
    for name in ["debian-glibc", "debian-musl"] {
        let about = "[artifact]\nversion = '1'\nlicense = 'MIT'";
        home.write(
            &format!("platforms/packages/{name}.toml"),
            format!("{about}\n[[target.all.file]]\n{}", pool_file(name)),
        );
    }
    let source = "#include <math.h>\n#include <pthread.h>\n__thread double x;\nint absent(void);\n\
        double f(pthread_t t) { pthread_join(t, 0); return cos(x++) + MORE; }";
    let recipe = |more: &str| {
        let script = format!(
            "$CC -shared -fPIC -fstack-protector-all -DMORE='{more}' a.c -o $libdir/liba.so -Wl,-soname,liba.so -lm -lpthread"
        );
        format!("[[source]]\npath = 'src'\n[build]\nscript = \"{script}\"\n[[test]]\nsource = 'test.c'")
    };
    home.write("recipes/a/src/a.c", source)
        .write("recipes/a/test.c", "int main(void) { return 0; }")
        .recipe("a", &recipe("0"));
    let run = home
        .build("a", &format!("{MUSL},{GLIBC}"))
        .succeeds()
        .says("ABISMITH_DEBIAN_MIRROR")
        .says("the toolchain's stubs");
    for build in run.builds() {
        let [finding] = &build["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["code"] != "missing-license")
            .collect::<Vec<_>>()[..]
        else {
            panic!("{build}")
        };
        assert_eq!([&build["tests"], &finding["severity"], &finding["code"]], ["not-run", "note", "not-inspected"]);
    }
    home.abismith(&format!("fetch a -p {MUSL}")).succeeds().says("some tests will not run");

    let emptied = Server::new(|_| reply(404, "", b""));
    home.set("ABISMITH_DEBIAN_MIRROR", &emptied.url);
    assert_eq!(home.build("a", MUSL).says("Debian removes a file").built()["tests"], "not-run");
    for platform in [MUSL, GLIBC] {
        home.recipe("a", &recipe("absent()")).build("a", platform).exits(1).says("error[missing-symbol]");
    }
}

#[test]
fn lint_doctor_and_ci_init_say_what_needs_a_mirror() {
    let mut home = home_with_no_mirror();
    let notes = |home: &Home, name: &str| -> Vec<(String, usize)> {
        let report = home.run(&["lint", name, "--format", "json"]).succeeds().json();
        let notes = report["recipes"][0]["problems"].as_array().unwrap().iter().filter(|it| it["severity"] == "note");
        let describe = |it: &Value| {
            (
                it["message"].as_str().unwrap().rsplit(", so ").next().unwrap().to_owned(),
                it["platforms"].as_array().unwrap().len(),
            )
        };
        notes.map(describe).collect()
    };
    assert_eq!(notes(&home, "libogg"), [("its tests will not run here".to_owned(), 10)]);
    assert_eq!(notes(&home, "oneapi-support"), []);
    assert_eq!(notes(&home, "libpng"), [("it cannot be built here".to_owned(), 0)]);
    home.abismith("lint zlib --strict").succeeds().says("help: set ABISMITH_DEBIAN_MIRROR");
    assert!(home.abismith("doctor").succeeds().stdout.contains("missing debian"));

    home.recipe(
        "pooled",
        &format!("platforms = ['{LINUX}']\n[[source]]\n{}\n[build]\nscript = ''", pool_file("pooled")),
    );
    home.recipe("user", &format!("platforms = ['{LINUX}']\n[dependencies]\npooled = '*'\n[build]\nscript = ''"));
    home.recipe("tested", "[build]\nscript = ''\n[[test]]\nsource = 'a.c'").write("recipes/tested/a.c", "");
    home.abismith("ci init").succeeds().says("2 of 23 jobs will fail, and 10 more will not run their tests");
    home.build("pooled", LINUX).exits(1).says("ABISMITH_DEBIAN_MIRROR");

    home.set("ABISMITH_DEBIAN_MIRROR", "http://127.0.0.1:1");
    assert_eq!(notes(&home, "libpng"), []);
    assert!(home.abismith("doctor").succeeds().stdout.contains("ok      debian"));
}

#[test]
fn lock_can_report_a_pin_that_is_gone() {
    let mut home = home_with_no_mirror();
    for name in ["kept", "gone", "hidden"] {
        home.recipe(name, &format!("[[source]]\n{}\n[build]\nscript = ''", pool_file(name)));
    }
    let about = "[artifact]\nversion = '1'\nlicense = 'MIT'";
    home.write(
        "artifacts/mixed.toml",
        format!("{about}\n[[target.linux.file]]\n{}\n[[target.windows.file]]\n{}", pool_file("kept"), pool_file("old")),
    );
    let statuses = |home: &Home| -> Vec<String> {
        let report = home.abismith("lock --check --online mixed kept gone hidden --format json").exits(1).json();
        report["locks"].as_array().unwrap().iter().map(|row| row["status"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(statuses(&home), ["unknown"; 4]);
    let mirror = Server::new(|request| match &*request.path {
        "/pool/kept.deb" => reply(200, "", b"kept"),
        "/pool/hidden.deb" => reply(403, "", b""),
        _ => reply(404, "", b""),
    });
    home.set("ABISMITH_DEBIAN_MIRROR", &mirror.url);
    home.abismith("lock --check").succeeds();
    assert!(mirror.requests().is_empty());
    assert_eq!(statuses(&home), ["gone", "current", "gone", "unknown"]);
    assert!(home.abismith("lock --check --online mixed").stdout.contains("old.deb is gone"));
    home.abismith("lock --check --online kept").succeeds();
}
