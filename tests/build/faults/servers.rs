//! Servers that never finish. `downloads` has those that fail, break off, or redirect to another host.

use std::time::Duration;

use super::*;
use crate::server::reply;

const CONTENT: &[u8] = b"all that the server has";

fn home_for(server: &Server) -> Home {
    let mut home = Home::with_empty_store();
    let source = format!("[[source]]\nurl = '{}/data'\nsha256 = '{}'", server.url, sha256(CONTENT));
    home.recipe("data", &format!("{source}\n[build]\nscript = 'cp data $prefix'"));
    home.set("ABISMITH_HTTP_TIMEOUT", 1);
    home
}

#[test]
fn a_server_that_stalls_is_asked_again() {
    let server = Server::streaming(|request, stream| {
        let whole = reply(200, "", CONTENT);
        let sent = [0, 20, whole.len() - 5].get(request.number).copied().unwrap_or(whole.len());
        let _ = std::io::Write::write_all(stream, &whole[..sent]);
        std::thread::sleep(Duration::from_secs(if sent < whole.len() { 600 } else { 0 }));
    });
    let mut home = home_for(&server);
    assert_eq!(home.packed_file(&home.build("data", LINUX).says("timed out").built(), "data").as_bytes(), CONTENT);
    assert_eq!(server.requests()[3].header("range"), Some("bytes=18-"));
    home.set("ABISMITH_HTTP_TIMEOUT", "soon");
    home.build("data", LINUX).exits(2).says("ABISMITH_HTTP_TIMEOUT");
}

#[test]
fn a_loop_of_redirects_ends() {
    let server = Server::new(|request| reply(302, &format!("Location: /{}\r\n", request.number % 2), b""));
    home_for(&server).build("data", LINUX).exits(1).says("cannot fetch data").says("too many redirects");
    assert!(server.requests().len() < 15);
}

#[test]
fn a_server_that_ignores_ranges_and_always_breaks_off_is_given_up() {
    let server = Server::new(|_| reply(200, "", CONTENT).split_last().unwrap().1.to_vec());
    let home = home_for(&server);
    home.build("data", LINUX).exits(1).says("5 attempts");
    assert_eq!(home.list("cache/store-v1"), [format!("{}.partial", sha256(CONTENT))]);
}

#[test]
fn a_download_past_the_limit_is_refused_at_once() {
    let server = Server::new(|_| b"HTTP/1.1 200 X\r\nContent-Length: 99000000000\r\n\r\n".to_vec());
    let home = home_for(&server);
    home.build("data", LINUX).exits(1).says("limit of 16 GiB");
    assert_eq!((server.requests().len(), home.list("cache/store-v1")), (1, vec![]));
}
