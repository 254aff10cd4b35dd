//! A loopback HTTP server that can misbehave in ways that a real one cannot be asked to.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) path: String,
    headers: Vec<String>,
    /// The bytes that were read along with the headers.
    body_start: Vec<u8>,
    /// How many came before it.
    pub(crate) number: usize,
}

impl Request {
    pub(crate) fn method(&self) -> &str {
        self.headers.first().and_then(|line| line.split(' ').next()).unwrap_or_default()
    }

    /// Passes it on to another server with this `Authorization`, and that server's answer back.
    pub(crate) fn forward(&self, client: &mut TcpStream, host: &str, authorization: &str) {
        let is_replaced =
            |line: &&String| ["authorization:", "connection:"].iter().any(|it| line.to_lowercase().starts_with(it));
        let kept: String =
            self.headers.iter().filter(|line| !is_replaced(line)).map(|line| format!("{line}\r\n")).collect();
        let mut server = TcpStream::connect(host).unwrap();
        write!(server, "{kept}Authorization: {authorization}\r\nConnection: close\r\n\r\n").unwrap();
        server.write_all(&self.body_start).unwrap();
        let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let _ = std::io::copy(&mut server, client);
        let _ = client.shutdown(Shutdown::Both);
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .filter_map(|line| line.split_once(": "))
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }
}

pub(crate) fn reply(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    [
        format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len())
            .as_bytes(),
        body,
    ]
    .concat()
}

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(crate) fn new(answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::streaming(move |request, stream| drop(stream.write_all(&answer(request))))
    }

    /// The connection stays open until `answer` returns.
    pub(crate) fn streaming(answer: impl Fn(&Request, &mut TcpStream) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (requests, answer) = (server.requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (requests, answer) = (requests.clone(), answer.clone());
                std::thread::spawn(move || {
                    let mut reader = BufReader::new(&stream);
                    let lines = (&mut reader).lines().map_while(Result::ok);
                    let headers: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                    let body_start = reader.buffer().to_vec();
                    let path = headers.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default().to_owned();
                    let mut seen = requests.lock().unwrap();
                    let request = Request { path, headers, body_start, number: seen.len() };
                    seen.push(request.clone());
                    drop(seen);
                    answer(&request, &mut stream);
                });
            }
        });
        server
    }

    /// Serves a folder, with `index.html` for a path that ends in `/`.
    pub(crate) fn of_folder(folder: std::path::PathBuf) -> Self {
        Self::new(move |request| {
            let path =
                percent_encoding::percent_decode_str(request.path.split('?').next().unwrap()).decode_utf8_lossy();
            let name = if path.ends_with('/') { "index.html" } else { "" };
            match fs_err::read(folder.join(format!("{}{name}", &path[1..]))) {
                Ok(bytes) => reply(200, "", &bytes),
                Err(_) => reply(404, "", b""),
            }
        })
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
