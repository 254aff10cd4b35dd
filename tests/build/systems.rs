mod debug_symbols;
mod go;
mod reproducible;

use crate::harness::{Home, LINUX, MINGW, MSVC, sha256};
use crate::server::Server;

/// `answer()` is the number that the build's options give, and a generator that the build runs adds 2.
fn library(home: &Home, build: &str) {
    let export = "#ifdef _MSC_VER\n__declspec(dllexport)\n#endif";
    home.write(
        "recipes/answer/src/answer.c",
        format!("#include \"extra.h\"\n{export}\nint answer(void) {{ return NUMBER + EXTRA; }}\n"),
    )
    .write("recipes/answer/src/generate.c", "#include <stdio.h>\nint main(void) { puts(\"#define EXTRA 2\"); }\n")
    .write("recipes/answer/smoke.c", "int answer(void);\nint main(void) { return answer() != 42; }\n");
    let rest = "[products]\nlibraries = ['answer']\n[[test]]\nsource = 'smoke.c'";
    home.recipe("answer", &format!("[[source]]\npath = 'src'\n[build]\n{build}\n{rest}"));
}

fn passes_on(home: &Home, platforms: &[&str]) {
    for platform in platforms {
        assert_eq!(home.build("answer", platform).built()["tests"], "passed", "{platform}");
    }
}

#[test]
fn meson_gets_a_cross_file_options_and_a_compiler_for_generators() {
    let home = Home::new();
    library(&home, "system = 'meson'\noptions = { number = 38, on = true, words = ['a,b', \"it's\"] }");
    home.write(
        "recipes/answer/src/meson_options.txt",
        "option('number', type: 'integer', value: 0)\noption('on', type: 'boolean', value: false)
        option('words', type: 'array', value: [])\n",
    )
    .write(
        "recipes/answer/src/meson.build",
        "project('answer', 'c')\nassert(get_option('on') and meson.get_compiler('c').has_header('string.h'))
        generate = executable('generate', 'generate.c', native: true)
        extra = custom_target(output: 'extra.h', command: generate, capture: true)
        number = get_option('number') + get_option('words').length()
        library('answer', 'answer.c', extra, c_args: f'-DNUMBER=@number@', install: true)\n",
    );
    passes_on(&home, &[LINUX, MSVC]);
}

#[test]
fn autotools_makes_a_missing_configure_and_refuses_msvc() {
    let home = Home::new();
    library(&home, "system = 'autotools'\noptions = { with-number = 40, enable-fault = false }");
    home.write(
        "recipes/answer/src/configure.ac",
        "AC_INIT([answer], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT([win32-dll])\nAC_PROG_CC
AS_IF([test \"$enable_fault\" != no], [AC_MSG_ERROR([not disabled])])
AC_DEFINE_UNQUOTED([NUMBER], [$with_number])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    )
    .write(
        "recipes/answer/src/Makefile.am",
        "lib_LTLIBRARIES = libanswer.la\nlibanswer_la_SOURCES = answer.c\nlibanswer_la_LDFLAGS = -no-undefined
BUILT_SOURCES = extra.h\nextra.h:\n\t$(CC_FOR_BUILD) generate.c -o generate && ./generate > $@\n",
    );
    passes_on(&home, &[MINGW]);
    home.build("answer", MSVC).exits(2).says("Autotools cannot build for").says("recipe.toml:");
}

#[test]
fn make_overrides_a_makefiles_compiler_and_prefix_and_answers_uname_for_the_target() {
    let home = Home::new();
    library(&home, "system = 'make'\noptions = { NUMBER = 40 }");
    home.write(
        "recipes/answer/src/Makefile",
        "CC = false\nPREFIX = /usr/local\nNUMBER = 0
OUT = $(if $(findstring MINGW,$(shell uname -s)),bin/libanswer.dll,lib/libanswer.so)
built:\n\t$(HOSTCC) generate.c -o generate && ./generate > extra.h
\t$(CC) -shared -fPIC -DNUMBER=$(NUMBER) answer.c -o $(notdir $(OUT)) $(if $(OS),-Xlinker --out-implib=import.a)
install:\n\tcp $(notdir $(OUT)) $(PREFIX)/$(OUT)\n\t$(if $(OS),cp import.a $(PREFIX)/lib/libanswer.dll.a)\n",
    );
    passes_on(&home, &[LINUX, MINGW]);
}

#[test]
fn cargo_takes_locked_crates_from_the_users_registry_and_then_works_offline() {
    let mut home = Home::new();
    // The comment makes a crate that no earlier run has put in the shared store.
    home.write("forty-1.0.0/src/lib.rs", format!("// {}\npub const FORTY: i32 = 40;", home.path("").display()))
        .write("forty-1.0.0/Cargo.toml", "[package]\nname = 'forty'\nversion = '1.0.0'\nedition = '2021'");
    home.shell("mkdir -p site/fo/rt; tar -czf site/fo/rt/forty-1.0.0.crate forty-1.0.0").succeeds();
    let checksum = sha256(&fs_err::read(home.path("site/fo/rt/forty-1.0.0.crate")).unwrap());
    let server = Server::of_folder(home.path("site"));
    home.write(
        "site/index/config.json",
        format!(r#"{{"dl": "{}/{{prefix}}/{{crate}}-{{version}}.crate"}}"#, server.url),
    );
    home.write(
        ".cargo/config.toml",
        format!("source.crates-io.replace-with = 'ours'\nregistries.ours.index = 'sparse+{}/index/'", server.url),
    );
    home.set("ABISMITH_CARGO_MIRROR", "");

    library(&home, "system = 'cargo'\noptions = { features = ['two'] }");
    home.write(
        "recipes/answer/src/Cargo.toml",
        "[package]\nname = 'answer'\nversion = '1.0.0'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib']\npath = 'lib.rs'
        [features]\ntwo = []\n[dependencies]\nforty = '1'",
    )
    .write("recipes/answer/src/build.rs", "fn main() { println!(\"cargo:rustc-cfg=script_ran\"); }")
    .write(
        "recipes/answer/src/lib.rs",
        "#[cfg(all(feature = \"two\", script_ran))] #[no_mangle] extern \"C\" fn answer() -> i32 { forty::FORTY + 2 }",
    );
    home.build("answer", LINUX).exits(1).says("no Cargo.lock");
    home.build("answer", "i686-w64-mingw32").exits(2).says("no Rust standard library");

    let source = include_str!("../../Cargo.lock").lines().find(|line| line.starts_with("source = ")).unwrap();
    let lock = |source: &str, checksum: &str| {
        let text = format!(
            "version = 4\n\n[[package]]\nname = \"answer\"\nversion = \"1.0.0\"\ndependencies = [\n \"forty\",\n]\n\n\
             [[package]]\nname = \"forty\"\nversion = \"1.0.0\"\n{source}\nchecksum = \"{checksum}\"\n"
        );
        home.write("recipes/answer/src/Cargo.lock", text);
    };
    lock("source = 'git+http://localhost/forty#0'", &checksum);
    home.build("answer", LINUX).exits(1).says("forty does not come from Cargo's default registry");
    lock(source, &sha256(b"another"));
    home.build("answer", LINUX).exits(1).says("has the wrong SHA-256");
    lock(source, &checksum);
    home.run(&["build", "answer", "-p", LINUX, "--offline"]).exits(1).says("forty-1.0.0.crate");
    let platforms = format!("{LINUX},{MSVC}");
    home.run(&["fetch", "answer", "-p", &platforms]).succeeds();
    let builds = home.run(&["build", "answer", "-p", &platforms, "--offline", "--format", "json"]).succeeds().builds();
    fs_err::remove_file(home.path(&format!("cache/store-v1/{checksum}"))).unwrap();
    assert_eq!([&builds[0]["tests"], &builds[1]["tests"]], ["passed"; 2]);
    assert!(home.manifest(&builds[1])["inputs"]["build"]["tools"].to_string().contains("rust-std-x86_64-pc-windows"));
}

#[test]
fn before_and_after_share_a_shell_start_in_the_folder_and_can_fail_the_build() {
    let home = Home::new();
    let recipe = |after: &str| {
        let build =
            "before = '''export WORD=\"it's\"; cd /tmp'''\nscript = 'echo $WORD ${PWD##*/} > $prefix/seen; cd /'";
        home.recipe("parts", &format!("[build]\n{build}\nafter = '{after}'")).build("parts", LINUX)
    };
    let build = recipe("echo ${PWD##*/} >> $prefix/seen").built();
    assert_eq!(home.packed_file(&build, "seen"), "it's srcdir\nsrcdir\n");
    recipe("false; true").exits(1);
}

#[test]
fn options_for_one_system_do_not_reach_another() {
    let home = Home::new();
    home.write("recipes/two/src/Makefile", "all:\ninstall:\n\techo '$(A)-$(B)' > $(PREFIX)/seen\n").recipe(
        "two",
        "[[source]]\npath = 'src'\n[build]\nsystem = 'cmake'\noptions = { A = 1 }
        [target.linux.build]\nsystem = 'make'\noptions = { B = 'x; y' }",
    );
    assert_eq!(home.packed_file(&home.build("two", LINUX).built(), "seen"), "-x; y\n");
}

#[test]
fn tools_are_locked_beside_the_recipe_and_a_build_never_solves() {
    let home = Home::new();
    let recipe = |tools: &str| {
        home.recipe("sums", &format!("[build]\ntools = {tools}\nscript = 'echo \"eval(6*7)\" | m4 > $prefix/seen'"))
    };
    recipe("[]").build("sums", LINUX).exits(1).says("m4: command not found");
    recipe("['m4']").build("sums", LINUX).exits(2).says("these tools are not locked").says("abismith lock");
    home.run(&["lock", "--check", "sums"]).exits(1);
    home.run(&["lock", "sums"]).succeeds();
    home.run(&["lock", "--check", "sums"]).succeeds();
    assert!(!home.read("recipes/sums/recipe.lock").contains("://"));

    let build = home.build("sums", LINUX).built();
    assert_eq!(home.packed_file(&build, "seen"), "42\n");
    assert!(home.manifest(&build)["inputs"]["build"]["tools"].to_string().contains("linux-64/m4-"));
    recipe("['m4', 'bison']").build("sums", LINUX).exits(2).says("these tools are not locked");
}
