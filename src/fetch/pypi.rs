//! Wheels, through the simple repository API in its JSON or its HTML form.

use std::collections::HashMap;

use pep440_rs::{Version, VersionSpecifiers};
use serde::{Deserialize, Serialize};

use super::http::{Address, Client};
use super::{Fetcher, Origin, Pin, first_success};
use crate::error::{Error, Result};
use crate::names::Name;
use crate::string_form::checked_string;

/// The wheels that an artifact asks for. Their own dependencies are not followed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Request {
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
struct Listed {
    filename: String,
    url: String,
    #[serde(default)]
    hashes: HashMap<String, String>,
    size: Option<u64>,
    /// `false`, `true` or the reason.
    #[serde(default)]
    yanked: serde_json::Value,
}

impl Listed {
    /// The wheel's version, if it is for `platform`.
    fn version_for(&self, platform: &str) -> Option<Version> {
        let parts: Vec<&str> = self.filename.strip_suffix(".whl")?.split('-').collect();
        parts.last()?.split('.').any(|tag| tag == platform || tag == "any").then(|| parts.get(1)?.parse().ok())?
    }

    fn is_yanked(&self) -> bool {
        self.yanked == true || self.yanked.is_string()
    }
}

fn list(http: &Client, index: &Address, project: &str) -> Result<(Address, Vec<Listed>)> {
    #[derive(Deserialize)]
    struct Page {
        files: Vec<Listed>,
    }
    let words: Vec<&str> = project.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    let address = index.join(&format!("{}/", words.join("-").to_lowercase()))?;
    let (address, body) = http.page(&address, "application/vnd.pypi.simple.v1+json, text/html;q=0.1")?;
    let unreadable = |why: &dyn std::fmt::Display| Error::failed(format!("{address} is not a package index: {why}"));
    let files = if body.trim_ascii_start().starts_with(b"{") {
        serde_json::from_slice::<Page>(&body).map_err(|error| unreadable(&error))?.files
    } else {
        from_html(&String::from_utf8_lossy(&body)).map_err(|error| unreadable(&error))?
    };
    Ok((address, files))
}

fn from_html(page: &str) -> Result<Vec<Listed>, tl::ParseError> {
    let page = tl::parse(page, tl::ParserOptions::default())?;
    let links =
        page.nodes().iter().filter_map(tl::Node::as_tag).filter(|tag| tag.name().as_bytes().eq_ignore_ascii_case(b"a"));
    let listed = links.filter_map(|link| {
        let href = link.attributes().get("href")??.as_utf8_str().replace("&amp;", "&");
        let (url, fragment) = href.split_once('#').unwrap_or((&href, ""));
        Some(Listed {
            filename: link.inner_text(page.parser()).trim().to_owned(),
            url: url.to_owned(),
            hashes: fragment
                .split_once('=')
                .map(|(kind, hash)| (kind.to_owned(), hash.to_owned()))
                .into_iter()
                .collect(),
            size: None,
            yanked: link.attributes().contains("data-yanked").into(),
        })
    });
    Ok(listed.collect())
}

/// Where this index keeps a locked wheel.
pub(super) fn locate(http: &Client, index: &Address, project: &str, file: &str) -> Result<Address> {
    let (page, files) = list(http, index, project)?;
    let listed = files.iter().find(|listed| listed.filename == file);
    page.follow(&listed.ok_or_else(|| Error::failed(format!("{page} does not list it")))?.url)
}

/// Pins the newest wheel that meets each requirement, and a pre-release only if no release does.
pub(crate) fn resolve(fetcher: &Fetcher, request: &Request) -> Result<Vec<Pin>> {
    let pin = |requirement: &Requirement| {
        let (project, versions) = split_requirement(requirement)?;
        let (page, files) = first_success(fetcher.mirrors.pypi()?, |index| list(&fetcher.http, index, &project))?;
        let candidates = files.iter().filter(|file| !file.is_yanked()).filter_map(|file| {
            let version = file.version_for(&request.platform).filter(|version| versions.contains(version))?;
            Some(((!version.any_prerelease(), version, &file.filename), file))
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
pub(crate) fn installed_path(project: &str, path: &str) -> Option<String> {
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
