//! One profile of `~/.aws/config` and `~/.aws/credentials`.
//!
//! INI crates do not follow these files' rule that a line indented deeper than its key belongs to a nested table.

use std::collections::HashMap;
use std::path::PathBuf;

use abismith_common::{Error, Result};

use super::variable;
use crate::util::catalog::Location;

/// A key of a nested table is written `table.key`.
type AwsSection = HashMap<String, String>;
/// By the words of each section's name.
type AwsFile = HashMap<Vec<String>, AwsSection>;

pub(super) struct AwsProfile {
    pub(super) name: String,
    pub(super) is_named: bool,
    settings: AwsSection,
    config: AwsFile,
}

/// The error is the number of the first line that cannot be read.
fn parse(text: &str) -> Result<AwsFile, usize> {
    let (mut file, mut section, mut outer) = (AwsFile::new(), None, None::<(usize, String)>);
    for (number, line) in (1_usize..).zip(text.lines()) {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        if let Some(rest) = content.strip_prefix('[') {
            let words = rest.split_once(']').and_then(|(name, _)| shlex::split(name)).ok_or(number)?;
            (section, outer) = (Some(file.entry(words).or_default()), None);
            continue;
        }
        let (key, value) = content.split_once(['=', ':']).ok_or(number)?;
        let key = match (key.trim().to_lowercase(), &outer) {
            (key, Some((depth, table))) if indent > *depth => format!("{table}.{key}"),
            (key, _) => outer.insert((indent, key)).1.clone(),
        };
        section.as_mut().ok_or(number)?.insert(key, value.trim().to_owned());
    }
    Ok(file)
}

fn read(path_variable: &str, usual_name: &str) -> Result<AwsFile> {
    let usual = || Some(dirs::home_dir()?.join(".aws").join(usual_name));
    let Some(path) = variable(&[path_variable]).map(PathBuf::from).or_else(usual).filter(|path| path.is_file()) else {
        return Ok(AwsFile::new());
    };
    parse(Location::Disk(path.clone()).secret_document()?.text())
        .map_err(|line| Error::input(format!("{} cannot be read, at line {line}", path.display())))
}

fn section<'a>(file: &'a AwsFile, kind: &str, name: &str) -> Option<&'a AwsSection> {
    file.get(&[kind.to_owned(), name.to_owned()][..])
}

impl AwsProfile {
    /// It is empty if there is no default profile.
    pub(super) fn chosen() -> Result<Self> {
        let named = variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]);
        let name = named.clone().unwrap_or_else(|| "default".to_owned());
        let credentials = read("AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        let config = read("AWS_CONFIG_FILE", "config")?;
        let plain = |file: &AwsFile| file.iter().find(|(words, _)| words.join(" ") == name).map(|(_, it)| it.clone());
        // A later section wins.
        let sections = [
            plain(&config).filter(|_| name == "default"),
            section(&config, "profile", &name).cloned(),
            plain(&credentials),
        ];
        if sections.iter().all(Option::is_none) && named.is_some() && variable(&["AWS_ACCESS_KEY_ID"]).is_none() {
            return Err(Error::input(format!("there is no AWS profile `{name}`"))
                .help("correct AWS_PROFILE, or add the profile to ~/.aws/config or ~/.aws/credentials"));
        }
        Ok(Self {
            name,
            is_named: named.is_some(),
            settings: sections.into_iter().flatten().flatten().collect(),
            config,
        })
    }

    pub(super) fn get(&self, key: &str) -> Option<String> {
        self.settings.get(key).filter(|value| !value.is_empty()).cloned()
    }

    pub(super) fn s3_endpoint(&self) -> Option<String> {
        let of_service = || section(&self.config, "services", &self.get("services")?)?.get("s3.endpoint_url").cloned();
        of_service().or_else(|| self.get("endpoint_url"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_read_as_aws_reads_them() {
        for text in [
            "[profile dev]\nregion = north",
            "[profile  dev] # work\n  # a note\nregion=north\n    ; another",
            "[profile \"dev\"]\n  output = json\n  Region = north",
            "[profile dev]\ns3 =\n  region = south\nregion: north\n[profile other]\nregion = west",
        ] {
            assert_eq!(section(&parse(text).unwrap(), "profile", "dev").unwrap()["region"], "north", "{text}");
        }
        assert_eq!([parse("a = b"), parse("[a]\nb"), parse("\n\n[a")].map(Result::unwrap_err), [1, 2, 3]);
    }
}
