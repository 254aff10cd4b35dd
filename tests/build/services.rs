//! Real programs from conda-forge, locked in `tests/fixtures/services`, and an S3 server on loopback.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::harness::{Home, LINUX, fixture, sha256};

/// The path of `bin/PROGRAM` in the artifact `package`, which is fetched and unpacked on first use.
pub(crate) fn program(package: &str, program: &str) -> PathBuf {
    let home = Home::new();
    let lock = fs_err::read_to_string(fixture(&format!("services/artifacts/{package}.lock"))).unwrap();
    let name = format!("program-{package}-{}", &sha256(lock.as_bytes())[..32]);
    let trees = fs_err::canonicalize(home.path("cache/trees-v1")).unwrap();
    let turn = fs_err::File::create(home.path("cache/locks-v1").join(&name)).unwrap();
    turn.file().lock().unwrap();
    if !trees.join(&name).exists() {
        home.link(fixture("services/artifacts"), "artifacts");
        home.recipe("user", &format!("[build-dependencies]\n{package} = '*'\n[build]\nscript = ''"));
        home.run(&["fetch", "user", "-p", LINUX]).succeeds();
        let partial = tempfile::Builder::new().suffix(".partial").tempdir_in(&trees).unwrap();
        let lock: toml::Value = toml::from_str(&lock).unwrap();
        for pin in lock["target"]["all"]["package"].as_array().unwrap() {
            let stored = home.path("cache/store-v1").join(pin["sha256"].as_str().unwrap());
            unpack(&stored, pin["file"].as_str().unwrap(), partial.path());
        }
        fs_err::rename(partial.keep(), trees.join(&name)).unwrap();
    }
    trees.join(name).join("bin").join(program)
}

fn unpack(stored: &Path, name: &str, to: &Path) {
    let file = fs_err::File::open(stored).unwrap();
    match name.rsplit('/').next().unwrap().strip_suffix(".conda") {
        Some(stem) => {
            let mut zip = zip::ZipArchive::new(file).unwrap();
            let packed = zip.by_name(&format!("pkg-{stem}.tar.zst")).unwrap();
            tar::Archive::new(zstd::Decoder::new(packed).unwrap()).unpack(to).unwrap();
        }
        None => tar::Archive::new(bzip2::read::MultiBzDecoder::new(file)).unpack(to).unwrap(),
    }
}

pub(crate) const S3_KEY_ID: &str = "TESTWRITERKEYID";
pub(crate) const S3_SECRET: &str = "test-writer-secret";

/// SeaweedFS, with the bucket `bucket`. Anyone may read it, and only [`S3_KEY_ID`] may write. It stops when dropped.
pub(crate) struct S3 {
    pub(crate) endpoint: String,
    server: Child,
    data: tempfile::TempDir,
    /// It makes these in /tmp whatever it is told.
    sockets: Vec<String>,
}

impl S3 {
    pub(crate) fn start() -> Self {
        let (weed, data) = (program("seaweedfs", "weed"), tempfile::tempdir().unwrap());
        let identities = serde_json::json!({ "identities": [
            { "name": "writer", "credentials": [{ "accessKey": S3_KEY_ID, "secretKey": S3_SECRET }], "actions": ["Admin"] },
            { "name": "anonymous", "actions": ["Read", "List"] },
        ] });
        fs_err::write(data.path().join("s3.json"), identities.to_string()).unwrap();
        let parts = ["s3", "filer", "master", "volume"];
        let flags = parts.iter().flat_map(|part| [format!("-{part}.port"), format!("-{part}.port.grpc")]);
        let held: Vec<_> = flags.map(|flag| (flag, TcpListener::bind("127.0.0.1:0").unwrap())).collect();
        let ports: Vec<_> = held.into_iter().map(|(flag, it)| (flag, it.local_addr().unwrap().port())).collect();
        let log = fs_err::File::create(data.path().join("log")).unwrap().into_file();
        let server = Command::new(weed)
            .args(["server", "-s3", "-dir=.", "-s3.config=s3.json", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"])
            .args(["-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0", "-s3.iam=false"])
            .args(["-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"])
            .args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"])
            .args(ports.iter().map(|(flag, port)| format!("{flag}={port}")))
            .current_dir(data.path())
            .env_clear()
            .envs([("HOME", data.path()), ("TMPDIR", data.path())])
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let grpc_ports = ports.iter().skip(1).step_by(2);
        let sockets = parts
            .iter()
            .zip(grpc_ports)
            .map(|(part, (_, port))| format!("/tmp/seaweedfs-{part}-grpc-{port}.sock"))
            .collect();
        let mut s3 = Self { endpoint: format!("http://127.0.0.1:{}", ports[0].1), server, data, sockets };
        s3.await_first_write();
        s3
    }

    fn await_first_write(&mut self) {
        let started = Instant::now();
        while self.request("PUT", "ready", b"ready").is_none() {
            let log = || fs_err::read_to_string(self.data.path().join("log")).unwrap();
            let is_hopeful = self.server.try_wait().unwrap().is_none() && started.elapsed().as_secs() < 180;
            assert!(is_hopeful, "SeaweedFS did not start:\n{}", log());
            self.request("PUT", "", b"");
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    /// A request that curl signs, for a key of the bucket. It gives the answer's body, if it succeeded.
    pub(crate) fn request(&self, method: &str, key: &str, body: &[u8]) -> Option<Vec<u8>> {
        let sent = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(&sent, body).unwrap();
        let output = Command::new("curl")
            .args(["-qsf", "--noproxy", "*", "--max-time", "60", "-X", method, "--aws-sigv4", "aws:amz:us-east-1:s3"])
            .args(["--user", &format!("{S3_KEY_ID}:{S3_SECRET}"), "-H", "Content-Type: application/octet-stream"])
            .args(["-H", &format!("x-amz-content-sha256: {}", sha256(body))])
            .args(["--data-binary", &format!("@{}", sent.path().display())])
            .arg(format!("{}/bucket/{key}", self.endpoint))
            .output()
            .unwrap();
        output.status.success().then_some(output.stdout)
    }

    /// Lets a home's commands write to `s3://bucket`.
    pub(crate) fn admit(&self, home: &mut Home) {
        self.show(home);
        home.set("AWS_ACCESS_KEY_ID", S3_KEY_ID);
        home.set("AWS_SECRET_ACCESS_KEY", S3_SECRET);
    }

    /// Points a home's commands at the server, with no credentials.
    pub(crate) fn show(&self, home: &mut Home) {
        aim_s3_at(home, &self.endpoint);
    }
}

/// Also hides whatever account the machine has.
pub(crate) fn aim_s3_at(home: &mut Home, endpoint: &str) {
    for name in ["ENDPOINT_URL_S3", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "REGION", "DEFAULT_REGION"] {
        home.set(&format!("AWS_{name}"), "");
    }
    for name in ["PROFILE", "DEFAULT_PROFILE", "ROLE_ARN", "WEB_IDENTITY_TOKEN_FILE"] {
        home.set(&format!("AWS_{name}"), "");
    }
    home.set("ABISMITH_AWS_INSTANCE_ROLE", "");
    home.set("AWS_CONFIG_FILE", home.path("aws/config").display());
    home.set("AWS_SHARED_CREDENTIALS_FILE", home.path("aws/credentials").display());
    home.set("AWS_ENDPOINT_URL", endpoint);
}

impl Drop for S3 {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
        self.sockets.iter().for_each(|socket| _ = fs_err::remove_file(socket));
    }
}
