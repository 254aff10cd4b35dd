//! Holds the version scripts of an ELF link against the symbols that it defines.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::LazyLock;

use abismith_common::Result;
use regex::Regex;

use super::line::{LinkLine, LinkOutput};
use super::program::Linker;
use super::words::read_text;
use crate::diagnose::details::{CommandProblem, Details};
use crate::diagnose::inputs::InputFiles;
use crate::diagnose::unit::Unit;
use crate::diagnose::{Evidence, Finding, Findings};

/// A comment, a quoted name, a label, a word or a mark.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)/\*.*?\*/|#[^\n]*|"[^"]*"|(?:global|local)\s*:|[^\s{};"]+|[{};]"#)
        .expect("the pattern is well formed")
});

#[derive(Default)]
struct VersionScript<'t> {
    versions: Vec<&'t str>,
    /// The names that it exports and spells out, without those in an `extern` block.
    exports: Vec<&'t str>,
}

fn parse(text: &str) -> VersionScript<'_> {
    let tokens = TOKEN.find_iter(text).map(|token| token.as_str());
    let mut tokens = tokens.filter(|token| !token.starts_with("/*") && !token.starts_with('#')).peekable();
    let (mut script, mut depth, mut is_global) = (VersionScript::default(), 0_usize, true);
    while let Some(token) = tokens.next() {
        match (token, depth, tokens.peek().copied()) {
            ("{", ..) => (depth, is_global) = (depth + 1, is_global || depth == 0),
            ("}", ..) => depth = depth.saturating_sub(1),
            (version, 0, Some("{")) if version != ";" => script.versions.push(version),
            (label, 1, _) if label.ends_with(':') => is_global = label.starts_with("global"),
            (name, 1, Some(";")) if is_global && !name.contains(['*', '?', '[', ';']) => {
                script.exports.push(name.trim_matches('"'))
            }
            _ => {}
        }
    }
    script
}

pub(in crate::diagnose) fn version_not_in_script(file: &str, version: &str) -> Finding {
    Finding::new(file, Details::Command(CommandProblem::VersionNotInScript { version: version.to_owned() }))
        .help(format!("link with -Wl,--version-script and a script that has `{version} {{ }};`"))
}

pub(super) fn check<'a>(
    line: &LinkLine,
    taken: &[Rc<Unit<'a>>],
    inputs: &InputFiles<'a>,
    findings: &mut Findings,
) -> Result<()> {
    let texts: Vec<String> = line.version_scripts.iter().map(|path| read_text(path, inputs)).collect::<Result<_>>()?;
    let scripts: Vec<VersionScript<'_>> = texts.iter().map(|text| parse(text)).collect();
    let objects = || taken.iter().filter(|unit| !unit.binary.is_linked());
    // A linker script may define versions too, and it is an input like any other.
    let has_linker_script = objects().any(|unit| unit.binary.data.is_empty());
    for unit in objects().filter(|_| line.output == LinkOutput::SharedLibrary && !has_linker_script) {
        for (symbol, version) in unit.binary.exports().filter_map(|symbol| Some((symbol, symbol.version?.name))) {
            if scripts.iter().all(|script| !script.versions.contains(&version)) {
                let finding = version_not_in_script(&unit.file, version);
                findings.add(finding.with_evidence([Evidence::for_import(&unit.label(), symbol)]));
            }
        }
    }

    let is_refused = line.options.allows_undefined_versions.map_or(line.linker == Linker::Lld, |allows| !allows);
    if !is_refused || scripts.is_empty() {
        return Ok(());
    }
    let defined = objects().flat_map(|unit| unit.binary.exports()).map(|symbol| symbol.name);
    let defined: HashSet<&str> = defined.chain(line.defined.iter().map(String::as_str)).collect();
    for (path, script) in line.version_scripts.iter().zip(&scripts) {
        for name in script.exports.iter().filter(|name| !defined.contains(*name)) {
            let finding = Finding::new(path, Details::SymbolsNotFound { library: None })
                .help("remove them from the script, or link with -Wl,--undefined-version")
                .with_evidence([Evidence::unresolved(name, path, None)]);
            findings.add(match line.options.allows_undefined_versions {
                Some(_) => finding,
                None => finding.note("lld refuses this from version 17 on, and its version is not known").warning(),
            });
        }
    }
    Ok(())
}
