//! Where debug information is found, in which forms it is read, and what is said where there is none.

use super::*;

/// `-DNEW` moves a bit-field and a member. Each form must show that, and must show nothing between equal builds.
const SOURCES: &str = r#"mkdir old new debug
    echo 'struct point { unsigned on : 1, mode : 2 + NEW; char name[4 + NEW * 4]; int y; }; int get(struct point *);' > api.h
    printf '#include "api.h"\nint get(struct point *p) { return p->y; }\n' > a.c
    printf '#include "api.h"\nint other(struct point *p) { return p->on; }\n' > b.c
    printf '#include "api.h"\nint main(void) { struct point p = {0}; return get(&p); }\n' > main.c
    split() { ${3:-}objcopy --only-keep-debug $1 $2; ${3:-}objcopy --strip-debug --add-gnu-debuglink=$2 $1; }
    by_id() { id=$(readelf -n $1 | sed -n 's/.*Build ID: \(..\)/\1\//p'); mkdir -p debug/.build-id/${id%/*}
        objcopy --only-keep-debug $1 debug/.build-id/$id.debug; strip $1; }
    shared() { gcc -g -shared -fPIC -DNEW=$new a.c b.c -o $to/lib "$@"; }
    apple() { clang-19 -g --target=arm64-apple-macos13 -DNEW=$new -c a.c -o $to/a.o; }
    dylib() { apple; ld64.lld-19 -arch arm64 -platform_version macos 13 13 -dylib -install_name lib $to/a.o -o $to/lib; }
    msvc() { clang-cl-19 --target=$1-pc-windows-msvc /Z7 /c /GS- /Zl -DNEW=$new /Fo$to/a.obj a.c; }
    dll() { msvc $1; lld-link-19 /dll /debug /noentry /export:get /pdbaltpath:C:/build/lib.pdb /pdb:$to/lib.pdb /out:$to/lib $to/a.obj; }
    "#;

fn releases(command: &str) -> Scratch {
    Scratch::with(&format!(
        "{SOURCES}\nfor to in old new; do new=$([ $to = new ] && echo 1 || echo 0); {command}; done"
    ))
}

fn diff(scratch: &Scratch, arguments: &str) -> Value {
    let output = scratch.abismith(&format!("diff {arguments} --format json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
    assert_eq!(output.status.code(), Some((report["breaking"] == true).into()));
    report
}

#[test]
fn every_form_of_debug_information_is_read() {
    let object_for = |triple: &str| format!("clang-19 -g --target={triple} -DNEW=$new -c a.c -o $to/lib");
    let objects = "i686-linux-gnu armv7-linux-gnueabihf aarch64-linux-gnu riscv64-linux-gnu loongarch64-linux-gnu
        s390x-linux-gnu powerpc64le-linux-gnu mipsel-linux-gnu i686-w64-mingw32 x86_64-apple-macos13";
    let others = [
        "shared -gdwarf-2 -gstrict-dwarf",
        "shared -gdwarf-3",
        "shared -gdwarf-4 -fdebug-types-section",
        "shared -gdwarf-5 -gdwarf64 -fdebug-types-section",
        "shared -O2 -flto",
        "shared -gz=zlib",
        "shared -gz=zlib-gnu",
        "shared; objcopy --compress-debug-sections=zstd $to/lib",
        "shared; split $to/lib $to/lib.debug",
        "shared -Wl,--build-id=none; mkdir $to/.debug; split $to/lib $to/.debug/lib.debug",
        "shared; mkdir -p debug/$to; split $to/lib debug/$to/lib.debug",
        "shared; by_id $to/lib",
        "shared; cp $to/lib $to/twin; dwz -m $to/common -M common $to/lib $to/twin",
        "shared; cp $to/lib $to/twin; dwz -5 -m $to/common -M common $to/lib $to/twin",
        "shared; mkdir -p debug/.dwz; cp $to/lib $to/twin; dwz -m debug/.dwz/$to -M /usr/lib/debug/.dwz/$to $to/lib $to/twin; by_id $to/lib",
        "gcc -g -gz -DNEW=$new -c a.c b.c; ar rcs $to/lib b.o a.o",
        "gcc -g -fdebug-types-section -DNEW=$new -c a.c -o $to/lib",
        "clang-19 -gdwarf-2 --target=powerpc-linux-gnu -DNEW=$new -c a.c -o $to/lib",
        "x86_64-w64-mingw32-gcc-posix -g -DNEW=$new -c a.c -o $to/lib",
        "x86_64-w64-mingw32-gcc-posix -g -shared -DNEW=$new a.c -o $to/a.dll; mv $to/a.dll $to/lib; split $to/lib $to/lib.debug x86_64-w64-mingw32-",
        "dylib; dsymutil-19 $to/lib",
        "dylib; dsymutil-19 $to/lib -o debug/$to/lib.dSYM",
        "msvc x86_64; mv $to/a.obj $to/lib",
        "msvc i686; llvm-lib-19 /out:$to/lib $to/a.obj",
        "dll i686",
        "clang-19 --target=x86_64-w64-mingw32 -g -gcodeview -DNEW=$new -c a.c
            x86_64-w64-mingw32-gcc-posix -g -DNEW=0 -c main.c
            lld-link-19 /lldmingw /dll /debug:full,dwarf /noentry /force:unresolved /export:get /out:$to/lib /pdb:$to/lib.pdb a.o main.o",
        "dll aarch64; mkdir debug/$to; mv $to/lib.pdb debug/$to",
    ];
    let forms: Vec<_> = objects.split_whitespace().map(object_for).chain(others.map(str::to_owned)).collect();
    let wrong = in_parallel(&forms, |form| {
        let scratch = releases(form);
        let [same, changed] = ["old", "new"].map(|new| diff(&scratch, &format!("old/lib {new}/lib --debug-dir debug")));
        let is_right = (&same["evidence"], &same["changes"]) == (&"types".into(), &Value::Array(Vec::new()))
            && changed["changes"].as_array().is_some_and(|all| all.len() == 1 && all[0]["name"] == "point")
            && changed["changes"][0]["detail"] == "the width of mode was 2, and is 3";
        (!is_right).then(|| format!("{form}: {same} {changed}"))
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn versions_of_dwarf_agree_on_bit_fields() {
    for triple in ["x86_64-linux-gnu", "s390x-linux-gnu"] {
        let scratch =
            releases(&format!("clang-19 -gdwarf-$((2 + 3 * new)) --target={triple} -DNEW=0 -c a.c -o $to/lib"));
        assert_eq!(said(&scratch.abismith("diff old/lib new/lib")), "no change in the ABI, by symbols and types\n");
    }
}

#[test]
fn without_types_of_its_own_build_a_file_is_compared_by_symbols_and_that_is_said() {
    for form in [
        "shared -g0",
        "shared -g1",
        "shared -gsplit-dwarf",
        "clang-19 -gline-tables-only -shared -fPIC -DNEW=$new a.c -o $to/lib",
        "shared; split $to/lib $to/lib.debug; [ $to = old ] || cp old/lib.debug new",
        "shared -Wl,--build-id=none; split $to/lib $to/lib.debug; [ $to = old ] || cp old/lib.debug new",
        "dylib; dsymutil-19 $to/lib; [ $to = old ] || cp -r old/lib.dSYM new",
        "dll x86_64; [ $to = old ] || cp old/lib.pdb new",
    ] {
        let scratch = releases(form);
        let report = diff(&scratch, "old/lib new/lib");
        assert_eq!((&report["evidence"], &report["breaking"]), (&"symbols".into(), &false.into()), "{form}");
        let text = said(&scratch.abismith("diff old/lib new/lib"));
        assert!(
            text.starts_with("no change in the symbols") && text.contains("no debug information for them: new/lib"),
            "{form}: {text}"
        );
    }
}

#[test]
fn check_finds_separate_debug_files_and_says_when_it_has_none() {
    let scratch = releases(
        "shared -Wl,-soname,lib; by_id $to/lib; [ $to = new ] || { gcc -g -DNEW=0 main.c old/lib -o app; by_id app; }",
    );
    assert!(
        said(&scratch.check("app --against new/lib")).contains("no debug information for them: app; compile with -g")
    );
    assert_eq!(scratch.verdict("app --against new/lib --debug-dir debug"), ["error: layout-mismatch"]);
    assert_eq!(scratch.verdict("app --against old/lib --debug-dir debug"), [""; 0]);
    insta::assert_snapshot!(said(&scratch.check("app --against new/lib --debug-dir debug")));
    assert_eq!(scratch.check("app --debug-dir absent").status.code(), Some(2));
    scratch.shell("mkdir -p package/usr/lib package/usr/bin; cp app package/usr/bin; cp new/lib package/usr/lib; mv debug package/usr/lib");
    assert_eq!(scratch.verdict("package"), ["error: layout-mismatch"]);
}

#[test]
fn headers_limit_a_diff_to_public_types() {
    let scratch = releases("shared; mkdir -p public private; cp api.h public; touch private/other.h");
    assert_eq!(diff(&scratch, "old/lib new/lib --headers public")["breaking"], true);
    assert_eq!(diff(&scratch, "old/lib new/lib --headers private")["breaking"], false);
    assert!(said(&scratch.abismith("diff old/lib new/lib --headers debug")).contains("debug has no headers"));
}

#[test]
fn a_library_that_moved_under_usr_is_paired() {
    let scratch = releases(
        "shared; folder=$([ $to = old ] && echo lib || echo usr/lib); mkdir -p $to/package/$folder; mv $to/lib $to/package/$folder/liba.so",
    );
    let report = diff(&scratch, "old/package new/package");
    assert_eq!(Vec::from_iter(report["changes"].as_array().unwrap().iter().map(|it| &it["kind"])), ["type-changed"]);
    assert_eq!(report["changes"][0]["symbols"].as_array().unwrap().len(), 2);
}

#[test]
fn an_accepted_change_is_listed_with_its_reason_and_does_not_fail() {
    let scratch = releases("shared");
    let run = |entries: &str| {
        scratch.write("accept.toml", entries);
        let output = scratch.abismith("diff old/lib new/lib --accept accept.toml");
        (output.status.code().unwrap(), said(&output))
    };
    let (status, text) = run("\u{feff}[[accept]]\r\nname = 'poi*'\r\nreason = 'Nobody uses it.'\r\n");
    assert!(status == 0 && text.contains("(accepted: Nobody uses it.)") && text.contains("accepted: 1 of 1"), "{text}");
    for (entries, expected, message) in [
        ("[[accept]]\nname = 'line'\nreason = 'a'", 1, "line is accepted, but has no breaking change"),
        ("[[accept]]\nname = 'point'\nfile = 'other/*'\nreason = 'a'", 1, "point is accepted, but"),
        ("[[accept]]\nname = 'point'\nreason = ' '", 2, "needs a reason"),
        ("[[accept]]\nname = 'point'", 2, "accept.toml"),
    ] {
        let (status, text) = run(entries);
        assert!(status == expected && text.contains(message), "{text}");
    }
}

#[test]
fn damaged_debug_information_is_not_inspected_and_causes_no_panic() {
    let forms = [
        (
            "shared -Wl,-soname,lib; gcc -g -DNEW=$new main.c $to/lib -o $to/app; objcopy --dump-section .debug_info=$to/part $to/lib",
            "objcopy --update-section .debug_info=new/part new/lib",
        ),
        (
            "dll x86_64; cp $to/lib.pdb $to/part; x86_64-w64-mingw32-gcc-posix -g -DNEW=0 -c main.c -o app.exe; mv app.exe $to/app",
            "cp new/part new/lib.pdb",
        ),
        (
            "msvc x86_64; mv $to/a.obj $to/lib; cp $to/lib $to/part; clang-cl-19 /Z7 /c /GS- /Zl -DNEW=0 /Fo$to/app.obj main.c; mv $to/app.obj $to/app",
            "cp new/part new/lib",
        ),
    ];
    let faults = in_parallel(&forms, |(form, put_back)| {
        let scratch = releases(form);
        let (sound, mut random, mut reports) = (scratch.read("new/part"), damaged::seeded("debug"), 0);
        for _ in 0..100 {
            scratch.write("new/part", damaged::damage(&sound, &mut random));
            scratch.shell(put_back);
            let runs =
                ["check new/app --against new/lib", "diff old/lib new/lib"].map(|command| scratch.bounded(command));
            match runs {
                [Ok(checked), Ok(_)] => {
                    reports +=
                        usize::from(said(&checked).contains("warning[not-inspected]: the debug information of new/lib"))
                }
                [Err(fault), _] | [_, Err(fault)] => {
                    return Some(format!("{fault}\nThe files are in {}", scratch.0.keep().display()));
                }
            }
        }
        (reports == 0).then(|| format!("no damage is reported after {form}"))
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_cycle_or_an_explosion_of_types_is_bounded() {
    let doubling: String =
        (1..40).map(|level| format!("struct s{level} {{ struct s{0} a, b; }};", level - 1)).collect();
    let scratch = Scratch::new();
    scratch.write("wide.c", format!("struct s0 {{ char a; }}; {doubling} void get(struct s39 *p) {{}}"));
    scratch.write("flat.c", "struct s39 { long all[1l << 36]; }; void get(struct s39 *p) {}");
    scratch.write("api.c", "typedef int number; number get(number n) { return n; }");
    // This makes the typedef refer to itself.
    scratch.shell(
        r"gcc -g -c wide.c flat.c; gcc -g -dA -S api.c
        own=$(sed -n 's/.*(DIE (\(0x[0-9a-f]*\)) DW_TAG_typedef).*/\1/p' api.s)
        sed -i '/DW_TAG_typedef)/,/DW_AT_type/s/0x[0-9a-f]*\(\s*# DW_AT_type\)/'$own'\1/' api.s; gcc -c api.s",
    );
    for arguments in ["wide.o wide.o", "wide.o flat.o"] {
        scratch.bounded(&format!("diff {arguments}")).unwrap();
    }
    assert!(said(&scratch.bounded("diff api.o api.o").unwrap()).contains("nest deeper than the limit"));
}
