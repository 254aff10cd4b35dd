//! Checks a package's files and their names: products, a licence, links, and names that differ only by case.

use std::collections::{BTreeSet, HashMap};

use abismith_abi::binary::FileStore;
use abismith_abi::diagnose::{Code, Finding};
use abismith_abi::file_names::file_name;
use abismith_common::Mounts;

use super::Rules;
use super::package::AuditedPackage;
use crate::build::package::locate;
use crate::util::files::{Node, Tree};

const LICENSES: &str = "share/licenses";

pub(super) fn check(package: &AuditedPackage<'_>, files: &Mounts, rules: &Rules) -> Vec<Finding> {
    let tree = &package.tree;
    let (products, mut findings) = locate(&rules.products, rules.platform.system(), tree);
    findings.extend(products.libraries.values().filter_map(|path| check_is_library(path, files)));
    findings.extend(check_license(tree));
    findings.extend(broken_links(tree, files, rules));
    findings.extend(case_collisions(tree));
    findings
}

/// Reports a library product of no known format. A corrupt binary is reported elsewhere, and a linker script is
/// accepted.
fn check_is_library(path: &str, files: &Mounts) -> Option<Finding> {
    let (store, place) = (FileStore::default(), files.resolve(path)?);
    let is_unknown = store.map(&place).map_or(true, |data| matches!(store.parse(path.as_ref(), data), Ok(None)));
    is_unknown.then(|| Finding::build_error(Code::MissingProduct, path, format!("{path} is not a library")))
}

pub fn is_license_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_source = [".h", ".c", ".py", ".rs"].iter().any(|ending| name.ends_with(ending));
    let mut rests = ["license", "licence", "copying", "copyright"].iter().filter_map(|start| name.strip_prefix(start));
    !is_source && rests.any(|rest| !rest.starts_with(char::is_alphabetic))
}

fn check_license(tree: &Tree) -> Option<Finding> {
    let is_license = |path: &str| {
        let is_code = path.starts_with("include/") || path.starts_with("bin/");
        path.starts_with("share/licenses/") || !is_code && is_license_name(file_name(path))
    };
    let has_text =
        |node: &Node| matches!(node, Node::File { content, .. } if content.open().is_ok_and(|(_, size)| size > 0));
    (!tree.0.iter().any(|(path, node)| is_license(path) && has_text(node))).then(|| {
        Finding::error(Code::MissingLicense, LICENSES, format!("the package has no licence file under {LICENSES}"))
            .help("name the source's licence files under [package], as in `license-files = [\"LICENSE\"]`")
    })
}

/// A link may lead to a file of a run-time dependency, which is installed in the same prefix.
fn broken_links(tree: &Tree, files: &Mounts, rules: &Rules) -> impl Iterator<Item = Finding> {
    tree.0.iter().filter_map(|(path, node)| {
        let Node::Link(target) = node else { return None };
        let problem = if files.normalize(format!("{path}/../{target}")).is_absolute() || target.starts_with('/') {
            "is outside the prefix"
        } else if files.resolve(path).is_none() {
            "does not exist"
        } else if rules.platform.system().is_windows() {
            "few users of Windows are allowed to link to"
        } else {
            return None;
        };
        let finding =
            Finding::build_error(Code::BrokenLink, path, format!("{path} is a link to {target}, which {problem}"));
        Some(finding.help("make it relative to a file of the package, copy the file in, or remove the link"))
    })
}

fn case_collisions(tree: &Tree) -> Vec<Finding> {
    let (mut first_spellings, mut findings) = (HashMap::new(), Vec::new());
    let mut clashing_folders = BTreeSet::new();
    for path in tree.0.keys() {
        let first = *first_spellings.entry(path.to_lowercase()).or_insert(path);
        // Files inside two colliding folders are not reported again.
        let is_known = || path.match_indices('/').any(|(slash, _)| clashing_folders.contains(&path[..slash]));
        if first != path && !is_known() {
            clashing_folders.insert(path.as_str());
            let finding =
                Finding::build_error(Code::CaseCollision, path, format!("{path} and {first} differ only by case"));
            findings.push(finding.help("rename or remove one: on Windows and macOS they are the same file"));
        }
    }
    findings
}
