//! The table of platforms in the docs is generated. `ABISMITH_UPDATE_DOCS=1` writes it again.

use super::can_run;
use crate::harness::Home;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/platforms.md");
const HEADER: &str =
    "| Triple | Default toolchain | C library | C++ library | Alternative | Fortran | OpenMP | Tests |\n";

fn row(home: &Home, platform: &str) -> String {
    let about = home.run(&["platform", platform, "--format", "json"]).succeeds().json();
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    // A description starts with the compiler.
    let compiler = |description| {
        let whole = text(description);
        whole[..[",", " with ", " and "].iter().filter_map(|end| whole.find(end)).min().unwrap_or(whole.len())]
            .to_owned()
    };
    let floor = [&about["glibc"][0], &about["os_version"]].map(text).concat();
    let floor = if platform.contains("w64") || platform.contains("windows") { "" } else { &floor };
    let other = &about["alternative"];
    let alternative = match other.is_null() {
        true => "None".to_owned(),
        false => {
            format!("{}, {}, {}", compiler(&other["toolchain"]), text(&other["c_library"]), text(&other["cxx_library"]))
        }
    };
    let cells = [
        format!("`{platform}`"),
        compiler(&about["toolchain"]),
        format!("{} {floor}", text(&about["c_library"])).trim().to_owned(),
        text(&about["cxx_library"]).split(',').next().unwrap().to_owned(),
        alternative,
        (if about["fortran"] == true { "Yes" } else { "No" }).to_owned(),
        (if about["openmp"] == true { "libgomp" } else { "libomp" }).to_owned(),
        (if can_run(platform) { "Run" } else { "Build only" }).to_owned(),
    ];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn the_docs_have_todays_table_of_platforms() {
    let (home, page) = (Home::new(), fs_err::read_to_string(PAGE).unwrap());
    let listed = home.run(&["platform", "--list"]).succeeds().stdout;
    let rows: String = listed.lines().map(|platform| row(&home, platform)).collect();
    let (before, rest) = page.split_once(HEADER).unwrap();
    let updated = format!("{before}{HEADER}{}|\n{rows}\n{}", "| --- ".repeat(8), rest.split_once("\n\n").unwrap().1);
    if std::env::var_os("ABISMITH_UPDATE_DOCS").is_some() {
        fs_err::write(PAGE, &updated).unwrap();
    }
    assert!(fs_err::read_to_string(PAGE).unwrap() == updated, "run this test with ABISMITH_UPDATE_DOCS=1");
}
