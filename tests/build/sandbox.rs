use crate::harness::{Home, LINUX, MINGW, allowing};
use crate::server::{Server, reply};

/// What a script prints when it is a build for `platform`.
fn in_build(home: &Home, platform: &str, script: &str) -> String {
    let allowed = allowing(&[("build-path", "seen")]);
    home.recipe("probe", &format!("[build]\nscript = '''\n{{\n{script}\n}} > $prefix/seen'''{allowed}"));
    home.packed_file(&home.build("probe", platform).built(), "seen")
}

/// The script must print `seen` on the host, so that the sandbox is what hides the thing.
#[track_caller]
fn assert_hidden(home: &Home, test: &str) {
    let script = format!("if ({test}) >/dev/null 2>&1; then echo seen; else echo hidden; fi");
    assert_eq!(home.shell(&script).stdout, "seen\n");
    assert_eq!(in_build(home, LINUX, &script), "hidden\n");
}

#[test]
fn a_build_has_no_network() {
    let (home, server) = (Home::new(), Server::new(|_| reply(200, "", b"")));
    assert_hidden(&home, &format!("echo > /dev/tcp/{}", server.url.trim_start_matches("http://").replace(':', "/")));
    assert_eq!(
        in_build(&home, LINUX, "sed -n 's/:.*//p' /proc/net/route /proc/net/dev | grep -vE 'tunl|sit|gre' | tr -d ' '"),
        "lo\n"
    );
}

#[test]
fn a_build_sees_no_host_file() {
    let home = Home::new();
    home.write("secret", "text");
    for path in
        [home.path("secret").to_str().unwrap(), env!("CARGO_MANIFEST_DIR"), "/etc/passwd", "/usr/lib", "/sys/kernel"]
    {
        assert_hidden(&home, &format!("test -e \"{path}\""));
    }
    assert_eq!(in_build(&home, LINUX, "echo /*"), "/bin /dev /lib64 /opt /proc /tmp /usr /workspace\n");
}

#[test]
fn a_build_sees_no_host_variable() {
    let mut home = Home::new();
    home.set("PRIVATE_TOKEN", "hunter2");
    assert_hidden(&home, "test -n \"$PRIVATE_TOKEN\"");
    assert_hidden(&home, "cat /proc/[0-9]*/environ | grep -a 'hunter[2]'");
}

#[test]
fn a_build_is_not_root_and_cannot_change_its_tools() {
    let script = "id -u; uname -n; grep CapEff /proc/self/status; umask
        for file in /new /opt/tools/bin/new /opt/sysroot/new $CC; do touch $file 2>/dev/null && echo $file; done; echo end";
    assert_eq!(in_build(&Home::new(), LINUX, script), "1000\nabismith\nCapEff:\t0000000000000000\n0022\nend\n");
}

#[test]
fn a_script_has_binarybuilders_variables() {
    let script = "echo $TARGET $target $nbits $dlext .$exeext ${libdir#$PREFIX} ${bindir#$prefix} ${includedir#$prefix} $PWD
        test $nproc = $JOBS -a $JOBS -ge 1; $CC -dumpmachine; $CXX -v 2>/dev/null; $AR --version >/dev/null; gcc -v 2>/dev/null";
    let home = Home::new();
    assert_eq!(
        in_build(&home, LINUX, script),
        format!("{LINUX} {LINUX} 64 so . /lib /bin /include /workspace/srcdir\nx86_64-conda-linux-gnu\n")
    );
    assert_eq!(
        in_build(&home, MINGW, script),
        format!("{MINGW} {MINGW} 64 dll ..exe /bin /bin /include /workspace/srcdir\n{MINGW}\n")
    );
}

#[test]
fn a_link_to_a_host_file_is_packed_as_a_link() {
    let home = Home::new();
    home.write("secret", "text");
    let script = format!(
        "ln -s \"{}\" $prefix/file; ln -s \"{}\" $prefix/folder",
        home.path("secret").display(),
        home.path("").display()
    );
    let allowed = allowing(&[("broken-link", "*")]);
    let listing = home.listing(
        &home.recipe("links", &format!("[build]\nscript = '{script}'{allowed}")).build("links", LINUX).built(),
    );
    assert!(listing.lines().count() == 2 && listing.lines().all(|line| line.starts_with('l')), "{listing}");
}

#[test]
fn a_recipe_cannot_take_in_a_host_file_through_a_link() {
    let home = Home::new();
    home.write("private/secret.c", "text");
    home.link(home.path("private"), "recipes/nosy/door");
    home.link(home.path("private/secret.c"), "recipes/nosy/src/LICENSE");
    for (rest, code) in [
        ("[[source]]\npath = 'door'", 2),
        ("[[test]]\nsource = 'door/secret.c'", 2),
        ("license-files = ['LICENSE']\n[[source]]\npath = 'src'", 1),
    ] {
        home.recipe("nosy", &format!("{rest}\n[build]\nscript = ''"))
            .build("nosy", LINUX)
            .exits(code)
            .says("leads outside");
    }
}

#[test]
fn blocked_user_namespaces_are_explained() {
    let home = Home::new();
    home.recipe("plain", "[build]\nscript = ''");
    // The limit belongs to the new namespace, so the machine's own is untouched.
    let blocked = "unshare -Ur sh -ec 'echo 0 > /proc/sys/user/max_user_namespaces; exec \"$ABISMITH\" build plain -p x86_64-linux-gnu'";
    home.shell(blocked).exits(1).says("needs user namespaces").says("sysctl -w user.max_user_namespaces=");
    let in_container = home.shell(&format!("container=podman {blocked}")).exits(1);
    in_container.says("this is a container").says("not in the container").never_says("sudo");
}

#[test]
fn a_build_is_stopped_at_its_time_limit_which_is_not_in_its_key() {
    let home = Home::new();
    let recipe = |script: &str, limit: &str| home.recipe("slow", &format!("[build]\nscript = '{script}'\n{limit}"));
    recipe("sleep 600 & wait", "timeout = 1").build("slow", LINUX).exits(1).says("did not finish in 1 s");
    recipe("sleep 600", "timeout = 900")
        .abismith(&format!("build slow -p {LINUX} --timeout 1"))
        .exits(1)
        .says("in 1 s");
    recipe("", "timeout = 0").build("slow", LINUX).exits(2).says("a whole number above 0");
    recipe("", "timeout = 900").build("slow", LINUX).succeeds();
    assert_eq!(recipe("", "").build("slow", LINUX).built()["status"], "cached");
}
