//! Rules about the source that the compiler cannot hold.

use std::path::Path;

use regex::Regex;

const ABI: &str = "crates/abismith-abi/src";
const ENGINE: &str = "crates/abismith-engine/src";

/// Each crate's modules, from the top layer down. A module that is inside another is a layer only if it is listed.
#[rustfmt::skip]
const LAYERS: [(&str, &[&str]); 2] = [
    (ABI, &["api", "diff", "inspect", "implib", "device", "diagnose", "types", "binary", "symbol", "file_names"]),
    (ENGINE, &[
        "fuzzing", "properties", "author", "ci::report", "ci", "distribute",
        "build", "build::repair", "build::audit", "build::package", "recipe", "toolchain",
        "fetch::artifact", "fetch::remote", "fetch", "toolchain::sandbox",
        "util::catalog", "util::document", "util::files", "util::names", "util::digest", "util",
    ]),
];

/// Each Rust file's path and text.
fn sources(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        return fs_err::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    Vec::from_iter(is_rust.then(|| (path.display().to_string(), fs_err::read_to_string(path).unwrap())))
}

/// The product's own code, without its tests and its comments.
fn product_code() -> Vec<(String, String)> {
    let mut files = [sources(Path::new("src")), sources(Path::new("crates"))].concat();
    files.retain(|(path, _)| !["tests", "/properties/", "/fuzzing/", "/examples/"].iter().any(|it| path.contains(it)));
    assert!(files.len() > 200);
    for (_, text) in &mut files {
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        *text = code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    }
    files
}

#[test]
fn a_module_uses_only_those_below_it() {
    let used_path = Regex::new(r"\bcrate::([a-z_:]+)").unwrap();
    for (root, layers) in LAYERS {
        let layer_of = |module: &str| {
            let holding =
                layers.iter().enumerate().filter(|(_, it)| format!("{module}::").starts_with(&format!("{it}::")));
            holding.max_by_key(|(_, layer)| layer.len()).map(|(index, _)| index)
        };
        for (path, text) in sources(Path::new(root)).iter().filter(|(path, _)| !path.ends_with("/lib.rs")) {
            let module = path[root.len() + 1..].trim_end_matches(".rs").replace('/', "::");
            let own = layer_of(&module).unwrap_or_else(|| panic!("{path} is in no layer"));
            for used in used_path.captures_iter(text) {
                assert!(layer_of(&used[1]).is_none_or(|layer| layer >= own), "{path} uses {}", &used[1]);
            }
        }
    }
}

/// Fails if a file matches `pattern`, unless its path has one of `places` in it. Each place must still match.
fn assert_only_in(pattern: &str, places: &[&str]) {
    let pattern = Regex::new(pattern).unwrap();
    let code = product_code();
    let found: Vec<_> = code.iter().filter_map(|(path, text)| Some((path, pattern.find(text)?.as_str()))).collect();
    let strays: Vec<_> = found.iter().filter(|(path, _)| !places.iter().any(|place| path.contains(place))).collect();
    assert!(strays.is_empty(), "this belongs only in {places:?}: {strays:#?}");
    for place in places {
        assert!(found.iter().any(|(path, _)| path.contains(place)), "{place} no longer matches {pattern}");
    }
}

#[test]
fn unix_printing_and_file_formats_each_stay_in_one_place() {
    assert_only_in("os::unix", &["util/files/os.rs"]);
    assert_only_in(r"\b(goblin|object)::", &["abismith-abi/src/binary/"]);
    assert_only_in("io::std(out|err)", &["src/cli/"]);
}

#[test]
fn the_sandboxs_paths_and_the_hosts_cpu_each_stay_in_one_place() {
    assert_only_in(r#"["= :]/(opt|workspace|deps|wine)\b"#, &["sandbox/layout.rs"]);
    assert_only_in(r#"linux-64|x86_64-conda|"(sysroot|gcc)-x86_64|x86_64-unknown-linux"#, &["toolchain/host.rs"]);
    assert_only_in(r#""(ppc64le|riscv64gc|AMD64)""#, &["abismith-platform/src/arch.rs"]);
}

fn output_of(command: &str) -> String {
    let output = std::process::Command::new("sh").args(["-ec", command]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_crate_packages_every_file_that_it_embeds() {
    let members = fs_err::read_dir("crates").unwrap().map(|entry| (entry.unwrap().path(), "src"));
    for (folder, embedded) in members.chain([(".".into(), "artifacts docs platforms recipes src")]) {
        let within = |command: &str| output_of(&format!("cd {} && {command}", folder.display()));
        let name = folder.file_name().map_or("abismith".into(), |name| name.to_string_lossy());
        let packaged = within(&format!("cargo package -p {name} --list --allow-dirty --offline"));
        for file in within(&format!("find {embedded} -type f")).lines() {
            assert!(packaged.lines().any(|other| other == file), "{name} lacks {file}");
        }
    }
}

#[test]
fn the_abi_crate_needs_no_network_runtime_or_solver() {
    let tree =
        |name: &str| output_of(&format!("cargo tree -p {name} --all-features -e normal --prefix none --offline"));
    let heavy = Regex::new(r"(?m)^(reqwest|hyper|http|rustls|ring|openssl|tokio|futures|mio|resolvo|rattler)[\w-]* v");
    let heavy = heavy.unwrap();
    assert!(heavy.is_match(&tree("abismith-engine")));
    assert_eq!(heavy.find(&tree("abismith-abi")).map(|found| found.as_str()), None);
}

#[test]
fn only_the_top_crate_embeds_recipes() {
    assert_only_in(r#"include_dir!|include_(str|bytes)!\([^)]*(recipes|platforms|artifacts)/"#, &["src/built_in.rs"]);
}

/// Code that searches, splits or compares the text of a finding or an error.
const READS_A_MESSAGE: &str = r#"(?x)
    \b(message|advice|remark|note|notes|help|problem|(error|finding)\.to_string\(\))
    (\[\w+\] | \s*\.(as_str|as_ref|to_string|clone|to_lowercase|trim\w*)\(\))*
    (\s*\.(contains|starts_with|ends_with|r?split\w*|strip_\w+|r?find|matches|replace\w*|eq\w*)\( | \s[=!]=\s)
    | (is_match|captures\w*|matches!)\(&?[\w.]*\bmessage\b | match\s&?\*?[\w.]*\bmessage\b"#;

#[test]
fn no_decision_reads_a_message() {
    let pattern = Regex::new(READS_A_MESSAGE).unwrap();
    for decision in [
        r#"finding.message.contains("(/M")"#,
        r#"finding.help.retain(|advice| !advice.contains("--against"))"#,
        r#"finding.message.split(' ').any(is_named)"#,
        r#"let key = finding.message.replace(name, "");"#,
        r#"Err(error) if error.to_string().contains("invalid utf8") =>"#,
        "known.message == finding.message",
        "match finding.message.as_str() {",
    ] {
        assert!(pattern.is_match(decision), "{decision}");
    }
    // serde reports a mistake in a file only as text, and this rewords that text for the user.
    assert_only_in(READS_A_MESSAGE, &["util/document.rs"]);

    // A message under another name would get past the pattern. So the files that read one at all are listed, and
    // each of them only shows it or passes it on.
    #[rustfmt::skip]
    assert_only_in(r"\.message\b", &[
        "src/cli/", "common/src/error.rs", "binary/archive.rs", "offload/payload.rs", "audit/devices.rs",
        "audit/package.rs", "build/patches.rs", "build/planner.rs", "wine/mod.rs", "report/details.rs",
        "ci/summary.rs", "fetch/mod.rs", "pip_index.rs", "util/document.rs", "import/evaluate.rs", "import/mod.rs",
    ]);
}

#[test]
fn no_two_types_share_a_name() {
    let definition = Regex::new(r"(?m)^(?:pub(?:\([\w: ]+\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut files_of = std::collections::BTreeMap::<String, Vec<String>>::new();
    for (path, text) in product_code() {
        for found in definition.captures_iter(&text) {
            files_of.entry(found[1].to_owned()).or_default().push(path.clone());
        }
    }
    assert!(files_of.len() > 300);
    files_of.retain(|_, files| files.len() > 1);
    assert!(files_of.is_empty(), "{files_of:#?}");
}
