//! How findings read, in each format.

use super::*;

const ARGUMENTS: &str = "main.o --against accel.lib";

#[test]
fn a_finding_in_each_format() {
    let scratch = Scratch::of_case("mingw-msvc-function");
    insta::assert_snapshot!("text", said(&scratch.check(ARGUMENTS)));
    insta::assert_snapshot!("json", said(&scratch.check(&format!("{ARGUMENTS} --format json"))));

    let output = scratch.check(&format!("{ARGUMENTS} --format sarif"));
    let log: Value = serde_json::from_slice(&output.stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!((output.status.code(), &log["version"]), (Some(1), &"2.1.0".into()));
    assert_eq!((&result["ruleId"], &result["level"]), (&"cxx-abi-mismatch".into(), &"error".into()));
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "main.o");

    // GitHub's code scanning asks for these, and takes a description of at most 1,024 characters.
    assert!(log["$schema"].as_str().unwrap().contains("sarif-2.1.0"));
    for rule in log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        let [short, full, help] =
            ["shortDescription", "fullDescription", "help"].map(|key| rule[key]["text"].as_str().unwrap());
        assert!(!short.is_empty() && (1..=1024).contains(&full.len()) && help.len() > full.len(), "{rule}");
    }
}

#[test]
fn many_symbols_and_callers_with_one_cause_are_one_finding() {
    let scratch = Scratch::with(
        r#"for n in $(seq 400); do
            echo "int f$n() { return 0; }" >>one.c
            echo "int f$n(); int g$n() { return f$n(); }" >>"caller$((n % 2)).cpp"
        done
        gcc -shared -fPIC one.c -o libone.so; g++ -c caller0.cpp caller1.cpp"#,
    );
    let arguments = "caller0.o caller1.o --against libone.so";
    let findings = scratch.findings(arguments);
    assert_eq!((findings.len(), findings[0]["symbols"].as_array().unwrap().len()), (1, 400));
    let text = said(&scratch.check(arguments));
    assert!(text.contains("and 395 more") && text.lines().count() < 25, "{text}");
}
