//! The scripts that builds call as `cc`, `ar` and so on, and the CMake toolchain file that names them.

use abismith_platform::{Platform, System};

use super::definition::{Flags, ToolchainDefinition};
use crate::toolchain::Host;
use crate::toolchain::sandbox::layout::{DEPENDENCIES, PREFIX, TOOLCHAIN, WATCH_LINK, WORKSPACE};
use crate::util::files::{FileMode, Node, Tree};

/// Keeps the build's folders out of `__FILE__` and debug information. GCC names a dependency's header by where its link
/// leads.
fn prefix_maps() -> [String; 2] {
    [format!("-ffile-prefix-map={WORKSPACE}=."), format!("-ffile-prefix-map={DEPENDENCIES}=.{DEPENDENCIES}")]
}

/// A build has this variable only if it has a compiler cache.
fn through_cache() -> String {
    format!("[[ -z ${{ABISMITH_TOOLCHAIN_KEY:-}} ]] || source {TOOLCHAIN}/cached.sh\n")
}

const COMPILERS_AND_LINKERS: [&str; 7] = ["cc", "c++", "gfortran", "clang-cl", "clang-cl++", "ld", "lld-link"];

/// A pattern for bash's `case`. The last spelling is how clang-cl takes such flags.
const NATIVE_FLAGS: &str = "-march=native* | -mcpu=native* | -mtune=native* | [/-]clang:-m*=native*";
const REFUSE_NATIVE: &str = "echo \"abismith: $argument is refused, as the result would depend on the build machine's CPU. \
    Turn off the project's native tuning, and build for a level such as -march+avx2 in the triple.\" >&2; exit 1";

/// gfortran keeps a source's path as given for its run-time errors, whatever `-ffile-prefix-map` says.
fn relative_sources() -> String {
    format!(
        r#"for argument; do
    shift
    case $argument in
        {WORKSPACE}/*.[fF] | {WORKSPACE}/*.[fF][09][0358] | {WORKSPACE}/*.for) argument=$(realpath -sm --relative-to=. "$argument") ;;
    esac
    set -- "$@" "$argument"
done
"#
    )
}

/// Quotes and joins words so that bash takes each literally.
pub fn quoted<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    // No program's argument can hold a NUL, which is all that shlex refuses.
    let quote = |word: S| shlex::try_quote(&word.as_ref().replace('\0', "")).unwrap_or_default().into_owned();
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The variable that names a tool to a build, such as `CXX`.
pub(super) fn variable(tool: &str) -> String {
    match tool {
        "c++" => "CXX".to_owned(),
        "gfortran" => "FC".to_owned(),
        "windres" => "RC".to_owned(),
        _ => tool.to_uppercase().replace(['-', '.', '+'], "_"),
    }
}

/// Each compiler and linker runs `hook` first.
pub(super) fn generate(platform: &Platform, definition: &ToolchainDefinition, hook: &str) -> Tree {
    let (mut tree, triple) = (Tree::default(), platform.untagged());
    for (name, command) in &definition.tools {
        let (body, usual_name) = match &**name {
            "cc" => (compiler(command, &[], &definition.flags), Some("gcc")),
            "c++" => (compiler(command, &definition.flags.cxx, &definition.flags), Some("g++")),
            "gfortran" => (relative_sources() + &compiler(command, &[], &definition.flags), Some("f77")),
            "clang-cl" => (cl_compiler(command, cl_flags(&[], &definition.flags)), None),
            "clang-cl++" => (cl_compiler(command, cl_flags(&definition.flags.cxx, &definition.flags)), None),
            "lld-link" => (linker(command, lld_link_flags(&definition.flags)), None),
            "ld" if !command.iter().any(|word| word.starts_with(TOOLCHAIN)) => (linker(command, Vec::new()), None),
            // CMake and Makefiles call these by GCC's names for LTO.
            "ar" => (plain(command, Vec::new()), Some("gcc-ar")),
            "nm" => (plain(command, Vec::new()), Some("gcc-nm")),
            "ranlib" => (plain(command, Vec::new()), Some("gcc-ranlib")),
            _ => (plain(command, Vec::new()), None),
        };
        let usual_name = usual_name.filter(|usual| definition.tools.keys().all(|tool| &**tool != *usual));
        let is_hooked = !hook.is_empty() && COMPILERS_AND_LINKERS.contains(&&**name);
        let body = if is_hooked { format!("tool={name}\n{hook}{body}") } else { body };
        tree.add_file(format!("bin/{name}"), format!("#!/bin/bash\n{body}").into_bytes(), FileMode::Executable);
        // Makefiles call gcc, and configure looks for names with the triple in front.
        let prefixed = [&**name].into_iter().chain(usual_name).map(|name| format!("{triple}-{name}"));
        for alias in prefixed.chain(usual_name.map(str::to_owned)) {
            tree.0.insert(format!("bin/{alias}"), Node::Link(name.to_string()));
        }
    }
    tree.add_file("watch-link", include_bytes!("watch-link.sh").as_slice(), FileMode::Executable);
    tree.add_file("cached.sh", include_bytes!("cached.sh").as_slice(), FileMode::Plain);
    tree.add_file("for-ccache", include_bytes!("for-ccache.sh").as_slice(), FileMode::Executable);
    tree.add_file("lto.sh", include_bytes!("lto.sh").as_slice(), FileMode::Plain);
    if !hook.is_empty() {
        tree.add_file("on-demand.sh", include_bytes!("on-demand.sh").as_slice(), FileMode::Plain);
    }
    tree.add_file("toolchain.cmake", cmake_toolchain(platform, definition).into_bytes(), FileMode::Plain);
    tree
}

fn plain(command: &[String], flags: Vec<String>) -> String {
    format!("exec {} \"$@\"\n", quoted(command.iter().chain(&flags)))
}

fn cl_compiler(command: &[String], flags: Vec<String>) -> String {
    let check = format!(
        r#"has_ended_options=''
for argument; do
    shift
    case $argument in
        {NATIVE_FLAGS}) {REFUSE_NATIVE} ;;
        --) has_ended_options=1 ;;
        # It would take this path for the option /w.
        {WORKSPACE}/*.c | {WORKSPACE}/*.cc | {WORKSPACE}/*.cpp | {WORKSPACE}/*.cxx)
            [[ $has_ended_options ]] || argument=./$(/bin/realpath -sm --relative-to=. "$argument") ;;
    esac
    set -- "$@" "$argument"
done
"#
    );
    format!(
        "{check}command=({})\n{}exec \"${{command[@]}}\" \"$@\"\n",
        quoted(command.iter().chain(&flags)),
        through_cache()
    )
}

fn linker(command: &[String], flags: Vec<String>) -> String {
    format!("exec {WATCH_LINK} linker {} \"$@\"\n", quoted(command.iter().chain(&flags)))
}

/// The compile flags for Clang's other driver, which takes arguments as Microsoft's compiler does.
fn cl_flags(language_flags: &[String], flags: &Flags) -> Vec<String> {
    let prefix = ["-isystem".to_owned(), format!("{PREFIX}/include")];
    let hide = prefix_maps();
    let all = language_flags.iter().chain(&flags.compile).chain(&hide).chain(&prefix);
    all.map(|flag| if flag.starts_with("--target=") { flag.clone() } else { format!("/clang:{flag}") }).collect()
}

/// The link flags that Clang would hand on, for a build that calls the linker itself.
fn lld_link_flags(flags: &Flags) -> Vec<String> {
    let folders = flags.link.iter().filter_map(|flag| flag.strip_prefix("-L"));
    let options = flags.link.iter().filter_map(|flag| flag.strip_prefix("-Wl,")).flat_map(|list| list.split(','));
    let folders = [format!("{PREFIX}/lib")].into_iter().chain(folders.map(str::to_owned));
    folders.map(|folder| format!("/libpath:{folder}")).chain(options.map(str::to_owned)).collect()
}

/// The build's own arguments come before the prefix's folders and the link flags, so that they are searched first.
/// Whatever follows `--` stays last.
fn compiler(command: &[String], language_flags: &[String], flags: &Flags) -> String {
    // A command of the toolchain's own, such as the SYCL driver, may write more than one object.
    let cached = if command.iter().any(|word| word.starts_with(TOOLCHAIN)) { String::new() } else { through_cache() };
    let leading = quoted(command.iter().chain(language_flags).chain(&flags.compile));
    let link = quoted([format!("-L{PREFIX}/lib")].iter().chain(&flags.link));
    let hide = prefix_maps().join(" ");
    let drop_ignored: String =
        flags.ignored.iter().map(|flag| format!("        {}) continue ;;\n", quoted([flag]))).collect();
    format!(
        r#"link=({link})
arguments=() is_lto='' is_partial='' makes_objects=''
for argument in "$@"; do
    [[ $argument == -- ]] && break
    shift
    case $argument in
{drop_ignored}        {NATIVE_FLAGS}) {REFUSE_NATIVE} ;;
        # A partial link has no entry point, so nothing in it may be taken for unused.
        -r | -Wl,-r) link=(-L{PREFIX}/lib) is_partial=1 ;;
        -c | -S) link=() makes_objects=1 ;;
        -E | -M | -MM | -fsyntax-only | c-header | c++-header) link=() ;;
        -flto | -flto=*) is_lto=1 ;;
        @*) /bin/grep -qse -flto -- "${{argument#@}}" && is_lto=1 ;;
    esac
    arguments+=("$argument")
done
# With link flags, a question such as -v would be taken for a link with no input.
[[ $# == 0 && ${{#arguments[@]}} -le 1 && ${{arguments[0]:--}} == -* ]] && link=()
[[ $is_partial || $is_lto && $makes_objects ]] && source {TOOLCHAIN}/lto.sh
command=({leading} {hide})
set -- "${{arguments[@]}}" -isystem {PREFIX}/include "${{link[@]}}" "$@"
{cached}exec ${{link:+{WATCH_LINK} compiler}} "${{command[@]}}" "$@"
"#
    )
}

fn cmake_toolchain(platform: &Platform, definition: &ToolchainDefinition) -> String {
    let (system, names) = (platform.system().family().kernel_name(), platform.arch().names());
    let own_name = match platform.system() {
        System::WindowsMsvc => names.msvc,
        System::MacOs => names.apple,
        _ => None,
    };
    let processor = own_name.unwrap_or(names.triple);
    let mut text = String::new();
    let mut set = |name: &str, value: &str| text += &format!("set({name} [==[{value}]==] CACHE STRING \"\")\n");
    // The first value given to a cache entry stays.
    definition.cmake.iter().for_each(|(name, value)| set(name, value));
    for name in definition.tools.keys() {
        let setting = match variable(name).as_str() {
            "CC" => "CMAKE_C_COMPILER".to_owned(),
            "FC" => "CMAKE_Fortran_COMPILER".to_owned(),
            "LD" => "CMAKE_LINKER".to_owned(),
            compiler @ ("CXX" | "RC") => format!("CMAKE_{compiler}_COMPILER"),
            other => format!("CMAKE_{other}"),
        };
        set(&setting, &format!("{TOOLCHAIN}/bin/{name}"));
    }
    set("CMAKE_FIND_ROOT_PATH_MODE_PROGRAM", "NEVER");
    for kind in ["LIBRARY", "INCLUDE", "PACKAGE"] {
        set(&format!("CMAKE_FIND_ROOT_PATH_MODE_{kind}"), "ONLY");
    }
    if Host::runs_natively(platform) {
        // This lets try_run and generated tools work, though CMake takes the build for a cross build.
        set("CMAKE_CROSSCOMPILING_EMULATOR", "/usr/bin/env");
    }
    format!(
        "set(CMAKE_SYSTEM_NAME {system})\nset(CMAKE_SYSTEM_PROCESSOR {processor})\n{text}\
         list(PREPEND CMAKE_FIND_ROOT_PATH {PREFIX})\nlist(PREPEND CMAKE_PREFIX_PATH {PREFIX})\n"
    )
}
