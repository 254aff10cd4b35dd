//! Debian's docker-registry on loopback, which admits one account.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::harness::Home;

pub(crate) const PASSWORD: &str = "test-secret";
/// With the bcrypt hash of that.
const ACCOUNT: &str = "tester:$2b$04$jPeMTsITqiaUoUrZdhFPa.TQ7J.bJglz2ep94xGvxdU3pdr0Lf9Bm";

pub(crate) struct Registry {
    pub(crate) host: String,
    server: Child,
    pub(crate) data: tempfile::TempDir,
}

impl Registry {
    pub(crate) fn start() -> Self {
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let data = tempfile::tempdir().unwrap();
        let settings = serde_json::json!({
            "version": "0.1",
            "http": { "addr": host },
            "storage": { "filesystem": { "rootdirectory": data.path() }, "delete": { "enabled": true } },
            "auth": { "htpasswd": { "realm": "tests", "path": data.path().join("accounts") } },
        });
        fs_err::write(data.path().join("accounts"), ACCOUNT).unwrap();
        fs_err::write(data.path().join("settings.yml"), settings.to_string()).unwrap();
        let log = fs_err::File::create(data.path().join("log")).unwrap().into_file();
        let mut command = Command::new("docker-registry");
        command.args(["serve", "settings.yml"]).current_dir(data.path()).stdout(log.try_clone().unwrap()).stderr(log);
        let (mut registry, started) = (Self { host, server: command.spawn().unwrap(), data }, Instant::now());
        while TcpStream::connect(&registry.host).is_err() {
            let is_hopeful = registry.server.try_wait().unwrap().is_none() && started.elapsed().as_secs() < 120;
            assert!(is_hopeful, "{}", fs_err::read_to_string(registry.data.path().join("log")).unwrap());
            std::thread::sleep(Duration::from_millis(50));
        }
        registry
    }

    /// Lets a home's commands use it, and gives the address to publish to.
    pub(crate) fn admit(&self, home: &mut Home) -> String {
        home.set("ABISMITH_OCI_USERNAME", "tester");
        home.set("ABISMITH_OCI_PASSWORD", PASSWORD);
        format!("oci+http://{}/team", self.host)
    }

    /// Writes a manifest under a tag, as anyone with the account could.
    pub(crate) fn put(&self, home: &Home, path: &str, manifest: &serde_json::Value) {
        let kind = manifest["mediaType"].as_str().unwrap();
        self.send(
            home.write("sent.json", manifest.to_string()),
            &format!("-X PUT -H 'Content-Type: {kind}' -d @sent.json"),
            path,
        );
    }

    pub(crate) fn send(&self, home: &Home, options: &str, path: &str) {
        home.shell(&format!("curl -qsSf -u tester:{PASSWORD} {options} 'http://{}/v2/team/{path}'", self.host))
            .succeeds();
    }

    /// A document, as curl reads it.
    pub(crate) fn get(&self, home: &Home, path: &str) -> serde_json::Value {
        let accepted = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json";
        let curl =
            format!("curl -qsf -u tester:{PASSWORD} -H 'Accept: {accepted}' http://{}/v2/team/{path}", self.host);
        serde_json::from_str(&home.shell(&curl).succeeds().stdout).unwrap()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
