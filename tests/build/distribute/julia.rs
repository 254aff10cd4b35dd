use serde_json::Value;

use super::tests_all;
use crate::harness::{Home, LINUX, MINGW, MSVC, Run};
use crate::server::{Server, reply};
use crate::services::program;

/// Runs Julia with a depot and a project of the home's. Even offline, Pkg would clone a registry if it had none.
pub(super) fn julia(home: &Home, variables: &str, code: &str) -> Run {
    let registry = "name = 'Empty'\nuuid = '00000000-0000-4000-8000-000000000000'\n[packages]\n";
    home.write("depot/registries/Empty/Registry.toml", registry).write("script.jl", code).shell(&format!(
        "export JULIA_DEPOT_PATH=\"$PWD/depot:\" JULIA_PKG_SERVER= JULIA_PKG_OFFLINE=true JULIA_PKG_PRECOMPILE_AUTO=0
        {variables} '{}' --startup-file=no --project=project -O0 script.jl",
        program("julia", "julia").display()
    ))
}

pub(super) const DEVELOP: &str = r#"import Pkg
empty!(Pkg.Registry.DEFAULT_REGISTRIES)
# Conda's bin/7z is a script that names the folder it was built in.
Pkg.PlatformEngines.p7zip_jll.p7zip_path = joinpath(Sys.BINDIR, "..", "lib", "p7zip", "7z")
Pkg.develop([Pkg.PackageSpec(; path) for path in readdir("julia"; join = true) if endswith(path, "_jll")])
"#;

/// The last package that is exported.
pub(super) fn export(home: &Home, rest: &str) -> (Value, Run) {
    let run = home.abismith(&format!("export julia {rest} --format json"));
    (run.json()["packages"].as_array().unwrap().last().unwrap().clone(), run)
}

pub(super) fn platforms(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["platform"].as_str().unwrap()).collect()
}

pub(super) fn serve_artifacts(home: &Home) -> Server {
    let folder = home.path("julia/artifacts");
    Server::new(move |request| {
        reply(200, "", &fs_err::read(folder.join(request.path[1..].replace("%2B", "+"))).unwrap())
    })
}

#[test]
fn julia_installs_lz4_from_a_server_and_calls_it() {
    let home = Home::new();
    let server = serve_artifacts(&home);
    home.chain().abismith(&format!("build lz4 top -p {LINUX}")).succeeds();
    let mut names = "lz4 top".to_owned();
    if tests_all() {
        let source = "#include <string>\nextern \"C\" int words() { return std::to_string(LEVEL).size(); }";
        let variants = "[variants]\nstring-abi = ['cxx11']\nmarch = { x86_64 = ['x86_64', 'avx2'] }";
        home.library("words", "words.cpp", source, "-DLEVEL=123", variants).build("words", LINUX).succeeds();
        home.release("odd-names", "1.1w", "echo 1 > end; echo 2 > 'a $b\"'", "[products]\nfiles = ['end', 'a $b\"']");
        names += " words odd-names";
    }
    home.abismith(&format!("export julia {names} --jll lz4=Lz4 --url {}", server.url)).succeeds();
    let code = r#"
using Lz4_jll, top_jll
text = Vector{UInt8}("abc"^1000)
packed, back = zeros(UInt8, 4000), zeros(UInt8, 3000)
size = @ccall liblz4.LZ4_compress_default(text::Ptr{UInt8}, packed::Ptr{UInt8}, 3000::Cint, 4000::Cint)::Cint
ccall((:LZ4_decompress_safe, liblz4), Cint, (Ptr{UInt8}, Ptr{UInt8}, Cint, Cint), packed, back, size, 3000)
@assert 0 < size < 100 && back == text
@assert Lz4_jll.is_available() && isfile(lz4_h) && dirname(Lz4_jll.liblz4_path) == joinpath(Lz4_jll.artifact_dir, "lib")
@assert Lz4_jll.LIBPATH_list == [dirname(liblz4)] && top_jll.PATH_list == [dirname(top_jll.answer_path)]
println(Base.PkgId(Lz4_jll).uuid, " ", pkgversion(Lz4_jll), " ", ccall((:top, libtop), Cint, ()), " ", readchomp(answer()))
if isdir("julia/words_jll")
    using words_jll, odd_names_jll
    @assert ccall((:words, libwords), Cint, ()) == 3 && readchomp(end_) * readchomp(a__b_) == "12"
    @assert answer(readchomp ∘ Cmd ∘ vcat) == "42"
end
"#;
    let printed = julia(&home, "", &format!("{DEVELOP}{code}")).succeeds().stdout;
    assert_eq!(printed, "5ced341a-0733-55b8-9ab6-a4889d929147 1.9.4+0 42 42\n");
    let asked: Vec<_> = server.requests().into_iter().map(|request| request.path).collect();
    assert!(asked.contains(&format!("/lz4.v1.9.4.{LINUX}.tar.gz")), "{asked:?}");
    assert_eq!(asked.len(), if tests_all() { 5 } else { 3 });
}

/// The home has built oneapi-support, and installed it in `prefix`.
pub(super) fn counts_sycl_platforms(home: &Home, prefix: &str) {
    export(home, "oneapi-support").1.succeeds().says("abismith install intel-sycl-rt@");
    let code = "using oneapi_support_jll\ncount = Ref{Csize_t}(0)
        oneapi_support_jll.is_available() && ccall((:syclPlatformCount, liboneapi_support), Cint, (Ref{Csize_t},), count)
        print(count[] > 0)";
    assert_eq!(julia(home, "", &format!("{DEVELOP}{code}")).succeeds().says("set ABISMITH_PREFIX").stdout, "false");
    let variables = format!("ABISMITH_PREFIX={prefix} OCL_ICD_FILENAMES=\"$PWD/{prefix}/lib/libintelocl.so\"");
    assert_eq!(julia(home, &variables, code).succeeds().stdout, "true");
}

#[test]
fn git_agrees_on_the_tree_hash_and_a_second_export_has_the_same_bytes() {
    let home = Home::new();
    let script =
        "mkdir -p a/b empty; echo > a/b/c; echo > a.b; echo > a0; echo > a-; echo > é; chmod +x a0; ln -s a0 link";
    home.release("tree", "1.0", script, "revision = 3");
    let (jll, _) = export(&home, "tree --url https://example.org/a/");
    let artifact = &jll["artifacts"][0];
    assert_eq!(jll["version"], "1.0.0+3");
    assert_eq!(artifact["url"], format!("https://example.org/a/tree.v1.0%2B3.{LINUX}.tar.gz"));
    let git = format!("git init -q g; tar -C g -xzf {}; cd g; git add -Af; git write-tree", artifact["tarball"]);
    assert_eq!(artifact["git_tree_sha1"], home.shell(&git).succeeds().stdout.trim());
    export(&home, "tree --url https://example.org/a --out again");
    home.shell("diff -r julia again").succeeds();
    for (arguments, message) in
        [("--url https://me:secret@example.org", "credentials"), ("--url a", "not a URL"), ("--jll tree=1", "`1`")]
    {
        home.abismith(&format!("export julia tree {arguments}")).exits(2).says(message);
    }
}

#[test]
fn another_cxx_than_julias_is_offered_only_behind_a_c_api() {
    const ON_LIBCXX: &str = "armv7l-linux-musleabihf";
    let (home, all) = (Home::new(), format!("{ON_LIBCXX},{MINGW},{MSVC}"));
    home.library("plain", "a.cpp", "extern \"C\" API int one() { return 1; }", "", "")
        .library("fancy", "a.cpp", "API int one() { return 1; }", "", "")
        .library("user", "a.c", "API int two(void) { return 2; }", "", "[dependencies]\nfancy = '*'");
    home.abismith(&format!("build plain user -p {all}")).succeeds();

    let (jll, run) = export(&home, "plain");
    assert_eq!((platforms(&jll["artifacts"]).len(), platforms(&jll["left_out"])), (2, vec![MSVC]));
    run.succeeds().says(&format!("Julia gets the build for {MINGW}")).says("Julia uses msvcrt").says("FILE*");
    let (jll, run) = export(&home, "plain -p msvc");
    assert_eq!(platforms(&jll["artifacts"]), [MSVC]);
    run.succeeds().says("Julia uses msvcrt");
    assert!(!export(&home, "plain -p linux").1.succeeds().stderr.contains("msvcrt"));

    let (jll, run) = export(&home, "user");
    assert_eq!(platforms(&jll["artifacts"]), [MINGW]);
    run.succeeds().says("it uses libc++ and Julia libstdc++").says("it needs fancy.v1.0.armv7l");
    let (jll, run) = export(&home, "fancy -p msvc --out none");
    run.exits(1).says("Microsoft's C++ ABI").says("exports the C++ name").says("can use no build of fancy");
    assert!(jll["folder"].is_null() && !home.path("none").exists());
}

#[test]
fn julia_selects_each_platforms_own_artifact() {
    let home = Home::new();
    let selected = if tests_all() { "!msvc".to_owned() } else { format!("{LINUX},{MINGW},armv7l-linux-musleabihf") };
    let recipe = "[variants]\ntags = { mpi = ['a', 'b'] }\n[build]\nscript = 'echo $FULL_TARGET > $prefix/seen'";
    let builds = home.recipe("each", recipe).build("each", &selected).succeeds().builds();
    let (jll, _) = export(&home, "each");
    let artifacts = jll["artifacts"].as_array().unwrap();
    assert_eq!(artifacts.len(), builds.len());
    let check = |it: &Value| format!("@assert tree({}) == {} {0}\n", it["platform"], it["git_tree_sha1"]);
    let tree = r#"import Artifacts
function tree(triple::String)::String
    platform = parse(Base.BinaryPlatforms.Platform, triple)
    return Artifacts.artifact_meta("each", "julia/each_jll/Artifacts.toml"; platform)["git-tree-sha1"]
end
"#;
    julia(&home, "", &format!("{tree}{}", artifacts.iter().map(check).collect::<String>())).succeeds();
}
