//! Logins as Docker and AWS's tools keep them. Every address here is on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;

use crate::distribute::registry::{PASSWORD, Registry};
use crate::harness::{Home, Run};
use crate::server::{Server, reply};
use crate::services::{S3, S3_KEY_ID, S3_SECRET, aim_s3_at};

/// `tester` and the registry's password, in Base64.
const ACCOUNT: &str = "dGVzdGVyOnRlc3Qtc2VjcmV0";

fn add_program(home: &mut Home, name: &str, script: &str) {
    home.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}")).shell("chmod +x bin/*").succeeds();
    home.set("PATH", format!("{}:{}", home.path("bin").display(), std::env::var("PATH").unwrap()));
}

#[test]
fn a_registry_takes_dockers_login_from_its_file_or_a_helper() {
    let (registry, mut home) = (Registry::start(), Home::new());
    home.release("one", "1.0", "echo a > a", "");
    home.set("DOCKER_CONFIG", home.path("docker").display());
    let (host, login) = (&*registry.host, json!({ "Username": "tester", "Secret": PASSWORD }));
    add_program(&mut home, "docker-credential-good", &format!("[ \"$1 $(cat)\" = 'get {host}' ] && echo '{login}'"));
    add_program(&mut home, "docker-credential-bad", &format!("cat > /dev/null; echo {PASSWORD}; exit 1"));
    let publish = |config: &str| {
        let run = home.write("docker/config.json", config).abismith(&format!("publish --to oci+http://{host}/team"));
        run.never_says(PASSWORD)
    };
    let saved = json!({ "auth": ACCOUNT });
    publish(&json!({ "auths": { "other.example": saved } }).to_string()).exits(1).says("docker login");
    publish(&format!("\u{feff}{}\r\n", json!({ "auths": { host: saved } }))).succeeds();
    publish(&json!({ "auths": { host: {} }, "credsStore": "good" }).to_string()).succeeds();
    publish(&json!({ "credHelpers": { host: "good" }, "credsStore": "bad" }).to_string()).succeeds();
    publish(r#"{"credsStore": "bad"}"#).exits(1).says("docker-credential-bad has no login");
    publish(r#"{"credsStore": "absent"}"#).exits(1).says("cannot be run");
    publish(&format!("{{{PASSWORD}")).exits(1).says("config.json: it is not as Docker writes it");
    publish(&json!({ "auths": { host: { "auth": "YTpi" } } }).to_string()).exits(1).says("Docker's login was used");
    registry.admit(&mut home);
    home.abismith(&format!("publish --to oci+http://{}/team", registry.host)).succeeds();
}

#[test]
fn an_expired_login_does_not_hide_a_public_package() {
    let (registry, mut home) = (Registry::start(), Home::new());
    let place = registry.admit(&mut home);
    home.release("one", "1.0", "echo a > a", "");
    home.abismith(&format!("publish --to {place}")).succeeds();
    let host = registry.host.clone();
    let front = Server::streaming(move |request, client| {
        let realm = format!("WWW-Authenticate: Bearer realm=\"http://{}/auth\"\r\n", request.header("host").unwrap());
        let answer = match request.header("authorization") {
            Some("Bearer anyone") => return request.forward(client, &host, &format!("Basic {ACCOUNT}")),
            None if request.path.starts_with("/auth") => reply(200, "", br#"{"token": "anyone"}"#),
            _ => reply(401, &realm, b"{}"),
        };
        client.write_all(&answer).unwrap();
    });
    let mut reader = Home::new();
    reader.set("DOCKER_CONFIG", ".");
    reader.write("config.json", json!({ "auths": { &front.url: { "auth": "YTpi" } } }).to_string());
    reader.abismith(&format!("install one --from oci+{}/team --prefix used", front.url)).succeeds();
    assert!(front.requests().iter().any(|request| request.header("authorization") == Some("Basic YTpi")));
}

#[test]
fn a_bucket_takes_a_profiles_keys_and_its_server() {
    let (s3, mut home) = (S3::start(), Home::new());
    aim_s3_at(&mut home, "");
    home.release("one", "1.0", "echo a > a", "");
    let printed = json!({ "Version": 1, "AccessKeyId": S3_KEY_ID, "SecretAccessKey": S3_SECRET });
    add_program(&mut home, "give keys", &format!("echo >> runs; echo '{printed}'"));
    let asked = "configure export-credentials --format=process --profile=sso true";
    add_program(&mut home, "aws", &format!("[ \"$* $AWS_EC2_METADATA_DISABLED\" = '{asked}' ] && echo '{printed}'"));
    let server = format!("endpoint_url = {}", s3.endpoint);
    let config = format!(
        "# A comment\n[default]\n{server}\ns3 =\n  region = no where\n\
         [profile program]\nservices = own\ncredential_process = 'give keys' now\n\
         [services own]\ns3 =\n  {server}\n\
         [profile sso]\nsso_session = work\n{server}\n\
         [profile broken]\ncredential_process = false\n{server}\n\
         [profile instance]\nrole_arn = a\ncredential_source = Ec2InstanceMetadata\n{server}\n\
         [profile wrong]\naws_access_key_id = {S3_KEY_ID}\naws_secret_access_key = other\n{server}\n"
    );
    let keys = format!("[default]\r\naws_access_key_id={S3_KEY_ID}\r\naws_secret_access_key = {S3_SECRET}\r\n");
    home.write("aws/config", config).write("aws/credentials", format!("\u{feff}{keys}"));
    let publish = |profile: &str| {
        home.shell(&format!("AWS_PROFILE={profile} \"$ABISMITH\" publish --to s3://bucket/by-{profile}"))
            .never_says(S3_SECRET)
    };
    for profile in ["", "program", "sso"] {
        publish(profile).succeeds();
        assert!(s3.request("GET", &format!("by-{profile}/one/index.json"), b"").is_some());
    }
    assert_eq!(home.read("runs"), "\n");
    publish("broken").exits(1).says("`false` gave no AWS credentials");
    publish("wrong").exits(1).says("check the AWS profile `wrong`");
    publish("instance").exits(2).says("ABISMITH_AWS_INSTANCE_ROLE");
    publish("absent").exits(2).says("no AWS profile `absent`");
    home.write("aws/credentials", "[default]\ncredential_process = false");
    home.abismith("install one --from s3://bucket/by-sso --prefix used").succeeds();
    publish("").succeeds();
    home.abismith("publish --to s3://bucket/new")
        .exits(1)
        .says("gave no AWS credentials: exit status: 1, so the request was not signed");
    home.write("aws/credentials", format!("[default\n{S3_SECRET}"));
    publish("").exits(2).says("aws/credentials cannot be read");
}

/// Reads from an empty bucket, and gives the `Authorization` of each request.
fn signers(home: &Home, bucket: &Server) -> (Run, Vec<String>) {
    let (before, run) = (bucket.requests().len(), home.abismith("install one --from s3://bucket --prefix used"));
    (
        run,
        bucket.requests()[before..]
            .iter()
            .map(|it| it.header("authorization").unwrap_or_default().to_owned())
            .collect(),
    )
}

#[test]
fn credentials_that_expire_are_asked_for_again() {
    let (bucket, mut home) = (Server::new(|_| reply(404, "", b"")), Home::new());
    aim_s3_at(&mut home, &bucket.url);
    let printed = r#"{\"AccessKeyId\": \"KEY$(wc -l < runs)\", \"SecretAccessKey\": \"s\", \"Expiration\": \"$1\"}"#;
    add_program(&mut home, "give", &format!("echo >> runs; echo \"{printed}\""));
    home.recipe("one", "[build]\nscript = ''");
    for (expiration, is_renewed) in [("2999-01-01T00:00:00+00:00", false), ("2020-01-01T00:00:00Z", true)] {
        home.write("runs", "").write("aws/config", format!("[default]\ncredential_process = give {expiration}"));
        home.abismith("matrix --skip-cached --shared-cache s3://bucket -p musl").succeeds();
        assert_eq!(home.read("runs").len(), if is_renewed { 6 } else { 1 });
    }
    assert!(bucket.requests().iter().any(|it| it.header("authorization").unwrap().contains("=KEY6/")));
}

/// Answers every request over TLS, with a certificate that `authority.pem` has signed. Gives each first line.
#[expect(deprecated, reason = "it is the provider that abismith has")]
fn secure_server(home: &Home, body: &'static str) -> (String, Receiver<String>) {
    let make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
    let leaf =
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false -CA authority.pem -CAkey authority.key";
    home.shell(&format!(
        "{make} -subj /CN=authority -keyout authority.key -out authority.pem; {make} -subj /CN=a -keyout a.key -out a.pem {leaf}"
    ))
    .succeeds();
    let (chain, key) =
        (CertificateDer::from_pem_file(home.path("a.pem")), PrivateKeyDer::from_pem_file(home.path("a.key")));
    let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![chain.unwrap()], key.unwrap());
    let (config, listener, (sender, lines)) =
        (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
            let head = BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let _ = sender.send(head.collect::<Vec<_>>().join("\n"));
            let _ = stream.write_all(&reply(200, "", body.as_bytes())).and_then(|()| stream.flush());
        }
    });
    (url, lines)
}

#[test]
fn a_web_identity_is_exchanged_for_keys() {
    let (bucket, mut home) = (Server::new(|_| reply(404, "", b"")), Home::new());
    let answer = "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
        <SessionToken>session</SessionToken><SecretAccessKey>s</SecretAccessKey><AccessKeyId>TEMPORARY</AccessKeyId>\
        <Expiration>2999-01-01T00:00:00Z</Expiration>\
        </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>";
    let (sts, requests) = secure_server(&home, answer);
    aim_s3_at(&mut home, &bucket.url);
    home.set("AWS_ENDPOINT_URL_STS", sts);
    home.set("SSL_CERT_FILE", "authority.pem");
    home.write("token", "proof")
        .write("aws/config", "[default]\nrole_arn = of-profile\nweb_identity_token_file = token");
    for role in ["of-profile", "of-variable"] {
        let (run, signers) = signers(&home, &bucket);
        run.exits(2).says("no package named");
        assert!(signers[0].contains("Credential=TEMPORARY/"));
        let request = requests.try_recv().unwrap();
        assert!(
            request.contains(&format!("RoleArn={role}&")) && request.contains("WebIdentityToken=proof"),
            "{request}"
        );
        home.set("AWS_ROLE_ARN", "of-variable");
        home.set("AWS_WEB_IDENTITY_TOKEN_FILE", "token");
    }
    assert_eq!(bucket.requests()[0].header("x-amz-security-token"), Some("session"));
    home.shell("rm token").succeeds();
    signers(&home, &bucket).0.exits(1).says("token");
}

#[test]
fn the_instances_metadata_is_asked_only_if_the_user_says_so() {
    let (bucket, mut home) = (Server::new(|_| reply(404, "", b"")), Home::new());
    let keys = json!({ "AccessKeyId": "INSTANCE", "SecretAccessKey": "s", "Token": "t", "Expiration": "2999-01-01T00:00:00Z" });
    let metadata = Server::new(move |request| match request.path.ends_with("/role") {
        true => reply(200, "", keys.to_string().as_bytes()),
        false => reply(200, "", b"role"),
    });
    aim_s3_at(&mut home, &bucket.url);
    home.set("AWS_EC2_METADATA_SERVICE_ENDPOINT", &metadata.url);
    for name in ["RELATIVE_URI", "FULL_URI"] {
        home.set(&format!("AWS_CONTAINER_CREDENTIALS_{name}"), "");
    }
    assert_eq!((signers(&home, &bucket).1, metadata.requests().len()), (vec![String::new()], 0));
    home.set("ABISMITH_AWS_INSTANCE_ROLE", "true");
    assert!(signers(&home, &bucket).1[0].contains("Credential=INSTANCE/"));
}
