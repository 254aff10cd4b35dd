//! Checks that a package for Windows has only file names that Windows allows.

use abismith_abi::diagnose::{Code, Finding};
use abismith_abi::file_names::{file_name, folder_of};

use super::Rules;
use crate::util::files::Tree;

pub(super) fn check(tree: &Tree, rules: &Rules) -> Vec<Finding> {
    let check = |path: &String| {
        // Files inside a badly named folder are not reported again.
        let is_first = folder_of(path).split('/').all(|folder| why_reserved(folder).is_none());
        let reason = why_reserved(file_name(path)).filter(|_| is_first)?;
        let finding =
            Finding::build_error(Code::ReservedName, path, format!("Windows cannot hold {path}, as {reason}"));
        Some(finding.help("rename it, or remove it in `after` under [target.windows.build]"))
    };
    tree.0.keys().filter(|_| rules.platform.system().is_windows()).filter_map(check).collect()
}

fn why_reserved(name: &str) -> Option<String> {
    if let Some(character) = name.chars().find(|c| *c < ' ' || r#"<>:"\|?*"#.contains(*c)) {
        return Some(format!("no name may have {character:?}"));
    }
    if name.ends_with(['.', ' ']) {
        return Some("no name may end with a dot or a space".to_owned());
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_device = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number));
    is_device.then(|| format!("{stem} is a device, with any extension"))
}
