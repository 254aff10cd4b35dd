//! Code that chooses its path by the compiler's macros, and counts on Microsoft's headers.

use crate::harness::{Home, MSVC, allowing, fixture};

#[test]
fn macros_follow_the_flags_in_both_dialects_and_headers_have_microsofts_names() {
    assert_eq!(Home::new().build(&fixture("msvc-dialects"), MSVC).built()["tests"], "passed");
}

/// A CMake project from Debian's pool. `rest` follows `system` in its recipe.
fn project(home: &Home, name: &str, (path, sha256): (&str, &str), rest: &str) {
    let source = format!("[[source]]\ndebian = 'pool/main/{path}'\nsha256 = '{sha256}'");
    let allowed = allowing(&[("untested-std-type", "bin/*.dll")]);
    home.recipe(name, &format!("{source}\n[build]\nsystem = 'cmake'\n{rest}\n{allowed}"));
}

fn add_fmt(home: &Home) {
    home.write(
        "recipes/fmt/test.cpp",
        r#"#include <fmt/core.h>
        #include <stdexcept>
        int main() {
          try { fmt::vformat("{:d}", fmt::make_format_args("text")); }
          catch (const std::runtime_error &) { return fmt::format("{:>3}", 42) != " 42"; }
          return 1;
        }"#,
    );
    let source =
        ("f/fmtlib/fmtlib_10.1.1+ds1.orig.tar.gz", "7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17");
    let rest = "options = { FMT_TEST = false, FMT_DOC = false }
        [products]\nlibraries = ['fmt']\n[[test]]\nsource = 'test.cpp'";
    project(home, "fmt", source, rest);
}

#[test]
fn fmt_throws_on_a_bad_format() {
    let home = Home::new();
    add_fmt(&home);
    assert_eq!(home.build("fmt", MSVC).built()["tests"], "passed");
}

#[test]
#[ignore = "it compiles for a minute; run tests/run --all"]
fn spdlog_writes_a_file_and_throws() {
    let home = Home::new();
    add_fmt(&home);
    home.write(
        "recipes/spdlog/test.cpp",
        r#"#include <spdlog/sinks/basic_file_sink.h>
        #include <spdlog/spdlog.h>
        #include <fstream>
        int main() {
          auto log = spdlog::basic_logger_mt("log", "log.txt");
          log->set_pattern("%v");
          log->info("{}", 42);
          log->flush();
          int written = 0;
          std::ifstream("log.txt") >> written;
          try { spdlog::register_logger(log); } catch (const spdlog::spdlog_ex &) { return written != 42; }
          return 1;
        }"#,
    );
    let source =
        ("s/spdlog/spdlog_1.15.2+ds.orig.tar.xz", "47c34d1efd947b6b81fe514dc772a8fb7c3a781050f7b19c09099575c16f6d5f");
    let rest = "options = { SPDLOG_FMT_EXTERNAL = true, SPDLOG_BUILD_EXAMPLE = false }\n[dependencies]\nfmt = '*'
        [products]\nlibraries = ['spdlog']\n[[test]]\nsource = 'test.cpp'
        flags = ['-DSPDLOG_FMT_EXTERNAL', '-DSPDLOG_COMPILED_LIB', '-DSPDLOG_SHARED_LIB', '-lfmt']";
    project(&home, "spdlog", source, rest);
    assert_eq!(home.build("spdlog", MSVC).built()["tests"], "passed");
}
