use super::*;

fn platform(triple: &str) -> Platform {
    triple.parse().unwrap()
}

#[test]
fn triples_have_their_canonical_forms() {
    for line in include_str!("triples.tsv").lines().filter(|line| !line.starts_with('#')) {
        let (input, expected) = line.split_once('\t').unwrap();
        let parsed = input.parse::<Platform>();
        assert_eq!(parsed.as_ref().map_or("ERR".to_owned(), Platform::to_string), expected, "{input}");
        if let Ok(parsed) = parsed {
            assert_eq!(platform(expected), parsed, "{input}");
        }
    }
}

#[test]
fn only_shared_tags_are_compared() {
    for (host, offered, accepted) in [
        ("x86_64-linux-gnu-cxx11", "x86_64-linux-gnu", true),
        ("x86_64-linux-gnu", "x86_64-linux-gnu-cuda+12", true),
        ("x86_64-linux-gnu-cxx11", "x86_64-linux-gnu-cxx03", false),
        ("x86_64-linux-gnu", "x86_64-linux-musl", false),
        ("x86_64-w64-mingw32", "x86_64-pc-windows-msvc", false),
        ("armv7l-linux-gnueabihf", "armv7l-linux-gnueabi", false),
        ("x86_64-linux-gnu-julia_version+1.10.4", "x86_64-linux-gnu-julia_version+1.10.0", true),
        ("x86_64-linux-gnu-julia_version+1.10.4", "x86_64-linux-gnu-julia_version+1.1.4", false),
        ("x86_64-apple-darwin20", "x86_64-apple-darwin9", true),
        ("x86_64-apple-darwin14", "x86_64-apple-darwin20", false),
        ("x86_64-linux-gnu-libstdcxx30", "x86_64-linux-gnu-libstdcxx9", true),
        ("x86_64-linux-gnu-libstdcxx26", "x86_64-linux-gnu-libstdcxx30", false),
    ] {
        assert_eq!(platform(host).accepts(&platform(offered)), accepted, "{host} and {offered}");
    }
}

#[test]
fn the_closest_then_the_greatest_match_wins() {
    let offered =
        ["x86_64-linux-gnu-libgfortran4", "x86_64-linux-gnu-libgfortran5", "x86_64-linux-gnu-libgfortran5-cxx11"]
            .map(platform);
    let best = |host| platform(host).best_match(&offered).map(Platform::to_string);
    assert_eq!(best("x86_64-linux-gnu").unwrap(), "x86_64-linux-gnu-libgfortran5");
    assert_eq!(best("x86_64-linux-gnu-cxx11").unwrap(), "x86_64-linux-gnu-libgfortran5-cxx11");
    assert_eq!(best("x86_64-linux-gnu-libgfortran3"), None);
}

#[test]
fn selectors_choose_platforms() {
    let platforms =
        ["x86_64-linux-gnu-cxx11", "armv6l-linux-musl", "i686-w64-mingw32", "x86_64-pc-windows-msvc-gpu+yes"];
    for (selector, expected) in [
        ("linux && !musl", "x..."),
        ("windows", "..xx"),
        ("msvc", "...x"),
        ("arm || windows && x86_64", ".x.x"),
        ("(arm || windows) && !x86_64", ".xx."),
        ("x86_64-unknown-linux-gnu", "x..."),
        ("x86_64-linux-gnu-cxx03", "...."),
        ("cxx11||gpu+yes", "x..x"),
    ] {
        let parsed: Selector = selector.parse().unwrap();
        let chosen: String = platforms.iter().map(|p| if parsed.selects(&platform(p)) { 'x' } else { '.' }).collect();
        assert_eq!(chosen, expected, "{selector}");
    }
}

#[test]
fn bad_selectors_say_what_is_wrong() {
    for (selector, expected) in [
        ("linux and musl", "expected `&&` or `||`"),
        ("(linux", "expected `)`"),
        ("", "expected a word"),
        ("widnows", "did you mean `windows`?"),
        ("x86_64-windows", "x86_64-pc-windows-msvc"),
        (&"!".repeat(100_000), "at most 32 deep"),
    ] {
        let message = selector.parse::<Selector>().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
