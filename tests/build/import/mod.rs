//! `abismith import`, on recipes of our own that are written as Yggdrasil's are.

mod mode;

use serde_json::Value;

use crate::harness::{Home, LINUX, MINGW, Run, sha256};
use crate::server::Server;

impl Home {
    /// Writes `tree/NAME/build_tarballs.jl`. `body` may change any argument of the call at its end.
    fn julia_recipe(&self, name: &str, body: &str) -> &Self {
        let start = "using BinaryBuilder, Pkg\nversion = v\"1.2.3\"\nscript = \"true\"\nsources = []\n\
            platforms = supported_platforms()\nproducts = Product[]\ndependencies = Dependency[]\noptions = (;)";
        let call = format!(
            "build_tarballs(ARGS, \"{name}\", version, sources, script, platforms, products, dependencies; options...)"
        );
        self.write("tree/.git/HEAD", "")
            .write(&format!("tree/{name}/build_tarballs.jl"), format!("{start}\n{body}\n{call}\n"))
    }

    fn import(&self, arguments: &str) -> Run {
        self.abismith(&format!("import {arguments} --format json"))
    }

    fn imported_recipe(&self, folder: &str) -> toml::Table {
        self.read(format!("recipes/{folder}/recipe.toml")).parse().unwrap()
    }
}

/// The status of the file in a folder of `tree`, and its notes as one text.
#[track_caller]
fn outcome(run: &Run, folder: &str) -> (String, String) {
    let (all, source) = (run.json(), format!("tree/{folder}/build_tarballs.jl"));
    let row = all["recipes"].as_array().unwrap().iter().find(|row| row["source"] == *source).unwrap();
    assert_eq!(row["folder"].is_null(), row["status"] == "failed");
    let notes = row["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    (row["status"].as_str().unwrap().to_owned(), Vec::from_iter(notes).join("\n"))
}

fn planned(home: &Home, recipe: &str) -> Vec<Value> {
    let plans = home.abismith(&format!("plan {recipe} --format json")).succeeds().json();
    plans["plans"].as_array().unwrap().iter().filter(|plan| plan["recipe"] == recipe).cloned().collect()
}

#[test]
fn imported_recipes_build_with_no_edit() {
    let home = Home::new();
    let cmake = "cmake_minimum_required(VERSION 3.10)\nproject(twice C)\nadd_library(twice2 SHARED twice.c)\n\
        install(TARGETS twice2)";
    home.write("twice-1.2.3/CMakeLists.txt", cmake)
        .write("twice-1.2.3/twice.c", "int twice(int x) { return 3 * x; }\n")
        .write("twice-1.2.3/COPYING", "Use it.")
        .shell("mkdir site; tar -czf site/twice.tar.gz twice-1.2.3")
        .succeeds();
    let (server, hash) =
        (Server::of_folder(home.path("site")), sha256(&fs_err::read(home.path("site/twice.tar.gz")).unwrap()));
    let patch = "--- a/twice.c\n+++ b/twice.c\n@@ -1 +1 @@\n-int twice(int x) { return 3 * x; }\n+int twice(int x) { return 2 * x; }\n";
    home.write("tree/Twice/bundled/patches/two.patch", patch)
        .write("tree/common.jl", "const parallel = raw\"-j${nproc}\"")
        .julia_recipe(
            "Twice",
            &format!(
                r#"include("../common.jl")
sources = [ArchiveSource("{}/twice.tar.gz", "{hash}"), DirectorySource("./bundled")]
script = raw"""
cd $WORKSPACE/srcdir/twice-*
atomic_patch -p1 ../patches/two.patch
cmake -B build -DCMAKE_TOOLCHAIN_FILE=${{CMAKE_TARGET_TOOLCHAIN}} -DCMAKE_INSTALL_PREFIX=$prefix
make -C build install """ * parallel
products = [LibraryProduct(["libtwice", "libtwice2"], :libdouble)]"#,
                server.url
            ),
        )
        .write("tree/Answer/bundled/main.c", "#include <stdio.h>\nint main() { printf(\"%d\", twice(21)); }")
        .julia_recipe(
            "Answer",
            r#"sources = [DirectorySource("./bundled")]
script = raw"""
apk add bash
mkdir -p $bindir
cc main.c -o $bindir/answer$exeext -ltwice2
install_license main.c
"""
products = [ExecutableProduct("answer", :answer)]
dependencies = [Dependency("Twice_jll"; compat = "1.2"), Dependency("CompilerSupportLibraries_jll")]"#,
        );
    let run = home.import("tree").succeeds();
    for name in ["Answer", "Twice"] {
        assert_eq!(outcome(&run, name), ("imported".to_owned(), String::new()));
    }
    let recipe = home.imported_recipe("Answer");
    assert_eq!(recipe["dependencies"].to_string(), r#"{ Twice = ">=1.2.0,<2" }"#);
    assert_eq!(home.imported_recipe("Twice")["package"]["julia"]["variables"]["twice"].as_str(), Some("libdouble"));
    home.abismith("lint recipes/*").succeeds();

    let builds = home.build("Answer", &format!("{LINUX},{MINGW}")).succeeds().builds();
    assert_eq!(builds.len(), 4);
    let library = builds.iter().find(|build| build["recipe"] == "Twice").unwrap();
    assert_eq!(home.packed_file(library, "share/licenses/Twice/COPYING"), "Use it.");
    home.abismith("install Answer --from dist --prefix here").succeeds();
    assert_eq!(home.shell("here/bin/answer").succeeds().stdout, "42");
}

#[test]
fn platforms_variants_and_dependencies_carry_over() {
    let home = Home::new();
    home.julia_recipe("Low", "")
        .julia_recipe("Data", "platforms = [AnyPlatform()]\nproducts = [FileProduct(\"share/table\", :table)]")
        .julia_recipe("Tool", "")
        .julia_recipe("Late", "")
        .julia_recipe(
            "Picky",
            r#"filter!(p -> Sys.islinux(p) && arch(p) == "x86_64" || Sys.isapple(p), platforms)
platforms = [(q = deepcopy(p); q["speed"] = speed; q) for p in platforms for speed in ("slow", "fast")]
dependencies = [Dependency("Low_jll"; platforms = filter(Sys.isapple, platforms)), Dependency("Data_jll")]
append!(dependencies, [HostBuildDependency("Tool_jll"), RuntimeDependency("Late_jll"), HostBuildDependency("CMake_jll")])
products = [LibraryProduct("libpicky", :libpicky, "lib/inner"; dont_dlopen = true)]
options = (; preferred_gcc_version = v"9.1", init_block = "println(1)", augment_platform_block = "augment_platform!(p) = p")"#,
        );
    assert_eq!(outcome(&home.import("tree").succeeds(), "Picky").0, "imported");
    let recipe = home.imported_recipe("Picky");
    assert_eq!(recipe["package"]["platforms"].to_string(), r#"["macos", "linux && x86_64"]"#);
    assert_eq!(recipe["target"]["macos"]["dependencies"].to_string(), r#"{ Low = "*" }"#);
    assert_eq!(recipe["host-dependencies"].to_string(), r#"{ Tool = "*" }"#);
    assert_eq!(recipe["run-dependencies"].to_string(), r#"{ Late = "*" }"#);
    assert_eq!(recipe["products"]["find"]["picky"]["folders"][0].as_str(), Some("lib/inner"));
    assert_eq!(recipe["build"]["gcc-era"].as_integer(), Some(9));
    let julia = &recipe["package"]["julia"];
    assert_eq!((julia["dlopen"]["picky"].as_bool(), julia["init"].as_str()), (Some(false), Some("println(1)\n")));
    let platforms = Vec::from_iter(planned(&home, "Picky").iter().map(|plan| plan["platform"].to_string()));
    assert_eq!((platforms.len(), platforms.iter().filter(|it| it.contains("speed+fast")).count()), (8, 4));
    assert_eq!(planned(&home, "Data").len(), 1);
}

#[test]
fn losses_are_noted_and_one_failure_stops_no_other() {
    let home = Home::new();
    let server = Server::of_folder(home.path("tree"));
    let port = server.url.rsplit(':').next().unwrap();
    home.write("secret", "kept")
        .julia_recipe("Broken", "error(\"no \" * \"luck\")")
        .julia_recipe("Crashes", "ccall(:abort, Cvoid, ())")
        .julia_recipe("Endless", "while true end")
        .julia_recipe("Online", &format!("import Sockets\nSockets.connect(Sockets.ip\"127.0.0.1\", {port})"))
        .julia_recipe("Prying", "script = read(\"../../secret\", String)")
        .julia_recipe("Redefines", "@eval BinaryBuilder.BinaryBuilderBase supported_platforms() = []")
        .julia_recipe("Writes", "write(\"left\", \"behind\")")
        .write("tree/Silent/build_tarballs.jl", "using BinaryBuilder")
        .julia_recipe(
            "Lossy",
            "script = \"apk add no-such-tool\"\noptions = (; compilers = [:c, :ocaml], skip_audit = true)",
        )
        .julia_recipe("Whole", r#"script = "echo '''\\\\ \"\n[package]'''""#);
    let run = home.import("tree --timeout 3").exits(1);
    for (name, cause) in [
        ("Broken", "build_tarballs.jl:9: no luck"),
        ("Crashes", "stopped before its end"),
        ("Endless", "did not finish in 3 s"),
        ("Online", "connect"),
        ("Prying", "secret"),
        ("Writes", "Read-only"),
        ("Silent", "never calls `build_tarballs`"),
    ] {
        let (status, notes) = outcome(&run, name);
        assert!(status == "failed" && notes.contains(cause), "{name}: {notes}");
    }
    assert!(server.requests().is_empty());
    assert_eq!(home.list("recipes"), ["Lossy", "Redefines", "Whole"]);
    assert_eq!(outcome(&run, "Whole").0, "imported");
    assert_eq!(home.imported_recipe("Whole")["build"]["script"].as_str(), Some("echo '''\\\\ \"\n[package]'''\n"));

    let (status, notes) = outcome(&run, "Lossy");
    assert_eq!(status, "partial");
    for lost in ["no-such-tool", "a compiler for ocaml", "`skip_audit`"] {
        let text = home.read("recipes/Lossy/recipe.toml");
        assert!(notes.contains(lost) && text.lines().any(|line| line.starts_with("# Not") && line.contains(lost)));
    }
    home.abismith("lint Lossy").exits(1).says("the script uses `apk`");
    home.abismith("import nowhere").exits(2).says("nowhere");
    home.abismith("import recipes").exits(2).says("there is no build_tarballs.jl in recipes");
}

#[test]
fn importing_again_gives_the_same_bytes_and_keeps_edits() {
    let home = Home::new();
    for name in ["Edited", "Patched", "Same", "Updated"] {
        home.write(&format!("tree/{name}/bundled/file"), name)
            .julia_recipe(name, "sources = [DirectorySource(\"bundled\")]");
    }
    home.import("tree").succeeds();
    home.shell("cp -r recipes first").succeeds();
    home.edit("recipes/Edited/recipe.toml", "NOASSERTION", "MIT").write("recipes/Patched/bundled/file", "mine").edit(
        "tree/Updated/build_tarballs.jl",
        "1.2.3",
        "1.2.4",
    );
    let run = home.import("tree").exits(1);
    for name in ["Edited", "Patched"] {
        assert!(outcome(&run, name).1.contains("is kept, as it has been edited"));
    }
    assert_eq!(home.imported_recipe("Edited")["package"]["license"].as_str(), Some("MIT"));
    assert_eq!(home.read("recipes/Patched/bundled/file"), "mine");
    assert_eq!(home.imported_recipe("Updated")["package"]["version"].as_str(), Some("1.2.4"));
    home.shell("diff -r first/Same recipes/Same").succeeds();
}

#[test]
fn a_dependent_gets_an_older_version_only_if_it_needs_one() {
    let home = Home::new();
    home.julia_recipe("Low", "version = v\"2.0.0\"")
        .write("tree/Low@1/build_tarballs.jl", home.read("tree/Low/build_tarballs.jl").replace("2.0.0", "1.5.0"))
        .julia_recipe("New", "dependencies = [Dependency(\"Low_jll\")]")
        .julia_recipe("Old", "dependencies = [Dependency(\"Low_jll\"; compat = \"1.1\")]")
        .julia_recipe("Both", "dependencies = [Dependency(\"New_jll\"), Dependency(\"Old_jll\")]");
    home.import("tree").succeeds();
    assert_eq!(home.list("recipes"), ["Both", "Low", "Low@1.5.0", "New", "Old"]);
    let low_key = |recipe: &str| {
        let plans = home.abismith(&format!("plan {recipe} -p {LINUX} --format json")).succeeds().json();
        plans["plans"][0]["key"].clone()
    };
    assert_eq!((low_key("New"), low_key("Old")), (low_key("Low"), low_key("recipes/Low@1.5.0")));
    assert_ne!(low_key("New"), low_key("Old"));
    let jobs = home.abismith(&format!("matrix Low New Old recipes/Low@1.5.0 -p {LINUX}")).succeeds().json();
    assert_eq!(jobs["jobs"].as_array().unwrap().len(), 4);
    let needs = |recipe: &str| {
        jobs["jobs"].as_array().unwrap().iter().find(|job| job["recipe"] == recipe).unwrap()["needs"][0].clone()
    };
    assert_eq!([needs("New"), needs("Old")], [format!("Low@{LINUX}"), format!("Low@1.5.0@{LINUX}")]);
    home.abismith("lint recipes/Low* recipes/New recipes/Old").succeeds();
    home.abismith("lint Both").exits(1).says("would have two versions of Low");
}

#[test]
fn an_older_version_comes_from_the_history_or_from_an_artifact() {
    let home = Home::new();
    let commit = "cd tree; export GIT_CONFIG_GLOBAL=/dev/null; git add .; git -c user.name=a -c user.email=a@localhost commit -qm a";
    home.write("tree/Low/bundled/old", "kept")
        .julia_recipe("Low", "version = v\"1.5.0\"\nsources = [DirectorySource(\"bundled\")]")
        .shell("rm -r tree/.git; git init -q tree; cp tree/.git/HEAD .")
        .succeeds();
    home.shell(commit).succeeds();
    home.julia_recipe("Low", "version = v\"2.0.0\"")
        .julia_recipe("Old", "dependencies = [Dependency(\"Low_jll\"; compat = \"1.1\")]")
        .julia_recipe("Older", "dependencies = [Dependency(\"Low_jll\"; compat = \"0.9\")]")
        .shell(&format!("cp HEAD tree/.git; {commit}"))
        .succeeds();
    let rows = home.import("tree").succeeds().json();
    let last = rows["recipes"].as_array().unwrap().last().unwrap();
    assert!(last["source"].as_str().unwrap().starts_with("tree/Low/build_tarballs.jl@"), "{rows}");
    assert_eq!(home.list("recipes"), ["Low", "Low@1.5.0", "Old", "Older"]);
    assert_eq!(home.read("recipes/Low@1.5.0/bundled/old"), "kept");
    home.abismith("lint Old").succeeds();
    home.abismith("lint Older").exits(1).says("Low is at 2.0.0, which does not meet");

    let file = format!("[[target.all.file]]\nurl = 'http://127.0.0.1/low.tar.gz'\nsha256 = '{}'", "1".repeat(64));
    home.write("artifacts/Low.toml", format!("[artifact]\nversion = '0.9.1'\nlicense = 'MIT'\n{file}"));
    home.abismith("lint Older").succeeds();
}

#[test]
fn a_recipe_may_run_its_own_build_for_the_build_machine() {
    let home = Home::new();
    let body = "dependencies = [HostBuildDependency(\"Own_jll\")]\noptions = (; lazy_artifacts = true)";
    assert_eq!(outcome(&home.julia_recipe("Own", body).import("tree").succeeds(), "Own").0, "imported");
    assert_eq!(home.imported_recipe("Own")["package"]["julia"]["lazy"].as_bool(), Some(true));
    for (platform, count) in [(LINUX, 1), (MINGW, 2)] {
        let plans = home.abismith(&format!("plan Own -p {platform} --format json")).succeeds().json();
        assert_eq!(plans["plans"].as_array().unwrap().len(), count, "{platform}");
    }
}

#[test]
fn a_dependent_gets_the_version_that_has_its_variant() {
    let home = Home::new();
    let tagged = |value: u32| format!("version = v\"{value}.0.0\"\nforeach(p -> p[\"api\"] = \"{value}\", platforms)");
    home.julia_recipe("Low", &tagged(1))
        .write("tree/Low@1/build_tarballs.jl", home.read("tree/Low/build_tarballs.jl"))
        .julia_recipe("Low", &tagged(2))
        .julia_recipe("User", &format!("{}\ndependencies = [Dependency(\"Low_jll\")]", tagged(1)));
    home.import("tree").succeeds();
    home.abismith("lint User").succeeds();
    home.shell("rm -r recipes/Low@1.0.0").succeeds();
    home.abismith("lint User").exits(1).says("Low has no variant that fits");
}

#[test]
fn a_library_and_a_program_of_one_name_keep_their_variables() {
    let home = Home::new();
    let products = "products = [LibraryProduct(\"libone\", :libone), ExecutableProduct(\"one\", :one)]";
    home.julia_recipe("One", products).import("tree").succeeds();
    let recipe = home.imported_recipe("One");
    assert_eq!(recipe["package"]["julia"]["variables"].to_string(), r#"{ libone = "libone", one = "one" }"#);
    assert!(recipe["products"]["libraries"][0].as_str() == Some("libone") && !recipe.contains_key("target"));
}
