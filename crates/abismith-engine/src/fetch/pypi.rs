//! Wheels, through the simple repository API in its JSON or its HTML form.

use std::collections::HashMap;

use abismith_common::{Error, Result};
use html5gum::{Token, Tokenizer};
use pep440_rs::{Version, VersionSpecifiers};
use serde::{Deserialize, Serialize};

use super::http::{Address, Client};
use super::{Fetcher, Origin, Pin, first_success};
use crate::util::names::Name;
use crate::util::string_types::checked_string;

/// The wheels that an artifact asks for. Their own dependencies are not followed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PypiRequest {
    /// A platform tag, such as `win_amd64`.
    platform: String,
    packages: Vec<Requirement>,
}

checked_string!(Requirement, |text: &str| split_requirement(text).map(|_| text.to_owned()));

fn split_requirement(text: &str) -> Result<(Name, VersionSpecifiers)> {
    let (name, versions) = text.split_at(text.find(['=', '<', '>', '!', '~', ' ']).unwrap_or(text.len()));
    let bad = || {
        Error::input(format!("`{text}` is not a requirement")).help("write it like \"tbb==2022.3.1\" or \"tbb>=2022\"")
    };
    Ok((name.parse().map_err(|_| bad())?, versions.trim().parse().map_err(|_| bad())?))
}

#[derive(Deserialize)]
struct IndexFile {
    filename: String,
    url: String,
    #[serde(default)]
    hashes: HashMap<String, String>,
    size: Option<u64>,
    /// `false`, `true` or the reason.
    #[serde(default)]
    yanked: serde_json::Value,
}

impl IndexFile {
    /// The wheel's version, if it is for `platform`.
    fn version_for(&self, platform: &str) -> Option<Version> {
        let parts: Vec<&str> = self.filename.strip_suffix(".whl")?.split('-').collect();
        parts.last()?.split('.').any(|tag| tag == platform || tag == "any").then(|| parts.get(1)?.parse().ok())?
    }

    /// Among wheels of one version, a platform-specific wheel beats an `any` wheel, and then the highest build tag
    /// wins.
    fn rank(&self) -> impl Ord {
        let parts: Vec<&str> = self.filename.split('-').collect();
        let build = (parts.len() == 6).then(|| {
            let rest = parts[2].trim_start_matches(|c: char| c.is_ascii_digit());
            (parts[2][..parts[2].len() - rest.len()].parse::<u64>().ok(), rest)
        });
        (!self.filename.ends_with("-any.whl"), build, &self.filename)
    }

    fn is_yanked(&self) -> bool {
        self.yanked == true || self.yanked.is_string()
    }
}

#[derive(Default, Deserialize)]
struct Page {
    files: Vec<IndexFile>,
    #[serde(default)]
    meta: Meta,
    /// The base URL for an HTML page's links, if the page sets one.
    #[serde(skip)]
    base: Option<String>,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "api-version")]
    version: Option<String>,
}

fn list(http: &Client, index: &Address, project: &str) -> Result<(Address, Page)> {
    let words: Vec<&str> = project.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    let address = index.join(&format!("{}/", words.join("-").to_lowercase()))?;
    let (address, body) = http.page(&address, "application/vnd.pypi.simple.v1+json, text/html;q=0.1")?;
    let page = match body.trim_ascii_start().starts_with(b"{") {
        true => serde_json::from_slice(&body)
            .map_err(|error| Error::failed(format!("{address} is not a package index: {error}")))?,
        false => from_html(&body),
    };
    match page.meta.version.as_ref().filter(|version| version.split('.').next() != Some("1")) {
        Some(version) => {
            Err(Error::failed(format!("{address} has version {version} of the index's format, and only 1 is known")))
        }
        None => Ok((address, page)),
    }
}

fn from_html(body: &[u8]) -> Page {
    let (mut page, mut is_in_link) = (Page::default(), false);
    for Ok(token) in Tokenizer::new(body) {
        match token {
            Token::StartTag(tag) => {
                let attribute =
                    |name: &str| Some(String::from_utf8_lossy(tag.attributes.get(name.as_bytes())?).into_owned());
                match (&tag.name[..], attribute("href")) {
                    (b"a", Some(href)) => {
                        let (url, fragment) = href.split_once('#').unwrap_or((&href, ""));
                        let hash = fragment.split_once('=').map(|(kind, hash)| (kind.to_owned(), hash.to_owned()));
                        let (hashes, yanked) = (hash.into_iter().collect(), attribute("data-yanked").is_some().into());
                        page.files.push(IndexFile {
                            filename: String::new(),
                            url: url.to_owned(),
                            hashes,
                            size: None,
                            yanked,
                        });
                        is_in_link = true;
                    }
                    (b"base", href) => page.base = page.base.or(href),
                    (b"meta", _) if attribute("name").as_deref() == Some("pypi:repository-version") => {
                        page.meta.version = attribute("content");
                    }
                    _ => {}
                }
            }
            Token::EndTag(tag) if &tag.name[..] == b"a" => is_in_link = false,
            Token::String(text) if is_in_link => {
                page.files
                    .last_mut()
                    .into_iter()
                    .for_each(|file| file.filename += String::from_utf8_lossy(&text).trim());
            }
            _ => {}
        }
    }
    page
}

#[cfg(fuzzing)]
pub fn read_any_page(body: &[u8]) {
    let page = serde_json::from_slice(body).unwrap_or_else(|_| from_html(body));
    page.files.iter().for_each(|file| drop((file.version_for("win_amd64"), file.rank())));
}

/// Where this index keeps a locked wheel.
pub(super) fn locate(http: &Client, index: &Address, project: &str, file: &str) -> Result<Address> {
    let (page, Page { files, base, .. }) = list(http, index, project)?;
    let listed = files.iter().find(|listed| listed.filename == file);
    let link = &listed.ok_or_else(|| Error::failed(format!("{page} does not list it")))?.url;
    base.map_or_else(|| Ok(page.clone()), |base| page.follow(&base))?.follow(link)
}

/// Pins the newest wheel that meets each requirement, and a pre-release only if no release does.
pub fn resolve(fetcher: &Fetcher, request: &PypiRequest) -> Result<Vec<Pin>> {
    let pin = |requirement: &Requirement| {
        let (project, versions) = split_requirement(requirement)?;
        let (page, Page { files, .. }) =
            first_success(fetcher.mirrors.pypi()?, |index| list(&fetcher.http, index, &project))?;
        let candidates = files.iter().filter(|file| !file.is_yanked()).filter_map(|file| {
            let version = file.version_for(&request.platform).filter(|version| versions.contains(version))?;
            Some(((!version.any_prerelease(), version, file.rank()), file))
        });
        let Some((_, wheel)) = candidates.max_by(|a, b| a.0.cmp(&b.0)) else {
            return Err(Error::failed(format!("{page} has no {} wheel for {requirement}", request.platform)));
        };
        let origin = Origin::Pypi { project, file: wheel.filename.parse()? };
        let sha256 = wheel.hashes.get("sha256").map_or_else(|| fetcher.fetch_unpinned(&origin), |hash| hash.parse())?;
        Ok(Pin { origin, sha256, size: wheel.size, license: None })
    };
    request.packages.iter().map(pin).collect()
}

/// Where a file of a wheel belongs in a prefix. Of the metadata, only licences are kept.
pub fn installed_path(project: &str, path: &str) -> Option<String> {
    match path.split_once('/') {
        Some((top, rest)) if top.ends_with(".data") => match rest.split_once('/')? {
            ("scripts", rest) => Some(format!("bin/{rest}")),
            ("headers", rest) => Some(format!("include/{rest}")),
            (_, rest) => Some(rest.to_owned()),
        },
        Some((top, rest)) if top.ends_with(".dist-info") => {
            let is_licence = ["LICEN", "COPYING", "NOTICE"].iter().any(|start| rest.to_uppercase().starts_with(start));
            is_licence.then(|| format!("share/licenses/{project}/{}", rest.trim_start_matches("licenses/")))
        }
        _ => Some(path.to_owned()),
    }
}
