//! Works out what each program and shared library needs: its name, its search path and its execute bit.

use std::collections::BTreeSet;

use abismith_abi::binary::{self, Binary, BinaryFormat, BinaryKind, Contents, FileStore};
use abismith_abi::file_names::{file_name, folder_of, is_debug_file, is_shared_library_name};
use abismith_common::Result;
use abismith_platform::Platform;

use super::editor::{self, Edit};
use super::{Changes, RepairContext, prefixes, relative_path};
use crate::build::audit::{AuditedDependency, is_loadable_library, origin_token, resolve_search_entry};
use crate::util::files::{FileContent, Node, Tree};

/// What the prefix will hold at run time.
struct Prefix {
    /// The absolute paths by which a build can refer to the prefix.
    roots: Vec<String>,
    libraries: BTreeSet<String>,
}

pub(super) fn repair(
    tree: &mut Tree,
    platform: &Platform,
    dependencies: &[AuditedDependency],
    context: &mut RepairContext<'_>,
    changes: &mut Changes,
) -> Result<()> {
    let names = add_modes_and_soname_links(tree, changes)?;
    let mut prefix = Prefix { roots: prefixes(dependencies), libraries: BTreeSet::new() };
    let mut add = |tree: &Tree| prefix.libraries.extend(tree.0.keys().filter(|it| is_loadable_library(it)).cloned());
    add(tree);
    for dependency in dependencies.iter().filter(|dependency| dependency.is_runtime && !names.is_empty()) {
        add(&Tree::scan_all(&dependency.folder)?);
    }

    let mut edits = Vec::new();
    for path in names {
        let Some(Node::File { content: FileContent::Disk(file), .. }) = tree.0.get(&path) else { continue };
        let store = FileStore::default();
        let contents = store.read(file)?;
        // An editor would move data that is appended to a program, which finds it from the end.
        if binary::has_appended_data(store.map(file)?) {
            continue;
        }
        // A file for a different system is left for the audit to report.
        if let Some(binary) = linked(&contents).filter(|binary| editor::edited_format(platform) == Some(binary.format))
        {
            edits.extend(Some(prefix.edit(&path, file, binary)).filter(|edit| edit.describe(changes)));
        }
    }
    editor::apply(&edits, tree, platform, context)
}

fn linked<'c, 'a>(contents: &'c Contents<'a>) -> Option<&'c Binary<'a>> {
    contents.binaries().first().filter(|(member, binary)| member.is_none() && binary.is_linked()).map(|(_, it)| *it)
}

/// Sets execute bits, and adds the link by which each library is loaded. Returns the programs and shared libraries.
fn add_modes_and_soname_links(tree: &mut Tree, changes: &mut Changes) -> Result<Vec<String>> {
    let (mut found, mut links) = (Vec::new(), Vec::new());
    for (path, node) in tree.0.iter_mut().filter(|(path, _)| !is_debug_file(path)) {
        let Node::File { content: FileContent::Disk(file), executable } = node else { continue };
        let store = FileStore::default();
        let data = store.map(file)?;
        let may_be_linked = binary::is_binary(data) && !data.starts_with(b"!<");
        let contents = may_be_linked.then(|| store.parse(file, data).ok()).flatten().flatten();
        let binary = contents.as_ref().and_then(linked);
        if !*executable && (binary.is_some() || folder_of(path) == "bin" && data.starts_with(b"#!")) {
            *executable = true;
            changes.record(path, "made executable");
        }
        let Some(binary) = binary else { continue };
        found.push(path.clone());
        if let Some(name) = binary
            .soname
            .map(file_name)
            .filter(|name| binary.format != BinaryFormat::Coff && is_shared_library_name(name))
        {
            links.push((format!("{}{name}", &path[..path.len() - file_name(path).len()]), file_name(path).to_owned()));
        }
    }
    for (path, target) in links {
        tree.0.entry(path.clone()).or_insert_with(|| {
            changes.record(&path, format!("added a link to {target}, which is loaded by this name"));
            Node::Link(target)
        });
    }
    Ok(found)
}

impl Prefix {
    fn edit(&self, path: &str, file: &std::path::Path, binary: &Binary<'_>) -> Edit {
        let is_macho = binary.format == BinaryFormat::MachO;
        let loadable = |name: &str| if is_macho { format!("@rpath/{name}") } else { name.to_owned() };
        let is_portable = |name: &str| if is_macho { name.starts_with('@') } else { !name.contains('/') };

        let name = match binary.soname {
            Some(name) => (!is_portable(name)).then(|| loadable(file_name(name))),
            None => {
                let is_linkable = binary.kind == BinaryKind::SharedLibrary && is_shared_library_name(path);
                (is_linkable && !is_macho && file_name(path).starts_with("lib")).then(|| file_name(path).to_owned())
            }
        };

        let old_folders = if binary.runpath.is_empty() { &binary.rpath } else { &binary.runpath };
        let mut folders: Vec<String> =
            old_folders.iter().filter_map(|entry| self.relocated_entry(path, entry, binary)).collect();
        let mut renamed = Vec::new();
        for needed in binary.needed.iter().map(|needed| needed.name) {
            let is_anchored = ["@loader_path", "@executable_path", "$ORIGIN", "/usr/lib/", "/System/"];
            if is_anchored.iter().any(|start| needed.starts_with(start)) {
                continue;
            }
            let wanted = needed.strip_prefix("@rpath/").unwrap_or(file_name(needed));
            let homes = self.folders_with(wanted);
            let is_reached =
                |home: &&str| folders.iter().any(|entry| resolve_search_entry(path, entry).as_deref() == Some(home));
            let preferred = [self.inside(folder_of(needed)).unwrap_or("lib"), folder_of(path)];
            let Some(home) = preferred.into_iter().find(|it| homes.contains(it)).or(homes.first().copied()) else {
                continue;
            };
            if !homes.iter().any(is_reached) {
                folders.push(format!("{}{}", origin_token(binary.format), relative_path(folder_of(path), home)));
            }
            renamed.extend((!is_portable(needed)).then(|| (needed.to_owned(), loadable(wanted))));
        }
        let mut seen = BTreeSet::new();
        folders.retain(|entry| seen.insert(entry.clone()));
        Edit {
            path: path.to_owned(),
            file: file.to_owned(),
            name,
            old_name: binary.soname.map(str::to_owned),
            renamed,
            old_folders: old_folders.iter().map(|entry| (*entry).to_owned()).collect(),
            folders,
            is_inherited: binary.runpath.is_empty(),
        }
    }

    /// Makes a search path entry relocatable, or returns `None` if it points to a folder that the user will not have.
    fn relocated_entry(&self, path: &str, entry: &str, binary: &Binary<'_>) -> Option<String> {
        if entry.starts_with(['$', '@']) || entry == "/usr/lib/swift" {
            return Some(entry.to_owned());
        }
        let token = origin_token(binary.format);
        let folder = resolve_search_entry("", &format!("{token}/{}", self.inside(entry)?))?;
        Some(format!("{token}{}", relative_path(folder_of(path), &folder)))
    }

    /// The part of a build's absolute path that is inside the prefix.
    fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        let mut rests = self.roots.iter().filter_map(|top| path.strip_prefix(top.as_str()));
        rests.find(|rest| rest.is_empty() || rest.starts_with('/')).map(|rest| rest.trim_matches('/'))
    }

    fn folders_with(&self, library: &str) -> Vec<&str> {
        let folders = self.libraries.iter().filter_map(|path| path.strip_suffix(library));
        folders.filter(|folder| folder.is_empty() || folder.ends_with('/')).map(|it| it.trim_end_matches('/')).collect()
    }
}
