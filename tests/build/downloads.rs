use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::harness::{Home, LINUX, sha256};
use crate::server::{Server, reply};

fn content() -> Vec<u8> {
    (0..40_000).flat_map(|number: u32| format!("{number}\n").into_bytes()).collect()
}

/// A recipe that packs `data.txt`, which `location` says where to find.
fn home_with(location: &str) -> Home {
    let home = Home::with_empty_store();
    let source = format!("[[source]]\n{location}\nsha256 = '{}'\n", sha256(&content()));
    home.recipe("data", &format!("{source}[build]\nscript = 'cp data.txt $prefix'"));
    home
}

fn home_for(server: &Server) -> Home {
    home_with(&format!("url = '{}/data.txt'", server.url))
}

#[track_caller]
fn assert_arrives(home: &Home) {
    assert_eq!(home.packed_file(&home.build("data", LINUX).built(), "data.txt").as_bytes(), content());
}

fn good_server() -> Server {
    Server::new(|_| reply(200, "", &content()))
}

#[test]
fn a_wrong_hash_shows_both_values_and_leaves_nothing() {
    let home = home_for(&Server::new(|_| reply(200, "", b"other")));
    home.build("data", LINUX).exits(1).says(&sha256(b"other")).says(&sha256(&content()));
    assert_eq!((home.list("cache/store-v1"), home.list("dist")), (vec![], vec![]));
}

#[test]
fn a_wait_for_another_download_names_its_file() {
    let server = good_server();
    let home = home_for(&server);
    home.shell(&format!(
        "mkdir -p cache/locks-v1; exec 9> cache/locks-v1/{}; flock 9
        \"$ABISMITH\" fetch data -p {LINUX} 9>&- 2> said & fetch=$!
        until grep -s Waiting said >&2; do kill -0 $fetch; sleep 0.05; done
        flock -u 9; wait $fetch",
        sha256(&content())
    ))
    .succeeds()
    .says("for another download of data.txt");
    assert_arrives(&home);
}

#[test]
fn passing_errors_are_retried_and_a_404_is_not() {
    let flaky = Server::new(|request| match request.number {
        0 => reply(500, "", b""),
        1 => reply(429, "Retry-After: 1\r\n", b""),
        2 => Vec::new(),
        _ => reply(200, "", &content()),
    });
    assert_arrives(&home_for(&flaky));

    for (status, attempts) in [(404, 1), (503, 5)] {
        let server = Server::new(move |_| reply(status, "", b""));
        home_for(&server).build("data", LINUX).exits(1).says("cannot fetch data.txt").says(&status.to_string());
        assert_eq!(server.requests().len(), attempts);
    }
}

#[test]
fn a_download_that_keeps_breaking_off_is_resumed() {
    let server = Server::new(|request| {
        let start = request.header("range").map_or(0, |range| range[6..range.len() - 1].parse().unwrap());
        let (all, status) = (content(), if start > 0 { 206 } else { 200 });
        let mut answer =
            reply(status, &format!("Content-Range: bytes {start}-{}/{}\r\n", all.len() - 1, all.len()), &all[start..]);
        answer.truncate(25_000);
        answer
    });
    assert_arrives(&home_for(&server));
    assert_eq!(server.requests().len(), 10);
}

#[test]
fn a_leftover_partial_file_does_no_harm() {
    let ignores_ranges = good_server();
    let resumes = Server::new(|request| match request.header("range") {
        Some("bytes=4-") => reply(206, "Content-Range: bytes 4-9/10\r\n", &content()[4..]),
        Some(_) => reply(416, "", b""),
        None => reply(200, "", &content()),
    });
    for (server, leftover) in [(&ignores_ranges, &b"junk"[..]), (&resumes, b"junk"), (&resumes, &content())] {
        let home = home_for(server);
        home.write(&format!("cache/store-v1/{}.partial", sha256(&content())), leftover);
        assert_arrives(&home);
        assert_eq!(home.list("cache/store-v1"), [sha256(&content())]);
    }
}

#[test]
fn downloads_run_side_by_side() {
    // Each answer waits until all three have been asked for.
    let arrived = (Mutex::new(0), Condvar::new());
    let server = Server::new(move |request| {
        let mut count = arrived.0.lock().unwrap();
        *count += 1;
        arrived.1.notify_all();
        let gave_up =
            arrived.1.wait_timeout_while(count, Duration::from_secs(30), |count| *count < 3).unwrap().1.timed_out();
        reply(if gave_up { 404 } else { 200 }, "", request.path.as_bytes())
    });
    let sources = ["/a", "/b", "/c"]
        .map(|path| format!("[[source]]\nurl = '{}{path}'\nsha256 = '{}'\n", server.url, sha256(path.as_bytes())));
    let home = Home::with_empty_store();
    home.recipe("three", &format!("{}[build]\nscript = 'cat a b c > $prefix/all'", sources.concat()));
    assert_eq!(home.packed_file(&home.build("three", LINUX).built(), "all"), "/a/b/c");
}

#[test]
fn the_debian_mirror_comes_first_then_each_url() {
    let server = Server::new(|request| match request.path.as_str() {
        "/wrong/data.txt" => reply(200, "", b"other"),
        "/right/data.txt" => reply(200, "", &content()),
        _ => reply(404, "", b""),
    });
    let url = &server.url;
    let mut home = home_with(&format!(
        "debian = 'pool/d/data.txt'\nurl = ['{url}/wrong/data.txt', '{url}/right/data.txt', '{url}/unused']"
    ));
    home.set("ABISMITH_DEBIAN_MIRROR", format!("{url}/debian"));
    assert_arrives(&home);
    let asked: Vec<String> = server.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(asked, ["/debian/pool/d/data.txt", "/wrong/data.txt", "/right/data.txt"]);
}

#[test]
fn apt_names_the_debian_mirror() {
    let (server, mut home) = (good_server(), home_with("debian = 'pool/d/data.txt'"));
    home.write("sources.list", format!("deb {0}/vendor stable main\ndeb {0}/debian stable main\n", server.url));
    let settings = format!(
        "Dir::Etc::SourceList \"{}\";\nDir::Etc::SourceParts \"-\";\nDir::Cache::pkgcache \"\";\nDir::Cache::srcpkgcache \"\";\n",
        home.path("sources.list").display()
    );
    home.write("apt.conf", settings);
    home.set("APT_CONFIG", home.path("apt.conf").display());
    assert_arrives(&home);
    assert_eq!(server.requests()[0].path, "/debian/pool/d/data.txt");
}

#[test]
fn a_configured_mirror_gets_its_password_which_is_never_shown_or_passed_on() {
    let (upstream, elsewhere) = (Server::new(|_| reply(404, "", b"")), Server::new(|_| reply(403, "", b"")));
    let location = format!("Location: {}/data.txt\r\n", elsewhere.url);
    let mirror = Server::new(move |_| reply(302, &location, b""));
    let mut home = home_for(&upstream);
    home.write(
        "config.toml",
        format!("[mirrors.urls]\n'{}' = '{}/m'", upstream.url, mirror.url.replace("//", "//me:hunter2@")),
    );
    home.set("ABISMITH_CONFIG", "config.toml");

    let run = home.build("data", LINUX).exits(1).says(&format!("{}/m/data.txt", mirror.url));
    assert!(!format!("{run:?}").contains("hunter2"));
    assert_eq!(mirror.requests()[0].header("authorization"), Some("Basic bWU6aHVudGVyMg=="));
    assert_eq!(elsewhere.requests()[0].header("authorization"), None);
    assert_eq!(upstream.requests().len(), 1);
}

#[test]
fn a_proxy_is_used() {
    let (proxy, origin) = (good_server(), Server::new(|_| reply(404, "", b"")));
    let mut home = home_for(&origin);
    for (name, value) in
        [("http_proxy", proxy.url.as_str()), ("HTTP_PROXY", &proxy.url), ("no_proxy", ""), ("NO_PROXY", "")]
    {
        home.set(name, value);
    }
    assert_arrives(&home);
    assert_eq!(proxy.requests()[0].path, format!("{}/data.txt", origin.url));
}

#[test]
fn only_the_systems_certificates_are_trusted() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let home = home_with(&format!("url = 'https://127.0.0.1:{port}/data.txt'"));
    home.write("data.txt", content());
    let run = home.shell(&format!(
        "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        $new -subj /CN=ca -keyout ca.key -out ca.pem
        $new -subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        openssl s_server -quiet -WWW -accept 127.0.0.1:{port} -cert cert.pem -key key.pem >/dev/null 2>&1 &
        trap 'kill %1' EXIT
        \"$ABISMITH\" build data -p x86_64-linux-gnu || echo refused
        SSL_CERT_FILE=ca.pem \"$ABISMITH\" build data -p x86_64-linux-gnu"
    ));
    let run = run.succeeds().says("invalid peer certificate");
    assert!(run.stdout.contains("refused\nbuilt"), "{}", run.stdout);
}

#[test]
fn offline_needs_the_store_or_a_sources_dir() {
    let server = good_server();
    let home = home_for(&server);
    home.run(&["build", "data", "-p", LINUX, "--offline"]).exits(1).says("data.txt").says("abismith fetch");
    home.write("carried/deep/any name", content());
    home.run(&["build", "data", "-p", LINUX, "--offline", "--sources-dir", "carried"]).succeeds();
    assert!(server.requests().is_empty());
}

#[test]
fn a_damaged_stored_file_is_fetched_again() {
    let home = home_for(&good_server());
    home.write(&format!("cache/store-v1/{}", sha256(&content())), "rotten");
    assert_arrives(&home);
}

#[test]
fn lock_pins_a_recipes_downloads_and_keeps_the_rest_of_the_file() {
    let (home, url) = (Home::with_empty_store(), good_server().url);
    let text = format!(
        "[package]\nname = 'data'\nversion = '1'\nlicense = 'MIT'\n[[source]]\nurl = '{url}/data.txt' # upstream\nPIN\
         [build]\nscript = 'cp data.txt $prefix'\n[target.windows]\nsource = [{{ url = '{url}/w.txt'INLINE }}]\n"
    ) + &crate::harness::allowing(&[]);
    let saved = |pin: &str, inline: &str| text.replace("PIN", pin).replace("INLINE", inline).replace('\n', "\r\n");
    home.write("recipes/data/recipe.toml", saved("", ""));
    home.build("data", LINUX).exits(2).says("abismith lock");
    home.run(&["lock", "--check"]).exits(1);
    home.run(&["lock", "data"]).succeeds();
    let pin = format!("sha256 = \"{}\"", sha256(&content()));
    assert_eq!(home.read("recipes/data/recipe.toml"), saved(&format!("{pin}\n"), &format!(", {pin}")));
    assert_arrives(&home);
}
