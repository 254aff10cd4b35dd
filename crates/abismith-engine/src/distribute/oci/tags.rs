//! Lists a repository's tags. oci-client does not show the `Link` header, which alone says how a list goes on.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use abismith_common::{Error, Result};
use oci_client::errors::OciDistributionError as Failure;
use oci_client::secrets::RegistryAuth;
use oci_client::{Reference, RegistryOperation};
use regex::Regex;
use reqwest::{StatusCode, header};
use serde::Deserialize;
use url::Url;

use super::Registry;
use crate::util::names::Name;

const MOST_PAGES: usize = 10_000;

#[derive(Deserialize)]
struct TagPage {
    /// Some registries write `null` for none.
    tags: Option<Vec<String>>,
    #[serde(skip)]
    next: Option<Url>,
}

impl Registry {
    pub(super) fn tags(&self, name: &Name) -> Result<BTreeSet<String>> {
        let reference = self.reference(name, "latest");
        let address =
            format!("{}://{}/v2/{}/tags/list", self.protocol(), reference.resolve_registry(), reference.repository());
        let first = Url::parse(&address).map_err(|error| Error::input(error).context(self))?;
        let (mut all, mut seen, mut next) = (BTreeSet::new(), HashSet::new(), Some(first.clone()));
        while let Some(url) = next.take() {
            // The credentials go along with each request.
            if url.origin() != first.origin() {
                return Err(Error::failed(format!("{self} continues the tags of {name} on another server")));
            }
            if !seen.insert(url.clone()) || seen.len() > MOST_PAGES {
                return Err(Error::failed(format!("{self} gives no end to the tags of {name}")));
            }
            match self.request(async || self.tag_page(&reference, &url).await)? {
                Some(page) => {
                    all.extend(page.tags.unwrap_or_default());
                    next = page.next;
                }
                None if url == first => {}
                None => return Err(Error::failed(format!("{self} has lost a page of the tags of {name}"))),
            }
        }
        Ok(all)
    }

    async fn tag_page(&self, reference: &Reference, url: &Url) -> Result<TagPage, Failure> {
        let send = async |token: Option<String>| {
            let request = self.http.get(url.clone());
            match (token, self.auth()) {
                (Some(token), _) => request.bearer_auth(token).send().await,
                (None, RegistryAuth::Basic(user, password)) => request.basic_auth(user, Some(password)).send().await,
                (None, _) => request.send().await,
            }
        };
        let known = self.tokens.borrow().get(reference.repository()).cloned();
        let mut response = match known {
            Some(token) => Some(send(token).await?),
            None => None,
        };
        // A token lasts for minutes.
        let response = match response.take_if(|response| response.status() != StatusCode::UNAUTHORIZED) {
            Some(response) => response,
            None => {
                let token = self.client().auth(reference, self.auth(), RegistryOperation::Pull).await?;
                self.tokens.borrow_mut().insert(reference.repository().to_owned(), token.clone());
                send(token).await?
            }
        };
        let (status, next) = (response.status(), next_page(response.headers(), url));
        let body = response.text().await?;
        if !status.is_success() {
            return Err(Failure::ServerError { code: status.as_u16(), url: String::new(), message: body });
        }
        Ok(TagPage { next: next?, ..serde_json::from_str(&body)? })
    }
}

fn next_page(headers: &header::HeaderMap, here: &Url) -> Result<Option<Url>, Failure> {
    static NEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"<([^>]*)>[^<]*;\s*rel\s*=\s*"?next\b"#).expect("the pattern is well formed"));
    let link = headers.get_all(header::LINK).iter().find_map(|value| NEXT.captures(value.to_str().ok()?));
    let next = link.map(|link| here.join(&link[1])).transpose();
    next.map_err(|_| Failure::SpecViolationError("a list of tags links to something that is no address".to_owned()))
}
