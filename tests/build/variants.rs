use crate::harness::{Home, LINUX, MSVC};

const REPORT: &str = "[build]\nscript = 'echo $FULL_TARGET > $prefix/NAME'";

fn recipe(home: &Home, name: &str, rest: &str) {
    home.recipe(name, &format!("{rest}\n{}", REPORT.replace("NAME", name)));
}

/// Each build as its recipe and its tags.
fn built(home: &Home, name: &str, platform: &str) -> Vec<String> {
    let describe = |build: &serde_json::Value| {
        let (recipe, platform) = (build["recipe"].as_str().unwrap(), build["platform"].as_str().unwrap());
        assert!(build["tarball"].as_str().unwrap().ends_with(&format!("{recipe}.v1.0.{platform}.tar.zst")));
        format!("{recipe}{}", platform.trim_start_matches(LINUX).trim_start_matches(MSVC))
    };
    home.build(name, platform).succeeds().builds().iter().map(describe).collect()
}

#[test]
fn a_platform_expands_over_every_axis_that_it_has_no_tag_for() {
    let home = Home::new();
    let variants = "[variants]\nstring-abi = ['cxx03', 'cxx11']\ntags = { mpi = ['a', 'b'] }";
    recipe(&home, "many", &format!("unsupported = {{ 'cxx03 && mpi+b' = 'too old' }}\n{variants}"));
    assert_eq!(built(&home, "many", LINUX), ["many-cxx03-mpi+a", "many-cxx11-mpi+a", "many-cxx11-mpi+b"]);
    assert_eq!(built(&home, "many", &format!("{LINUX}-cxx03")), ["many-cxx03-mpi+a"]);
    assert_eq!(built(&home, "many", "x86_64 && glibc && mpi+b"), ["many-cxx11-mpi+b"]);
    assert_eq!(built(&home, "many", MSVC), ["many-mpi+a", "many-mpi+b"]);
    home.build("many", &format!("{LINUX}-cxx03-mpi+b")).exits(2).says("too old");
}

#[test]
fn tags_reach_the_compiler_selectors_and_scripts() {
    let home = Home::new();
    home.recipe(
        "seen",
        r#"[variants]
        string-abi = ['cxx03']
        march = { x86_64 = ['x86_64', 'avx2'], aarch64 = ['a64fx'] }
        [build]
        script = 'echo $target $TAG_MARCH $WIDE $(c++ -E -P -x c++ - <<< "_GLIBCXX_USE_CXX11_ABI __AVX2__") > $prefix/seen'
        [target.'march+avx2'.build]
        env = { WIDE = 'wide' }"#,
    );
    let builds = home.build("seen", LINUX).succeeds().builds();
    let seen: Vec<String> = builds.iter().map(|build| home.packed_file(build, "seen")).collect();
    assert_eq!(seen, [format!("{LINUX} x86_64 0 __AVX2__\n"), format!("{LINUX} avx2 wide 0 1\n")]);
}

#[test]
fn a_dependency_gets_the_variant_that_fits() {
    let home = Home::new();
    recipe(&home, "plain", "");
    recipe(&home, "strings", "[variants]\nstring-abi = ['cxx03', 'cxx11']\nmarch = { x86_64 = ['avx512', 'x86_64'] }");
    let needs = "[dependencies]\nplain = '*'\nstrings = '*'";
    recipe(&home, "top", &format!("[variants]\nstring-abi = ['cxx03']\nmarch = {{ x86_64 = ['avx2'] }}\n{needs}"));
    assert_eq!(built(&home, "top", LINUX), ["plain", "strings-cxx03-march+x86_64", "top-cxx03-march+avx2"]);

    recipe(&home, "plain", "[dependencies]\nstrings = '*'");
    assert_eq!(built(&home, "plain", LINUX), ["strings-cxx11-march+x86_64", "plain"]);
    home.build("top", LINUX).exits(2).says("plain needs strings for x86_64-linux-gnu-cxx11");
    recipe(&home, "strings", "[variants]\nstring-abi = ['cxx11']");
    home.build("top", LINUX).exits(2).says("strings has no variant that fits");
}

#[test]
fn fortran_adds_its_tag_or_is_refused() {
    let home = Home::new();
    home.recipe("old", "[build]\nfortran = true\nscript = 'echo end > a.f90; $FC -c a.f90'");
    assert_eq!(built(&home, "old", LINUX), ["old-libgfortran5"]);
    home.build("old", MSVC).exits(2).says("no Fortran compiler");
}

#[test]
fn a_mistake_in_the_table_gets_its_line() {
    let home = Home::new();
    for (mistake, message) in [
        ("march = { x86_64 = ['avx3'] }", "no march level `avx3`"),
        ("march = { arm64 = ['a64fx'] }", "unknown architecture `arm64`"),
        ("tags = { libc = ['musl'] }", "has a meaning of its own"),
        ("tags = { mpi = ['open-mpi'] }", "cannot be part of a tag"),
        ("string-abi = ['cxx17']", "unknown value `cxx17`"),
    ] {
        recipe(&home, "bad", &format!("[variants]\n{mistake}"));
        home.build("bad", LINUX).exits(2).says(message).says("recipe.toml:");
    }
}
