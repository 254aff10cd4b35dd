use super::statuses;
use crate::harness::{Home, LINUX, MINGW, MSVC, Run, sha256};
use crate::server::Server;

fn install(home: &Home, rest: &str) -> Run {
    home.abismith(&format!("install --prefix used --format json {rest}"))
}

const LIST_DEVICES: &str = r#"#include <oneapi_support.h>
#include <stdio.h>
int main(void) {
  syclPlatform_t platform;
  syclDevice_t device;
  const char *owner, *name;
  if (syclPlatformGet(&platform, 0) || syclPlatformName(&owner, platform) || syclDeviceGet(&device, platform, 0) ||
      syclDeviceName(&name, device))
    return puts(syclLastError()), 1;
  return printf("%s: %s\n", owner, name) < 0;
}"#;

#[test]
fn a_c_program_lists_a_device_through_the_installed_support_library() {
    let home = Home::new();
    home.write("list.c", LIST_DEVICES).build("oneapi-support", LINUX).succeeds();
    let installed = statuses(&install(&home, "oneapi-support").succeeds());
    assert_eq!(installed, ["installed oneapi-support", "installed intel-sycl-rt", "installed intel-opencl-rt"]);
    let listed = home.shell(". used/activate.sh; cc list.c -loneapi_support -o list; ./list").succeeds().stdout;
    assert!(listed.starts_with("Intel(R) OpenCL: "), "{listed}");
    if super::tests_all() {
        super::julia::counts_sycl_platforms(&home, "used");
    }
}

#[test]
fn a_prefix_is_ready_to_use_wherever_it_is() {
    let home = Home::new();
    home.chain().build("top", LINUX).succeeds();
    let odd = r#"'it'\''s $HOME `id` "x"'"#;
    let run = || statuses(&home.abismith(&format!("install top --prefix {odd} --format json")).succeeds());
    assert_eq!(run(), ["installed top", "installed low"]);
    assert_eq!(run(), ["unchanged top", "unchanged low"]);
    home.shell(&format!("rm {odd}/lib/liblow.so; shellcheck {odd}/activate.sh")).succeeds();
    assert_eq!(run(), ["unchanged top", "installed low"]);
    home.write("use.sh", format!("set -eu; . ./{odd}/activate.sh; answer; cc recipes/top/src/main.c -ltop; ./a.out"));
    assert_eq!(home.shell("dash use.sh").succeeds().stdout, "4242");
    assert_eq!(home.shell(&format!("mv {odd} moved; . moved/activate.sh; answer; ./a.out")).succeeds().stdout, "4242");
}

#[test]
fn the_newest_release_that_fits_is_chosen() {
    let home = Home::new();
    let variants = "[variants]\nstring-abi = ['cxx03', 'cxx11']\nmarch = { x86_64 = ['avx2', 'x86_64'] }";
    home.release("pick", "1.9", "echo -n old > seen", "");
    home.release("pick", "1.9", "echo -n revised > seen", "revision = 1");
    home.release("pick", "1.10", "echo -n ${FULL_TARGET#$target} > seen", variants);
    for (arguments, expected) in [
        ("pick", "-cxx11-march+x86_64"),
        (&format!("pick -p {LINUX}-cxx03-march+avx2"), "-cxx03-march+avx2"),
        ("'pick@<1.10'", "revised"),
        ("pick@1.9+0", "old"),
    ] {
        install(&home, arguments).succeeds();
        assert_eq!(home.read("used/seen"), expected);
    }
    install(&home, &format!("pick -p {MINGW}")).exits(2).says("a prefix of its own");
    home.shell("rm -r used").succeeds();
    for (arguments, message) in [
        ("pik", "did you mean `pick`?"),
        ("pick@2", "it has 1.10, 1.9, 1.9+1"),
        ("pick pick@1.9", "named twice"),
        ("../pick", "../pick"),
        ("pick --outputs dev", "no package has an output `dev`"),
        (&format!("pick -p {MINGW}"), "it has it for x86_64-linux-gnu"),
    ] {
        install(&home, arguments).exits(2).says(message);
    }
    assert!(!home.path("used").exists());
}

#[test]
fn an_upgrade_loses_nothing_of_the_users() {
    let home = Home::new();
    home.release("app", "1.0", "echo 1 > same; echo 1 > gone; echo 1 > edited; mkdir kind; echo 1 > kind/inner", "");
    home.release("app", "2.0", "echo 2 > same; echo 2 > new; echo 2 > kind", "");
    install(&home, "app@1.0").succeeds();
    home.write("used/edited", "mine").write("used/new", "mine").write("used/same", "mine");
    install(&home, "app").exits(1).says("would be lost: new, same");
    assert_eq!(home.shell("cd used; cat gone kind/inner new same").stdout, "1\n1\nminemine");
    install(&home, "app --overwrite").succeeds().says("were edited, and so stay: edited");
    assert_eq!(home.list("used"), [".abismith", "activate.sh", "edited", "kind", "new", "same"]);
    assert_eq!(home.shell("cd used; cat kind new same edited").stdout, "2\n2\n2\nmine");

    home.release("rival", "1.0", "echo 2 > new; echo 3 > same", "");
    install(&home, "rival").exits(1).says("rival and app differ on same");
    home.release("deep", "1.0", "mkdir out; echo > out/file", "");
    home.write("outside/mine", "").link("../outside", "used/out");
    install(&home, "deep --overwrite").exits(1).says("in the way of deep's out/file");
    assert_eq!(home.list("outside"), ["mine"]);
}

#[test]
fn a_dependency_is_the_very_build_and_stays_within_its_constraint() {
    let home = Home::new();
    home.release("base", "1.0", "echo 1 > a", "");
    home.release("user", "1.0", "echo > b", "[dependencies]\nbase = '1.*'");
    home.release("base", "2.0", "echo 2 > a", "");
    install(&home, "user").succeeds();
    install(&home, "base").exits(1).says("user 1.0 needs base `1.*`");
    assert_eq!(home.read("used/a"), "1\n");
    home.release("base", "1.1", "echo 1.1 > a", "");
    install(&home, "base@1.1").succeeds();
    assert_eq!(statuses(&install(&home, "user").succeeds()), ["unchanged user"]);

    home.shell("rm -r used").succeeds();
    let other = home.release("base", "1.0", "echo other > a", "");
    install(&home, "user").exits(1).says("was built against another base");
    home.shell(&format!("echo >> {}", other["tarball"])).succeeds();
    install(&home, "base@1.0").exits(1).says("does not have the SHA-256");
    assert_eq!(home.list("used"), [".abismith"]);
}

#[test]
fn outputs_are_chosen_and_manifests_are_read_as_they_were_saved() {
    let home = Home::new();
    let outputs = "[outputs]\ndev.files = ['include/**']\ndebug.debug-symbols = true";
    let build =
        home.release("split", "1.0", "echo 'int main() {}' | $CC -g -xc - -o bin/p; echo > include/p.h", outputs);
    let path = build["manifest"].as_str().unwrap();
    home.write(path, format!("\u{feff}{}", home.read(path).replace('\n', "\r\n")));
    for (flag, expected) in [("", [true, false]), ("--outputs debug", [false, true]), ("--outputs none", [false; 2])] {
        install(&home, &format!("split {flag}")).succeeds();
        assert_eq!(["used/include/p.h", "used/bin/.debug/p.debug"].map(|path| home.path(path).exists()), expected);
    }
}

#[test]
fn artifacts_and_drivers_come_from_the_manifest_alone() {
    let home = Home::new();
    let server = Server::of_folder(home.path("served"));
    for (name, setup) in [("needed", ""), ("data", ""), ("driver", "test.env.DRIVER = '/workspace/destdir/d $x'")] {
        let file = format!("url = '{}/{name}'\nsha256 = '{}'", server.url, sha256(name.as_bytes()));
        let target =
            format!("[target.all]\nmove = {{ {name} = 'share/{name}' }}\n{setup}\n[[target.all.file]]\n{file}");
        home.write(&format!("served/{name}"), name)
            .write(&format!("artifacts/{name}.toml"), format!("[artifact]\nversion = '1'\nlicense = 'MIT'\n{target}"));
    }
    let needs = "[dependencies]\nneeded = '*'\n[test-dependencies]\ndata = '*'\ndriver = '*'";
    let build = home.release("user", "1.0", "echo > u", needs);
    home.shell("mv artifacts away").succeeds();
    assert_eq!(statuses(&install(&home, "user --no-drivers").succeeds()), ["installed user", "installed needed"]);
    install(&home, "user").succeeds();
    assert_eq!(home.list("used/share"), ["driver", "needed"]);
    assert_eq!(home.shell(". used/activate.sh; echo \"${DRIVER#\"$PWD\"}\"").stdout, "/used/d $x\n");

    // A manifest of the first release does not say where an artifact's files go.
    let mut manifest = home.manifest(&build);
    manifest["runtime_dependencies"][0].as_object_mut().unwrap().remove("placement").unwrap();
    home.write(build["manifest"].as_str().unwrap(), manifest.to_string()).shell("rm -r used").succeeds();
    install(&home, "user").exits(2).says("needs the file of needed 1");
    home.shell("mv away artifacts").succeeds();
    install(&home, "user data").succeeds();
    assert_eq!(home.list("used/share"), ["data", "driver", "needed"]);
}

#[test]
fn the_compilers_libraries_come_where_they_are_missing() {
    let home = Home::new();
    let source = "#include <new>\nextern \"C\" API int *make() { return new (std::nothrow) int(1); }";
    home.library("make", "make.cpp", source, "", "").build("make", &format!("{LINUX},{MINGW}")).succeeds();
    let has = |flag: &str| install(&home, &format!("make {flag}")).succeeds().json()["runtimes"].to_string();
    assert_eq!(has(""), "[]");
    assert!(has("--runtimes all").contains("lib/libstdc++.so.6"));
    assert!(home.shell(". used/activate.sh; ldd used/lib/libmake.so").stdout.contains("used/lib/libstdc++.so.6"));
    home.shell("rm -r used").succeeds();
    has(&format!("-p {MINGW}"));
    assert!(home.path("used/bin/libstdc++-6.dll").is_file());
    home.shell("\"$ABISMITH\" check used/bin/*.dll -L used/bin").succeeds();
}

#[test]
fn a_windows_prefix_is_laid_out_from_linux() {
    let home = Home::new();
    home.chain().build("top", MSVC).succeeds();
    home.abismith(&format!("install top -p {MSVC} --prefix 'a (b)'")).succeeds();
    assert_eq!(home.list("a (b)/bin"), ["answer.exe", "liblow.dll", "libtop.dll"]);
    if super::tests_all() {
        home.write("use.bat", "@call \"a (b)\\activate.bat\"\r\n@answer\r\n@echo %LIB%\r\n");
        let wine = "export WINEPREFIX=$PWD/wine WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8; wine cmd /c use.bat";
        let printed = home.shell(&format!("{wine} | tr -cd ' -~'; wineserver -w")).succeeds().stdout;
        assert!(printed.starts_with("42Z:") && printed.trim().ends_with("a (b)\\lib"), "{printed}");
    }
}
