//! Truncated and corrupt files give errors, not panics.

use super::*;

const OTHERS: &str = "
gcc -shared -fPIC all.c -Wl,--default-symver,-z,noseparate-code -o all.so
gcc -flto -c all.c -o slim.o
clang-19 -flto -c all.c -o bitcode.o
clang-19 --target=armv7-linux-gnueabihf -c all.c -o arm.o
x86_64-w64-mingw32-gcc-posix -Wa,-mbig-obj -c all.c -o big.o
clang-19 --target=arm64-apple-macos13 -c all.c -o macho.o
";

#[test]
fn corrupt_files_never_cause_a_panic() {
    let fixture = Fixture::new(&[windows::DLLS, apple::DYLIBS, OTHERS].concat());
    let binaries =
        "one.dll late.exe long.a short.lib all.so slim.o bitcode.o arm.o big.o macho.o arm64.dylib both.dylib";
    for name in binaries.split(' ').chain(["v4.tbd", "v5.tbd"]) {
        let path = fixture.folder.path().join(name);
        let mut data = fs_err::read(&path).unwrap();
        let parse = |data: &[u8]| FileStore::default().parse(&path, data).map(|contents| contents.is_some());
        let step = data.len() / 300 + 1;
        for length in (0..data.len()).step_by(step) {
            let _ = parse(&data[..length]);
        }
        if !name.ends_with(".tbd") {
            assert!(parse(&data[..data.len() / 2]).unwrap_err().message.contains(name));
        }
        // Headers are at the front and tables at the back. Zeros are mostly padding.
        let (front, back) = (0..data.len().min(400), data.len().saturating_sub(400)..data.len());
        let filled: Vec<usize> = (0..data.len()).filter(|&at| data[at] != 0).collect();
        for at in front.chain(back).chain(filled.iter().copied().step_by(filled.len() / 1000 + 1)) {
            let original = data[at];
            for value in [0, 0xff] {
                data[at] = value;
                let _ = parse(&data);
            }
            data[at] = original;
        }
    }
}
