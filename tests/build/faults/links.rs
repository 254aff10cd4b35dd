//! A build can name a file of the host in a link. No later step, all of which run outside the sandbox, may follow it.

use super::*;
use crate::harness::allowing;

/// Each would be repaired if it were read.
const SECRET: &str = "prefix=/workspace/destdir\nthe secret\n";

/// Builds with `$secret` and `$library` naming files of the host, and gives all that was printed or packed.
fn build_with_secrets(script: &str, rest: &str) -> String {
    let home = Home::new();
    home.write("host/secret.pc", SECRET).write("a.c", "const char *secret = \"the secret\";");
    let state = || home.shell("sha256sum host/*; ls -lA --full-time host").succeeds().stdout;
    home.shell("gcc -shared -fPIC -g a.c -o host/libsecret.so").succeeds();
    let (before, host) = (state(), home.path("host").display().to_string());
    let script = format!("export host='{host}' secret='{host}/secret.pc' library='{host}/libsecret.so'\n{script}");
    let allowed = allowing(&[("broken-link", "**"), ("build-path", "**")]);
    home.recipe("nosy", &format!("[build]\nscript = '''{script}\n'''\n{rest}{allowed}"));
    let run = home.build("nosy", LINUX);
    assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
    assert_eq!(state(), before);
    let packed = home.shell("shopt -s nullglob; for file in cache/builds-v1/*.zst; do zstd -dc $file | strings; done");
    let all = format!("{}{}{}", run.stdout, run.stderr, packed.succeeds().stdout);
    assert!(!all.contains("the secret"), "{all}");
    all
}

#[test]
fn repairs_and_the_audit_follow_no_link() {
    let script = r#"cd $prefix; ln -s "$host" lib/pkgconfig; ln -s "$secret" lib/a.pc; ln -s "$secret" lib/a.la
        ln -s "$library" lib/libsecret.so; ln -s "$library" bin/tool; ln -s "$host" share; echo done"#;
    assert!(build_with_secrets(script, "").contains("lib/libsecret.so"));
    let products = "[products]\nlibraries = ['secret']\nfiles = ['lib/pkgconfig/secret.pc']";
    assert!(build_with_secrets(script, products).contains("missing-product"));
}

#[test]
fn the_prefix_cannot_be_swapped() {
    let script = r#"touch $prefix/mine; for folder in $prefix /workspace/srcdir /tmp /opt/links; do mv $folder $folder.old && ln -s "$host" $folder; done; true"#;
    assert!(build_with_secrets(script, "").contains("mine"));
}

#[test]
fn the_records_of_failed_links_follow_no_link() {
    let script = r#"echo 'extern char *secret; int absent(void); int main(void) { return absent(); }' > main.c; $CC -c main.c
        ln -s "$library" libsecret.so; ln -s "$secret" list; $CC main.o -L. -o app || true
        for file in /opt/links/*.log /opt/links/*/command; do ln -sf "$secret" $file; done; exit 1"#;
    assert!(build_with_secrets(script, "").contains("the build exited with status 1"));
}

#[test]
fn splitting_off_debug_symbols_gives_a_build_no_second_turn() {
    let script = r#"echo 'int one;' | $CC -g -shared -fPIC -xc - -o $libdir/libone.so; echo mine > $prefix/file
        echo "ln -sf '$secret' $prefix/file" > /tmp/again"#;
    let all = build_with_secrets(script, "env = { BASH_ENV = '/tmp/again' }\n[outputs.debug]\ndebug-symbols = true");
    assert!(all.contains("libone.so.debug"), "{all}");
}

#[test]
fn no_path_of_a_recipe_leads_outside() {
    let home = Home::new();
    for path in ["../other", "/etc", "a/../../other"] {
        for rest in [
            "license-files = ['@']",
            "[[source]]\npath = '@'",
            "[[source]]\npath = '.'\ninto = '@'",
            "[[source]]\npath = '.'\npatches = ['@']",
            "[products]\nfiles = ['@']",
            "[[test]]\nsource = '@'",
            "[target.linux.build]\nfolder = '@'",
        ] {
            home.recipe("nosy", &format!("{}\n[build]\nscript = ''", rest.replace('@', path)));
            home.build("nosy", LINUX).exits(2).says("recipe.toml").says(path);
        }
    }
}
