//! `not-pic`: a relocation that a shared library or a position-independent program cannot have.

use std::collections::HashSet;
use std::rc::Rc;

use super::line::{LinkLine, LinkOutput};
use super::live_sections::LiveSections;
use super::program::Linker;
use crate::binary::{Addressing, RelocationTarget, Visibility};
use crate::diagnose::details::{CommandProblem, Details, PicOutput};
use crate::diagnose::unit::Unit;
use crate::diagnose::{Evidence, Finding, Findings};

pub(super) fn check<'a>(live: &LiveSections<'a>, taken: &[Rc<Unit<'a>>], line: &LinkLine, findings: &mut Findings) {
    let (output, flag) = match line.output {
        LinkOutput::SharedLibrary => (PicOutput::SharedLibrary, "-fPIC"),
        LinkOutput::PositionIndependentProgram => (PicOutput::Program, "-fPIC or -fPIE"),
        LinkOutput::Program | LinkOutput::Object => return,
    };
    let own = || taken.iter().filter(|unit| !unit.binary.is_linked()).flat_map(|unit| &unit.binary.symbols);
    let stays_inside = |symbol: &&crate::binary::Symbol<'a>| {
        symbol.visibility == Visibility::Hidden
            || symbol.is_defined() && symbol.visibility == Visibility::Public && line.options.may_bind_locally
    };
    let mut bound_locally: HashSet<&str> = own().filter(stays_inside).map(|symbol| symbol.name).collect();
    bound_locally.extend(live.protected_symbols());
    let allows_text_relocations = line.options.allows_text_relocations.unwrap_or(line.linker == Linker::GnuLd);

    for (unit, section) in live.sections() {
        for relocation in &section.relocations {
            let Some((kind, addressing)) = relocation.addressing else { continue };
            let name = match relocation.target {
                // The linker defines these, and code finds them by their distance in any output.
                RelocationTarget::Global("_GLOBAL_OFFSET_TABLE_" | "_gp_disp" | ".TOC." | "__ehdr_start") => continue,
                RelocationTarget::Global(name) => Some(name),
                RelocationTarget::Section(_) => None,
            };
            let is_shared = output == PicOutput::SharedLibrary;
            let may_be_elsewhere = is_shared && name.is_some_and(|name| !bound_locally.contains(name));
            let problem = match addressing {
                Addressing::Absolute => CommandProblem::NotPic { output },
                Addressing::Relative if may_be_elsewhere && !section.is_writable => CommandProblem::NotPic { output },
                Addressing::LocalExecTls if is_shared => CommandProblem::NotPic { output },
                Addressing::LocalExecTlsWord if is_shared => match line.linker {
                    Linker::GnuLd if allows_text_relocations => CommandProblem::TextRelocations,
                    _ => CommandProblem::NotPic { output },
                },
                Addressing::RelativeWord if !may_be_elsewhere => continue,
                // The linker rewrites the pointers in unwind tables as distances.
                Addressing::Pointer | Addressing::RelativeWord
                    if !section.is_writable && section.name != ".eh_frame" =>
                {
                    if allows_text_relocations {
                        CommandProblem::TextRelocations
                    } else {
                        CommandProblem::NotPic { output }
                    }
                }
                _ => continue,
            };
            let links_anyway = matches!(problem, CommandProblem::TextRelocations);
            let difference = format!("its section {} has the relocation {kind}", section.name);
            let mut finding = Finding::new(&unit.file, Details::Command(problem))
                .needs_rebuild("the code assumes where things will be in memory")
                .help(format!("compile {} with {flag}", unit.file))
                .with_evidence([Evidence::unresolved(
                    name.unwrap_or("a local symbol"),
                    &unit.label(),
                    Some(difference),
                )]);
            if output == PicOutput::Program {
                finding = finding.help("or link with -no-pie");
            }
            findings.add(if links_anyway {
                finding.note("this links, but musl and SELinux may refuse to load it").warning()
            } else {
                finding
            });
        }
    }
}
