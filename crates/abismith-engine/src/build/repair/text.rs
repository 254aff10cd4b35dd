//! Makes pkg-config and CMake files find the prefix relative to their own location.

use std::borrow::Cow;
use std::io::Read;

use abismith_abi::file_names::folder_of;
use abismith_common::Result;
use regex::bytes::{Captures, Regex};

use super::{Changes, prefixes, relative_path};
use crate::build::audit::AuditedDependency;
use crate::toolchain::sandbox::layout::SYSROOT;
use crate::util::digest::Sha256;
use crate::util::files::{FileContent, Node, Tree};

/// `moved` are the DLLs that went from `lib` to `bin`.
pub(super) fn relocate(
    tree: &mut Tree,
    dependencies: &[AuditedDependency],
    moved: &[String],
    changes: &mut Changes,
) -> Result<()> {
    let pattern = |text: String| Regex::new(&text).expect("names are escaped");
    let either = |words: &[String]| words.iter().map(|word| regex::escape(word)).collect::<Vec<_>>().join("|");
    let prefix = pattern(format!(r"(?:{})((?-u:[^\w.+-])|$)", either(&prefixes(dependencies))));
    // CMake records a system library by the path where it found it, which will differ on the user's machine.
    let system_library = pattern(format!(r"{SYSROOT}/[\w/.+-]*/lib([\w+-]+)\.(?:so|a)\b"));
    let moved_dll = pattern(format!(r#"/lib/({})(["\s])"#, either(moved)));

    let defines_commands = pattern(r"(?im)^\s*(?:function|macro)\s*\(".to_owned());
    copy_links_across_folders(tree, changes);

    for (path, node) in &mut tree.0 {
        let (own_folder, library_flag) = match path.rsplit('.').next() {
            Some("pc") => ("${pcfiledir}", "-l"),
            Some("cmake") => ("${CMAKE_CURRENT_LIST_DIR}", ""),
            _ => continue,
        };
        let Node::File { content, .. } = node else { continue };
        let mut old = Vec::new();
        content.open()?.0.read_to_end(&mut old)?;

        let top = format!("{own_folder}{}", relative_path(folder_of(path), ""));
        // Inside a function, CMake's variable is the folder of the caller.
        let is_saved = path.ends_with(".cmake") && defines_commands.is_match(&old) && prefix.is_match(&old);
        let variable = format!("_prefix_{}", Sha256::of_inputs(&(path, &old)).short());
        let (saving, top) = if is_saved {
            (format!("set({variable} \"{top}\")\n"), format!("${{{variable}}}"))
        } else {
            (String::new(), top)
        };
        let text = prefix.replace_all(&old, |found: &Captures<'_>| [top.as_bytes(), &found[1]].concat());
        let text = system_library.replace_all(&text, format!("{library_flag}${{1}}").as_bytes());
        let text = if moved.is_empty() { text.clone() } else { moved_dll.replace_all(&text, &b"/bin/${1}${2}"[..]) };
        if *text != *old {
            *content = FileContent::Memory(Cow::Owned([saving.as_bytes(), &text].concat()));
            changes.record(path, format!("made its paths relative to {own_folder}"));
        }
    }
    Ok(())
}

/// These files are located by the path that they are opened through, so one relative text cannot serve links in two
/// folders.
fn copy_links_across_folders(tree: &mut Tree, changes: &mut Changes) {
    let names = tree.0.keys().filter(|path| path.ends_with(".pc") || path.ends_with(".cmake"));
    let linked = names.filter_map(|path| Some((path.clone(), tree.destination(path)?)));
    for (path, file) in linked.filter(|(path, file)| folder_of(path) != folder_of(file)).collect::<Vec<_>>() {
        if let Some(copy @ Node::File { .. }) = tree.0.get(&file).cloned() {
            changes.record(&path, format!("replaced the link with a copy of {file}"));
            tree.0.insert(path, copy);
        }
    }
}
