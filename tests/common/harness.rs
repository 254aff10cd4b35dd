//! A temporary home for each test, and what a run printed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use serde_json::Value;

pub(crate) const LINUX: &str = "x86_64-linux-gnu";
pub(crate) const MINGW: &str = "x86_64-w64-mingw32";
pub(crate) const MSVC: &str = "x86_64-pc-windows-msvc";

/// Downloads and toolchains are shared by all tests and all runs. Builds never are.
fn shared_cache() -> PathBuf {
    std::env::var_os("ABISMITH_TEST_CACHE")
        .map_or_else(|| dirs::cache_dir().unwrap().join("abismith-tests"), PathBuf::from)
}

/// Entries of `[[audit.allow]]` for a recipe that tests something else, each of a code and a path.
pub(crate) fn allowing(findings: &[(&str, &str)]) -> String {
    let all = [("missing-license", "share/licenses")].iter().chain(findings);
    all.map(|(code, path)| format!("\n[[audit.allow]]\ncode = '{code}'\npath = '{path}'\nreason = 'a test'\n"))
        .collect()
}

/// Whether this is `tests/run --all`.
pub(crate) fn tests_all() -> bool {
    std::env::var_os("ABISMITH_TEST_ALL").is_some_and(|value| value == "1")
}

pub(crate) fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

pub(crate) struct Home {
    root: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

impl Home {
    fn empty() -> Self {
        let home =
            Self { root: tempfile::Builder::new().prefix("abismith tést ").tempdir().unwrap(), variables: Vec::new() };
        fs_err::create_dir(home.path("cache")).unwrap();
        home
    }

    pub(crate) fn new() -> Self {
        let home = Self::empty();
        for bucket in ["store-v1", "origins-v1", "trees-v1", "locks-v1"] {
            fs_err::create_dir_all(shared_cache().join(bucket)).unwrap();
            home.link(shared_cache().join(bucket), &format!("cache/{bucket}"));
        }
        home
    }

    /// With a store of its own, and the Linux toolchain unpacked already.
    pub(crate) fn with_empty_store() -> Self {
        static WARM: Once = Once::new();
        WARM.call_once(|| drop(Self::new().recipe("warm", "[build]\nscript = ''").build("warm", LINUX).succeeds()));
        let home = Self::empty();
        for entry in fs_err::read_dir(shared_cache().join("trees-v1")).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            if ["bubblewrap-", "ccache-", "gcc-", "pip-", "sysroot-", "tools-"]
                .iter()
                .any(|tool| name.starts_with(tool))
                && !name.ends_with(".partial")
                && !name.ends_with(".used")
            {
                home.link(shared_cache().join("trees-v1").join(&name), &format!("cache/trees-v1/{name}"));
            }
        }
        home
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    fn place(&self, path: &str) -> PathBuf {
        fs_err::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        self.path(path)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs_err::write(self.place(path), content).unwrap();
        self
    }

    pub(crate) fn link(&self, target: impl AsRef<Path>, path: &str) {
        fs_err::os::unix::fs::symlink(target, self.place(path)).unwrap();
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.root.path().join(path)).unwrap()
    }

    /// The names in a folder, which may be missing.
    pub(crate) fn list(&self, path: &str) -> Vec<String> {
        let entries = fs_err::read_dir(self.path(path)).into_iter().flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Writes a recipe at version 1.0. `rest` follows the keys of `[package]`.
    /// Unless it has a licence file or an `[audit]` of its own, it is allowed to have no licence.
    pub(crate) fn recipe(&self, name: &str, rest: &str) -> &Self {
        let is_strict = rest.contains("license-files") || rest.contains("[audit");
        let allowance = "audit.allow = [{ code = 'missing-license', path = 'share/licenses', reason = 'a test' }]";
        let allowance = if is_strict { "" } else { allowance };
        let package = format!("{allowance}\n[package]\nname = \"{name}\"\nversion = \"1.0\"\nlicense = \"MIT\"\n");
        self.write(&format!("recipes/{name}/recipe.toml"), package + rest)
    }

    pub(crate) fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.push((name.to_owned(), value.to_string()));
    }

    /// Runs a shell command in the home, where `$ABISMITH` is the binary.
    pub(crate) fn shell(&self, script: &str) -> Run {
        self.finish(Command::new("bash").args(["-ec", script]).env("ABISMITH", env!("CARGO_BIN_EXE_abismith")))
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        self.finish(Command::new(env!("CARGO_BIN_EXE_abismith")).args(arguments))
    }

    fn finish(&self, command: &mut Command) -> Run {
        command.current_dir(self.root.path()).env("ABISMITH_CACHE", self.path("cache"));
        let output = command
            .env("no_proxy", "127.0.0.1")
            .env("NO_PROXY", "127.0.0.1")
            .envs(self.variables.clone())
            .output()
            .unwrap();
        crate::seen_codes::record(&output);
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub(crate) fn build(&self, recipe: &str, platform: &str) -> Run {
        self.run(&["build", recipe, "-p", platform, "--format", "json"])
    }

    /// Runs abismith with arguments as a shell reads them.
    pub(crate) fn abismith(&self, arguments: &str) -> Run {
        self.shell(&format!("\"$ABISMITH\" {arguments}"))
    }

    pub(crate) fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(path).contains(old), "no `{old}` in {path}");
        self.write(path, self.read(path).replace(old, new))
    }

    /// Builds for Linux a package of what the script leaves, which starts in the prefix.
    #[track_caller]
    pub(crate) fn release(&self, name: &str, version: &str, script: &str, rest: &str) -> Value {
        self.recipe(name, &format!("{rest}\n[build]\nscript = '''cd $prefix; {script}'''"));
        self.edit(&format!("recipes/{name}/recipe.toml"), "version = \"1.0\"", &format!("version = '{version}'"));
        self.build(name, LINUX).built()
    }

    /// GNU tar's listing of a build's tarball.
    pub(crate) fn listing(&self, build: &Value) -> String {
        self.shell(&format!("TZ=UTC tar --numeric-owner -tvf {}", build["tarball"])).succeeds().stdout
    }

    pub(crate) fn packed_file(&self, build: &Value, path: &str) -> String {
        self.shell(&format!("tar -xOf {} '{path}'", build["tarball"])).succeeds().stdout
    }

    pub(crate) fn manifest(&self, build: &Value) -> Value {
        serde_json::from_str(&self.read(build["manifest"].as_str().unwrap())).unwrap()
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "`{text}` in:\n{}", self.stderr);
        self
    }

    pub(crate) fn json(&self) -> Value {
        let value: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(value["schema"], 1);
        value
    }

    pub(crate) fn builds(&self) -> Vec<Value> {
        self.json()["builds"].as_array().unwrap().clone()
    }

    /// The last build, after checking that all succeeded.
    #[track_caller]
    pub(crate) fn built(self) -> Value {
        self.succeeds().builds().pop().unwrap()
    }
}
