//! The symbols that the command itself defines and asks for: by its options, its exports and its entry point.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use abismith_common::Result;

use super::entries::OpenedLink;
use super::line::LinkLine;
use super::module_definition;
use super::program::Linker;
use super::words::read_text;
use crate::binary::{Binary, BinaryFormat, BinaryKind, Binding, Symbol, SymbolState};
use crate::diagnose::inputs::InputFiles;
use crate::diagnose::unit::Unit;

/// The name that findings give to the command.
pub(super) const THE_COMMAND: &str = "the command";
/// Microsoft's linker chooses the start-up code by which of these the program defines.
const WINDOWS_MAINS: [&str; 4] = ["main", "wmain", "WinMain", "wWinMain"];

pub(super) struct CommandSymbols<'a> {
    /// An object that stands for the command.
    pub(super) unit: Rc<Unit<'a>>,
    /// The references that fail the link if they stay undefined. The others only pull in members.
    pub(super) required: HashSet<String>,
}

pub(super) fn of<'a>(line: &LinkLine, opened: &OpenedLink<'a>, inputs: &InputFiles<'a>) -> Result<CommandSymbols<'a>> {
    let model = &opened.consumer.binary;
    let mut binary = Binary::new(model.format, BinaryKind::Object, model.target.clone());
    let prefix = if binary.prefixes_underscore() { "_" } else { "" };
    let (mut wanted, mut required) = (line.wanted.clone(), line.required.clone());
    if model.format == BinaryFormat::Coff {
        let definitions = definitions_by_plain_name(opened);
        let mut names = line.exports.clone();
        for path in &line.module_definitions {
            names.extend(module_definition::exported_symbols(&read_text(path, inputs)?));
        }
        let is_of_crt = |entry: &&String| entry.contains("CRTStartup");
        match line.entry.as_ref().filter(|entry| !is_of_crt(entry)) {
            Some(entry) if line.linker == Linker::Microsoft => names.push(entry.clone()),
            None if line.linker == Linker::Microsoft && line.output.is_program() => {
                let main = WINDOWS_MAINS.into_iter().find(|name| definitions.contains_key(name));
                names.push(main.unwrap_or("main").to_owned());
            }
            _ => wanted.extend(line.entry.clone()),
        }
        let spelled = |name: &String| match definitions.get(name.as_str()) {
            Some(symbol) => (*symbol).to_owned(),
            None if name.starts_with(['?', '@']) => name.clone(),
            None => format!("{prefix}{name}"),
        };
        required.extend(names.iter().map(spelled));
    } else if model.format == BinaryFormat::MachO && line.output.is_program() {
        required.push(line.entry.clone().unwrap_or_else(|| "_main".to_owned()));
    } else {
        wanted.extend(line.entry.clone());
    }
    // Start-up code that is not read would ask for `main`, which may be in an archive.
    wanted.extend((line.output.is_program() && line.implies_start_files).then(|| format!("{prefix}main")));

    let symbol = |name: &String, state| Symbol::new(inputs.store.keep(name.clone()), state);
    binary.symbols.extend(wanted.iter().chain(&required).map(|name| symbol(name, SymbolState::Undefined)));
    let defined = |name| Symbol { binding: Binding::Weak, ..symbol(name, SymbolState::Defined) };
    binary.symbols.extend(line.defined.iter().map(defined));
    Ok(CommandSymbols { unit: Unit::new(THE_COMMAND.into(), None, binary), required: required.into_iter().collect() })
}

/// Windows' linkers take an export or an entry point with or without its underscore, its argument size or its mangling.
fn definitions_by_plain_name<'a>(opened: &OpenedLink<'a>) -> HashMap<&'a str, &'a str> {
    let mut definitions = HashMap::new();
    let units = opened.entries.iter().filter(|entry| entry.is_named_by_user).flat_map(|entry| entry.units());
    for unit in units {
        for symbol in unit.binary.exports() {
            let function = symbol.name.strip_prefix('?').and_then(|rest| rest.split_once("@@Y")).map(|(name, _)| name);
            let bare = symbol.name.strip_prefix('_').filter(|_| unit.binary.prefixes_underscore());
            for name in [bare, function, Some(unit.c_name(symbol.name).identifier)].into_iter().flatten() {
                definitions.entry(name).or_insert(symbol.name);
            }
            definitions.insert(symbol.name, symbol.name);
        }
    }
    definitions
}
