//! Makes a finding of an error whose message states its own cause.

use super::UNNAMED;
use super::logged_error::{Complaint, LoggedError};
use crate::diagnose::causes::version;
use crate::diagnose::details::{CommandProblem, Details, LoggedProblem, PicOutput};
use crate::diagnose::load::{hazards, neighbours};
use crate::diagnose::{Evidence, Finding};
use crate::file_names::link_flag;

const LARGEST_PAGE: u64 = 64 << 10;

/// `symbols` are the undefined ones that this error explains.
pub(super) fn finding_for(error: &LoggedError, symbols: &[LoggedError]) -> Finding {
    let LoggedError { complaint, subject, line, .. } = error;
    let named = if subject.is_empty() { "the library" } else { subject };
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
    match complaint {
        Complaint::LackingVersion => {
            finding(LoggedProblem::VersionNotInLibrary { version: subject.clone(), library: other.to_owned() })
                .needs_rebuild(version::REASON)
                .help(format!("rebuild {file} against this library, or use one that has {subject}"))
                .option_help(format!("`abismith check {file} --against {other}` names the symbols that need it"))
        }
        Complaint::Duplicate => finding(LoggedProblem::DuplicateSymbols { other: other.to_owned() })
            .needs_rebuild("the two definitions may differ")
            .help("keep one definition, and declare it `extern` elsewhere")
            .with_evidence(evidence),
        Complaint::Hidden if error.other.is_none() => {
            finding(LoggedProblem::HiddenReference { symbol: subject.clone() })
                .note(quoted)
                .help("define it in this link, or remove the visibility attribute from its declaration")
        }
        Complaint::Hidden => finding(LoggedProblem::HiddenDefinition { library: other.to_owned() })
            .needs_rebuild("a hidden symbol is not exported under any name")
            .help(format!("give them default visibility, and rebuild {other}"))
            .with_evidence(evidence),
        Complaint::ThreadLocal => finding(LoggedProblem::ThreadLocalOnOneSide { symbol: subject.clone() })
            .note(quoted)
            .needs_rebuild("a thread-local variable is accessed differently from an ordinary one")
            .help("declare it the same way everywhere"),
        Complaint::SettingDiffers => finding(LoggedProblem::SettingDiffers { setting: subject.clone() })
            .note(quoted)
            .needs_rebuild("the setting changes the layout of types, or which runtime owns them")
            .help("rebuild them all with one of /MD, /MDd, /MT and /MTd, and the same debug settings"),
        Complaint::OtherTarget | Complaint::OtherFormat => {
            let library = named.to_owned();
            let problem = match complaint {
                Complaint::OtherTarget => LoggedProblem::OtherTarget { library },
                _ => LoggedProblem::OtherFormat { library },
            };
            finding(problem)
                .note(quoted)
                .needs_rebuild("its code cannot be used here under any name")
                .help("use a build of it for this target; `abismith inspect` shows what it is for")
        }
        Complaint::OtherFloatAbi => {
            // GNU ld names the output on one side, and the file that disagrees with it on the other.
            let is_input = |name: &&str| name.ends_with([')', 'o', 'a']) && name.contains('.') || name.contains(".so");
            let library = [named, other].into_iter().find(is_input).unwrap_or(named).to_owned();
            finding(LoggedProblem::FloatAbi { library })
                .note(quoted)
                .needs_rebuild("one side passes floating-point arguments in its registers, and the other does not")
                .help("build every file with the same -mfloat-abi on ARM, or the same -mabi on RISC-V")
        }
        Complaint::OnlyIndirect => {
            let user = symbols.iter().find_map(|symbol| symbol.file.as_deref()).unwrap_or(file);
            let evidence = |symbol: &LoggedError| {
                let mut evidence = Evidence::unresolved(&symbol.subject, user, None);
                (evidence.offered, evidence.offered_by) = (Some(symbol.subject.clone()), Some(subject.clone()));
                evidence
            };
            let flag = link_flag(subject).unwrap_or(subject.clone());
            Finding::new(user, Details::Logged(LoggedProblem::OnlyIndirect { library: subject.clone() }))
                .help(format!("add {flag} to the link, after {user}"))
                .with_evidence(symbols.iter().map(evidence))
        }
        Complaint::ModuleNotFound | Complaint::ImportNotFound => {
            let problem = match complaint {
                Complaint::ModuleNotFound => LoggedProblem::UnnamedLibrary,
                _ => LoggedProblem::UnnamedImport,
            };
            Finding::new(named, Details::Logged(problem)).note(quoted).option_help(
                "Windows does not say which: `abismith check FILE -L DIR`, with the DLL or the .pyd, names it",
            )
        }
        Complaint::StartFileNotFound => Finding::new(file, Details::LibraryNotFound { name: subject.clone() })
            .note(quoted)
            .help("this start-up file comes with the C library: install its development package for the target")
            .help("in a cross build, give the target's files with --sysroot"),
        Complaint::LoaderNotFound => Finding::new(named, Details::Logged(LoggedProblem::UnnamedLoader))
            .note(quoted)
            .help("a program names its loader, so one for another libc or CPU fails like this")
            .option_help(format!("`abismith check {named} --sysroot /` names it")),
        Complaint::SharedInStaticLink => crate::diagnose::command::shared_in_static_link(named),
        Complaint::VersionNotInScript => {
            let (name, version) = subject.split_once('@').unwrap_or((subject, ""));
            crate::diagnose::command::version_not_in_script(file, version.trim_start_matches('@'))
                .with_evidence([Evidence::unresolved(name, file, None)])
        }
        Complaint::NoIndex => Finding::new(named, Details::Command(CommandProblem::NoIndex))
            .help("run ranlib on it, from the toolchain that compiled its members"),
        Complaint::NotPicForLibrary | Complaint::NotPicForProgram => {
            let is_program = *complaint == Complaint::NotPicForProgram;
            let output = if is_program { PicOutput::Program } else { PicOutput::SharedLibrary };
            let library = file.split('(').next().unwrap_or(file);
            let finding = Finding::new(library, Details::Command(CommandProblem::NotPic { output }))
                .needs_rebuild("the code assumes where things will be in memory")
                .help(format!("compile {library} with -fPIC"))
                .with_evidence(Some(Evidence::unresolved(subject, file, None)).filter(|_| !subject.is_empty()));
            if is_program { finding.help("or link with -no-pie") } else { finding }
        }
        Complaint::ExecutableStack => hazards::executable_stack(named),
        Complaint::StaticTls => hazards::static_tls(named, None),
        Complaint::PageAlignment => hazards::page_alignment(named, None, LARGEST_PAGE),
        Complaint::SecondOpenMp => neighbours::second_openmp(named, other),
        Complaint::LibraryNotFound | Complaint::Undefined => {
            Finding::new(file, Details::LibraryNotFound { name: subject.clone() })
                .note(quoted)
                .help(format!("install {subject}, or add its folder to the search path"))
        }
    }
}
