//! `inspect --devices`, `check --backend`, and the audit of device code. Intel's own compiler is in `build/sycl.rs`.

use super::*;

/// `fat OUTPUT IMAGES FLAG...` makes an object that registers images, each `IMAGE(target, payload, kernel)`.
const PRELUDE: &str = r#"
    runtime=$fixtures/../sycl/recipes/samples/src/runtime.c
    echo 'kernel void one(global int *x) { *x = 1; }' > one.cl
    clang-15 --target=spir64 -cl-std=CL1.2 -O1 -emit-llvm -c one.cl; llvm-spirv-15 one.bc -o spv; zstd -q spv -o packed
    echo 'int main(void) { return 0; }' > main.c; gcc -c main.c; cp main.o native
    printf '.version 8.0\n' > ptx
    gcc -shared -fPIC "$runtime" -o libsycl.so
    fat() { out=$1 images=$2; shift 2; ${cc:-gcc} -O2 -c "$fixtures/registers.c" -o $out "-DIMAGES=$images" "$@"; }
    link() { out=$1; shift; gcc "$@" -L. -lsycl -Wl,-rpath,"$PWD" -o $out; }
    hip() { clang++-19 -x hip -nogpulib -nogpuinc -fPIC -c "$fixtures/kernel.cu" "$@"; }
    bundle() { out=$1; printf 'sycl-spir64._ZTS3Add\0sycl-spir64._Z6helperv\0sycl-spir64._Z17__sycl_kernel_addPf\0' > list; gcc -c -xc /dev/null -o $out
        section=__CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown
        llvm-objcopy-19 --add-section $section=one.bc --set-section-flags $section=exclude \
            --add-section .tgtsym=list --set-section-flags .tgtsym=alloc,readonly $out; }
"#;

fn made(script: &str) -> Scratch {
    Scratch::with(&format!("fixtures='{}/tests/fixtures/devices'\n{PRELUDE}{script}", env!("CARGO_MANIFEST_DIR")))
}

/// Each image as `model target arch format compression state kernels`, less what is null.
fn images(scratch: &Scratch, file: &str) -> Vec<String> {
    let output = scratch.abismith(&format!("inspect --devices --format json {file}"));
    assert!(output.status.success(), "{}", said(&output));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let line = |image: &Value| {
        assert!(image["size"].as_u64().unwrap() > 0);
        let fields = ["member", "model", "target", "arch", "format", "compression", "state"].map(|key| &image[key]);
        let words = fields.into_iter().chain(image["kernels"].as_array().unwrap()).filter_map(Value::as_str);
        words.collect::<Vec<_>>().join(" ")
    };
    report["files"][0]["device_images"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn images_are_listed_in_the_order_that_a_run_registers_them() {
    let scratch = made(
        "for pair in 'a -fPIC -pie' 'b -fno-pic -no-pie'; do set -- $pair
            fat first.o 'IMAGE(spir64, spv, Add) IMAGE(spir64_x86_64, native, Add)' $2
            fat second.o 'IMAGE(nvptx64, ptx, Add)' $2 -DVERSION=3 -DNEWER_ENTRIES
            fat early.o 'IMAGE(spir64_gen, native, Mul) IMAGE(spir64, packed, Mul)' $2 -DVERSION=3 -DPRIORITY=200
            link $1-forward main.o first.o second.o early.o $3
            link $1-reverse main.o second.o first.o early.o $3 -s
            link $1-lld main.o second.o first.o early.o $3 -s -fuse-ld=lld -B/usr/lib/llvm-19/bin -Wl,-z,pack-relative-relocs
        done",
    );
    for program in ["a-forward", "a-reverse", "a-lld", "b-forward", "b-reverse", "b-lld"] {
        let run = said(&scratch.run(&mut Command::new(scratch.0.path().join(program))));
        let listed = images(&scratch, program);
        let targets: Vec<_> = listed.iter().map(|line| line.split(' ').nth(1).unwrap()).collect();
        assert_eq!((targets.len(), &targets), (5, &run.lines().collect()), "{program}");
    }
    let expected = [
        "sycl spir64_gen elf registered _ZTS3Mul",
        "sycl spir64 spirv zstd registered _ZTS3Mul",
        "sycl nvptx64 ptx registered _ZTS3Add",
        "sycl spir64 spirv registered _ZTS3Add",
        "sycl spir64_x86_64 elf registered _ZTS3Add",
    ];
    assert_eq!(images(&scratch, "a-reverse"), expected);
}

#[test]
fn libraries_for_other_systems_are_read() {
    let scratch = made(
        "images='IMAGE(nvptx64, ptx, Add) IMAGE(spir64, packed, Add)'
        cc=x86_64-w64-mingw32-gcc-posix fat w.o \"$images\" -w
        x86_64-w64-mingw32-gcc-posix -shared -s \"$runtime\" -o sycl8.dll
        x86_64-w64-mingw32-gcc-posix -shared -s w.o sycl8.dll -o k.dll
        cc='clang-19 --target=aarch64-linux-gnu -ffreestanding' fat arm.o \"$images\" -fPIC; ld.lld-19 -shared -s arm.o -o arm.so",
    );
    for file in ["k.dll", "arm.so"] {
        let expected = ["sycl nvptx64 ptx registered _ZTS3Add", "sycl spir64 spirv zstd registered _ZTS3Add"];
        assert_eq!(images(&scratch, file), expected, "{file}");
    }
}

#[test]
fn hips_and_openmps_images_are_read_in_objects_archives_and_libraries() {
    let scratch = made(
        "hip --offload-arch=gfx90a --offload-arch=gfx1030 -o two.o
        hip --offload-arch=gfx942:xnack- --offload-compress -DNAME=packed -o packed.o
        hip --offload-arch=gfx90a -fgpu-rdc -DNAME=late -o late.o
        ar rc all.a late.o packed.o; gcc -shared -s two.o packed.o -o libhip.so
        printf 'void f(int *x) {\\n#pragma omp target\\n*x = 1; }' > omp.c
        clang-19 -fopenmp --offload-arch=sm_80,gfx90a -foffload-lto -nogpulib -nogpuinc -c omp.c",
    );
    let expected = [
        "late.o hip amdgcn gfx90a bitcode unlinked late",
        "packed.o hip amdgcn gfx942:xnack- hsaco zstd unlinked packed",
    ];
    assert_eq!(images(&scratch, "all.a"), expected);
    let expected = [
        "hip amdgcn gfx1030 hsaco registered twice",
        "hip amdgcn gfx90a hsaco registered twice",
        "hip amdgcn gfx942:xnack- hsaco zstd registered packed",
    ];
    assert_eq!(images(&scratch, "libhip.so"), expected);
    let openmp = images(&scratch, "omp.o");
    for (image, start) in openmp.iter().zip(["openmp amdgcn gfx90a bitcode", "openmp nvptx64 sm_80 bitcode"]) {
        assert!(openmp.len() == 2 && image.starts_with(start) && image.contains(" __omp_offloading_"), "{openmp:?}");
    }
    assert!(scratch.verdict("libhip.so --backend hip").is_empty());
    assert_eq!(scratch.verdict("libhip.so --backend cuda"), ["error: device-image-missing"]);
}

/// A container as NVIDIA's `fatbinary` writes it, of PTX for each GPU.
fn fatbin(entries: &[(u32, bool)], ptx: &[u8]) -> Vec<u8> {
    let mut body = Vec::new();
    for &(sm, is_packed) in entries {
        let stored = if is_packed { lz4_flex::compress(ptx) } else { ptx.to_vec() };
        let padded = stored.len().next_multiple_of(8) as u64;
        let flags = if is_packed { 0x2011 } else { 0x11 };
        let header = [1 | 64 << 32, padded, stored.len() as u64, u64::from(sm) << 32, 0, flags, 0, ptx.len() as u64];
        body.extend(header.into_iter().flat_map(u64::to_le_bytes).chain(stored));
        body.resize(body.len().next_multiple_of(8), 0);
    }
    [&b"\x50\xed\x55\xba\x01\x00\x10\x00"[..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

#[test]
fn cudas_images_are_read() {
    let cuda = "clang++-19 -x cuda -nocudainc -nocudalib -w --offload-arch=sm_80 -fPIC kernel.cu";
    let scratch = made(&format!("cp \"$fixtures/kernel.cu\" .; {cuda} --cuda-device-only -S -o kernel.ptx"));
    let ptx = fs_err::read(scratch.0.path().join("kernel.ptx")).unwrap();
    fs_err::write(scratch.0.path().join("k.fatbin"), fatbin(&[(80, false), (90, true)], &ptx)).unwrap();
    scratch.shell(&format!(
        "{cuda} --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang k.fatbin -c; gcc -shared -s kernel.o -o libk.so"
    ));
    for (file, state) in [("k.fatbin", "unlinked"), ("kernel.o", "unlinked"), ("libk.so", "registered")] {
        let expected = ["sm_80 ptx", "sm_90 ptx lz4"].map(|image| format!("cuda nvptx64 {image} {state} twice"));
        assert_eq!(images(&scratch, file), expected);
    }
    assert!(scratch.verdict("libk.so --backend cuda").is_empty());
    assert_eq!(scratch.verdict("libk.so --backend level-zero"), ["error: device-image-missing"]);
}

#[test]
fn the_text_summarises_many_images() {
    let scratch = made(
        "for n in $(seq 100 599); do printf 'IMAGE(spir64, packed, K%s) IMAGE(nvptx64, ptx, K%s) ' $n $n; done > list
        fat many.o \"$(cat list)\" -fPIC; link many.so -shared many.o",
    );
    assert_eq!(images(&scratch, "many.so").len(), 1000);
    let text = said(&scratch.abismith("inspect --devices many.so"));
    assert!(
        text.contains("1000 device images") && text.contains("and 497 more") && text.lines().count() < 15,
        "{text}"
    );
    assert!(said(&scratch.abismith("inspect --devices main.o")).contains("no device images"));
}

#[test]
fn each_backend_needs_an_image_of_every_kernel() {
    let (spirv, cuda) = ("IMAGE(spir64, spv, Add)", "IMAGE(nvptx64, ptx, Add)");
    let (cpu, gpu) = ("IMAGE(spir64_x86_64, native, Add)", "IMAGE(spir64_gen, native, Add)");
    let (missing, shadowed) = ("error: device-image-missing", "warning: device-image-shadowed");
    let cases: [(&[&str], &str, &[&str]); 13] = [
        (&[spirv], "level-zero,opencl,opencl-gpu", &[]),
        (&[spirv], "cuda", &[missing]),
        (&[spirv, cuda], "hip", &[missing]),
        (&[cuda], "opencl", &[missing]),
        (&[gpu], "level-zero", &[]),
        (&[gpu], "opencl", &[missing]),
        (&[cpu], "level-zero", &[missing]),
        (&[spirv, cpu], "opencl", &[shadowed]),
        (&[cpu, spirv], "level-zero,opencl-gpu", &[]),
        (&[spirv, gpu], "opencl-gpu", &[shadowed]),
        (&[spirv, cuda], "cuda,opencl", &["warning: device-image-order"]),
        (&[cuda, spirv], "cuda,opencl", &[]),
        (&[spirv, gpu], "opencl,opencl-gpu", &[shadowed]),
    ];
    let library = |name, images: &str| format!("fat k.o '{images}' -fPIC; link {name}.so -shared k.o\n");
    let script: String =
        cases.iter().enumerate().map(|(at, case)| library(at.to_string(), &case.0.join(" "))).collect();
    let scratch = made(&(script + &library("part".to_owned(), &format!("{cuda} {spirv} IMAGE(spir64, spv, Mul)"))));
    for (at, (images, backends, expected)) in cases.into_iter().enumerate() {
        assert_eq!(scratch.verdict(&format!("{at}.so --backend {backends}")), expected, "{images:?} on {backends}");
    }
    let lacking = &scratch.findings("part.so --backend cuda")[0]["symbols"];
    assert_eq!((lacking.as_array().unwrap().len(), &lacking[0]["name"]), (1, &"Mul".into()));
    assert!(said(&scratch.check("10.so --backend cuda")).contains("runtimes of 2020"));
    assert!(said(&scratch.check("7.so --backend opencl")).contains("PoCL"));
    assert_eq!(scratch.verdict("libsycl.so --backend opencl"), [missing]);
}

#[test]
fn a_plain_link_of_a_fat_object_registers_nothing() {
    let scratch = made(
        "bundle k.o; gcc -shared k.o -o plain.so
        fat wrapper.o 'IMAGE(spir64, spv, Add)' -fPIC; link sound.so -shared k.o wrapper.o",
    );
    assert_eq!(images(&scratch, "k.o"), ["sycl spir64 bitcode unlinked one"]);
    assert!(scratch.verdict("k.o --backend opencl").is_empty());
    assert!(scratch.verdict("sound.so --backend opencl").is_empty());
    let findings = scratch.findings("plain.so --backend opencl");
    assert_eq!(findings.iter().map(heading).collect::<Vec<_>>(), ["error: device-not-registered"]);
    assert_eq!(findings[0]["symbols"].as_array().unwrap().len(), 2, "a device function is no kernel");
    assert!(said(&scratch.abismith("inspect --devices plain.so")).contains("linked without -fsycl"));
}

#[test]
fn the_audit_looks_at_device_code() {
    let scratch = made(
        "for name in sound plain future; do mkdir -p $name/lib; echo terms > $name/LICENSE; cp libsycl.so $name/lib; cp spv $name/lib/k.spv; done
        fat k.o 'IMAGE(spir64, spv, Add)' -fPIC; gcc -shared k.o -L. -lsycl -Wl,-rpath,'$ORIGIN' -o sound/lib/libk.so
        fat k.o 'IMAGE(spir64, spv, Add)' -fPIC -DVERSION=9; gcc -shared k.o -L. -lsycl -Wl,-rpath,'$ORIGIN' -o future/lib/libk.so
        bundle k.o; gcc -shared k.o -o plain/lib/libk.so",
    );
    let audit = |arguments| -> Vec<String> {
        let findings = scratch.reported(&format!("audit -p x86_64-linux-gnu --glibc 2.36 {arguments}"));
        findings.iter().inspect(|finding| assert_eq!(finding["file"], "lib/libk.so")).map(heading).collect()
    };
    assert!(audit("sound --backend level-zero").is_empty());
    assert_eq!(audit("sound --backend cuda"), ["error: device-image-missing"]);
    assert_eq!(audit("plain"), ["error: device-not-registered"]);
    assert_eq!(audit("future --backend cuda"), ["warning: not-inspected"]);
}

#[test]
fn damaged_device_code_is_named() {
    let scratch = made(
        "fat k.o 'IMAGE(spir64, spv, Add)' -fPIC -DVERSION=9; link future.so -shared k.o
        head -c 100 spv > cut.spv
        section() { llvm-objcopy-19 --add-section $1=$2 main.o $3; }
        printf '\\120\\355\\125\\272\\1\\0\\20\\0\\377\\377\\377\\377\\377\\377\\377\\177' > endless; section .nv_fatbin endless endless.o
        truncate -s 600M zeros; zstd -q1 zeros; section __CLANG_OFFLOAD_BUNDLE__sycl-spir64 zeros.zst bomb.o",
    );
    for (file, reason) in [
        ("future.so", "unknown version 9"),
        ("cut.spv", "cut short"),
        ("endless.o", "damaged"),
        ("bomb.o", "limit of 512 MiB"),
    ] {
        for command in ["inspect --devices", "check --backend opencl"] {
            let output = scratch.abismith(&format!("{command} {file}"));
            let message = said(&output);
            assert!(output.status.code() == Some(2) && message.contains(file) && message.contains(reason), "{message}");
        }
    }
}
