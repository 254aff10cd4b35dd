//! `abismith report`. Pages are read with an HTML parser.

use serde_json::{Value, json};

use crate::harness::{Home, LINUX, MINGW};

struct Page(String);

impl Page {
    fn of(home: &Home, arguments: &[&str]) -> Self {
        assert_eq!(home.run(&[&["report"], arguments].concat()).succeeds().stdout, "report.html\n");
        Self(home.read("report.html"))
    }

    /// The text of each element that a selector finds.
    fn texts(&self, selector: &str) -> Vec<String> {
        let dom = tl::parse(&self.0, tl::ParserOptions::default()).unwrap();
        let found = dom.query_selector(selector).unwrap().map(|node| node.get(dom.parser()).unwrap());
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
        let decoded = |text: String| entities.iter().fold(text, |text, (entity, plain)| text.replace(entity, plain));
        found.map(|node| decoded(node.inner_text(dom.parser()).into_owned())).collect()
    }

    #[track_caller]
    fn shows(&self, selector: &str, text: &str) {
        let texts = self.texts(selector);
        assert!(texts.iter().any(|found| found.contains(text)), "no `{text}` in {texts:#?}");
    }
}

fn build(recipe: &str, platform: &str, status: &str, rest: Value) -> Value {
    let mut build = json!({ "recipe": recipe, "version": "1", "platform": platform, "status": status });
    build.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    build
}

fn results(builds: impl IntoIterator<Item = Value>) -> String {
    json!({ "schema": 1, "builds": Vec::from_iter(builds) }).to_string()
}

#[test]
fn real_builds_are_shown_with_their_findings_and_logs() {
    let home = Home::new();
    let unlinkable = "echo 'int lost(void); int main(void) { return lost(); }' > a.c; $CC a.c";
    home.recipe("fine", "[build]\nscript = 'echo all is well'\n[[test]]\nsource = 'test.c'")
        .write("recipes/fine/test.c", "#include <stdio.h>\nint main(void) { puts(\"tested well\"); }")
        .recipe("unlinkable", &format!("[build]\nscript = \"{unlinkable}\""));
    let run = format!("\"$ABISMITH\" build fine unlinkable -p {LINUX} --results results --format json");
    home.shell(&format!("mkdir sub; {run} | (cd sub; \"$ABISMITH\" report -)")).succeeds();
    home.shell("mv results moved; rm -r cache/logs-v1").succeeds();
    let page = Page::of(&home, &["moved"]);
    assert_eq!(page.0, home.read("sub/report.html"));
    page.shows("a.built", " s, ");
    page.shows("header", "2 recipes on 1 platform: 1 failed, 1 built, 0 cached.");
    assert_eq!(page.texts("th[scope=row]"), ["unlinkable1.0", "fine1.0"]);
    page.shows("article.error", "error[missing-symbol]");
    page.shows("article.note", "note[missing-license]");
    for line in ["undefined reference to `lost'", "all is well", "tested well"] {
        page.shows("div.log", line);
    }
    for anchor in ["fine", "unlinkable"].map(|name| format!("{name}/1.0/{LINUX}\"")) {
        assert!(page.0.contains(&format!("href=\"#{anchor}")) && page.0.contains(&format!("<section id=\"{anchor}")));
    }
}

#[test]
fn text_from_results_and_logs_stays_text() {
    let home = Home::new();
    let page_with = |text: &str| {
        let symbol = json!({ "wanted": text, "wanted_by": text, "name": text, "offered": text, "offered_by": "b", "difference": text });
        let finding = json!({ "code": text, "severity": "error", "message": text, "notes": [text], "help": [text], "symbols": [symbol] });
        let rest = json!({
            "version": text, "tarball": text, "sha256": text, "message": text, "help": [text], "findings": [finding],
            "repairs": [{ "file": text, "change": text }], "log": "a.log", "test_log": text,
        });
        home.write("a.log", text).write("a.json", results([build(text, text, "failed", rest)]));
        Page::of(&home, &["a.json", "--title", text])
    };
    let markup = "\"'></pre></title></script><script>alert(1)</script><img src=x onerror=alert(1)>&amp;<!--";
    let (plain, page) = (page_with("word"), page_with(markup));
    for sign in ['<', '>', '"'] {
        assert_eq!(page.0.matches(sign).count(), plain.0.matches(sign).count(), "{sign}");
    }
    for selector in ["title", "h1", "th[scope=row]", "th[scope=col]", "option", "article", "div.log"] {
        page.shows(selector, markup);
    }
    assert!(["src=", "url(", "@import", "://"].iter().all(|reference| !plain.0.contains(reference)));

    page_with("a\u{202e}b\x08c").shows("h1", r"a\u{202e}b\u{8}c");
    home.write("a.log", b"\xef\xbb\xbf\x1b[01;31merror\x1b[m\x1b[K\r\n10%\r100%\r\ncaf\xe9\n");
    assert_eq!(Page::of(&home, &["a.json"]).texts("div.log"), ["error\n100%\ncaf\u{fffd}"]);
}

#[test]
fn reports_of_one_build_are_merged_and_variants_share_a_column() {
    let home = Home::new();
    let ogg = |status, seconds| build("ogg", LINUX, status, json!({ "seconds": seconds, "size": 1500, "sha256": "1" }));
    let variant = |tags| build("vorbis", &format!("{LINUX}-{tags}"), "cached", json!({ "tests": "not-run" }));
    let flaky = |status| build("flaky", MINGW, status, json!({}));
    home.write("jobs/a/1.json", results([ogg("cached", 0.1), variant("cxx03"), variant("cxx11"), flaky("failed")]))
        .write("jobs/b/2.json", results([ogg("built", 150.0), flaky("built")]))
        .write("jobs/manifest.json", "{\"schema\": 1, \"name\": \"ogg\"}")
        .write("retry.json", results([]) + &results([flaky("built")]));

    let page = Page::of(&home, &["jobs"]);
    assert_eq!(page.texts("th[scope=col]"), ["Recipe", LINUX, &format!("{MINGW}1 failed")]);
    let variants = "cached\ncxx03\ntests not runcached\ncxx11\ntests not run";
    assert_eq!(page.texts("td"), ["", "failed", "built\n2 min, 1.5 kB", "", variants, ""]);
    page.shows("option", "Tests not run (2 builds)");
    Page::of(&home, &["jobs", "retry.json"]).shows("header", "0 failed, 2 built, 2 cached");

    home.write("runs/b/1700000000000-f.json", results([flaky("failed"), ogg("built", 1.0)]))
        .write("runs/a/1700000000001-0.json", results([flaky("cached"), ogg("built", 2.0)]));
    assert_eq!(Page::of(&home, &["runs"]).texts("td"), ["", "cached", "built\n2.0 s, 1.5 kB", ""]);
}

#[test]
fn logs_share_a_limited_room_and_failures_come_first() {
    let home = Home::new();
    let log: String = (0..50_000).map(|line| format!("this is line {line}\n")).collect();
    let builds = |count, status| {
        (0..count).map(move |n| build(&format!("{status}{n}"), LINUX, status, json!({ "log": "long.log" })))
    };
    home.write("long.log", log).write("few.json", results(builds(1, "failed").chain(builds(1, "built"))));
    let page = Page::of(&home, &["few.json"]);
    let logs = page.texts("div.log");
    assert_eq!(logs.len(), 2);
    assert!(logs.iter().all(|log| log.starts_with("this is line 36203\n") && log.ends_with("line 49999")));
    page.shows("p.aside", "Its first 677 kB are left out.");
    assert_eq!(Page::of(&home, &["few.json", "--logs", "none"]).texts("div.log").len(), 0);
    assert_eq!(Page::of(&home, &["few.json", "--logs", "failed"]).texts("div.log").len(), 1);

    home.write("many.json", results(builds(100, "failed").chain(builds(5, "built"))));
    let page = Page::of(&home, &["many.json"]).0;
    assert!(page.len() < 17 << 20 && page.contains("There was no room for 5 logs."));
    assert_eq!(page.matches("line 49999</pre>").count(), 100);
}

#[test]
fn long_messages_and_lists_are_cut_and_say_so() {
    let home = Home::new();
    let symbols = vec![json!({ "wanted": "f", "wanted_by": "a.o", "name": "f()" }); 51];
    let mut findings = vec![json!({ "code": "allowed", "severity": "note", "message": "harmless" }); 51];
    findings.push(json!({ "code": "of-a-later-release", "severity": "error", "message": "bad", "symbols": symbols }));
    let rest = json!({ "message": "€".repeat(3 << 20), "findings": findings });
    home.write("a.json", results([build("one", LINUX, "failed", rest)]));
    let page = Page::of(&home, &["a.json"]);
    let rests =
        ["1,048,578 more bytes", "1 more symbol", "2 more findings"].map(|rest| format!("The JSON has {rest}."));
    assert_eq!(page.texts("p.aside"), rests);
    page.shows("article", "error[of-a-later-release]: bad");
}

#[test]
fn results_cannot_bring_other_files_into_the_page() {
    let home = Home::new();
    home.write("private.log", "a secret").write("results/notes.txt", "a secret");
    home.link(home.path("private.log"), "results/link.log");
    let absolute = home.path("private.log").display().to_string();
    let logs = ["../private.log", "notes.txt", "link.log", &absolute, "gone.log"];
    home.write("results/a.json", results(logs.map(|log| build(log, LINUX, "failed", json!({ "log": log })))));
    let run = home.run(&["report", "results", "--out", "-"]).succeeds();
    let page = Page(run.says("5 logs could not be read: ../private.log is not a .log file in").stdout);
    assert!(!page.0.contains("a secret"));
    page.shows("p.aside", "gone.log: No such file");
}

#[test]
fn saved_files_open_and_bad_ones_are_refused() {
    let home = Home::new();
    let clean = results([build("one", LINUX, "built", json!({ "a_later_key": 1 }))]) + "\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    home.write("clean.json", &clean).write("utf16.json", utf16);
    home.write("windows.json", format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    let page = Page::of(&home, &["clean.json"]).0;
    assert!(["windows.json", "utf16.json"].iter().all(|file| Page::of(&home, &[file]).0 == page));

    for (content, complaint) in [
        ("", "bad.json is empty"),
        (&clean[..40], "cannot read bad.json: EOF"),
        ("built  dist/one.tar.zst", "cannot read bad.json: expected value at line 1"),
        (&clean.replace("\"built\"", "\"done\""), "cannot read bad.json: unknown variant `done`"),
        ("{\"schema\": 1, \"findings\": []}", "bad.json holds no results"),
        ("{\"schema\": 2, \"builds\": {}}", "bad.json has schema 2"),
        ("{\"schema\": 2, \"builds\": []}", "bad.json has schema 2"),
    ] {
        home.write("bad.json", content).run(&["report", "clean.json", "bad.json"]).exits(2).says(complaint);
    }
    home.shell("truncate -s 1G huge.json; mkdir empty").succeeds();
    home.run(&["report", "huge.json"]).exits(2).says("huge.json is larger than the limit");
    home.run(&["report", "empty"]).exits(2).says("empty holds no results");
    home.run(&["report", "missing"]).exits(2).says("missing");
    home.run(&["report", "clean.json", "--out", "clean.json"]).exits(2).says("is not replaced");
    home.run(&["report", "clean.json", "--out", "empty"]).exits(2).says("is not a plain file");
    assert_eq!((home.read("clean.json"), home.read("report.html")), (clean, page));
}
