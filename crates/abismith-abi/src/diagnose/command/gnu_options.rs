//! Reads the options of GNU ld, lld and ld64, and those of a driver that was not asked for its linker's command.

use super::line::{ItemName, LineItem, LinkLine, LinkOutput, Modifiers};
use super::program::Linker;
use crate::binary::{Cpu, Target};

/// The options whose value may be the next word, without their dashes.
const TAKES_A_VALUE: &str = "
    o output L library-path l library u undefined e entry z T script default-script dT R rpath rpath-link sysroot defsym
    wrap require-defined export-dynamic-symbol export-dynamic-symbol-list version-script dynamic-list exclude-libs
    unresolved-symbols plugin plugin-opt just-symbols m h soname I dynamic-linker Map dependency-file out-implib
    output-def base-file hash-style init fini f auxiliary F filter y trace-symbol Y A architecture a b format c G P audit
    depaudit assert oformat O retain-symbols-file section-start sort-section orphan-handling Ttext Tdata Tbss
    Ttext-segment image-base subsystem stack heap exclude-symbols file-alignment section-alignment major-image-version
    minor-image-version major-os-version minor-os-version major-subsystem-version minor-subsystem-version mllvm flavor
    symbol-ordering-file call-graph-ordering-file keep-unique undefined-glob error-limit threads reproduce
    arch install_name dylib_install_name compatibility_version current_version syslibroot lto_library object_path_lto
    framework weak_framework force_load weak_library reexport_library bundle_loader filelist exported_symbol
    exported_symbols_list unexported_symbol unexported_symbols_list macosx_version_min macos_version_min order_file map
    dependency_info final_output headerpad U oso_prefix
    x include isystem iquote isysroot idirafter imacros MF MT MQ D B target Xclang Xassembler Xpreprocessor specs param
    ivfsoverlay iframework include-pch resource-dir";

#[derive(Default)]
struct OptionReader {
    line: LinkLine,
    modifiers: Modifiers,
    saved: Vec<Modifiers>,
    group: Option<usize>,
}

/// `words` has no response file or `-Wl,` left in it.
pub(super) fn parse(linker: Linker, words: &[String]) -> LinkLine {
    let takes_a_value = |name: &str| TAKES_A_VALUE.split_ascii_whitespace().any(|listed| listed == name);
    let mut reader = OptionReader { line: LinkLine { linker, ..LinkLine::default() }, ..OptionReader::default() };
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let Some(option) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else {
            match is_module_definition(word) {
                true => reader.line.module_definitions.push(word.to_owned()),
                false => reader.add(ItemName::Path(word.to_owned())),
            }
            continue;
        };
        let is_short = !word.starts_with("--");
        match option.split_once('=').filter(|(name, _)| name.len() > 1 && takes_a_value(name)) {
            Some((name, value)) => reader.set(name, value),
            // To a linker, this is a flag that discards local symbols.
            None if option == "x" && !words.clone().next().is_some_and(is_language) => {}
            None if takes_a_value(option) => reader.set(option, words.next().unwrap_or_default()),
            None if option == "platform_version" => _ = words.nth(2),
            None if reader.switch(option) => {}
            None if is_short && option.starts_with("melf") => reader.set("m", &option[1..]),
            None if is_short && option.starts_with(['L', 'l', 'z', 'T', 'u', 'R']) && !is_long_option(option) => {
                reader.set(&option[..1], &option[1..])
            }
            None => {}
        }
    }
    reader.line
}

pub(super) fn is_module_definition(word: &str) -> bool {
    std::path::Path::new(word).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("def"))
}

/// The target that `-m` names. Only the usual emulations are known.
fn emulated_target(emulation: &str) -> Option<Target> {
    let (cpu, bits) = match emulation {
        "elf_x86_64" | "i386pep" => (Cpu::X86_64, 64),
        "elf_i386" | "i386pe" => (Cpu::X86, 32),
        "aarch64linux" | "aarch64elf" | "arm64pe" => (Cpu::Aarch64, 64),
        "armelf" | "armelf_linux_eabi" => (Cpu::Arm(None), 32),
        "elf64lriscv" => (Cpu::RiscV, 64),
        "elf64lppc" => (Cpu::PowerPc, 64),
        _ => return None,
    };
    Some(Target::new(cpu, bits))
}

fn is_language(word: &str) -> bool {
    ["c", "c++", "none", "assembler", "assembler-with-cpp"].contains(&word)
}

/// Whether this only starts like a short option with its value attached.
fn is_long_option(option: &str) -> bool {
    let starts =
        ["undefined", "unique", "unresolved", "use-", "unwindlib", "lto-", "ld_", "large-address", "Trodata", "Tldata"];
    starts.iter().any(|start| option.starts_with(start))
}

impl OptionReader {
    fn add(&mut self, name: ItemName) {
        self.line.items.push(LineItem { name, modifiers: self.modifiers, group: self.group });
    }

    fn set(&mut self, option: &str, value: &str) {
        let (line, text) = (&mut self.line, value.to_owned());
        match option {
            "o" | "output" => line.output_name = Some(text),
            "L" | "library-path" => line.folders.push(value.into()),
            "l" | "library" => self.add(ItemName::Library(text)),
            "T" | "script" | "weak_library" | "reexport_library" | "bundle_loader" => self.add(ItemName::Path(text)),
            "force_load" => {
                let modifiers = Modifiers { whole_archive: true, ..self.modifiers };
                line.items.push(LineItem { name: ItemName::Path(text), modifiers, group: None });
            }
            "R" | "rpath" | "rpath-link" => line.dependency_folders.extend(value.split(':').map(Into::into)),
            "sysroot" | "syslibroot" if !value.is_empty() => line.sysroot = Some(value.into()),
            "e" | "entry" => line.entry = Some(text),
            "undefined" if ["dynamic_lookup", "suppress", "warning"].contains(&value) => {
                line.options.allows_undefined = Some(true)
            }
            "u" | "undefined" | "export-dynamic-symbol" | "init" | "fini" => line.wanted.push(text),
            "require-defined" => line.required.push(text),
            "defsym" | "U" => line.defined.extend(value.split('=').next().map(str::to_owned)),
            "wrap" => line.wrapped.push(text),
            "version-script" => {
                line.version_scripts.push(text);
                line.options.may_bind_locally = true;
            }
            "dynamic-list" | "exclude-libs" => line.options.may_bind_locally = true,
            "m" => line.target = emulated_target(value),
            // A driver links once for each `-arch`, so several name no one target.
            "arch" if line.target.is_some() => line.target = Some(Target::new(Cpu::Any, 64)),
            "arch" => line.target = Some(Target::for_cpu_named(value)),
            "plugin" => line.options.plugin = Some(text),
            "framework" | "weak_framework" | "filelist" | "just-symbols" => line.unread.push(text),
            "unresolved-symbols" => {
                line.options.allows_undefined = Some(matches!(value, "ignore-all" | "ignore-in-object-files"));
                line.options.allows_undefined_in_libraries =
                    Some(matches!(value, "ignore-all" | "ignore-in-shared-libs"));
            }
            "z" => match value {
                "defs" | "undefs" => line.options.allows_undefined = Some(value == "undefs"),
                "text" | "notext" | "textoff" => line.options.allows_text_relocations = Some(value != "text"),
                "muldefs" => line.options.allows_duplicates = true,
                _ => {}
            },
            _ => {}
        }
    }

    /// Applies an option that has no value, and returns whether it is a known one.
    fn switch(&mut self, option: &str) -> bool {
        let (line, modifiers) = (&mut self.line, &mut self.modifiers);
        match option {
            "shared" | "Bshareable" | "dll" | "dylib" | "dynamiclib" | "bundle" => {
                line.output = LinkOutput::SharedLibrary
            }
            "r" | "i" | "relocatable" => line.output = LinkOutput::Object,
            "pie" | "pic-executable" if line.output == LinkOutput::Program => {
                line.output = LinkOutput::PositionIndependentProgram
            }
            "no-pie" if line.output == LinkOutput::PositionIndependentProgram => line.output = LinkOutput::Program,
            "static" | "Bstatic" | "dn" | "non_shared" => modifiers.only_static = true,
            "Bdynamic" | "dy" | "call_shared" => modifiers.only_static = false,
            "as-needed" | "no-as-needed" => modifiers.as_needed = option == "as-needed",
            "whole-archive" | "no-whole-archive" | "all_load" => modifiers.whole_archive = option != "no-whole-archive",
            "start-lib" | "end-lib" => modifiers.lazy_objects = option == "start-lib",
            "push-state" => self.saved.push(*modifiers),
            "pop-state" => *modifiers = self.saved.pop().unwrap_or_default(),
            "start-group" | "(" => self.group = Some(line.items.len()),
            "end-group" | ")" => self.group = None,
            "gc-sections" | "no-gc-sections" | "dead_strip" => {
                line.options.collects_garbage = option != "no-gc-sections"
            }
            "E" | "export-dynamic" | "rdynamic" => line.options.exports_everything = true,
            "no-undefined" => line.options.allows_undefined = Some(false),
            "warn-unresolved-symbols" | "noinhibit-exec" => {
                (line.options.allows_undefined, line.options.allows_undefined_in_libraries) = (Some(true), Some(true))
            }
            "allow-shlib-undefined" | "no-allow-shlib-undefined" => {
                line.options.allows_undefined_in_libraries = Some(option == "allow-shlib-undefined")
            }
            "undefined-version" | "no-undefined-version" => {
                line.options.allows_undefined_versions = Some(option == "undefined-version")
            }
            "allow-multiple-definition" => line.options.allows_duplicates = true,
            "copy-dt-needed-entries" | "add-needed" => line.options.copies_needed_libraries = true,
            "nostdlib" => line.options.ignores_default_folders = true,
            "pthread" => line.implied.push("pthread"),
            "coverage" => line.implied.push("gcov"),
            "fuse-ld=lld" | "fuse-ld=mold" => line.linker = Linker::Lld,
            _ if option.starts_with("fopenmp") => line.implied.extend(["gomp", "omp"]),
            _ if option.starts_with("fsanitize=") => line.implied.extend(["asan", "ubsan"]),
            _ if option.starts_with("Bsymbolic") => line.options.may_bind_locally = true,
            _ => return false,
        }
        true
    }
}

/// Replaces `-Wl,` and `-Xlinker` by what they pass on.
pub(super) fn unwrap_linker_options(words: &[String]) -> Vec<String> {
    let unwrapped = words.iter().filter(|word| *word != "-Xlinker").flat_map(|word| match word.strip_prefix("-Wl,") {
        Some(list) => list.split(',').collect(),
        None => vec![word.as_str()],
    });
    unwrapped.map(str::to_owned).collect()
}
