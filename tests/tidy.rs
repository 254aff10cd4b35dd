//! Rules about the source that the compiler cannot hold.

use std::path::Path;

fn sources(path: &Path) -> Vec<(String, String)> {
    if path.is_dir() {
        return fs_err::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    vec![(path.display().to_string(), fs_err::read_to_string(path).unwrap())]
}

/// The top-level modules in the order that `lib.rs` lists them, each with its files.
fn modules() -> Vec<(&'static str, Vec<(String, String)>)> {
    let names =
        include_str!("../src/lib.rs").lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
    let files = |name| {
        Some(Path::new("src").join(name))
            .filter(|folder| folder.is_dir())
            .unwrap_or_else(|| format!("src/{name}.rs").into())
    };
    names.map(|name| name.trim_end_matches(';')).map(|name| (name, sources(&files(name)))).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let modules = modules();
    assert_eq!(modules[0].0, "cli");
    for (index, (_, files)) in modules.iter().enumerate() {
        for (path, text) in files {
            let used = text
                .split("crate::")
                .skip(1)
                .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
            for name in used {
                assert!(modules[..index].iter().all(|(above, _)| *above != name), "{path} uses {name}");
            }
        }
    }
}

#[test]
fn unix_printing_and_file_formats_each_stay_in_one_place() {
    for (module, files) in modules() {
        for (path, text) in files.iter().filter(|(path, _)| !path.contains("tests")) {
            assert!(path == "src/files/os.rs" || !text.contains("os::unix"), "{path}");
            assert!(module == "binary" || !(text.contains("goblin::") || text.contains("object::")), "{path}");
            assert!(module == "cli" || !(text.contains("io::stdout") || text.contains("io::stderr")), "{path}");
        }
    }
}

#[test]
fn the_crate_has_every_file_that_is_embedded() {
    let listed = |command: &str| {
        let output = std::process::Command::new("sh").args(["-ec", command]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let packaged = listed("cargo package --list --allow-dirty --offline");
    for file in listed("find artifacts docs platforms recipes src -type f").lines() {
        assert!(packaged.lines().any(|other| other == file), "{file}");
    }
}
