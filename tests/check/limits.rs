//! Small files that stand for endless work: bombs, loops, and tables that share their entries.

use super::*;

const SOURCES: &str = "echo 'int one(void); int main(void) { return one(); }' >main.c; gcc -c main.c
    echo 'int one(void) { return 0; }' >one.c; gcc -c one.c\n";

impl Scratch {
    fn ends(&self, arguments: &str, status: i32, words: &str) {
        let output = self.bounded(arguments).unwrap_or_else(|fault| panic!("{fault}"));
        let text = said(&output);
        assert!(output.status.code() == Some(status) && text.contains(words), "{arguments}: {text:.2000}");
    }

    fn refuses(&self, file: &str, reason: &str) {
        for command in ["inspect --symbols", "check", "diff main.o"] {
            self.ends(&format!("{command} {file}"), 2, reason);
        }
    }
}

fn word(data: &[u8], at: usize) -> usize {
    u32::from_le_bytes(data[at..at + 4].try_into().expect("four bytes")) as usize
}

fn set_word(data: &mut [u8], at: usize, value: usize) {
    data[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

/// A zstd frame of so many MiB of zeros, which does not state its size.
fn zeros(mebibytes: usize) -> Vec<u8> {
    [&b"\x28\xb5\x2f\xfd\x00\x58"[..], &b"\x02\x00\x10\x00".repeat(mebibytes * 8), b"\x01\x00\x00"].concat()
}

/// A `.tar.zst` whose one entry starts with `start` and goes on with zeros.
fn tarball(name: &str, start: &[u8], mebibytes: usize) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name).expect("a short name");
    header.set_size((mebibytes as u64) << 20);
    header.set_cksum();
    let front = zstd::encode_all(&[header.as_bytes(), start].concat()[..], 1).expect("it is in memory");
    [front, zeros(mebibytes + 1)].concat()
}

#[test]
fn an_archive_that_unpacks_to_too_much_is_refused() {
    let scratch = Scratch::with(SOURCES);
    scratch.write("bomb.tar.zst", tarball("lib/libone.so", b"", 100 << 10));
    for command in ["inspect", "audit -p x86_64-linux-gnu", "diff main.o"] {
        scratch.ends(&format!("{command} bomb.tar.zst"), 2, "more than 1 GiB and 200 times its size");
    }
}

#[test]
fn a_large_file_in_a_package_is_not_held_in_memory() {
    let scratch = Scratch::with(SOURCES);
    scratch.write("data.tar.zst", tarball("data", b"", 1000));
    scratch.ends("inspect data.tar.zst", 0, "no binaries found");
    scratch.write("padded.tar.zst", tarball("main.o", &scratch.read("main.o"), 600));
    scratch.ends("inspect --symbols padded.tar.zst", 0, "export code main");
}

#[test]
fn device_images_share_one_limit() {
    let scratch = Scratch::with("mkdir -p prefix/lib");
    let image = zeros(100);
    let header = [1 | 64 << 32, image.len() as u64, image.len() as u64, 80 << 32, 0, 0x8011, 0, 0];
    let entries = [header.map(u64::to_le_bytes).concat(), image].concat().repeat(50);
    let fatbin = [&b"\x50\xed\x55\xba\x01\x00\x10\x00"[..], &(entries.len() as u64).to_le_bytes(), &entries].concat();
    scratch.write("prefix/lib/many.fatbin", fatbin);
    let reason = "limit of 128 MiB plus 200 times its size";
    scratch.ends("inspect --devices prefix", 2, reason);
    scratch.ends("check --backend cuda prefix/lib/many.fatbin", 2, reason);
}

const OVERLAP: &str = "limit of 32 MiB plus 64 times its size";

#[test]
fn symbols_that_share_one_huge_name_are_refused() {
    let scratch = Scratch::with(&format!(
        "{SOURCES} (printf '%0300000d' 0 | tr 0 a; echo :; seq -f 's%.0f:' 20000) >many.s
        for format in linux windows darwin; do llvm-mc-19 -triple x86_64-$format -filetype obj many.s -o $format.o; done"
    ));
    // Each entry's size, and where in it the name's offset is.
    for (file, size, field) in [("linux.o", 24, 0), ("windows.o", 18, 4), ("darwin.o", 16, 0)] {
        let mut data = scratch.read(file);
        let name = memchr::memmem::find(&data, b"aaaaaaaa").unwrap();
        let (table, strings) = match file {
            "linux.o" => {
                let section = |index: usize| word(&data, word(&data, 40) + index * 64 + 24);
                (section(3), section(1))
            }
            "windows.o" => (word(&data, 8), word(&data, 8) + word(&data, 12) * size),
            _ => {
                let command = memchr::memmem::find(&data, b"\x02\0\0\0\x18\0\0\0").unwrap();
                (word(&data, command + 8), word(&data, command + 16))
            }
        };
        for entry in (100..20_000).map(|index| table + index * size) {
            set_word(&mut data, entry, 0);
            set_word(&mut data, entry + field, name - strings);
        }
        scratch.write(file, data);
        scratch.refuses(file, OVERLAP);
    }
}

#[test]
fn libraries_that_share_one_table_of_imports_are_refused() {
    let scratch = Scratch::with(&format!(
        r#"{SOURCES} cat >many.s <<END
        .section .idata\$2, "dr"
        .rept 10000
            .rva table; .long 0, 0; .rva name, table
        .endr
        .section .idata\$3, "dr"
        .zero 20
        table: .fill 10000, 4, 0x80000001
        .long 0
        name: .asciz "one.dll"
END
        llvm-mc-19 -triple i686-windows -filetype obj many.s -o many.o; i686-w64-mingw32-ld -shared -e 0 many.o -o many.dll"#
    ));
    scratch.refuses("many.dll", OVERLAP);
}

#[test]
fn an_export_trie_with_a_loop_or_endless_names_is_refused() {
    let scratch = Scratch::with(SOURCES);
    let library = |trie: &[u8]| {
        let header = [0xfeed_facf, 0x0100_0007, 3, 6, 1, 16, 0, 0, 0x8000_0033, 16, 48, trie.len() as u32];
        [&header.map(u32::to_le_bytes).concat(), trie].concat()
    };
    scratch.write("loop.dylib", library(b"\0\x01a\0\0"));
    scratch.refuses("loop.dylib", "loop");
    // Each node is an export, and has one child with a longer name.
    let node = |index: usize| {
        let next = (index + 1) * 28;
        [&b"\x02\0\0\x01"[..], &[b'a'; 20], &[0, next as u8 | 0x80, (next >> 7) as u8 | 0x80, (next >> 14) as u8]]
            .concat()
    };
    scratch.write("chain.dylib", library(&(0..20_000).flat_map(node).chain([0, 0]).collect::<Vec<_>>()));
    scratch.refuses("chain.dylib", OVERLAP);
}

#[test]
fn a_text_stub_with_endless_targets_is_refused() {
    let scratch = Scratch::with(SOURCES);
    let many = "a, ".repeat(20_000);
    let start = format!("--- !tapi-tbd\ntargets: [ {many} ]\ninstall-name: one\nexports:\n");
    scratch.write("product.tbd", format!("{start}  - symbols: [ {many} ]\n"));
    let lists: String = (0..20_000).map(|index| format!("    symbols{index}: [ a ]\n")).collect();
    scratch.write("lists.tbd", format!("{start}  - targets: [ {many} ]\n{lists}"));
    for file in ["product.tbd", "lists.tbd"] {
        scratch.refuses(file, "limit of 64 targets");
    }
    // Each use of an anchor would copy the whole list.
    let exports = format!("  - symbols: &all [ {many} ]\n{}", "  - symbols: *all\n".repeat(20_000));
    scratch.write("anchors.tbd", format!("--- !tapi-tbd\ntargets: [ a ]\ninstall-name: one\nexports:\n{exports}"));
    scratch.refuses("anchors.tbd", "this text stub is not valid");
}

#[test]
fn a_thin_archive_has_each_file_once() {
    let scratch = Scratch::with(&format!("{SOURCES} ar qT thin.a one.o ./one.o one.o"));
    assert_eq!(said(&scratch.abismith("inspect --exports thin.a")).lines().count(), 1);
}

#[test]
fn linker_scripts_may_not_nest_or_multiply_without_end() {
    let scratch = Scratch::with(&format!(
        r#"{SOURCES} mkdir a b; for n in $(seq 200); do
            echo "INPUT(deep$((n - 1)))" >deep$n
            echo "INPUT(twice$((n - 1)) twice$((n - 1)))" >twice$n
            echo "INPUT(a/../paths$((n - 1)) b/../paths$((n - 1)))" >paths$n
        done; cp one.o deep0; cp one.o twice0; echo 'INPUT()' >paths0"#
    ));
    for script in ["deep30", "twice8"] {
        scratch.ends(&format!("check main.o --against {script}"), 0, "no problems found");
    }
    scratch.ends("check main.o --against deep200", 2, "limit of 32");
    for script in ["twice30", "paths30"] {
        scratch.ends(&format!("check main.o --against {script}"), 2, "limit of 20000 files");
    }
}

#[test]
fn libraries_and_configuration_files_may_refer_to_each_other() {
    let scratch = Scratch::with(&format!(
        r#"{SOURCES} mkdir -p root/etc root/opt; gcc -shared one.o -o libping.so
        library() {{ gcc -shared -nostdlib -xc /dev/null -Wl,--no-as-needed -L. -l$2 -o new; mv new lib$1.so; }}
        gcc -nostdlib -e main main.o -L. -lping -o app; library pong ping; library ping pong; cp lib*.so root/opt
        echo 'include /etc/*.conf' | tee root/etc/ld.so.conf >root/etc/other.conf; echo /opt >>root/etc/other.conf
        stub() {{ printf -- '--- !tapi-tbd\ntargets: [ arm64-macos ]\ninstall-name: lib%s.dylib\n' $1
            printf 'reexported-libraries:\n  - libraries: [ lib%s.dylib ]\n' $2; }}
        stub ping pong >libping.tbd; stub pong ping >libpong.tbd; clang-19 --target=arm64-apple-macos13 -c main.c -o mac.o"#
    ));
    for arguments in [
        "app -L .",
        "app --sysroot root",
        "main.o --against libping.so -L .",
        "mac.o --against libping.tbd libpong.tbd",
    ] {
        scratch.ends(&format!("check {arguments}"), 1, "error[missing-symbol]");
    }
}

#[test]
fn names_that_are_nested_or_long_past_the_limits_are_shown_raw() {
    let scratch = Scratch::with(SOURCES);
    // The deepest that are still parsed need the most stack.
    let nested = [20, 60, 120, 15_000].map(|depth| {
        let [pointers, templates, ends, microsofts] = ["P", "1aI", "E", "PEA"].map(|part| part.repeat(depth));
        format!("_Z1f{pointers}i\n_Z1f{templates}i{ends}\n?f@@YAX{microsofts}H@Z\n")
    });
    scratch.write("names", nested.concat());
    scratch.shell(
        r#"sed 's/.*/.quad "&"/' names >wants.s; sed 's/i/l/; s/H/J/; s/.*/.globl "&"; "&": ret/' names >offers.s
        for name in wants offers; do llvm-mc-19 -triple x86_64-windows -filetype obj $name.s -o $name.o; done"#,
    );
    scratch.ends("inspect --symbols wants.o", 0, &format!("f(int{})", "*".repeat(60)));
    scratch.ends("inspect --symbols wants.o", 0, &format!("_Z1f{}i", "P".repeat(15_000)));
    scratch.ends("check wants.o --against offers.o", 1, "signature-mismatch");
    scratch.ends("diff wants.o offers.o", 0, "added");

    // Wider than a column can be.
    let long = "a".repeat(70_000);
    scratch.write("link.log", format!("{long}.o:(.text+0x1): undefined reference to `one'"));
    scratch.ends("explain --log link.log", 1, &long);
    scratch.shell(&format!("llvm-objcopy-19 --add-section __CLANG_OFFLOAD_BUNDLE__sycl-{long}=one.c one.o fat.o"));
    scratch.ends("inspect --devices fat.o", 0, &long);
}

#[test]
fn each_of_thousands_of_instances_and_overloads_finds_its_own_counterpart() {
    let scratch = Scratch::with(
        r#"echo '#include <string>
            template <int> struct box { void put(const std::string &); };
            template <int N> void box<N>::put(const std::string &) {}' > library.cpp
        sed '$d' library.cpp > caller.cpp
        for n in $(seq 2000); do
            echo "template struct box<$n>; struct t$n; void put(t$n *, const std::string &) {}" >> library.cpp
            echo "struct t$n; void put(t$n *, const std::string &); void f$n(box<$n> *b, std::string &s) { b->put(s); put((t$n *)0, s); }"
        done >> caller.cpp
        g++ -shared -fPIC library.cpp -o new.so; g++ -D_GLIBCXX_USE_CXX11_ABI=0 -shared -fPIC library.cpp -o old.so
        g++ -D_GLIBCXX_USE_CXX11_ABI=0 -c caller.cpp"#,
    );
    let report = |arguments: &str| -> Value {
        serde_json::from_slice(&scratch.bounded(&format!("{arguments} --format json")).unwrap().stdout).unwrap()
    };
    let assert_paired = |pairs: Vec<&Value>, old: &str, new: &str, count: usize| {
        let stem = |name: &Value| name.as_str().unwrap().split_once("RK").unwrap().0.to_owned();
        assert_eq!(pairs.len(), count);
        pairs.iter().for_each(|pair| assert_eq!(stem(&pair[old]), stem(&pair[new])));
    };
    let findings = &report("check caller.o --against new.so")["findings"];
    assert_eq!(Vec::from_iter(findings.as_array().unwrap().iter().map(heading)), ["error: cxx11-string-abi"]);
    assert_paired(findings[0]["symbols"].as_array().unwrap().iter().collect(), "wanted", "offered", 4000);
    let changes = &report("diff old.so new.so")["changes"];
    let changed = changes.as_array().unwrap().iter().filter(|change| change["kind"] == "export-changed");
    assert_paired(changed.collect(), "old", "new", 2000);
}

#[test]
fn a_numbered_class_is_no_version_of_its_neighbour() {
    let scratch = Scratch::with(
        "echo 'namespace codec { struct Iso180005 { static void read(); }; void Iso180005::read() {} }' | g++ -c -xc++ - -o one.o
        echo 'namespace codec { struct Iso180006 { static void read(); }; } int main() { codec::Iso180006::read(); }' | g++ -c -xc++ - -o main.o",
    );
    assert_eq!(scratch.verdict("main.o one.o"), ["error: missing-symbol"]);
}
