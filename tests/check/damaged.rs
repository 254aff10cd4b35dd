//! Damaged files of every format, through every command that reads binaries.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::RngExt as _;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const DAMAGED_FILES: usize = 1000;

pub(super) fn seeded(name: &str) -> TestRng {
    let mut seed = [0; 32];
    seed[..name.len()].copy_from_slice(name.as_bytes());
    TestRng::from_seed(RngAlgorithm::ChaCha, &seed)
}

pub(super) fn damage(sound: &[u8], random: &mut TestRng) -> Vec<u8> {
    // Zeros are mostly padding.
    let filled: Vec<usize> = (0..sound.len()).filter(|&at| sound[at] != 0).collect();
    let mut data = sound.to_vec();
    while data == sound {
        match random.random_range(0..5) {
            0 => data.truncate(random.random_range(1..sound.len())),
            1 | 2 => {
                for _ in 0..random.random_range(1..=8) {
                    data[filled[random.random_range(0..filled.len())]] ^= 1 << random.random_range(0..8);
                }
            }
            // Headers are at the front, and tables at the back.
            _ => {
                let (width, depth) = (2 << random.random_range(0..3), random.random_range(0..filled.len().min(300)));
                let at = filled[if random.random() { depth } else { filled.len() - 1 - depth }] / width * width;
                let (rest, top) = [(0, 0), (0xff, 0xff), (0xff, 0x7f), (0, 0x80)][random.random_range(0..4)];
                let extreme = std::iter::repeat_n(rest, width - 1).chain([top]);
                data[at..].iter_mut().zip(extreme).for_each(|(byte, value)| *byte = value);
            }
        }
    }
    data
}

fn reported(output: &Output, key: &str) -> Vec<Value> {
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(output)));
    report[key].as_array().expect("a list").clone()
}

/// Gives how many of the damaged copies are refused.
fn damage_and_read(scratch: &Scratch, sample: &str, copies: usize) -> Result<usize, String> {
    let (name, is_device) = (sample.rsplit('/').next().unwrap_or_default(), sample.starts_with("device"));
    let inspected = scratch.bounded(&format!("inspect --devices --format json {sample}"))?;
    let files = reported(&inspected, "files");
    let mut triples = files[0]["triple"].as_str().unwrap_or_default().split(' ');
    let triple = triples.find(|it| it.parse::<abismith::platform::Platform>().is_ok()).unwrap_or("x86_64-linux-gnu");

    let (sound, mut random) = (scratch.read(sample), seeded(name));
    let files: Vec<String> = (0..copies).map(|copy| format!("{name}/lib/{copy}-{name}")).collect();
    // Scripts and thin archives name these.
    scratch.shell(&format!("mkdir -p {name}/lib; cp host/elf.o host/libone.so host/libgnu.a {name}/lib"));
    files.iter().for_each(|file| scratch.write(file, damage(&sound, &mut random)));

    let inspected = scratch.bounded(&format!("inspect --symbols --devices --format json {}", files.join(" ")))?;
    let refused = reported(&inspected, "unreadable");
    assert_eq!(reported(&inspected, "files").len() + refused.len(), copies, "{name}");
    scratch.bounded(&format!("inspect {name}"))?;
    let audited = scratch.bounded(&format!("audit {name} -p {triple}"))?;
    assert!(audited.status.code() != Some(2) || said(&audited).contains(name), "{}", said(&audited));
    for file in &files {
        // These commands share their reader with `inspect`, so a few that it refuses are enough.
        if refused.iter().skip(3).any(|it| it["path"] == **file) {
            continue;
        }
        let backend = if is_device { "--backend level-zero" } else { "" };
        scratch.bounded(&format!("check {file} --against {sample} {backend}"))?;
        scratch.bounded(&format!("diff {sample} {file}"))?;
        if sound.starts_with(b"MZ") {
            scratch.bounded(&format!("implib {file} --out {name}"))?;
        }
    }
    Ok(refused.len())
}

#[test]
fn a_thousand_damaged_binaries_cause_no_panic_hang_or_great_use_of_memory() {
    let scratch =
        Scratch::with(concat!("'", env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/make-samples'; ls */* >list"));
    let list = String::from_utf8(scratch.read("list")).unwrap();
    let samples: Vec<&str> = list.lines().collect();
    let (copies, refused) = (DAMAGED_FILES.div_ceil(samples.len()), AtomicUsize::new(0));
    let faults = in_parallel(&samples, |sample| match damage_and_read(&scratch, sample, copies) {
        Ok(0) => Some(format!("no damage to {sample} is noticed")),
        outcome => outcome.map(|count| refused.fetch_add(count, Relaxed)).err(),
    });
    assert!(faults.is_empty(), "{}\nThe files are in {}", faults.join("\n"), scratch.0.keep().display());
    assert!(refused.into_inner() < DAMAGED_FILES * 2 / 3, "too few files get past the readers");
}
