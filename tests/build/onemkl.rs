//! onemkl-support: its table of routines, and their results on Intel's CPU device.

use std::collections::BTreeSet;

use crate::harness::{Home, LINUX, MSVC, fixture};
use crate::oneapi::{declared, exported};

const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/onemkl-support");

#[test]
fn the_table_gives_a_header_and_a_bad_row_is_refused() {
    let home = Home::new();
    let generate = "awk -v header=h.h -v wrappers=w.inc -f generate.awk routines.txt onemkl_support.h.in";
    let compile = format!("cc -std=c99 -Wall -Wextra -Werror -fsyntax-only -I'{RECIPE}/../oneapi-support/src' h.h");
    home.shell(&format!("cp '{RECIPE}'/src/* .; {generate}; {compile}")).succeeds();
    let header = home.read("h.h");
    for declaration in [
        "onemklZherk(syclQueue_t queue, onemklUplo uplo, onemklTranspose trans, int64_t n, int64_t k, const double *alpha, \
         const onemklComplexDouble *a, int64_t lda, const double *beta, onemklComplexDouble *c, int64_t ldc);",
        "onemklCSscal(syclQueue_t queue, int64_t n, const float *alpha, onemklComplexFloat *x, int64_t incx);",
        "onemklDiamax(syclQueue_t queue, int64_t n, const double *x, int64_t incx, int64_t *result, onemklIndex base);",
        "onemklSsdsdot(syclQueue_t queue, int64_t n, float sb, const float *x,",
    ] {
        assert!(header.contains(declaration), "{declaration}");
    }
    assert_eq!(home.read("w.inc").matches("guarded(").count(), declared(&header).len());
    home.shell(&format!("sed -i 's/$/\\r/' routines.txt onemkl_support.h.in; {generate}")).succeeds();
    assert_eq!(home.read("h.h"), header);

    for (row, complaint) in [("scal Q n", "`Q` is not a type"), ("scal S x![]", "`x![]` is not a parameter")] {
        home.write("routines.txt", format!("# a comment\n{row}\n"));
        home.shell(generate).exits(1).says(&format!("routines.txt:2: {complaint}"));
    }
}

#[test]
fn onemkl_is_refused_beside_another_sycl_runtime() {
    let home = Home::new();
    let dependencies = "intel-onemkl-blas = '*'\nintel-sycl-rt = '>=2026'";
    home.recipe("mixed", &format!("[dependencies]\n{dependencies}\n[build]\nglibc = '2.28'\nscript = ''"));
    home.build("mixed", LINUX)
        .exits(2)
        .says("works with intel-sycl-rt `2025.3.*`, but mixed would have intel-sycl-rt 2026");
}

#[test]
#[ignore = "it unpacks 700 MB of oneMKL; run tests/run --all"]
fn every_routine_matches_a_reference() {
    let home = Home::new();
    for platform in [LINUX, MSVC] {
        let builds = home.build(&fixture("onemkl/recipes/every-routine"), platform).succeeds().builds();
        assert!(builds.iter().all(|build| build["tests"] == "passed"), "{builds:#?}");
        let named = |name: &str| builds.iter().find(|build| build["recipe"] == name).unwrap();
        let log = |name| home.read(named(name)["test_log"].as_str().unwrap());

        let (library, smoke) = (named("onemkl-support"), log("onemkl-support"));
        assert!(library["findings"].as_array().unwrap().iter().all(|it| it["severity"] == "note"), "{library:#}");
        for expected in ["Z: gemm, gemv, axpy and dot match", "caught from oneMKL: oneapi::mkl"] {
            assert!(smoke.contains(expected), "{smoke}");
        }
        let routines = declared(&home.packed_file(library, "include/onemkl_support.h"));
        assert_eq!(exported(&home, library, "onemkl_support"), routines);
        let comparisons = log("every-routine");
        let compared = comparisons.lines().filter_map(|line| line.trim_end().strip_prefix("compared "));
        assert_eq!(Vec::from_iter(compared.collect::<BTreeSet<_>>()), routines);
    }
}
