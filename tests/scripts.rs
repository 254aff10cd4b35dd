//! Snapshots of the script, the variables and the files that each build system generates. Nothing is compiled.

use std::fmt::Write;
use std::path::Path;

use abismith_engine::build::{PlanOptions, Planner};
use abismith_engine::recipe::Recipe;
use abismith_engine::util::catalog::{self, Catalog};
use abismith_engine::util::files::{FileContent, Node};

/// A native build, a cross build, and one for each of the other object formats and compiler dialects.
const PLATFORMS: [&str; 5] = [
    "x86_64-linux-gnu",
    "armv7l-linux-musleabihf",
    "aarch64-apple-darwin",
    "x86_64-w64-mingw32",
    "x86_64-pc-windows-msvc",
];

fn snapshot(name: &str, build_table: &str) {
    snapshot_for(&PLATFORMS, name, build_table);
}

fn snapshot_for(platforms: &[&str], name: &str, build_table: &str) {
    let folder = tempfile::tempdir().unwrap();
    let recipe = format!("[package]\nname = 'one'\nversion = '1.0'\nlicense = 'MIT'\n[build]\n{build_table}");
    fs_err::write(folder.path().join("recipe.toml"), recipe).unwrap();
    catalog::set_built_in([]);
    let catalog = Catalog::built_in().preferring(Path::new(env!("CARGO_MANIFEST_DIR")));
    let (recipe, options) = (Recipe::find(&catalog, folder.path()).unwrap(), PlanOptions::default());
    let mut planner = Planner::new(catalog, &options).unwrap();

    // Most of it is the same on every platform, so each item is shown only where it differs from the first's.
    let (mut shown, mut first) = (String::new(), None::<Vec<String>>);
    for platform in platforms {
        writeln!(shown, "======== {platform}").unwrap();
        let items = match planner.plan(&recipe, &platform.parse().unwrap()) {
            Ok(plan) => items(&plan),
            Err(error) => {
                writeln!(shown, "refused: {error}").unwrap();
                continue;
            }
        };
        let known = first.as_deref().unwrap_or_default();
        let key = |item: &str| item.split(['=', '\n']).next().unwrap().to_owned();
        for absent in known.iter().map(|item| key(item)).filter(|name| items.iter().all(|item| key(item) != *name)) {
            writeln!(shown, "{absent} is absent").unwrap();
        }
        shown.extend(items.iter().filter(|item| !known.contains(item)).map(String::as_str));
        first.get_or_insert(items);
    }
    insta::assert_snapshot!(name, shown);
}

fn items(plan: &abismith_engine::build::Plan) -> Vec<String> {
    let script = plan.script();
    let mut items = Vec::from_iter(script.variables.iter().map(|(name, value)| format!("{name}={value}\n")));
    items.push(format!("---- the script\n{}\n", script.text.trim_end()));
    for (path, node) in &script.files.0 {
        let text = match node {
            // A borrowed text is a copy of a file in the source, and is not generated.
            Node::File { content: FileContent::Memory(std::borrow::Cow::Owned(bytes)), .. } => str::from_utf8(bytes),
            _ => Ok("(not generated)"),
        };
        items.push(format!("---- {path}\n{}\n", text.unwrap().trim_end()));
    }
    items
}

#[test]
fn cmake() {
    snapshot("cmake", "system = 'cmake'\noptions = { ON_OFF = false, TEXT = \"it's two words\", LIST = ['a', 'b'] }");
}

#[test]
fn meson() {
    snapshot("meson", "system = 'meson'\noptions = { on_off = false, text = \"it's two words\", list = ['a', 'b'] }");
}

#[test]
fn autotools() {
    snapshot("autotools", "system = 'autotools'\noptions = { enable-docs = false, with-name = \"it's two words\" }");
}

#[test]
fn make() {
    snapshot("make", "system = 'make'\noptions = { TEXT = \"it's two words\" }");
}

#[test]
fn cargo() {
    snapshot("cargo", "system = 'cargo'\noptions = { features = ['a', 'b'] }");
}

#[test]
fn go() {
    // Go refuses the oldest macOS.
    snapshot_for(
        &[&PLATFORMS[..], &["aarch64-apple-darwin21"]].concat(),
        "go",
        "system = 'go'\noptions = { buildmode = 'c-shared', tags = ['a', 'b'], ldflags = ['-s', '-w'] }",
    );
}

#[test]
fn a_script_with_steps_before_and_after_it() {
    snapshot(
        "script",
        "folder = 'inner'\nbefore = 'export A=1'\nscript = 'make'\nafter = \"rm 'x'\"\nenv = { B = '2' }",
    );
}
