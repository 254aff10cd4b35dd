//! oneapi-jl-support: its interface against oneAPI.jl's, and its results on Intel's CPU device and on a null driver.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::{Home, LINUX, MSVC, fixture};
use crate::oneapi::{declared, exported};

const RECIPES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes");

/// The routines that oneMKL refuses on a CPU device, in each of their types. docs/oneapi-jl.md lists them too.
const UNIMPLEMENTED: [&str; 5] = [
    "gels_batch_strided",
    "gels_batch_strided_scratchpad_size",
    "sparse_matmatd",
    "sparse_release_omatadd_descr",
    "sparse_update_diagonal_values",
];

/// The rows of a table of what oneAPI.jl 2.9.1 binds.
fn table(name: &str) -> Vec<Vec<String>> {
    let text = fs_err::read_to_string(fixture(&format!("onemkl/interface/{name}.tsv"))).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

pub(crate) fn bound_functions() -> BTreeSet<String> {
    table("functions").into_iter().map(|row| row[0].clone()).collect()
}

fn c_type(listed: &str) -> String {
    let name = listed.trim_end_matches('*');
    let base = match name {
        "i32" => "int32_t",
        "i64" => "int64_t",
        "usize" => "size_t",
        "u16" | "f16" => "uint16_t",
        "f32" => "float",
        "f64" => "double",
        "c32" => "float _Complex",
        "c64" => "double _Complex",
        _ if name.starts_with("ze_") => &format!("struct _{name} *"),
        _ => name,
    };
    format!("{base}{}", &listed[name.len()..])
}

/// Has the C compiler compare the header in `include` with the tables. Julia's types do not say what is `const`.
fn compare_header(home: &Home, include: &str) -> crate::harness::Run {
    let mut source =
        "#include <stddef.h>\n#include <stdint.h>\n#define const\n#include <onemkl_support.h>\n".to_owned();
    for row in table("functions") {
        let parameters = row[4].split_whitespace().map(|parameter| c_type(parameter.split_once(':').unwrap().1));
        let parameters = Some(Vec::from_iter(parameters).join(", ")).filter(|it| !it.is_empty());
        let (name, returns, parameters) = (&row[0], c_type(&row[3]), parameters.unwrap_or("void".to_owned()));
        source +=
            &format!("_Static_assert(_Generic({name}, {returns} (*)({parameters}): 1, default: 0), \"{name}\");\n");
    }
    for row in table("enums") {
        let (kind, name, value) = (&row[0], &row[1], &row[2]);
        source += &format!(
            "_Static_assert({name} == {value} && sizeof({kind}) == 4, \"{name}\"); {kind} a{name} = {name};\n"
        );
    }
    home.write("compare.c", source).shell(&format!("cc -Wall -Wextra -Werror -fsyntax-only -I'{include}' compare.c"))
}

#[test]
fn the_header_has_the_types_and_constants_that_oneapi_jl_binds() {
    let home = Home::new();
    let tables = "routines.txt enums.txt blas.txt lapack.txt sparse.txt dft.txt";
    home.shell(&format!(
        "cp '{RECIPES}'/{{oneapi-support,onemkl-support,oneapi-jl-support}}/src/*.{{h,in,awk,txt}} . 2>/dev/null || true
        awk -v header=onemkl_support.h -v wrappers=w.inc -f generate.awk {tables} onemkl_support.h.in"
    ))
    .succeeds();
    assert_eq!(bound_functions().len(), 794);
    compare_header(&home, ".").succeeds();
    let mut extra = declared(&home.read("onemkl_support.h"));
    extra.retain(|name| !bound_functions().contains(name));
    assert_eq!(extra, [] as [String; 0]);

    home.edit(
        "onemkl_support.h",
        "onemklDpotri(syclQueue_t queue, onemklUplo",
        "onemklDpotri(syclQueue_t queue, onemklDiag",
    );
    compare_header(&home, ".").exits(1).says("\"onemklDpotri\"");
}

#[test]
fn one_build_cannot_have_both_support_libraries() {
    let home = Home::new();
    let dependencies = "oneapi-jl-support = '*'\nonemkl-support = '*'";
    home.recipe("both", &format!("[dependencies]\n{dependencies}\n[build]\nglibc = '2.28'\nscript = ''"));
    home.build("both", LINUX)
        .exits(2)
        .says("both would get two libraries named `oneapi_support`, from oneapi-jl-support and from oneapi-support");
}

fn named<'a>(builds: &'a [Value], name: &str) -> &'a Value {
    assert!(builds.iter().all(|build| build["tests"] != "failed" && build["tests"] != "not-run"), "{builds:#?}");
    builds.iter().find(|build| build["recipe"] == name).unwrap()
}

fn every_function_is_judged(platform: &str) {
    let home = Home::new();
    let fixtures = fixture("onemkl");
    home.shell(&format!("cp -r '{fixtures}'/* .; cp recipes/every-routine/*pp recipes/every-function")).succeeds();
    let builds = home.build("every-function", platform).succeeds().builds();

    let library = named(&builds, "oneapi-jl-support");
    assert_eq!(library["tests"], "passed");
    let findings = library["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| it["severity"] == "note" && it["code"] != "untested-std-type"), "{library:#}");
    let exports = exported(&home, library, "oneapi_support");
    let headers = ["oneapi", "onemkl"].map(|name| home.read(format!("{platform}/include/{name}_support.h")));
    assert_eq!(exports, declared(&headers.concat()));
    assert!(bound_functions().iter().all(|name| exports.contains(name)));
    compare_header(&home, &format!("{platform}/include")).succeeds();

    let log = home.read(named(&builds, "every-function")["test_log"].as_str().unwrap());
    let with_verdict = |verdict: &str| -> BTreeSet<String> {
        let lines = log.lines().filter_map(|line| line.strip_prefix(verdict));
        lines.filter_map(|rest| rest.split_whitespace().next()).map(str::to_owned).collect()
    };
    let mut unjudged = &bound_functions() - &with_verdict("compared ");
    unjudged.retain(|name| !name.starts_with("sycl"));
    let routines: BTreeSet<_> = unjudged.iter().map(|name| &name["onemklD".len()..]).collect();
    assert_eq!(Vec::from_iter(routines), UNIMPLEMENTED);
    // A routine is not reached if the query for its scratchpad is refused.
    let refused = with_verdict("unimplemented ");
    assert!(unjudged.iter().all(|name| refused.contains(name) || refused.contains(&format!("{name}_scratchpad_size"))));
    assert!(table("functions").iter().all(|row| row[2] == "no" || !unjudged.contains(&row[0])));
}

#[test]
#[ignore = "it unpacks 700 MB of oneMKL; run tests/run --all"]
fn every_function_is_judged_on_linux() {
    every_function_is_judged(LINUX);
}

#[test]
#[ignore = "it unpacks 700 MB of oneMKL; run tests/run --all"]
fn every_function_is_judged_under_wine() {
    every_function_is_judged(MSVC);
}

#[test]
#[ignore = "it builds Level Zero's loader and unpacks oneMKL; run tests/run --all"]
fn level_zero_handles_are_wrapped_and_destroyed_only_if_they_were_handed_over() {
    let home = Home::new();
    for platform in [LINUX, MSVC] {
        let builds = home.build(&fixture("level-zero/recipes/wraps-level-zero"), platform).succeeds().builds();
        let log = home.read(named(&builds, "wraps-level-zero")["test_log"].as_str().unwrap());
        for name in bound_functions().iter().filter(|name| name.starts_with("sycl")) {
            assert!(log.contains(&format!("ok: {name}(")), "{name}: {log}");
        }
        assert!(log.contains("with keep = 1, the driver destroyed: event 0, queue 0, context 0"), "{log}");
        // Intel's runtime tells its adapter that it owns no context, whatever it is asked.
        assert!(log.contains("with keep = 0, the driver destroyed: event 1, queue 1, context 0"), "{log}");
    }
}
