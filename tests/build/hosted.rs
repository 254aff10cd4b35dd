//! The rules of hosted registries and buckets, each enforced by a server on loopback.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::distribute::registry::{PASSWORD, Registry};
use crate::harness::{Home, LINUX};
use crate::server::{Request, Server, reply};
use crate::services::aim_s3_at;

/// Of `tester` and the registry's password.
const BASIC: &str = "Basic dGVzdGVyOnRlc3Qtc2VjcmV0";
const TAGGED: &str = "[variants]\ntags = { n = ['a', 'b', 'c'] }";

fn query(request: &Request, name: &str) -> Option<String> {
    let (_, query) = request.path.split_once('?')?;
    url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn publish_and_install(home: &mut Home, registry: &Registry, front: &Server) {
    registry.admit(home);
    let place = format!("oci+{}/team", front.url);
    home.release("one", "1.0", "echo $TAG_N > n", TAGGED);
    assert_eq!(home.abismith(&format!("publish --to {place}")).succeeds().stdout.matches("published").count(), 3);
    assert_eq!(home.abismith(&format!("publish --to {place}")).succeeds().stdout.matches("unchanged").count(), 3);
    home.abismith(&format!("install one -p {LINUX}-n+c --from {place} --prefix used")).succeeds();
    assert_eq!(home.read("used/n"), "c\n");
}

#[test]
fn a_list_of_tags_goes_on_only_by_its_link_as_on_ecr() {
    let (registry, mut home) = (Registry::start(), Home::new());
    let (host, tags) =
        (registry.host.clone(), registry.data.path().join("docker/registry/v2/repositories/team/one/_manifests/tags"));
    let front = Server::streaming(move |request, client| {
        if !request.path.contains("/tags/list") || request.header("authorization") != Some(BASIC) {
            return request.forward(client, &host, request.header("authorization").unwrap_or("none"));
        }
        let names = fs_err::read_dir(&tags).into_iter().flatten();
        let mut all: Vec<_> = names.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        all.sort();
        let start = query(request, "nextToken").map_or(0, |token| token.strip_prefix("at/").unwrap().parse().unwrap());
        let link = format!("Link: </v2/team/one/tags/list?nextToken=at%2F{}>; rel=\"next\"\r\n", start + 2);
        let page = json!({ "name": "team/one", "tags": Vec::from_iter(all.iter().skip(start).take(2)) }).to_string();
        let answer = match query(request, "last") {
            Some(_) => reply(405, "", br#"{"errors": [{"code": "UNSUPPORTED"}]}"#),
            None => reply(200, if start + 2 < all.len() { &link } else { "" }, page.as_bytes()),
        };
        client.write_all(&answer).unwrap();
    });
    publish_and_install(&mut home, &registry, &front);
    assert!(front.requests().iter().any(|request| query(request, "nextToken").as_deref() == Some("at/6")));
}

#[test]
fn a_link_is_followed_neither_in_a_circle_nor_to_another_server() {
    let (mut home, other) = (Home::new(), Server::new(|_| reply(200, "", b"{}")));
    home.set("ABISMITH_OCI_USERNAME", "tester");
    home.set("ABISMITH_OCI_PASSWORD", PASSWORD);
    for (link, complaint) in
        [("/v2/one/tags/list?again", "no end"), (&*format!("{}/tags", other.url), "another server")]
    {
        let link = format!("Link: <{link}>; rel=\"next\"\r\n");
        let server = Server::new(move |request| match request.path.contains("/tags/") {
            true => reply(200, &link, br#"{"tags": []}"#),
            false => reply(404, "", br#"{"errors": [{"code": "MANIFEST_UNKNOWN", "message": ""}]}"#),
        });
        home.abismith(&format!("install one --from oci+{} --prefix used", server.url)).exits(1).says(complaint);
    }
    assert!(other.requests().is_empty());
}

#[test]
fn a_repository_exists_once_a_token_has_asked_to_push_as_on_quay() {
    let (registry, mut home) = (Registry::start(), Home::new());
    let (host, made) = (registry.host.clone(), Mutex::new(HashSet::new()));
    let front = Server::streaming(move |request, client| {
        let answer = if let Some(scope) = query(request, "scope") {
            let [_, name, actions] = scope.split(':').collect::<Vec<_>>()[..] else { panic!("{scope}") };
            let mut made = made.lock().unwrap();
            if actions.contains("push") && request.header("authorization") == Some(BASIC) {
                made.insert(name.to_owned());
            }
            reply(
                200,
                "",
                json!({ "token": if made.contains(name) { actions } else { "nothing" } }).to_string().as_bytes(),
            )
        } else {
            let needed = if ["GET", "HEAD"].contains(&request.method()) { "pull" } else { "push" };
            if request.header("authorization").is_some_and(|token| token.contains(needed)) {
                return request.forward(client, &host, BASIC);
            }
            let realm = format!("http://{}/auth", request.header("host").unwrap());
            reply(401, &format!("WWW-Authenticate: Bearer realm=\"{realm}\",service=\"front\"\r\n"), b"{}")
        };
        client.write_all(&answer).unwrap();
    });
    registry.admit(&mut home);
    home.release("one", "1.0", "echo $TAG_N > n", TAGGED);
    home.abismith(&format!("publish --dry-run --to oci+{}/team", front.url)).exits(1).says("never published");
    assert!(front.requests().iter().all(|request| !request.path.contains("push")), "a dry run makes no repository");
    publish_and_install(&mut home, &registry, &front);
}

/// A bucket that anyone may read and nobody may list, as S3 serves it.
fn public_bucket(folder: PathBuf) -> Server {
    Server::new(move |request| {
        let key = percent_decode_str(&request.path.replace('+', " ")).decode_utf8_lossy().into_owned();
        let (status, body) = match fs_err::read(folder.join(key.strip_prefix("/bucket/").unwrap())) {
            Ok(bytes) => (200, bytes),
            Err(_) => (403, b"<Error><Code>AccessDenied</Code></Error>".to_vec()),
        };
        let mut answer = reply(status, "ETag: \"1\"\r\nLast-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n", &body);
        answer.truncate(answer.len() - if request.method() == "HEAD" { body.len() } else { 0 });
        answer
    })
}

#[test]
fn a_public_bucket_serves_a_name_with_a_plus_and_hides_what_it_lacks() {
    let mut home = Home::new();
    home.release("one", "1.0", "echo $TAG_N > n", &format!("revision = 1\n{TAGGED}"));
    home.abismith("publish --to public").succeeds();
    let bucket = public_bucket(home.path("public"));
    aim_s3_at(&mut home, &bucket.url);
    for (place, prefix) in [(&*format!("{}/bucket", bucket.url), "web"), ("s3://bucket", "s3")] {
        home.abismith(&format!("install one -p {LINUX}-n+b --from {place} --prefix {prefix}")).succeeds();
        assert_eq!(home.read(format!("{prefix}/n")), "b\n");
        let run = home.abismith(&format!("install two --from {place} --prefix {prefix}"));
        run.exits(1).says("no package named `two`, or will not show it").says("403");
    }
    home.abismith("publish --dry-run --to s3://bucket/other").exits(1).says("403");
}

#[test]
fn a_miss_in_a_public_bucket_leaves_the_shared_cache_on() {
    let writer = Home::new();
    writer.recipe("kept", "[build]\nscript = 'echo a > $prefix/a'");
    writer.abismith(&format!("build kept -p {LINUX} --shared-cache shared")).succeeds();
    let bucket = public_bucket(writer.path("shared"));
    for has_probe in [false, true] {
        for place in [&*format!("{}/bucket", bucket.url), "s3://bucket"] {
            let mut reader = Home::new();
            aim_s3_at(&mut reader, &bucket.url);
            reader.set("ABISMITH_SHARED_CACHE", place);
            reader.set("ABISMITH_SHARED_CACHE_READ_ONLY", "true");
            reader
                .recipe("fresh", "[build]\nscript = ''")
                .write("recipes/kept/recipe.toml", writer.read("recipes/kept/recipe.toml"));
            let run = reader.abismith(&format!("build fresh kept -j1 -p {LINUX} --format json")).succeeds();
            assert_eq!(
                Vec::from_iter(run.builds().iter().map(|it| &it["from_shared_cache"])),
                [false, true],
                "{run:?}"
            );
            assert_eq!(run.stderr.matches("unless it only hides").count(), usize::from(!has_probe), "{run:?}");
            reader.abismith("doctor").exits(i32::from(!has_probe));
        }
        writer.abismith("doctor --shared-cache shared").succeeds();
    }
}
