//! `install`, `publish`, `verify` and `export julia`, with real servers on loopback and a real Julia.

mod existing_jll;
mod install;
mod jll;
mod julia;
mod publish;
pub(crate) mod registry;
mod releases;
mod republish;
mod signatures;
mod uninstall;
mod verify;

use serde_json::Value;

use crate::harness::{Home, Run, tests_all};

impl Home {
    /// Writes the recipe of a shared library, from one file of C or C++.
    fn library(&self, name: &str, file: &str, source: &str, links: &str, rest: &str) -> &Self {
        let api = "#ifdef _WIN32\n#define API __declspec(dllexport)\n#else\n#define API\n#endif\n";
        let compiler = if file.ends_with(".c") { "$CC" } else { "$CXX" };
        let script = format!(
            "case $target in
                *msvc) flags=-Wl,/implib:$prefix/lib/{name}.lib ;;
                *mingw32) flags=-Wl,--out-implib,$prefix/lib/lib{name}.dll.a ;;
                *darwin*) flags=-Wl,-install_name,@rpath/lib{name}.dylib ;;
                *) flags=-Wl,-soname,lib{name}.so ;;
            esac
            {compiler} -shared -fPIC {file} -o $libdir/lib{name}.$dlext $flags {links}"
        );
        let recipe = format!("[[source]]\npath = 'src'\n[build]\nscript = '''{script}'''\n[products]");
        self.write(&format!("recipes/{name}/src/{file}"), format!("{api}{source}"))
            .recipe(name, &format!("{recipe}\nlibraries = ['{name}']\n{rest}"))
    }

    /// `top`, whose library and program give 42, and `low`, which they need.
    fn chain(&self) -> &Self {
        let links = "-llow; $CC main.c -o $bindir/answer$exeext -ltop";
        let rest = "executables = ['answer']\n[dependencies]\nlow = '1.*'";
        self.library("low", "low.c", "API int low(void) { return 21; }", "", "")
            .library("top", "top.c", "int low(void);\nAPI int top(void) { return 2 * low(); }", links, rest)
            .write(
                "recipes/top/src/main.c",
                "#include <stdio.h>\nint top(void);\nint main() { printf(\"%d\", top()); }",
            )
    }
}

/// Each package that a command reports, as its status and its name.
#[track_caller]
fn statuses(run: &Run) -> Vec<String> {
    let describe = |row: &Value| format!("{} {}", row["status"].as_str().unwrap(), row["name"].as_str().unwrap());
    run.json()["packages"].as_array().unwrap().iter().map(describe).collect()
}
