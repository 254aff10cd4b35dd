//! Device code from Intel's compiler and in Intel's libraries, with real runs as the oracle.

use serde_json::Value;

use crate::harness::{Home, LINUX, MINGW, allowing, fixture};

fn images(home: &Home, file: &str) -> Vec<Value> {
    let report = home.run(&["inspect", "--devices", "--format", "json", file]).succeeds().json();
    report["files"][0]["device_images"].as_array().unwrap().clone()
}

fn fields(images: &[Value], key: &str) -> Vec<String> {
    images.iter().map(|image| image[key].as_str().unwrap_or("-").to_owned()).collect()
}

fn headings(findings: &Value) -> Vec<String> {
    let heading = |finding: &Value| format!("{}: {}", finding["severity"], finding["code"]).replace('"', "");
    findings.as_array().unwrap().iter().filter(|finding| finding["severity"] != "note").map(heading).collect()
}

fn verdict(home: &Home, arguments: &str) -> Vec<String> {
    let arguments: Vec<_> = ["check", "--format", "json"].into_iter().chain(arguments.split(' ')).collect();
    headings(&home.run(&arguments).json()["findings"])
}

#[test]
fn every_image_of_onemkl_is_found() {
    let home = Home::new();
    home.build(&fixture("sycl/recipes/onemkl-samples"), LINUX).built();
    for (artifact, file, count, compressed) in [
        ("blas-linux", "lib/libmkl_sycl_blas.so.5", 3230, 3230..=3230),
        ("blas-windows", "Library/bin/mkl_sycl_blas.5.dll", 2036, 1..=2036),
        ("dft-2024", "lib/libmkl_sycl_dft.so.4", 224, 0..=0),
        ("dft-2026", "lib/libmkl_sycl_dft.so.6", 236, 1..=235),
    ] {
        home.shell(&format!("ln -s \"$(ls cache/trees-v1/{artifact}-*/{file} | head -n 1)\" {artifact}")).succeeds();
        let images = images(&home, artifact);
        assert_eq!(images.len(), count, "{artifact}");
        assert!(images.iter().all(|image| image["target"] == "spir64" && image["format"] == "spirv"), "{artifact}");
        assert!(compressed.contains(&images.iter().filter(|image| image["compression"] == "zstd").count()));
        assert!(home.run(&["inspect", "--devices", artifact]).succeeds().stdout.lines().count() < 60);
        assert!(verdict(&home, &format!("{artifact} --backend level-zero,opencl")).is_empty());
        assert_eq!(verdict(&home, &format!("{artifact} --backend cuda")), ["error: device-image-missing"]);
    }
}

#[test]
fn a_recipe_is_told_what_is_wrong_with_its_sycl_table() {
    let home = Home::new();
    for (table, platform, expected) in [
        ("sycl.targets = ['spirv64']", LINUX, "`spirv64` is not a SYCL target"),
        ("sycl.targets = []", LINUX, "SYCL needs a target"),
        ("sycl.libraries.math.sources = []", LINUX, "a device library needs sources"),
        ("sycl.libraries.math.sources = ['../a.cpp']", LINUX, "../a.cpp"),
        ("sycl = {}\nglibc = '2.17'", LINUX, "SYCL needs glibc 2.28"),
        ("sycl.targets = ['spir64']", MINGW, "there is no SYCL compiler for x86_64-w64-mingw32"),
    ] {
        home.recipe("kernels", &format!("[build]\nscript = ''\n{table}"));
        home.build("kernels", platform).exits(2).says(expected).says("recipe.toml");
    }
}

#[test]
fn targets_are_a_set() {
    let home = Home::new();
    let key = |targets: &str| {
        home.recipe("kernels", &format!("[build]\nscript = ''\nsycl.targets = [{targets}]"));
        home.run(&["plan", "kernels", "-p", LINUX, "--format", "json"]).succeeds().json()["plans"][0]["key"].to_string()
    };
    let both = key("'spir64', 'nvptx64-nvidia-cuda'");
    assert_eq!(both, key("'nvptx64', 'spir64-unknown-unknown', 'spir64'"));
    assert_ne!(both, key("'spir64'"));
}

#[test]
#[ignore = "it unpacks 2 GB of compiler; run tests/run --all"]
fn what_is_said_of_intels_programs_agrees_with_running_them() {
    let home = Home::new();
    let build = home.build(&fixture("sycl/recipes/samples"), LINUX).built();
    home.shell(&format!("tar -xOf {} samples.tar | tar -x", build["tarball"])).succeeds();
    let (missing, shadowed) = ("error: device-image-missing", "warning: device-image-shadowed");
    let (spirv_first, cuda_first) = ("spir64,nvptx64-nvidia-cuda", "nvptx64-nvidia-cuda,spir64");
    for (name, targets, expected) in [
        ("spir64", "spir64", None),
        ("compressed", "spir64", None),
        ("new-driver", "spir64", None),
        (spirv_first, "spir64 nvptx64", None),
        (cuda_first, "nvptx64 spir64", None),
        ("spir64,spir64_x86_64", "spir64 spir64_x86_64", Some(shadowed)),
        ("spir64_x86_64,spir64", "spir64_x86_64 spir64", Some(shadowed)),
        ("nvptx64-nvidia-cuda", "nvptx64", Some(missing)),
        ("plain", "", Some("error: device-not-registered")),
    ] {
        let listed = fields(&images(&home, &format!("programs/{name}")), "target");
        assert_eq!(listed.join(" "), targets);
        assert_eq!(home.read(format!("{name}.order")).lines().collect::<Vec<_>>(), listed, "{name}");
        let found = verdict(&home, &format!("programs/{name} --backend opencl"));
        assert_eq!(found, Vec::from_iter(expected), "{name}");

        let [intel, pocl] = ["intel", "pocl"].map(|runtime| home.read(format!("{name}.{runtime}")));
        let (on_intel, on_pocl) = match found.first() {
            None => ("ran\n", "ran\n"),
            Some(finding) if finding == shadowed => ("ran\n", "UR_RESULT_ERROR_INVALID_BINARY"),
            Some(_) => ("No kernel named", "No kernel named"),
        };
        assert!(intel.contains(on_intel) && pocl.contains(on_pocl), "{name}\nIntel: {intel}\nPoCL: {pocl}");
    }
    assert_eq!(verdict(&home, &format!("programs/{spirv_first} --backend cuda")), ["warning: device-image-order"]);
    assert!(verdict(&home, &format!("programs/{cuda_first} --backend cuda")).is_empty());
    assert_eq!(fields(&images(&home, "programs/compressed"), "compression"), ["zstd"]);
    assert_eq!(fields(&images(&home, "sum.o"), "target"), ["nvptx64", "spir64", "spir64_x86_64"]);
    let of_cuda = images(&home, "k.fatbin");
    assert_eq!(fields(&of_cuda, "format"), ["cubin", "ptx"]);
    assert!(of_cuda.iter().all(|it| it["kernels"][0] == "nothing" && it["compression"].is_string()), "{of_cuda:?}");

    for (module, enough, too_little) in [
        ("error_function.spv", "libsycl-cmath.bc kernel-x86_64-conda-linux-gnu-avx2.bc", "libsycl-fallback-cmath.spv"),
        ("libsycl-cmath.bc", "libsycl-fallback-cmath.spv", "libsycl-fallback-cstring.spv"),
    ] {
        assert!(verdict(&home, &format!("{module} --against {enough}")).is_empty());
        assert_eq!(verdict(&home, &format!("{module} --against {too_little}")), ["error: missing-symbol"]);
    }
}

#[test]
#[ignore = "it unpacks 2 GB of compiler; run tests/run --all"]
fn a_kernel_calls_the_bundled_device_library() {
    let home = Home::new();
    let build = home.build("sycl-geometry", LINUX).built();
    assert_eq!((&build["tests"], headings(&build["findings"])), (&"passed".into(), vec![]));
    let log = home.read(build["test_log"].as_str().unwrap());
    assert!(log.contains("area 6, expected 6") && log.contains("length 7, triple product 3"), "{log}");
    home.shell(&format!("tar -xf {}", build["tarball"])).succeeds();
    assert_eq!(fields(&images(&home, "lib/geometry.spv"), "format"), ["spirv"]);
    assert_eq!(fields(&images(&home, "lib/geometry.o"), "format"), ["bitcode"]);
}

const EXTERNAL: &str = "__attribute__((sycl_device))";

fn device_library(home: &Home, settings: &str, files: &[(&str, &str)]) {
    home.recipe("math", &format!("[[source]]\npath = 'src'\n[build]\n{settings}"));
    for (name, text) in files {
        home.write(&format!("recipes/math/src/{name}"), text.replace("EXTERNAL", EXTERNAL));
    }
}

#[test]
#[ignore = "it unpacks 2 GB of compiler; run tests/run --all"]
fn one_set_of_targets_gives_the_same_bytes() {
    let kernel = "#include <sycl/sycl.hpp>
        constexpr sycl::specialization_id<int> step(3);
        EXTERNAL int twice(int);
        extern \"C\" void run(sycl::queue *queue, int *x) {
            queue->single_task([=](sycl::kernel_handler it) { *x = twice(it.get_specialization_constant<step>()); });
        }";
    let digest = |targets: &str| {
        let home = Home::new();
        let settings = format!(
            "script = '$CXX -g -O1 -shared -fPIC k.cpp $prefix/lib/math.o -o $prefix/lib/libk.so'
            sycl = {{ targets = [{targets}], libraries.math.sources = ['twice.cpp'] }}
            [dependencies]\nintel-sycl-rt = '2025.3.*'{}",
            allowing(&[("build-path", "lib/libk.so")])
        );
        device_library(
            &home,
            &settings,
            &[("k.cpp", kernel), ("twice.cpp", "EXTERNAL int twice(int x) { return 2 * x; }")],
        );
        let build = home.build("math", LINUX).built();
        home.shell(&format!("tar -xf {}", build["tarball"])).succeeds();
        let mut targets = fields(&images(&home, "lib/libk.so"), "target");
        targets.dedup();
        assert_eq!(targets, ["nvptx64", "spir64", "spir64_x86_64"]);
        build["sha256"].as_str().unwrap().to_owned()
    };
    assert_eq!(digest("'spir64', 'spir64_x86_64', 'nvptx64'"), digest("'nvptx64', 'spir64_x86_64', 'spir64'"));
}

#[test]
#[ignore = "it unpacks 2 GB of compiler; run tests/run --all"]
fn a_device_librarys_faults_are_put_down_to_its_files() {
    let home = Home::new();
    let settings = "script = ''\n[build.sycl.libraries.math]\nsources = ['*.cpp']\nexports = ['one', 'two']";
    let one = "static int helper() { return 1; }\nEXTERNAL int one() { return helper(); }";
    let failure = |two: &str| {
        device_library(&home, settings, &[("one.cpp", one), ("with space.cpp", two)]);
        let run = home.build("math", LINUX).exits(1);
        (headings(&run.builds()[0]["findings"]), run)
    };
    let (found, run) = failure("\nstatic int helper() { return 2; }\nEXTERNAL int two() { return helper(); }");
    assert_eq!(found, ["error: device-source-clash"]);
    run.says("one.cpp:1 and with space.cpp:2 both define `helper`");
    failure("\n\nEXTERNAL int two() { return absent; }").1.says("with space.cpp:3:");
    let (found, run) = failure("int two() { return 2; }");
    assert_eq!(found, ["error: device-export-missing"; 2]);
    run.says("lib/math.spv lacks").says("lib/math.o lacks");

    device_library(&home, settings, &[("with space.cpp", "EXTERNAL int two() { return 2; }")]);
    home.build("math", LINUX).built();
    home.recipe("math", "[build]\nscript = ''\nsycl.targets = ['spir64']");
    home.build("math", LINUX).exits(1).says("has no image for spir64, which [build.sycl] lists");
}
