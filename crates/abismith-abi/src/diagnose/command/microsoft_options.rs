//! Reads the options of link.exe and lld-link, and those of cl.exe that matter to a link.

use std::path::Path;

use super::gnu_options::is_module_definition;
use super::line::{ItemName, LineItem, LinkLine, LinkOutput, Modifiers};
use super::program::Linker;
use crate::binary::{Cpu, Target};
use crate::diagnose::causes::default_library::stem;

pub(super) fn parse(words: &[String]) -> LinkLine {
    let mut line = LinkLine { linker: Linker::Microsoft, ..LinkLine::default() };
    let (mut named, mut whole, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
    for word in words {
        let Some((option, value)) = as_option(word) else {
            match is_module_definition(word) {
                true => line.module_definitions.push(word.replace('\\', "/")),
                false => named.push(word.as_str()),
            }
            continue;
        };
        match option.as_str() {
            "out" => line.output_name = Some(value.to_owned()),
            "dll" | "ld" | "ldd" => line.output = LinkOutput::SharedLibrary,
            "libpath" => line.folders.push(value.replace('\\', "/").into()),
            "include" => line.required.push(value.to_owned()),
            "entry" => line.entry = Some(value.to_owned()),
            "export" => line.exports.extend(super::module_definition::exported_symbol(value).map(str::to_owned)),
            "def" => line.module_definitions.push(value.replace('\\', "/")),
            "machine" => line.target = machine_target(value),
            "alternatename" => line.defined.extend(value.split('=').next().map(str::to_owned)),
            "defaultlib" => defaults.push(value),
            "nodefaultlib" => line.ignored_defaults.push(stem(value)),
            "wholearchive" => whole.push(value),
            "force" => {
                line.options.allows_duplicates |= !value.eq_ignore_ascii_case("unresolved");
                line.options.allows_undefined = Some(!value.eq_ignore_ascii_case("multiple"));
            }
            _ => {}
        }
    }
    defaults.retain(|name| !line.ignores_default(name));
    for name in whole.iter().chain(&defaults).filter(|name| !name.is_empty()) {
        named.extend(named.iter().all(|other| stem(other) != stem(name)).then_some(name));
    }
    let item = |name: &str| {
        let whole_archive = whole.iter().any(|other| other.is_empty() || stem(other) == stem(name));
        let extension = if Path::new(name).extension().is_none() { ".lib" } else { "" };
        let name = ItemName::Path(name.replace('\\', "/") + extension);
        LineItem { name, modifiers: Modifiers { whole_archive, ..Modifiers::default() }, group: None }
    };
    line.items = named.into_iter().map(item).collect();
    line
}

fn machine_target(machine: &str) -> Option<Target> {
    match machine.to_ascii_lowercase().as_str() {
        "x64" | "amd64" => Some(Target::new(Cpu::X86_64, 64)),
        "x86" | "i386" => Some(Target::new(Cpu::X86, 32)),
        "arm64" => Some(Target::new(Cpu::Aarch64, 64)),
        _ => None,
    }
}

/// The option's name in lower case, and its value. A path on this system starts with a slash too.
pub(super) fn as_option(word: &str) -> Option<(String, &str)> {
    let rest = word.strip_prefix(['/', '-'])?;
    let (name, value) = rest.split_once(':').unwrap_or((rest, ""));
    let is_path = word.starts_with('/') && !name.starts_with(['F', 'I']) && name.contains(['/', '.']);
    (!is_path).then(|| (name.to_ascii_lowercase(), value))
}

impl LinkLine {
    pub(super) fn ignores_default(&self, name: &str) -> bool {
        self.ignored_defaults.iter().any(|ignored| ignored.is_empty() || *ignored == stem(name))
    }
}
