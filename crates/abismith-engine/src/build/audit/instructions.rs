//! Checks that x86 instructions are within the platform's `march` level.

use std::collections::BTreeMap;

use abismith_abi::diagnose::{Code, Finding};
use abismith_platform::{Arch, System};
use iced_x86::{CpuidFeature as Feature, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic};

use super::Rules;
use super::package::AuditedFile;

/// The `march` tags, lowest first, each with the extensions that it adds. Those that compilers never emit by themselves
/// are omitted.
#[rustfmt::skip]
const LEVELS: [(&str, &[Feature]); 5] = [
    ("x86_64", &[]),
    ("prescott", &[Feature::SSE3]),
    ("avx", &[Feature::SSSE3, Feature::SSE4_1, Feature::SSE4_2, Feature::POPCNT, Feature::AVX, Feature::AES, Feature::PCLMULQDQ]),
    ("avx2", &[Feature::AVX2, Feature::FMA, Feature::BMI1, Feature::BMI2, Feature::F16C, Feature::LZCNT, Feature::MOVBE]),
    ("avx512", &[Feature::AVX512F, Feature::AVX512CD, Feature::AVX512BW, Feature::AVX512DQ, Feature::AVX512VL]),
];

/// The extensions of the oldest CPU that runs macOS, which compilers therefore use by default for macOS.
const EVERY_MAC: [Feature; 3] = [Feature::SSE3, Feature::SSSE3, Feature::SSE4_1];

const LARGEST_FUNCTION: u32 = 0x1_0000;

/// What `__builtin_cpu_supports` reads, without the underscores in front.
const CPU_TESTS: [&str; 2] = ["cpu_model", "cpu_indicator_init"];

pub(super) fn check(file: &AuditedFile<'_>, rules: &Rules) -> Option<Finding> {
    let (arch, platform) = (rules.platform.arch(), &rules.platform);
    let ours = match (arch, platform.tag("march")) {
        (Arch::X86_64 | Arch::I686, None | Some("pentium4")) => 0,
        (Arch::X86_64 | Arch::I686, Some(march)) => LEVELS.iter().position(|(name, _)| *name == march)?,
        _ => return None,
    };
    let (mut scan, target) = (Scan::default(), rules.target());
    let fitting = file.binaries().filter(|binary| binary.target.mixes_with(&target));
    fitting.flat_map(|binary| &binary.code).for_each(|code| scan.read(code, arch.bits()));
    // Such code chooses its instructions at run time.
    if scan.has_cpuid
        || file
            .binaries()
            .flat_map(|binary| &binary.symbols)
            .any(|symbol| CPU_TESTS.contains(&symbol.name.trim_start_matches('_')))
    {
        return None;
    }
    let is_baseline = |feature| platform.system() == System::MacOs && EVERY_MAC.contains(&feature);
    scan.found.retain(|(level, feature), _| *level > ours && !is_baseline(*feature));

    let (&(highest, _), _) = scan.found.last_key_value()?;
    // x86_64 has no tag between its baseline and AVX.
    let needed = LEVELS[if arch == Arch::X86_64 { highest.max(2) } else { highest }].0;
    let features: Vec<String> = scan.found.keys().rev().map(|(_, feature)| format!("{feature:?}")).collect();
    let message = format!("{} has {} instructions, which {platform} may lack", file.path, features.join(", "));
    let examples = scan.found.iter().rev().map(|((_, feature), (count, example))| {
        format!("{count} of {feature:?}, such as {}", format!("{example:?}").to_lowercase())
    });
    let finding = Finding::build_error(Code::InstructionSet, &file.path, message)
        .note(examples.collect::<Vec<_>>().join("; "))
        .note("it never tests the CPU first")
        .help(format!("remove -march and similar flags from the build, or build for a triple with march+{needed}"));
    Some(finding.warning())
}

#[derive(Default)]
struct Scan {
    /// For each level and extension, how many instructions need it, and the first of them as an example.
    found: BTreeMap<(usize, Feature), (usize, Mnemonic)>,
    has_cpuid: bool,
}

impl Scan {
    /// Data tables are mixed in with code, and can decode as any instruction. So a stretch between two jumps counts
    /// only if it has no invalid or privileged instruction.
    fn read(&mut self, code: &[u8], bits: u32) {
        let mut decoder = Decoder::new(bits, code, DecoderOptions::NONE);
        let (mut instruction, mut stretch, mut is_code) = (Instruction::default(), Vec::new(), true);
        let mut table = None;
        while decoder.can_decode() {
            // In 32-bit code, a table of jumps may follow the function that uses it. Its entries point near it.
            let word = code[decoder.position()..].first_chunk().copied().map(u32::from_le_bytes);
            if table.zip(word).is_some_and(|(table, word)| word.abs_diff(table) < LARGEST_FUNCTION)
                && decoder.set_position(decoder.position() + 4).is_ok()
            {
                continue;
            }
            decoder.decode_out(&mut instruction);
            if bits == 32 && instruction.is_jmp_near_indirect() && instruction.memory_index_scale() == 4 {
                // In an object, the address is not filled in yet.
                table = Some(instruction.memory_displacement32()).filter(|address| *address > LARGEST_FUNCTION);
            }
            let mnemonic = instruction.mnemonic();
            is_code &= !instruction.is_invalid() && !instruction.is_privileged();
            self.has_cpuid |= mnemonic == Mnemonic::Cpuid;
            // Compilers emit tzcnt for any CPU, as an older CPU executes it as bsf.
            for feature in instruction.cpuid_features().iter().filter(|_| mnemonic != Mnemonic::Tzcnt) {
                let level = LEVELS.iter().position(|(_, features)| features.contains(feature));
                stretch.extend(level.map(|level| (level, *feature, mnemonic)));
            }
            let flow = instruction.flow_control();
            if matches!(flow, FlowControl::Return | FlowControl::UnconditionalBranch | FlowControl::IndirectBranch) {
                for (level, feature, mnemonic) in stretch.drain(..).filter(|_| is_code) {
                    self.found.entry((level, feature)).or_insert((0, mnemonic)).0 += 1;
                }
                is_code = true;
            }
        }
    }
}
