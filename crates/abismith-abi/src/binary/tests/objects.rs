//! Objects and archives of every format.

use super::*;

#[test]
fn objects_agree_with_llvm_nm() {
    for (compiler, format, cpu) in [
        ("clang-19 --target=x86_64-linux-gnu", BinaryFormat::Elf, "x86_64"),
        ("clang-19 --target=i686-linux-gnu -fno-pic", BinaryFormat::Elf, "i686"),
        ("clang-19 --target=armv7-linux-gnueabihf", BinaryFormat::Elf, "armv7l hard-float"),
        ("clang-19 --target=armv6-linux-gnueabi", BinaryFormat::Elf, "armv6l soft-float"),
        ("clang-19 --target=powerpc64-linux-gnu", BinaryFormat::Elf, "powerpc64"),
        ("clang-19 --target=riscv64-linux-gnu", BinaryFormat::Elf, "riscv64 hard-float"),
        ("clang-19 --target=aarch64-linux-gnu -flto", BinaryFormat::Elf, "aarch64"),
        ("clang-19 --target=arm64-apple-ios16", BinaryFormat::MachO, "aarch64 iOS"),
        ("clang-19 --target=x86_64-apple-macos10.9", BinaryFormat::MachO, "x86_64 macOS"),
        ("clang-19 --target=arm64-apple-macos13 -flto=thin", BinaryFormat::MachO, "aarch64"),
        ("clang-19 --target=aarch64-pc-windows-msvc", BinaryFormat::Coff, "aarch64"),
        ("clang-19 --target=thumbv7-pc-windows-msvc", BinaryFormat::Coff, "armv7l"),
        ("clang-19 --target=i686-pc-windows-msvc -flto", BinaryFormat::Coff, "i686"),
        ("i686-w64-mingw32-gcc-posix", BinaryFormat::Coff, "i686"),
        ("x86_64-w64-mingw32-gcc-posix -Wa,-mbig-obj", BinaryFormat::Coff, "x86_64"),
    ] {
        let fixture = Fixture::new(&format!("{compiler} -fcommon -c all.c"));
        let object = fixture.binary("all.o");
        assert_eq!(
            (object.format, object.kind, object.target.to_string()),
            (format, BinaryKind::Object, cpu.to_owned())
        );
        let external = object.symbols.iter().filter(|symbol| symbol.visibility != Visibility::Local);
        assert_eq!(names(external), fixture.lines(r"llvm-nm-19 -gj all.o | grep -v '^\.[a-z]'"), "{compiler}");
        assert_kinds_of_symbol(&object, compiler);
    }
}

#[test]
fn slim_gcc_lto_objects_show_their_real_symbols() {
    for compiler in ["gcc", "i686-w64-mingw32-gcc-posix"] {
        let fixture = Fixture::new(&format!("{compiler} -fcommon -flto -c all.c"));
        let object = fixture.binary("all.o");
        assert_eq!(object.lto, Some(Lto::Gcc));
        assert_kinds_of_symbol(&object, compiler);
    }
    assert_eq!(Fixture::new("gcc -flto -ffat-lto-objects -c all.c").binary("all.o").lto, None);
}

fn assert_kinds_of_symbol(object: &Binary<'_>, compiler: &str) {
    for (name, state, binding) in [
        ("wanted", SymbolState::Undefined, Binding::Strong),
        ("optional", SymbolState::Undefined, Binding::Weak),
        ("tentative", SymbolState::Common, Binding::Strong),
        ("variable", SymbolState::Defined, Binding::Strong),
        ("replaceable", SymbolState::Defined, Binding::Weak),
    ] {
        let symbol = find(object, &format!("{}{name}", if object.prefixes_underscore() { "_" } else { "" }));
        assert_eq!((symbol.state, symbol.binding), (state, binding), "{name} from {compiler}");
    }
}

#[test]
fn every_archive_format_lists_the_members_that_llvm_ar_does() {
    let fixture = Fixture::new(
        "mkdir a b out
        clang-19 --target=x86_64-pc-windows-msvc -c all.c -o a/a_member_with_a_long_name.o
        cp a/a_member_with_a_long_name.o b/
        echo words >notes.txt
        for format in gnu bsd darwin coff; do llvm-ar-19 --format=$format qc out/$format.a a/*.o notes.txt b/*.o; done
        llvm-lib-19 /out:out/lib.a a/*.o b/*.o
        SYM64_THRESHOLD=1 llvm-ar-19 --format=gnu qc out/wide.a a/*.o b/*.o
        ar qcT out/thin.a a/*.o b/*.o",
    );
    for archive in ["gnu", "bsd", "darwin", "coff", "lib", "wide", "thin"] {
        let contents = fixture.read(&format!("out/{archive}.a"));
        let members: Vec<_> = contents.binaries().iter().map(|(name, _)| name.unwrap().rsplit('/').next()).collect();
        let listed = fixture.run(&format!("llvm-ar-19 t out/{archive}.a | grep -v notes"));
        assert_eq!(members, listed.lines().map(|line| line.rsplit('/').next()).collect::<Vec<_>>(), "{archive}");
        assert_eq!(members.len(), 2);
    }
}

#[test]
fn linker_scripts_give_their_inputs_and_symbols() {
    let text = br#"/* ld */ OUTPUT_FORMAT(elf64-x86-64) SEARCH_DIR("=/my lib")
        GROUP ( liba.so.6, -lb AS_NEEDED ( /lib/ld.so ) ) SECTIONS { . = 4; PROVIDE(image_end = .); }"#;
    let script = script::parse(text).unwrap().unwrap();
    assert_eq!(script.inputs, ["liba.so.6", "-lb", "/lib/ld.so"]);
    assert_eq!((script.search_folders, script.symbols), (vec!["=/my lib"], vec!["image_end"]));
    assert!(script::parse(b"INPUT(liba.so").unwrap().is_err());
    assert!(script::parse(b"int main(void) {}").is_none());
}
