//! Nothing that an earlier run left passes for the present, and nothing in use is thrown away.

use crate::harness::{Home, LINUX, sha256};
use crate::server::{Server, reply};

const RECIPE: &str = "recipes/one/recipe.toml";

#[test]
fn a_failure_at_any_stage_takes_the_earlier_package_out_of_the_output_folder() {
    let home = Home::new();
    home.write("recipes/one/test.c", "int main(int count, char **words) { return count - 1; }");
    home.release("other", "1.0", "", "");
    let others = home.list("dist");
    for (good, bad) in [("true", "false"), ("true", "ln -s nowhere link"), ("args = []", "args = ['fail']")] {
        let rest = "[outputs]\ndev.files = ['include/**']\n[[test]]\nsource = 'test.c'\nargs = []";
        home.release("one", "1.0", "touch include/a.h; true", rest);
        assert_eq!(home.list("dist").len(), others.len() + 3);
        home.edit(RECIPE, good, bad).build("one", LINUX).exits(1).says("which an earlier build left");
        assert_eq!(home.list("dist"), others);
        home.abismith("publish one --to published").exits(2);
    }
}

#[test]
fn a_rebuild_that_is_killed_leaves_nothing_to_publish() {
    let home = Home::new();
    home.release("one", "1.0", "true", "");
    home.edit(RECIPE, "true", "echo begun; sleep 600");
    home.shell(&format!(
        "\"$ABISMITH\" build one -p {LINUX} -v 2> said & until grep -q begun said; do kill -0 $!; sleep 0.05; done; kill -9 $!"
    ))
    .succeeds();
    home.abismith("publish one --to published").exits(2);
}

#[test]
fn a_failure_to_fetch_does_not_cost_a_package_of_the_same_inputs() {
    let home = Home::new();
    home.release("one", "1.0", "", "");
    home.shell(&format!("ABISMITH_CACHE=empty \"$ABISMITH\" build one -p {LINUX} --offline")).exits(1);
    home.abismith("publish one --to published").succeeds();
}

#[test]
fn an_output_that_the_recipe_has_dropped_leaves_the_output_folder() {
    let home = Home::new();
    // The second time, the build without it is cached.
    for _ in 0..2 {
        home.release("one", "1.0", "touch include/a.h", "[outputs]\ndev.files = ['include/**']");
        home.release("one", "1.0", "touch include/a.h", "");
        assert_eq!(home.list("dist"), ["json", "tar.zst"].map(|ending| format!("one.v1.0.{LINUX}.{ending}")));
    }
}

#[test]
fn a_cached_build_is_checked_again_when_the_audits_settings_change() {
    let home = Home::new();
    let library =
        "echo '#include <iostream>\nvoid f() { std::cout << 1; }' | $CXX -xc++ - -shared -fPIC -o lib/libnew.so";
    home.release("new", "1.0", library, "");
    let audit = "[dependencies]\nnew = '*'\n[audit]\nlibstdcxx = '3.4.33'";
    home.release("one", "1.0", "echo terms > LICENSE", audit);
    let run = home.edit(RECIPE, "3.4.33", "3.4.20").build("one", LINUX);
    run.exits(1).says("the check of its dependencies found 1 error").says("GLIBCXX_3.4.32").never_says("Building");
    assert_eq!(home.edit(RECIPE, "3.4.20", "3.4.33").build("one", LINUX).built()["status"], "cached");
}

#[test]
fn a_sysroot_whose_lock_is_stale_is_refused_and_not_replaced_by_the_build_machines() {
    let (home, name) = (Home::new(), "platforms/packages/sysroot-aarch64-2.17");
    let built_in = |ending| fs_err::read_to_string(format!("{}/{name}.{ending}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let own_table = "[target.aarch64]\nconda = { subdir = 'noarch', packages = ['newer'] }\n\n[target.";
    home.write(&format!("{name}.toml"), built_in("toml").replacen("[target.", own_table, 1));
    home.write(&format!("{name}.lock"), built_in("lock")).recipe("one", "[build]\nscript = ''");
    home.abismith("plan one -p aarch64-linux-gnu").exits(2).says("has changed since it was locked");
}

#[test]
fn a_prune_keeps_all_that_a_build_used_today_needs() {
    let (home, server) = (Home::with_empty_store(), Server::new(|_| reply(200, "", b"data")));
    let source = format!("[[source]]\nurl = '{}/data'\nsha256 = '{}'", server.url, sha256(b"data"));
    home.write("recipes/one/test.c", "int main(void) { return 0; }");
    home.recipe("one", &format!("{source}\n[build]\nscript = 'cp data $prefix'\n[[test]]\nsource = 'test.c'"));
    let build = |flags: &str| home.abismith(&format!("build one -p {LINUX} --format json {flags}"));
    build("").succeeds();
    home.release("unused", "1.0", "", "");
    home.shell("touch -h -d '40 days ago' cache/*-v1/*").succeeds();

    build("--offline").succeeds();
    home.abismith("cache prune --older-than 30").succeeds();
    assert!(home.list("cache/builds-v1").iter().all(|name| name.starts_with("one.")));
    assert_eq!(build("--offline").never_says("Auditing").never_says("Testing").built()["status"], "cached");
    home.edit(RECIPE, "cp data", "cp ./data");
    assert_eq!(build("--offline").never_says("hash alone").built()["status"], "built");
}

#[test]
fn a_success_removes_the_folders_of_that_recipes_failures_unless_one_is_in_use() {
    let home = Home::new();
    let fail = |name: &str, rest: &str| home.recipe(name, rest).build(name, LINUX).exits(1);
    home.write("recipes/one/test.c", "int main(void) { return 1; }");
    fail("one.more", "[build]\nscript = 'false'");
    fail("one", "[build]\nscript = 'exit 2'");
    let kept = home.list("cache/work-v1");
    fail("one", "[build]\nscript = 'exit 3'");
    fail("one", "[build]\nscript = ''\n[[test]]\nsource = 'test.c'");
    assert_eq!(home.list("cache/work-v1").len(), 4);

    home.recipe("one", "[build]\nscript = 'true'");
    home.shell(&format!("flock cache/locks-v1/{} \"$ABISMITH\" build one -p {LINUX}", kept[1])).succeeds();
    assert_eq!(home.list("cache/work-v1"), kept);
    home.build("one", LINUX).succeeds();
    assert_eq!(home.list("cache/work-v1"), kept[..1]);
}
