//! `check --` against GNU ld and lld, on links that a seed chooses.

use std::collections::BTreeSet;

use super::*;

const LIBRARIES: usize = 5;
const FUNCTIONS: usize = 12;
const LINKS_PER_PROJECT: usize = 10;

/// SplitMix64, so that a seed means the same link on every machine.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }
}

/// A function in a section of its own. It mostly calls later functions, so that some orders work.
fn function(dice: &mut Dice, name: &str, first_callee: usize) -> String {
    let mut text = format!(".section .text.{name},\"ax\"\n.globl {name}\n.type {name},@function\n{name}:\n");
    for _ in 0..dice.below(2) + usize::from(first_callee == 0) {
        let callee = match dice.below(30) {
            0 => "cos".to_owned(),
            1 => "nowhere".to_owned(),
            2..5 => format!("f{}", dice.below(FUNCTIONS)),
            _ if first_callee < FUNCTIONS => format!("f{}", first_callee + dice.below(FUNCTIONS - first_callee)),
            _ => "puts".to_owned(),
        };
        text += &format!("call {callee}@PLT\n");
    }
    text + "ret\n"
}

/// Makes main.o, and each library as an archive, as a shared library or as both.
fn project(dice: &mut Dice) -> Scratch {
    let (scratch, mut script) = (Scratch::new(), String::new());
    let mut assemble = |name: &str, text: String| {
        scratch.write(&format!("{name}.s"), text + ".section .note.GNU-stack,\"\"\n");
        script += &format!("as {name}.s -o {name}.o\n");
    };
    let weak = format!(".text\n.weak f{0}\ncall f{0}@PLT\n", dice.below(FUNCTIONS));
    let weak = if dice.one_in(3) { weak } else { String::new() };
    assemble("main", function(dice, "main", 0) + &function(dice, "unused", 0) + &weak);
    let mut members = vec![Vec::new(); LIBRARIES];
    for number in 0..FUNCTIONS {
        let mut text = function(dice, &format!("f{number}"), number + 1);
        let twin = dice.below(FUNCTIONS);
        if dice.one_in(12) && twin != number {
            text += &function(dice, &format!("f{twin}"), twin + 1);
        }
        assemble(&format!("m{number}"), text);
        members[number * LIBRARIES / FUNCTIONS].push(format!("m{number}.o"));
    }
    for library in (0..LIBRARIES).rev() {
        let (objects, kind) = (members[library].join(" "), dice.below(4));
        if kind != 0 {
            script += &format!("ar rcs libl{library}.a {objects}\n");
        }
        if kind < 2 {
            // It names some of the later shared libraries, and may use others without naming them.
            let later = (library + 1..LIBRARIES).filter(|_| !dice.one_in(3)).map(|other| format!("libl{other}.so"));
            let later = Vec::from_iter(later).join(" ");
            let options = format!("-shared -z muldefs -soname libl{library}.so -o libl{library}.so");
            script += &format!("ld {options} {objects} $(ls -d /dev/null {later} 2>/dev/null | grep lib)\n");
        }
    }
    scratch.shell(&script);
    scratch
}

fn command(dice: &mut Dice) -> String {
    let mut inputs: Vec<String> =
        (0..LIBRARIES).filter(|_| !dice.one_in(12)).map(|number| format!("-ll{number}")).collect();
    inputs.extend(dice.one_in(2).then(|| "-lm".to_owned()));
    inputs.extend(dice.one_in(25).then(|| "-labsent".to_owned()));
    inputs.extend(dice.one_in(4).then(|| format!("-ll{}", dice.below(LIBRARIES))));
    inputs.insert(0, "main.o".to_owned());
    for _ in 0..dice.below(3) {
        let (one, other) = (dice.below(inputs.len()), dice.below(inputs.len()));
        inputs.swap(one, other);
    }
    let pairs =
        [("--start-group", "--end-group"), ("--whole-archive", "--no-whole-archive"), ("-Bstatic", "-Bdynamic")];
    for ((open, close), rarity) in pairs.into_iter().zip([3, 8, 10]) {
        let start = dice.below(inputs.len());
        let end = if rarity == 3 { start + 1 + dice.below(inputs.len() - start) } else { start + 1 };
        if dice.one_in(rarity) && inputs[start] != "-lm" {
            inputs.insert(end, format!("-Wl,{close}"));
            inputs.insert(start, format!("-Wl,{open}"));
        }
    }
    inputs.insert(0, if dice.one_in(2) { "-Wl,--as-needed" } else { "-Wl,--no-as-needed" }.to_owned());
    let output = ["", "", "", "-no-pie", "-shared", "-shared -Wl,-z,defs", "-static"][dice.below(7)];
    inputs.retain(|word| output != "-static" || !word.starts_with("-Wl,-B"));
    let options = [("-Wl,--gc-sections", 4), ("-Wl,-rpath-link,.", 2), ("-Wl,--allow-shlib-undefined", 10)];
    let options = options.into_iter().filter(|(_, rarity)| dice.one_in(*rarity)).map(|(option, _)| option);
    format!("{output} {} -L. {} -o out", Vec::from_iter(options).join(" "), inputs.join(" "))
}

fn links(scratch: &Scratch, command: &str) -> Output {
    scratch.run(Command::new("sh").args(["-c", command]).env_remove("LD_LIBRARY_PATH"))
}

fn agrees_with(linker: &str) {
    let number = |name: &str, default: u64| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let first = number("ABISMITH_TEST_LINK_SEED", 0);
    let (mut disagreements, mut successes, mut codes) = (Vec::new(), 0, BTreeSet::new());
    for seed in first..first + 20 {
        let mut dice = Dice(seed);
        let scratch = project(&mut dice);
        for _ in 0..LINKS_PER_PROJECT {
            let command = format!("gcc {linker} {}", command(&mut dice));
            let (findings, real) = (scratch.findings(&format!("-- {command}")), links(&scratch, &command));
            let errors: Vec<_> = findings.iter().filter(|finding| finding["severity"] == "error").collect();
            if errors.is_empty() != real.status.success() {
                disagreements.push(format!(
                    "seed {seed}: {command}\n{}{:#}",
                    said(&real),
                    Value::from(findings.clone())
                ));
            }
            successes += usize::from(real.status.success());
            codes.extend(errors.iter().map(|finding| finding["code"].as_str().unwrap().to_owned()));
            if !errors.is_empty() && errors.iter().all(|finding| finding["code"] == "link-order") {
                let order = errors[0]["help"][0].as_str().unwrap().split('`').nth(1).unwrap();
                let (options, _) = command.split_once("-L.").unwrap();
                let again = format!("{options} -L. {order} -o out");
                let findings = scratch.findings(&format!("-- {again}"));
                assert!(
                    findings.iter().all(|finding| finding["code"] != "link-order"),
                    "seed {seed}: {command}\n{order}"
                );
                let is_sound = findings.iter().all(|finding| finding["severity"] != "error");
                assert_eq!(links(&scratch, &again).status.success(), is_sound, "seed {seed}: {again}");
            }
        }
    }
    assert!(disagreements.is_empty(), "{} disagree:\n{}", disagreements.len(), disagreements.join("\n"));
    assert!(
        (40..160).contains(&successes) && codes.len() >= 3,
        "{successes} links succeed, and the others give {codes:?}"
    );
}

#[test]
fn gnu_ld_agrees_on_200_links() {
    agrees_with("-fuse-ld=bfd");
}

#[test]
#[ignore = "it repeats the links of GNU ld; run tests/run --all"]
fn lld_agrees_on_200_links() {
    agrees_with("-fuse-ld=lld -B/usr/lib/llvm-19/bin");
}
