//! Signed packages, with keys from Debian's minisign, which also checks the signatures.

use serde_json::{Value, json};

use super::registry::Registry;
use super::statuses;
use crate::harness::{Home, LINUX, Run, sha256};
use crate::server::Server;
use crate::services::S3;

impl Home {
    /// Makes `NAME.key` and `NAME.pub` for each, with no password.
    pub(crate) fn keys(&self, names: &str) -> &Self {
        self.shell(&format!("for name in {names}; do minisign -GW -p $name.pub -s $name.key; done")).succeeds();
        self
    }
}

/// What someone who can write to a place can do to the package `one`.
trait Place {
    fn address(&self) -> String;
    fn signature(&self, home: &Home, file: &str) -> Vec<u8>;
    /// Makes the place offer this manifest as that of version 1.0, with this signature and a matching index.
    fn plant(&self, home: &Home, manifest: &[u8], signature: &[u8]);
}

fn manifest_of(name: &str, version: &str, platform: &str) -> String {
    format!("{name}.v{version}.{platform}.json")
}

/// A folder or a bucket.
struct Store<'a>(Option<&'a S3>);

impl Store<'_> {
    fn read(&self, home: &Home, key: &str) -> Vec<u8> {
        match self.0 {
            Some(s3) => s3.request("GET", &key.replace('+', "%2B"), b"").unwrap(),
            None => fs_err::read(home.path("public").join(key)).unwrap(),
        }
    }

    fn write(&self, home: &Home, key: &str, bytes: &[u8]) {
        match self.0 {
            Some(s3) => drop(s3.request("PUT", key, bytes).unwrap()),
            None => drop(home.write(&format!("public/{key}"), bytes)),
        }
    }
}

impl Place for Store<'_> {
    fn address(&self) -> String {
        if self.0.is_some() { "s3://bucket" } else { "public" }.to_owned()
    }

    fn signature(&self, home: &Home, file: &str) -> Vec<u8> {
        self.read(home, &format!("{}/{file}.minisig", file.split('.').next().unwrap()))
    }

    fn plant(&self, home: &Home, manifest: &[u8], signature: &[u8]) {
        let (key, fields) =
            (format!("one/{}", manifest_of("one", "1.0", LINUX)), serde_json::from_slice::<Value>(manifest));
        let mut index: Value = serde_json::from_slice(&self.read(home, "one/index.json")).unwrap();
        let entry = index["platforms"][LINUX].as_array_mut().unwrap().last_mut().unwrap();
        (entry["manifest_sha256"], entry["sha256"]) = (sha256(manifest).into(), fields.unwrap()["sha256"].clone());
        self.write(home, "one/index.json", index.to_string().as_bytes());
        self.write(home, &key, manifest);
        self.write(home, &format!("{key}.minisig"), signature);
    }
}

impl Registry {
    fn signatures_tag(&self, home: &Home, file: &str) -> (String, String) {
        let (name, manifest) = (file.split('.').next().unwrap(), file.replace(".tar.zst", ".json"));
        let start = format!("sig-{}-", sha256(home.read(format!("dist/{manifest}")).as_bytes()));
        let tags = self.get(home, &format!("{name}/tags/list"));
        let tag = tags["tags"].as_array().unwrap().iter().filter_map(Value::as_str).find(|tag| tag.starts_with(&start));
        (name.to_owned(), tag.unwrap().to_owned())
    }

    fn add_blob(&self, home: &Home, bytes: &[u8]) -> (Value, Value) {
        let (account, digest) =
            (format!("-qsSf -u tester:{}", super::registry::PASSWORD), format!("sha256:{}", sha256(bytes)));
        let start =
            format!("curl {account} -X POST -w '%header{{location}}' http://{}/v2/team/one/blobs/uploads/", self.host);
        let finish = format!("curl {account} -T blob \"$({start})&digest={digest}\"");
        home.write("blob", bytes).shell(&finish).succeeds();
        (digest.into(), bytes.len().into())
    }
}

impl Place for Registry {
    fn address(&self) -> String {
        format!("oci+http://{}/team", self.host)
    }

    fn signature(&self, home: &Home, file: &str) -> Vec<u8> {
        let (name, tag) = self.signatures_tag(home, file);
        let artifact = self.get(home, &format!("{name}/manifests/{tag}"));
        let is_wanted =
            |layer: &&Value| layer["annotations"]["org.opencontainers.image.title"] == format!("{file}.minisig");
        let digest = &artifact["layers"].as_array().unwrap().iter().find(is_wanted).unwrap()["digest"];
        self.send(home, "-o blob", &format!("{name}/blobs/{}", digest.as_str().unwrap()));
        home.read("blob").into_bytes()
    }

    fn plant(&self, home: &Home, manifest: &[u8], signature: &[u8]) {
        self.add_blob(home, manifest);
        let mut index = self.get(home, "one/manifests/index");
        for entry in index["manifests"].as_array_mut().unwrap() {
            let annotation = &mut entry["annotations"]["abismith.offer.v1"];
            let mut offer: Value = serde_json::from_str(annotation.as_str().unwrap()).unwrap();
            if offer["version"] == "1.0" && offer["platform"] == LINUX {
                offer["manifest_sha256"] = sha256(manifest).into();
                offer["sha256"] = serde_json::from_slice::<Value>(manifest).unwrap()["sha256"].clone();
                *annotation = offer.to_string().into();
            }
        }
        self.put(home, "one/manifests/index", &index);
        let (_, tag) = self.signatures_tag(home, &manifest_of("one", "1.0", LINUX));
        let mut artifact = self.get(home, &format!("one/manifests/{tag}"));
        let fields: Value = serde_json::from_slice(manifest).unwrap();
        let title = fields["tarball"].as_str().unwrap().replace(".tar.zst", ".json.minisig");
        artifact["layers"][0]["annotations"]["org.opencontainers.image.title"] = title.into();
        (artifact["layers"][0]["digest"], artifact["layers"][0]["size"]) = self.add_blob(home, signature);
        self.put(
            home,
            &format!("one/manifests/sig-{}-{}", sha256(manifest), tag.rsplit('-').next().unwrap()),
            &artifact,
        );
    }
}

/// Each command that reads packages fails with this complaint, and leaves nothing.
#[track_caller]
fn assert_refused(home: &Home, arguments: &str, complaint: &str) {
    for command in ["install --prefix refused", "export julia --out refused", "verify"] {
        home.abismith(&format!("{command} -p {LINUX} {arguments}")).exits(1).says(complaint);
        assert!(!home.path("refused").exists());
    }
}

fn sign_and_tamper(home: &Home, place: &dyn Place) {
    let address = place.address();
    let publish = |rest: &str| home.abismith(&format!("publish --to {address} --format json {rest}")).succeeds();
    let install = |rest: &str| -> Run { home.abismith(&format!("install {rest} --from {address} --prefix used")) };
    let refused = |name: &str, key: &str, why: &str| {
        assert_refused(home, &format!("{name} --from {address} --trusted-key {key}"), why)
    };
    home.keys("ours theirs next");
    home.release("one", "2.0", "echo 2 > a", "");
    home.release("one", "1.0", "echo 1 > a", "[variants]\ntags.n = ['a']");
    home.release("one", "1.0", "echo 1 > a", "");
    home.release("two", "1.0", "echo 3 > b", "");
    home.shell(&format!("test -f dist/one.v1.0.{LINUX}-n+a.json")).succeeds();
    publish("one two --sign-key ours.key");
    assert_eq!(statuses(&publish("two --sign-key ours.key")), ["unchanged two"]);
    install("one@1.0 --trusted-key theirs.pub --trusted-key ours.pub").succeeds();
    home.abismith(&format!("verify two --from {address} --trusted-key ours.pub")).succeeds();
    home.abismith(&format!("export julia two --from {address} --trusted-key ours.pub")).succeeds();
    for file in [manifest_of("one", "1.0", LINUX), format!("one.v1.0.{LINUX}.tar.zst")] {
        home.write("signature", place.signature(home, &file));
        let checked = home.shell(&format!("minisign -V -p ours.pub -x signature -m dist/{file}")).succeeds();
        assert!(checked.stdout.contains(&format!("Trusted comment: one 1.0 for {LINUX}")));
    }
    refused("one", "theirs.pub", "which is not trusted");

    // A signed package brings no unsigned one with it, and what was published unsigned can be signed later.
    home.release("base", "1.0", "echo 4 > c", "");
    home.release("user", "1.0", "echo 5 > d", "[dependencies]\nbase = '*'");
    publish("base");
    home.shell("mkdir later; mv dist/base* later").succeeds();
    publish("user --sign-key ours.key");
    refused("base", "ours.pub", "is not signed");
    install("user --trusted-key ours.pub").exits(1).says("base 1.0 for").says("is not signed");
    assert_eq!(statuses(&publish("--from later --sign-key ours.key --dry-run")), ["new base"]);
    install("user --trusted-key ours.pub").exits(1);

    // Publishers with two keys at once, and a third key that signs what the first has.
    let race = format!(
        "for key in ours theirs ours theirs; do \"$ABISMITH\" publish --from later --to {address} --sign-key $key.key & all+=($!); done"
    );
    home.shell(&format!("{race}; for each in \"${{all[@]}}\"; do wait $each; done")).succeeds();
    let unchecked = format!("publish user --from {address} --to {address} --sign-key next.key");
    home.abismith(&unchecked).exits(2).says("would choose what is signed");
    home.abismith(&format!("{unchecked} --dry-run --ignore-signatures")).succeeds();
    publish(&format!("user --from {address} --trusted-key ours.pub --sign-key next.key"));
    for arguments in ["user --trusted-key ours.pub", "base --trusted-key theirs.pub", "user --trusted-key next.pub"] {
        install(arguments).succeeds();
    }

    let signed = |name, version, platform| {
        let file = manifest_of(name, version, platform);
        (home.read(format!("dist/{file}")).into_bytes(), place.signature(home, &file))
    };
    let (genuine, signature) = signed("one", "1.0", LINUX);
    for (manifest, signature) in
        [signed("two", "1.0", LINUX), signed("one", "2.0", LINUX), signed("one", "1.0", &format!("{LINUX}-n+a"))]
    {
        place.plant(home, &manifest, &signature);
        refused("one@1.0", "ours.pub", "is not the manifest of the build");
    }
    let mut altered: Value = serde_json::from_slice(&genuine).unwrap();
    altered["sha256"] = sha256(b"other").into();
    place.plant(home, altered.to_string().as_bytes(), &signature);
    refused("one@1.0", "ours.pub", "is not what the key");
    home.write("altered", altered.to_string()).shell("minisign -S -s theirs.key -m altered").succeeds();
    place.plant(home, altered.to_string().as_bytes(), home.read("altered.minisig").as_bytes());
    refused("one@1.0", "ours.pub", "which is not trusted");

    // Nor does the key's owner sign a manifest that someone else put there.
    let mut planted: Value = serde_json::from_slice(&genuine).unwrap();
    planted["compiler_runtimes"] = json!([{ "name": "other", "libraries": [], "versions": [] }]);
    place.plant(home, planted.to_string().as_bytes(), b"junk");
    let again = format!("publish one@1.0 --to {address} --sign-key ours.key");
    home.abismith(&again).exits(1).says("differs from this build's in compiler_runtimes");
    place.plant(home, &genuine, b"junk");
    refused("one@1.0", "ours.pub", "cannot be read");
    home.abismith(&again).succeeds();
    install("one@1.0 --trusted-key ours.pub").succeeds();
}

#[test]
fn in_a_folder_only_what_a_trusted_key_signed_is_taken() {
    let home = Home::new();
    sign_and_tamper(&home, &Store(None));
    let server = Server::of_folder(home.path("public"));
    home.abismith(&format!("install user --from {} --trusted-key next.pub --prefix web", server.url)).succeeds();
    let manifest = format!("two/{}", manifest_of("two", "1.0", LINUX));
    home.abismith(&format!("verify public/{manifest} --trusted-key ours.pub")).succeeds();
    home.abismith(&format!("verify public/{manifest} --trusted-key next.pub")).exits(1).says("not trusted");
    home.shell(&format!("echo >> public/two/two.v1.0.{LINUX}.tar.zst")).succeeds();
    home.abismith("install two --from public --trusted-key ours.pub --prefix web")
        .exits(1)
        .says("does not have the SHA-256");
    // A pipe gives its bytes once, so this hangs if the file is opened again after it is checked.
    let tarball = format!("user.v1.0.{LINUX}.tar.zst");
    home.shell(&format!(
        "rm public/user/{tarball}; mkfifo public/user/{tarball}; timeout 60 cp dist/{tarball} public/user/{tarball} &
        timeout 60 \"$ABISMITH\" install user --from public --trusted-key ours.pub --prefix once"
    ))
    .succeeds();
    // Laid out as a build's own output, a place is trusted no more than before.
    home.shell("rm -r public/two; cp dist/two* public").succeeds();
    assert_refused(&home, "two --from public --trusted-key ours.pub", "is not signed");
}

#[test]
fn in_a_bucket_only_what_a_trusted_key_signed_is_taken() {
    let (s3, mut home) = (S3::start(), Home::new());
    s3.admit(&mut home);
    sign_and_tamper(&home, &Store(Some(&s3)));
}

#[test]
fn in_a_registry_only_what_a_trusted_key_signed_is_taken() {
    let (registry, mut home) = (Registry::start(), Home::new());
    registry.admit(&mut home);
    sign_and_tamper(&home, &registry);
}

#[test]
fn keys_come_from_the_configuration_and_no_secret_is_shown() {
    let mut home = Home::new();
    home.keys("plain").shell("printf 'word\nword\n' | minisign -G -p locked.pub -s locked.key").succeeds();
    home.release("one", "1.0", "echo a > a", "");
    let secret = home.read("plain.key").lines().last().unwrap().to_owned();
    let run = |arguments: &str| home.abismith(arguments).never_says(&secret[20..60]);
    run("publish --to public --sign-key locked.key").exits(2).says("ABISMITH_SIGN_KEY_PASSWORD");
    run("publish --to public --sign-key plain.pub").exits(2).says("plain.pub is not a minisign secret key");
    run("publish --to public --sign-key \"$(cat plain.key)\"").exits(2).says("save the key in a file");
    run("install one --prefix used --trusted-key plain.key").exits(2).says("plain.key is not a minisign public key");
    home.write("cut.key", &secret[..100]).write("latin.key", [secret.as_bytes(), b"\xe9"].concat());
    run("publish --to public --sign-key cut.key").exits(2).says("cut.key");
    run("publish --to public --sign-key latin.key").exits(2).says("latin.key");
    assert!(!home.path("public").exists());

    home.write("saved.key", format!("\u{feff}{}\r\n", home.read("plain.key").replace('\n', "\r\n")));
    run("publish --to public --sign-key saved.key").succeeds();
    home.set("ABISMITH_SIGN_KEY_PASSWORD", "word");
    home.abismith("publish --to locked --sign-key locked.key").succeeds();
    let inline = home.read("plain.pub").lines().last().unwrap().to_owned();
    home.write("settings/config.toml", format!("trusted-keys = ['{inline}', '../locked.pub']"));
    home.set("ABISMITH_CONFIG", "settings/config.toml");
    for place in ["public", "locked", "dist --ignore-signatures"] {
        home.abismith(&format!("install one --prefix used --from {place}")).succeeds();
    }
    home.abismith("install one --prefix used").exits(1).says("--ignore-signatures");
}
