//! What other people's files hold must not act on a terminal, and a reader may go away.

use std::process::Stdio;

use super::*;

/// Sets the title, returns the carriage, starts a C1 sequence, turns the text round in three ways, and fakes a line.
const EVIL: &str = "ev\x1b]0;x\x07\r\x7f\u{9b}\u{202e}\u{2066}\u{200f}\u{61c}\nforged";

/// Every file, member, symbol, kernel and needed library has `$evil` in its name.
fn with_evil_names() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("evil", EVIL);
    scratch.write(
        "link.log",
        format!("{0}.o:(.text+0x1): undefined reference to `{0}'\n", EVIL.replace(['\r', '\n'], "")),
    );
    scratch
        .write("recipe.toml", format!("[package]\nname = \"{}\"\n", EVIL.replace(|c: char| c.is_ascii_control(), "")));
    scratch.shell(
        r#"evil=$(cat evil); mkdir -p old/lib new/lib cut dll
        echo 'int one(void) { return 0; }' >one.c; echo 'int one(void); int main(void) { return one(); }' >main.c
        gcc -c -fPIC one.c main.c; gcc -shared one.o -o "new/lib/lib$evil.so"
        objcopy --redefine-sym "one=$evil" one.o "$evil.o"; objcopy --redefine-sym "one=$evil" main.o "main$evil.o"
        llvm-ar-19 --format=bsd rc "old/lib/lib$evil.a" "$evil.o"
        gcc -shared "$evil.o" -Wl,-soname,"$evil" -o "old/lib/lib$evil.so"
        gcc "main$evil.o" old/lib/*.so -Wl,-rpath,"/$evil" -o old/program
        llvm-objcopy-19 --add-section "__CLANG_OFFLOAD_BUNDLE__sycl-$evil=evil" one.o fat.o
        head -c 200 one.o >"cut/$evil.o"; tar -cf old.tar old
        x86_64-w64-mingw32-gcc-posix -shared one.c -o "dll/$evil.dll"; cp dll/*.dll one.dll"#,
    );
    scratch
}

/// Each command, and the formats that it has beside text.
const COMMANDS: [(&str, &[&str]); 16] = [
    ("inspect old.tar", &["json"]),
    ("inspect --symbols old", &["json"]),
    ("inspect --devices fat.o", &["json"]),
    ("inspect cut", &["json"]),
    ("check main?*.o --against new/lib/*", &["json", "sarif"]),
    ("check old/program", &["json", "sarif"]),
    ("check fat.o --backend cuda", &["json", "sarif"]),
    ("check cut/*", &[]),
    ("audit old.tar -p x86_64-linux-gnu", &["json", "sarif"]),
    ("diff old new", &["json"]),
    ("implib dll/*", &[]),
    ("implib one.dll --out \"out$(cat evil)\"", &["json"]),
    ("explain --log link.log", &["json", "sarif"]),
    ("lint recipe.toml", &["json"]),
    ("plan recipe.toml", &[]),
    ("inspect \"--$(cat evil)\"", &[]),
];

fn in_shell(arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_abismith")]);
    command.env("ABISMITH_CACHE", "cache");
    command
}

#[test]
fn control_characters_in_names_are_escaped_in_every_format() {
    let scratch = with_evil_names();
    let colour = regex::Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    for (command, formats) in COMMANDS {
        for format in [None].into_iter().chain(formats.iter().map(Some)) {
            let arguments = format.map_or(command.to_owned(), |format| format!("{command} --format {format}"));
            // As on a terminal, where nothing strips escapes.
            let output = scratch.run(in_shell(&arguments).env("CLICOLOR_FORCE", "1"));
            let text = colour.replace_all(&said(&output), "").into_owned();
            assert!(text.contains("ev") && text.contains("]0;x"), "{arguments} shows no name: {text:?}");
            let is_raw = |c: char| EVIL.contains(c) && !c.is_ascii_graphic() && c != '\n';
            assert!(!text.contains(is_raw), "{arguments}: {text:?}");
            assert!(!String::from_utf8_lossy(&output.stdout).contains("\nforged"), "{arguments}: {text}");
            assert!(format.is_none() || serde_json::from_slice::<Value>(&output.stdout).is_ok(), "{arguments}: {text}");
        }
    }
    let listing: Value =
        serde_json::from_slice(&scratch.abismith("inspect --exports old --format json").stdout).unwrap();
    assert_eq!(listing["files"][0]["symbols"][0]["symbol"], EVIL);
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let scratch = with_evil_names();
    let help = said(&scratch.abismith("--help"));
    let listed = help.lines().take_while(|line| *line != "Options:").filter(|line| line.starts_with("  "));
    let names: Vec<&str> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"inspect") && names.contains(&"completions"), "{help}");

    let mut commands: Vec<String> = names.iter().map(|name| format!("help {name}")).collect();
    commands.extend(COMMANDS.map(|(command, _)| command.to_owned()));
    let others = ["--version", "schema", "completions bash", "explain", "platform --list", "cache", "plan lz4"];
    let offline = ["matrix lz4", "build lz4 -p x86_64-linux-gnu --offline", "inspect old --format json"];
    commands.extend(others.into_iter().chain(offline).map(str::to_owned));
    let faults = in_parallel(&commands, |arguments| {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let usual = scratch.run(&mut in_shell(arguments)).status;
        let cut_off = scratch.run(in_shell(arguments).stdout(closed()).stderr(closed())).status;
        (cut_off != usual || !matches!(usual.code(), Some(0..=2)))
            .then(|| format!("{arguments}: {cut_off}, not {usual}"))
    });
    assert!(faults.is_empty(), "{faults:#?}");
}
