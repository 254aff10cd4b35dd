//! `abismith explain`

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_abi::Code;
use abismith_abi::diagnose::{Libraries, explain_log_beside_files};
use abismith_common::{Error, Result, suggest, with_causes};

use super::findings::{self, FindingsFormat};
use super::output;

const PAGES: &str = include_str!("../../docs/codes.md");
const MAX_LOG_BYTES: u64 = 256 << 20;

/// Describe a finding's cause, or diagnose a linker's or loader's output
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith explain cxx-abi-mismatch\n  make 2>&1 | abismith explain --log - --against sycl8.lib"
)]
pub(super) struct ExplainArguments {
    /// A finding's code [default: list them]
    #[arg(conflicts_with_all = ["log", "against"])]
    code: Option<String>,

    /// The output of GNU ld, lld, link.exe, ld64 or a loader; `-` is stdin
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    log: Option<PathBuf>,

    /// The libraries that should define the undefined symbols
    #[arg(long, num_args = 1.., value_name = "LIB")]
    against: Vec<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
}

pub(super) fn run(arguments: ExplainArguments) -> Result<ExitCode> {
    let ExplainArguments { code, log, against, format } = arguments;
    if let Some(code) = code {
        return describe(&[code_named(&code)?], format);
    }
    let is_piped = log.is_none() && against.is_empty() && !std::io::stdin().is_terminal();
    let path = log.or((is_piped || !against.is_empty()).then(|| "-".into()));
    let text = path.as_deref().map(read_log).transpose()?;
    let (Some(path), Some(text)) = (path, text.filter(|text| !(is_piped && text.is_empty()))) else {
        return describe(Code::ALL, format);
    };
    let folder = std::env::current_dir().map_err(Error::input)?;
    let findings = explain_log_beside_files(&text, &Libraries { against, ..Libraries::default() }, &folder)?;
    if findings.is_empty() {
        // Not "no problems found": the log may hold an error that is not recognised.
        let name = if path == Path::new("-") { "stdin".into() } else { path.to_string_lossy() };
        return Err(Error::input(format!("{name} has no linker or loader error that abismith knows"))
            .help("give the whole output, in English; with the files at hand, use `abismith check`"));
    }
    findings::print(&findings, &[], format)
}

fn code_named(name: &str) -> Result<Code> {
    Code::ALL.iter().copied().find(|code| code.name() == name).ok_or_else(|| {
        Error::input(format!("there is no code `{name}`"))
            .help(suggest::advice(name, Code::ALL.iter().map(|code| code.name())))
    })
}

pub(super) fn page(code: Code) -> Option<&'static str> {
    PAGES.split("\n## ").find_map(|section| section.strip_prefix(code.name())?.strip_prefix('\n')).map(str::trim)
}

fn describe(codes: &[Code], format: FindingsFormat) -> Result<ExitCode> {
    match (format, codes) {
        (FindingsFormat::Sarif, _) => return Err(Error::input("only a log can be explained as SARIF")),
        (FindingsFormat::Json, _) => {
            let entry =
                |code: &Code| serde_json::json!({ "code": code, "summary": code.summary(), "text": page(*code) });
            output::json(&serde_json::json!({ "codes": codes.iter().map(entry).collect::<Vec<_>>() }))?;
        }
        (FindingsFormat::Text, [code]) => output::line(format!("{code}\n\n{}", page(*code).unwrap_or(code.summary())))?,
        (FindingsFormat::Text, _) => {
            codes.iter().try_for_each(|code| output::line(format!("{code:22} {}", code.summary())))?
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// PowerShell saves a log as UTF-16, which its byte order mark shows.
fn read_log(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut read = |from: &mut dyn Read| from.take(MAX_LOG_BYTES + 1).read_to_end(&mut bytes);
    let outcome = if path == Path::new("-") {
        read(&mut std::io::stdin())
    } else {
        fs_err::File::open(path).and_then(|mut file| read(&mut file))
    };
    if outcome.map_err(|error| Error::input(with_causes(&error)))? as u64 > MAX_LOG_BYTES {
        return Err(Error::input(format!("{} is larger than the limit of 256 MiB", path.display())));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_codes_is_current() {
        let row = |code: &Code| format!("| [`{code}`](#{code}) | {} |\n", code.summary());
        let rows: String = Code::ALL.iter().map(row).collect();
        let (before, after) = (PAGES.find("| Code |").unwrap(), PAGES.find("\n## ").unwrap());
        let page = format!("{}| Code | Cause |\n| --- | --- |\n{rows}{}", &PAGES[..before], &PAGES[after..]);
        if std::env::var_os("ABISMITH_UPDATE_DOCS").is_some() {
            fs_err::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/codes.md"), page).unwrap();
        } else {
            assert!(page == PAGES, "docs/codes.md is stale: run this test with ABISMITH_UPDATE_DOCS=1");
        }
    }

    #[test]
    fn the_pages_are_those_of_the_codes() {
        let headings: Vec<&str> = PAGES.lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_eq!(headings.len(), Code::ALL.len());
        assert!(Code::ALL.iter().all(|code| page(*code).is_some_and(|page| page.contains("\n- "))));
    }
}
