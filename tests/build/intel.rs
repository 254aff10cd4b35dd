//! The commands that read binaries, on Intel's real libraries. They are here because a build is what fetches those.

use std::collections::{BTreeSet, HashMap};

use regex::Regex;
use serde_json::Value;

use crate::harness::{Home, LINUX, fixture};

fn home_with_libraries() -> Home {
    let home = Home::new();
    let build = home.build(&fixture("intel/recipes/intel-samples"), LINUX).built();
    home.shell(&format!("tar -xOf {} samples.tar | tar -x", build["tarball"])).succeeds();
    home
}

fn lines(home: &Home, script: &str) -> Vec<String> {
    home.shell(&format!("set -o pipefail; {script}")).succeeds().stdout.lines().map(str::to_owned).collect()
}

fn listed(home: &Home, file: &str, role: &str) -> Vec<Value> {
    home.run(&["inspect", file, role, "--format", "json"]).succeeds().json()["files"][0]["symbols"]
        .as_array()
        .unwrap()
        .clone()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[test]
fn the_founding_case() {
    let home = home_with_libraries();
    home.write(
        "mwe.cpp",
        "namespace sycl { inline namespace _V1 { class platform { void *shared[2]; public: ~platform() {} };
        namespace ext::oneapi::level_zero { __declspec(dllimport) platform make_platform(unsigned long long); } } }
        int main() { sycl::ext::oneapi::level_zero::make_platform(0); }",
    );
    home.run(&["implib", "sycl7.dll"]).succeeds();
    home.shell("x86_64-w64-mingw32-g++-posix -c mwe.cpp; x86_64-w64-mingw32-g++-posix mwe.o sycl7.lib 2> link.log")
        .exits(1);
    let checked = home.run(&["check", "mwe.o", "--against", "sycl7.lib"]).exits(1).stdout;
    insta::assert_snapshot!(checked);
    assert_eq!(home.run(&["explain", "--log", "link.log", "--against", "sycl7.lib"]).exits(1).stdout, checked);

    // The mend that it names: the same code links for MSVC.
    home.shell(
        "clang-19 --target=x86_64-pc-windows-msvc -std=c++17 -c mwe.cpp; lld-link-19 /entry:main mwe.o sycl7.lib",
    )
    .succeeds();
    assert!(home.run(&["inspect", "sycl7.dll"]).stdout.contains("MinGW callers  no"));
}

#[test]
fn symbol_lists_agree_with_llvm_and_every_name_parses() {
    let home = home_with_libraries();
    for (file, role, oracle) in [
        ("libsycl.so.8", "--exports", "llvm-nm-19 -Dj --defined-only libsycl.so.8"),
        ("libsycl.so.8", "--imports", "llvm-nm-19 -Dj --undefined-only libsycl.so.8"),
        (
            "sycl8.lib",
            "--exports",
            "llvm-nm-19 -gj --defined-only sycl8.lib | grep -vE '^$|:$|IMPORT_DESCRIPTOR|NULL_THUNK'",
        ),
        ("sycl8.dll", "--exports", "llvm-readobj-19 --coff-exports sycl8.dll | sed -n 's/^  Name: //p'"),
        ("sycl8.dll", "--imports", "llvm-readobj-19 --coff-imports sycl8.dll | awk '/Symbol:/ { print $2 }'"),
    ] {
        let symbols = listed(&home, file, role);
        let spelled = |symbol: &Value| {
            let at = if symbol["default_version"] == true {
                "@@"
            } else if symbol["version"].is_null() {
                ""
            } else {
                "@"
            };
            format!("{}{at}{}", text(&symbol["symbol"]), text(&symbol["version"]))
        };
        let expected = BTreeSet::from_iter(lines(&home, oracle));
        assert!(expected.len() > 100);
        assert_eq!(symbols.iter().map(spelled).collect::<BTreeSet<_>>(), expected, "{file} {role}");

        let is_cxx = |name: &String| ["_Z", "?", "__imp_?"].iter().any(|start| name.starts_with(start));
        let raw: Vec<String> = symbols.iter().map(|symbol| text(&symbol["name"])).filter(is_cxx).collect();
        assert!(role == "--imports" || raw.is_empty(), "{raw:?}");
    }
}

/// Which functions are in both libraries is settled by LLVM's two demanglers, with none of our code.
#[test]
#[ignore = "it explains thousands of symbols twice; run tests/run --all"]
fn functions_are_paired_across_the_abis_from_mangled_and_demangled_names() {
    let home = home_with_libraries();
    let itanium = lines(&home, "llvm-nm-19 -Dj --defined-only libsycl.so.8 | grep ^_Z | tee itanium.txt");
    let itanium_text = lines(&home, "llvm-cxxfilt-19 < itanium.txt");
    let microsoft = lines(&home, "llvm-nm-19 -gj sycl8.lib | grep '^?' | tee microsoft.txt");
    let undname = "llvm-undname-19 --no-access-specifier --no-calling-convention --no-member-type --no-return-type < microsoft.txt";
    let microsoft_text = lines(&home, &format!("{undname} | sed -n '2~3p'"));

    let noise =
        Regex::new(r"\b(class|struct|enum|union) |__cxx11::|_V2::|\[abi:cxx11\]|\bvoid\)|\([\w:]+\)(\d)|(\d)u?l*\b")
            .unwrap();
    let plain = |text: &str| {
        noise.replace_all(&text.replace("__int64", "long").replace("long long", "long"), "$2$3").replace([' ', ')'], "")
    };
    let mut by_text: HashMap<String, Vec<&String>> = HashMap::new();
    for (symbol, text) in microsoft.iter().zip(&microsoft_text).filter(|(_, text)| text.contains('(')) {
        by_text.entry(plain(text)).or_default().push(symbol);
    }
    // An Itanium template's name starts with its return type, which ends at some space.
    let twins = |text: &String| {
        [0].into_iter().chain(text.match_indices(' ').map(|(at, _)| at)).find_map(|at| by_text.get(&plain(&text[at..])))
    };
    let in_both: Vec<_> =
        itanium.iter().zip(&itanium_text).filter_map(|(symbol, text)| Some(([symbol, text], twins(text)?))).collect();
    assert!(in_both.len() > 3500, "{}", in_both.len());

    for form in 0..2 {
        let log: String = in_both
            .iter()
            .map(|(forms, _)| format!("mingw32-ld: a.o: undefined reference to `{}'\n", forms[form]))
            .collect();
        let report = home
            .write("link.log", log)
            .run(&["explain", "--log", "link.log", "--against", "sycl8.lib", "--format", "json"])
            .exits(1)
            .json();
        let evidence =
            report["findings"].as_array().unwrap().iter().flat_map(|finding| finding["symbols"].as_array().unwrap());
        let offered: HashMap<String, String> =
            evidence.map(|symbol| (text(&symbol["wanted"]), text(&symbol["offered"]))).collect();
        let paired = in_both
            .iter()
            .filter(|(forms, twins)| offered.get(forms[form]).is_some_and(|offer| twins.contains(&offer)))
            .count();
        println!("paired {paired} of {}", in_both.len());
        assert!(paired * 100 >= in_both.len() * 99);
    }
}

#[test]
fn old_strings_fail_against_sycl_2024_and_link_against_2025() {
    let home = home_with_libraries();
    home.write(
        "old.cpp",
        "#include <string>\n#include <system_error>
        namespace sycl { inline namespace _V1 { struct exception { exception(std::error_code, const std::string &); }; } }
        void fail(std::error_code code) { sycl::exception(code, \"why\"); }",
    );
    home.shell("g++ -D_GLIBCXX_USE_CXX11_ABI=0 -c old.cpp").succeeds();
    let verdict = |object, library| {
        let report = home.run(&["check", object, "--against", library, "--format", "json"]).json();
        let headings = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| format!("{} {}", text(&finding["severity"]), text(&finding["code"])));
        headings.collect::<Vec<_>>()
    };
    assert_eq!(verdict("old.o", "libsycl.so.7"), ["error cxx11-string-abi"]);
    // 2025.3 keeps six exports with new strings, so symbols still cannot prove this safe.
    assert_eq!(verdict("old-strings.o", "libsycl.so.8"), ["warning cxx11-string-abi"]);
}
