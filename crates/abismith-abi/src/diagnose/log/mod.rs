//! Diagnoses a failed link or load from what the tool printed, with no object file at hand.

mod logged_error;
mod tool;
mod undefined;

use std::collections::HashSet;

use abismith_common::Result;

use super::causes::version;
use super::inputs::InputFiles;
use super::{Code, Evidence, Finding, Findings, Libraries};
use crate::binary::FileStore;
use crate::diagnose::details::Details;
use crate::diagnose::details::LoggedProblem;
use logged_error::LoggedError;
use tool::Tool;

/// The placeholder for a file that the log does not name.
const UNNAMED: &str = "the program";

/// Undefined symbols are explained against `libraries`. Other errors state their own cause.
pub fn explain_log(log: &str, libraries: &Libraries) -> Result<Vec<Finding>> {
    let store = FileStore::default();
    let against = InputFiles::new(&store, libraries).open_all(&libraries.against)?;

    let units: Vec<_> = against.iter().flat_map(|input| input.units()).cloned().collect();
    let (mut undefined, others): (Vec<_>, Vec<_>) =
        logged_error::parse(log).into_iter().partition(|error| error.code == Code::MissingSymbol);
    let hidden: HashSet<_> = others.iter().filter(|it| it.code == Code::SymbolHidden).map(|it| &it.subject).collect();
    undefined.retain(|error| !hidden.contains(&error.subject));

    let mut findings = Findings::default();
    findings.extend(others.iter().map(finding_for));
    // A library that was rejected or not found leaves all its symbols undefined, which is not a separate problem.
    let has_unusable_library = findings.has_error(&[Code::ArchMismatch, Code::FormatMismatch, Code::MissingLibrary]);
    let symbols = undefined::explain(&undefined, &Tool::from_log(log), &units, &store);
    let is_consequence =
        |finding: &Finding| has_unusable_library && matches!(finding.code, Code::MissingLibrary | Code::MissingSymbol);
    // A name that only returns a string looks the same under libc++ and under libstdc++'s old ABI.
    let other_library = symbols.iter().find(|finding| finding.code == Code::CxxStdlibMismatch).cloned();
    for finding in symbols.into_iter().filter(|finding| !is_consequence(finding)) {
        match other_library.as_ref().filter(|other| finding.code == Code::Cxx11StringAbi && other.file == finding.file)
        {
            Some(other) => findings.add(other.clone().with_evidence(finding.symbols)),
            None => findings.add(finding),
        }
    }
    Ok(findings.into_sorted())
}

fn finding_for(error: &LoggedError) -> Finding {
    let LoggedError { code, subject, line, .. } = error;
    let file = error.file.as_deref().unwrap_or(UNNAMED);
    let other = error.other.as_deref().unwrap_or("another file");
    let finding = |problem| Finding::new(file, Details::Logged(problem));
    let evidence = [Evidence {
        wanted: subject.clone(),
        wanted_by: file.to_owned(),
        name: crate::symbol::readable(subject),
        offered: Some(subject.clone()),
        offered_by: Some(other.to_owned()),
        difference: None,
    }];
    let quoted = format!("the log says: {line}");
    match code {
        Code::SymbolVersion => {
            finding(LoggedProblem::VersionNotInLibrary { version: subject.clone(), library: other.to_owned() })
                .needs_rebuild(version::REASON)
                .help(format!("rebuild {file} against this library, or use one that has {subject}"))
                .option_help(format!("`abismith check {file} --against {other}` names the symbols that need it"))
        }
        Code::DuplicateSymbol => finding(LoggedProblem::DuplicateSymbols { other: other.to_owned() })
            .needs_rebuild("the two definitions may differ")
            .help("keep one definition, and declare it `extern` elsewhere")
            .with_evidence(evidence),
        Code::SymbolHidden if error.other.is_none() => {
            finding(LoggedProblem::HiddenReference { symbol: subject.clone() })
                .note(quoted)
                .help("define it in this link, or remove the visibility attribute from its declaration")
        }
        Code::SymbolHidden => finding(LoggedProblem::HiddenDefinition { library: other.to_owned() })
            .needs_rebuild("a hidden symbol is not exported under any name")
            .help(format!("give them default visibility, and rebuild {other}"))
            .with_evidence(evidence),
        Code::SignatureMismatch => finding(LoggedProblem::ThreadLocalOnOneSide { symbol: subject.clone() })
            .note(quoted)
            .needs_rebuild("a thread-local variable is accessed differently from an ordinary one")
            .help("declare it the same way everywhere"),
        Code::CrtMismatch => finding(LoggedProblem::SettingDiffers { setting: subject.clone() })
            .note(quoted)
            .needs_rebuild("the setting changes the layout of types, or which runtime owns them")
            .help("rebuild them all with one of /MD, /MDd, /MT and /MTd, and the same debug settings"),
        Code::ArchMismatch | Code::FormatMismatch => {
            let library = subject.clone();
            let problem = match code {
                Code::ArchMismatch => LoggedProblem::OtherTarget { library },
                _ => LoggedProblem::OtherFormat { library },
            };
            finding(problem)
                .note(quoted)
                .needs_rebuild("its code cannot be used here under any name")
                .help(format!("use a build of it for this target; `abismith inspect {subject}` shows what it is for"))
        }
        _ => Finding::new(file, Details::LibraryNotFound { name: subject.clone() })
            .note(quoted)
            .help(format!("install {subject}, or add its folder to the search path")),
    }
}
