use serde_json::{Value, json};

use super::registry::{PASSWORD, Registry};
use super::statuses;
use crate::harness::{Home, LINUX, MINGW, sha256};
use crate::server::{Server, reply};
use crate::services::{S3, S3_SECRET};

/// What must hold of any place. Among its packages are `low` at revisions 0 and 1, `top` and `Many`.
fn publish_and_use(home: &Home, place: &str) {
    let publish = |rest: &str| home.abismith(&format!("publish --to '{place}' --format json {rest}"));
    home.chain().build("top", LINUX).succeeds();
    assert_eq!(statuses(&publish("top --dry-run").succeeds()), ["new low", "new top"]);
    assert_eq!(statuses(&publish("top").succeeds()), ["published low", "published top"]);
    assert_eq!(statuses(&publish("").succeeds()), ["unchanged low", "unchanged top"]);
    let verified = home.abismith(&format!("verify low --from '{place}' --format json")).succeeds();
    assert_eq!(statuses(&verified), ["same low"]);

    home.edit("recipes/low/src/low.c", "21", "22").build("top", LINUX).succeeds();
    for rest in ["top --dry-run", "top"] {
        let refused = publish(rest).exits(1).says("has other bytes").says("revision = 1").says("it needs low");
        assert_eq!(statuses(&refused), ["failed low", "failed top"]);
    }
    home.edit("recipes/low/recipe.toml", "license =", "revision = 1\nlicense =").build("low", LINUX).succeeds();
    assert_eq!(statuses(&publish("low@1.0+1").succeeds()), ["published low"]);
    let answer = |names: &str| {
        home.abismith(&format!("install {names} --from '{place}' --prefix used")).succeeds();
        home.shell("used/bin/answer").succeeds().stdout
    };
    assert_eq!([answer("top"), answer("low")], ["42", "44"]);

    // Workers of a matrix publish one name at once.
    let variants = "[variants]\ntags = { n = ['a', 'b', 'c', 'd'] }";
    home.release("Many", "1.0", "echo $TAG_N > n", variants);
    let each = format!("xargs -P4 -I@ \"$ABISMITH\" publish Many -p n+@ --to '{place}'");
    home.shell(&format!("printf '%s\\n' a b c d | {each}")).succeeds();
    assert_eq!(statuses(&publish("Many --dry-run").succeeds()), ["unchanged Many"; 4]);

    // This goes up in several pieces.
    home.release("large", "1.0", "head -c 9M /dev/urandom > noise; sha256sum noise > sum", "");
    publish("large").succeeds();
    home.abismith(&format!("install large --from '{place}' --prefix used; cd used; sha256sum -c sum")).succeeds();

    // Of two with other bytes for one version, at most one gets through, and users get its bytes.
    for side in ["left", "right"] {
        home.release("raced", "1.0", &format!("echo -n {side} > side"), "");
        home.shell(&format!("mkdir {side}; mv dist/raced* {side}")).succeeds();
    }
    let race =
        format!("for s in left right; do \"$ABISMITH\" publish --from $s --to '{place}' >&2 && echo -n $s & done");
    let winners = home.shell(&format!("{race}; wait")).stdout;
    assert!(!winners.is_empty() || place.starts_with("oci"), "only in a registry may both lose");
    let installed = home.abismith(&format!("install raced --from '{place}' --prefix used"));
    assert_eq!(winners, if installed.code == Some(0) { home.read("used/side") } else { String::new() });
}

#[test]
fn a_folder_takes_each_build_once_and_a_web_server_can_show_it() {
    let home = Home::new();
    publish_and_use(&home, "pub lic");
    let index = home.read_json("pub lic/low/index.json");
    let entries = index["platforms"][LINUX].as_array().unwrap();
    assert_eq!(entries.iter().map(|entry| &entry["revision"]).collect::<Vec<_>>(), [1, 0]);
    let hash_of =
        |key: &str| sha256(&fs_err::read(home.path("pub lic/low").join(entries[0][key].as_str().unwrap())).unwrap());
    assert_eq!([&entries[0]["sha256"], &entries[0]["manifest_sha256"]], [&hash_of("tarball"), &hash_of("manifest")]);
    assert_ne!(hash_of("sbom"), hash_of("provenance"));

    let server = Server::of_folder(home.path("pub lic"));
    home.abismith(&format!("install top --from {} --prefix web", server.url)).succeeds();
    assert_eq!(home.shell("web/bin/answer").stdout, "42");
    home.abismith(&format!("install none --from {} --prefix web", server.url)).exits(2).says("no package named");
    home.abismith(&format!("publish --to {}", server.url)).exits(2).says("can only be read");
    home.abismith("publish --to ./dist/").exits(2).says("the folder that the builds are in");
}

#[test]
fn a_bucket_takes_each_build_once_and_only_from_its_account() {
    let (s3, mut home) = (S3::start(), Home::new());
    s3.admit(&mut home);
    publish_and_use(&home, "s3://bucket/packages");
    let index: Value = serde_json::from_slice(&s3.request("GET", "packages/Many/index.json", b"").unwrap()).unwrap();
    assert_eq!(index["platforms"].as_object().unwrap().len(), 4);

    home.set("AWS_SECRET_ACCESS_KEY", format!("{S3_SECRET}-wrong"));
    assert!(!home.abismith("publish Many --to s3://bucket/other").exits(1).says("403").stderr.contains(S3_SECRET));
    s3.show(&mut home);
    home.abismith("publish Many --to s3://bucket/other").exits(1).says("AWS_ACCESS_KEY_ID");
    home.abismith("install top --from s3://bucket/packages --prefix anyones").succeeds();
}

#[test]
fn a_registry_takes_each_build_once_and_only_from_its_account() {
    let (registry, mut home) = (Registry::start(), Home::new());
    let place = registry.admit(&mut home);
    publish_and_use(&home, &place);
    let index = registry.get(&home, "low/manifests/index");
    assert_eq!(index["manifests"].as_array().unwrap().len(), 2);
    assert_eq!(index["manifests"][0]["platform"], json!({ "architecture": "amd64", "os": "linux" }));
    let artifact = registry.get(&home, &format!("low/manifests/v1.0__1.{LINUX}"));
    let layers = artifact["layers"].as_array().unwrap();
    let titles: Vec<_> = layers.iter().map(|layer| &layer["annotations"]["org.opencontainers.image.title"]).collect();
    let expected = ["tar.zst", "json", "cdx.json", "intoto.json"].map(|end| json!(format!("low.v1.0+1.{LINUX}.{end}")));
    assert_eq!(titles, Vec::from_iter(&expected));
    let sbom = registry.get(&home, &format!("low/blobs/{}", layers[2]["digest"].as_str().unwrap()));
    assert_eq!(sbom["bomFormat"], "CycloneDX");

    let hash = &layers[0]["digest"].as_str().unwrap()["sha256:".len()..];
    let blob = registry.data.path().join(format!("docker/registry/v2/blobs/sha256/{}/{hash}/data", &hash[..2]));
    fs_err::write(&blob, fs_err::read(&blob).unwrap().iter().map(|byte| !byte).collect::<Vec<_>>()).unwrap();
    home.abismith(&format!("install low --from {place} --prefix other")).exits(1).says("does not have the SHA-256");
    home.abismith(&format!("install none --from {place} --prefix other")).exits(2).says("no package named");

    let with_password = place.replace("://", &format!("://tester:{PASSWORD}@"));
    assert!(!home.abismith(&format!("publish --to {with_password}")).exits(2).stderr.contains(PASSWORD));
    home.set("ABISMITH_OCI_PASSWORD", format!("{PASSWORD}-wrong"));
    assert!(!home.abismith(&format!("publish --to {place}")).exits(1).says("refuses access").stderr.contains(PASSWORD));
}

#[test]
fn a_second_run_ends_what_a_first_began() {
    let home = Home::new();
    home.release("part", "1.0", "echo a > a; echo b > b", "[outputs]\nextra.files = ['b']");
    let publish = || {
        home.abismith("publish --to public").succeeds();
        home.shell("sha256sum public/part/*").stdout
    };
    let whole = publish();
    assert_eq!(whole.lines().count(), 6);
    home.shell("cd public/part; rm index.json *.extra.tar.zst *.cdx.json").succeeds();
    home.abismith("install part --from public --prefix used").exits(2);
    assert_eq!(publish(), whole);

    // Only the other output differs, and the manifest is all that is left to say so.
    home.release("part", "1.0", "echo a > a; echo c > b", "[outputs]\nextra.files = ['b']");
    home.shell("rm public/part/index.json").succeeds();
    home.abismith("publish --to public").exits(1).says("has other bytes");
    home.shell(&format!("rm public/part/*.{LINUX}.json")).succeeds();
    publish();
    home.abismith("install part --from public --prefix used").succeeds();
    assert_eq!(home.read("used/b"), "c\n");
}

#[test]
fn nothing_damaged_or_incomplete_is_published() {
    let home = Home::new();
    home.abismith("publish --to public").exits(2).says("has no build to publish");
    home.release("base", "1.0", "echo a > a", "");
    let build = home.release("user", "1.0", "echo b > b", "[dependencies]\nbase = '*'");
    home.abismith(&format!("publish user -p {MINGW} --to public")).exits(2).says(&format!("it has it for {LINUX}"));
    home.shell("mkdir first; mv dist/base* first").succeeds();
    home.abismith("publish --to public").exits(1).says(&format!("needs base.v1.0.{LINUX}.tar.zst"));
    home.abismith("publish --from first --to public").succeeds();
    home.shell(&format!("cp {0} good; echo >> {0}", build["tarball"])).succeeds();
    home.abismith("publish --to public").exits(1).says("does not have the SHA-256");
    assert!(home.list("public/user").is_empty());
    home.shell(&format!("mv good {}; echo [] > dist/notes.v2.json", build["tarball"])).succeeds();
    home.write("public/user/index.json", "{\"schema\": 2}").abismith("publish --to public").exits(2).says("upgrade");
    home.shell("rm public/user/index.json; \"$ABISMITH\" publish --to public").succeeds();
}

#[test]
fn the_sbom_and_the_provenance_name_what_went_in() {
    let home = Home::new();
    home.write("file.txt", "text");
    let (root, hash) = (home.path(""), sha256(b"text"));
    let server = Server::new(move |request| {
        let file = fs_err::read(root.join(request.path[1..].split('?').next().unwrap()));
        file.map_or_else(|_| reply(404, "", b""), |bytes| reply(200, "", &bytes))
    });
    let url = format!("{}/file.txt", server.url);
    let base = home.release("base", "2.0", "echo a > a", "");
    let source = format!("[[source]]\nurl = '{}'\nsha256 = '{hash}'", url.replace("://", "://me:secret@"));
    let git =
        "git init -q repo; cd repo; echo 1 > f; git add f; git -c user.name=t -c user.email=t@example.org commit -qm f";
    let patch = "echo 2 > f; mkdir ../recipes/user; git diff > ../recipes/user/two.patch";
    let commit = home
        .shell(&format!("{git}; {patch}; git update-server-info; git rev-parse HEAD"))
        .succeeds()
        .stdout
        .trim()
        .to_owned();
    let repository = format!("{}/repo/.git", server.url);
    let source = format!("{source}\n[[source]]\ngit = '{repository}'\ncommit = '{commit}'\npatches = ['two.patch']");
    let build = home.release("user", "1.0", "echo b > b", &format!("[dependencies]\nbase = '*'\n{source}"));
    home.abismith("publish --to public --builder-id https://ci.example/run").succeeds();
    home.shell("grep -r secret public").exits(1);

    let sbom = home.read_json(&format!("public/user/user.v1.0.{LINUX}.cdx.json"));
    let (own, needed) = (&sbom["metadata"]["component"], &sbom["components"][0]);
    assert_eq!(own["purl"], format!("pkg:generic/user@1.0?platform={LINUX}"));
    assert_eq!((&own["hashes"][0]["content"], &own["licenses"]), (&build["sha256"], &json!([{ "expression": "MIT" }])));
    assert_eq!(own["components"][0]["hashes"][0]["content"], sha256(b"b\n"));
    assert_eq!(own["pedigree"]["ancestors"][0]["externalReferences"][0]["url"], url);
    assert_eq!(
        (&needed["version"], &needed["components"][0]["hashes"][0]["content"]),
        (&json!("2.0"), &base["sha256"])
    );
    assert_eq!(sbom["dependencies"], json!([{ "ref": own["bom-ref"], "dependsOn": [needed["bom-ref"]] }]));

    let statement = home.read_json(&format!("public/user/user.v1.0.{LINUX}.intoto.json"));
    let subject = json!({ "name": format!("user.v1.0.{LINUX}.tar.zst"), "digest": { "sha256": build["sha256"] } });
    assert_eq!(statement["subject"], json!([subject]));
    assert_eq!(statement["predicate"]["runDetails"]["builder"]["id"], "https://ci.example/run");
    let resolved = statement["predicate"]["buildDefinition"]["resolvedDependencies"].as_array().unwrap();
    assert_eq!((&resolved[0]["uri"], &resolved[0]["digest"]), (&json!(url), &json!({ "sha256": hash })));
    assert_eq!(resolved[1]["digest"], json!({ "gitCommit": commit }));
    assert_eq!(resolved[2]["digest"]["sha256"], sha256(home.read("recipes/user/two.patch").as_bytes()));
    assert_eq!(resolved[3]["digest"]["sha256"], base["sha256"]);
    assert!(resolved.iter().any(|it| it["uri"].as_str().is_some_and(|uri| uri.starts_with("pkg:conda/gcc_impl"))));
}
