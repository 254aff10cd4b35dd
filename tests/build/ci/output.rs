use crate::harness::{Home, LINUX};

const NOISY: &str = r#"[build]
script = '''printf '::error::forged\n ##[error]forged\n</failure> & ``` 100%%\n\033[1m\n'; false'''"#;

fn on_github() -> Home {
    let mut home = Home::new();
    home.set("GITHUB_ACTIONS", "true");
    home.set("GITHUB_WORKSPACE", home.path("").display());
    home.set("GITHUB_STEP_SUMMARY", "summary.md");
    home
}

/// The lines that GitHub's runner would obey, less those that turn that off and on.
fn commands(stderr: &str) -> Vec<&str> {
    let (mut obeyed, mut resume) = (Vec::new(), None);
    for line in stderr.lines() {
        match (&resume, line.strip_prefix("::stop-commands::")) {
            (Some(awaited), _) if line == awaited => resume = None,
            (Some(_), _) => {}
            (None, Some(token)) => resume = Some(format!("::{token}::")),
            (None, None) => {
                obeyed.extend((line.trim_start().starts_with("::") || line.contains("##[")).then_some(line))
            }
        }
    }
    assert_eq!(resume, None);
    obeyed
}

#[test]
fn github_gets_annotations_and_a_summary_and_no_command_from_a_log() {
    let home = on_github();
    home.recipe("noisy", NOISY).recipe("good", "[build]\nscript = ''").write("summary.md", "earlier\n");
    home.recipe("lacking", "[build]\nscript = ''\n[products]\nlibraries = ['absent']");
    let run = home.run(&["build", "good", "noisy", "lacking", "-p", LINUX, "-v", "--format", "json"]).exits(1);
    assert_eq!(run.builds().len(), 3);
    let [failed, finding, audit] = commands(&run.stderr)[..] else { panic!("{}", run.stderr) };
    assert!(failed.starts_with("::error::noisy 1.0 for") && failed.contains("100%25%0A"), "{failed}");
    let place =
        format!("::error file=recipes/lacking/recipe.toml,title=lacking 1.0 for {LINUX}::error[missing-product]");
    assert!(finding.starts_with(&place) && audit.starts_with("::error::lacking"), "{finding}");

    let summary = home.read("summary.md");
    assert!(summary.starts_with("earlier\n### abismith: 1 built, 0 cached, 2 failed\n"), "{summary}");
    assert!(summary.contains(&format!("| `good 1.0` | `{LINUX}` | built | no tests | 0 |")), "{summary}");
    assert!(summary.lines().find(|line| line.contains("</failure>")).unwrap().starts_with("    "));
}

#[test]
fn a_recipes_mistake_is_annotated_at_its_line() {
    let home = on_github();
    home.write("recipes/a,b/recipe.toml", "[package]\nnmae = 'a'");
    let run = home.run(&["matrix"]).exits(2);
    assert!(
        commands(&run.stderr)[0].starts_with("::error file=recipes/a%2Cb/recipe.toml,line=2::unknown key"),
        "{run:?}"
    );
}

#[test]
fn junit_has_a_case_for_each_build_and_for_its_tests() {
    let home = Home::new();
    for (name, status) in [("passes", 0), ("fails", 1)] {
        home.recipe(name, "[build]\nscript = ''\n[[test]]\nsource = 'test.c'");
        home.write(&format!("recipes/{name}/test.c"), format!("int main(void) {{ return {status}; }}"));
    }
    home.recipe("noisy", &format!("{NOISY}\n[[test]]\nsource = 'test.c'")).write("recipes/noisy/test.c", "");
    home.run(&["build", "passes", "fails", "noisy", "-p", LINUX, "--junit", "junit.xml"]).exits(1);
    let program = r#"import xml.etree.ElementTree as tree
suite = tree.parse("junit.xml").find("testsuite")
print(*(suite.get(key) for key in ("tests", "failures", "skipped")))
for case in suite: print(case.get("classname"), case.get("name").split()[0], *(why.tag for why in case))
assert "</failure> & " in suite[4][0].text"#;
    assert_eq!(
        home.shell(&format!("/usr/bin/python3 -c '{program}'")).succeeds().stdout,
        "6 2 1\npasses build\npasses test\nfails build\nfails test failure\nnoisy build failure\nnoisy test skipped\n"
    );
}
