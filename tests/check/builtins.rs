//! `check` of SPIR-V and bitcode, against the kernel library of Debian's PoCL 3.1 and against compiled libraries.

use std::collections::BTreeSet;

use super::*;

const PRELUDE: &str = r#"
    ln -s /usr/share/pocl/kernel-x86_64-pc-linux-gnu-avx2.bc pocl.bc
    cl() { out=$1 source=$2; shift 2; echo "$source" | clang-19 -xcl --target=spir64 -cl-std=CL1.2 -O1 -emit-llvm -c - -o $out "$@"; }
    native() { cl "$@" --target=x86_64-linux-gnu; }
    spv() { out=$1 source=$2; shift 2
        echo "$source" | clang-15 -xcl --target=spir64 -cl-std=CL1.2 -O1 -emit-llvm -Xclang -no-opaque-pointers -c - -o $out.bc "$@"
        llvm-spirv-15 $out.bc -o $out; }
    sine='kernel void k(global float *x) { *x = sin(*x); }'
    part='kernel void k(global float *x) { *x = fract(*x, x + 1); }'
    overload='__attribute__((overloadable))'
"#;

fn made(script: &str) -> Scratch {
    Scratch::with(&format!("{PRELUDE}{script}"))
}

/// Each symbol as `severity: code wanted offered`.
fn unbound(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let lines = |finding: &Value| -> Vec<String> {
        let line = |symbol: &Value| {
            let names = [&symbol["wanted"], &symbol["offered"]].into_iter().filter_map(Value::as_str);
            format!("{} {}", heading(finding), names.collect::<Vec<_>>().join(" "))
        };
        finding["symbols"].as_array().unwrap().iter().map(line).collect()
    };
    scratch.findings(arguments).iter().flat_map(lines).collect()
}

fn many_builtins() -> Scratch {
    made(&format!("spv many.spv \"$(cat '{}/tests/fixtures/devices/builtins.cl')\"", env!("CARGO_MANIFEST_DIR")))
}

#[test]
fn what_pocl_has_wrappers_for_is_not_flagged() {
    let scratch = many_builtins();
    let lowered = ["_Z13get_global_idj", "_Z7barrierj"].map(|it| format!("warning: builtin-convention {it} {it}"));
    assert_eq!(unbound(&scratch, "many.spv.bc --against pocl.bc"), lowered);
    assert!(unbound(&scratch, "many.spv --against pocl.bc").is_empty());
}

#[test]
fn names_rebuilt_from_spirv_are_those_that_clang_gave() {
    let scratch = many_builtins();
    scratch.shell(&format!(
        "{} cl other.bc \"float $overload cbrt(float x) {{ return x; }}\"
        llvm-nm-19 -uj many.spv.bc > imports",
        PRELUDE.replace("ln -s", "ln -sf")
    ));
    let imports = fs_err::read_to_string(scratch.0.path().join("imports")).unwrap();
    let wanted = |module: &str| -> BTreeSet<String> {
        let lines = unbound(&scratch, &format!("{module} --against other.bc"));
        lines.iter().map(|line| line.split(' ').nth(2).unwrap().to_owned()).collect()
    };
    assert_eq!(wanted("many.spv.bc"), imports.lines().map(str::to_owned).collect());
    // SPIR-V records neither the sign of these integers nor `const` and `volatile`.
    let stem = |names: BTreeSet<String>| -> BTreeSet<String> {
        let is_vague = |name: &str| ["vload", "vstore2", "atomic"].iter().any(|it| name.contains(it));
        let cut = |name: String| if is_vague(&name) { name.replace(['K', 'V'], "").replace('j', "i") } else { name };
        names.into_iter().map(cut).collect()
    };
    assert_eq!(stem(wanted("many.spv")), stem(wanted("many.spv.bc")));
}

#[test]
fn a_renamed_builtin_is_paired_with_its_counterpart() {
    let scratch = made(
        r#"cl sine.bc "$sine"; spv sine.spv "$sine"; cl part.bc "$part"; native host.bc "$part"
        native old.bc "float $overload _cl_sin(float x) { return x; } double $overload _cl_sin(double x) { return x; }
            float $overload _cl_fract(float x, local float *y) { return x; } float $overload _cl_fract(float x, global float *y) { return x; }""#,
    );
    for module in ["sine.bc", "sine.spv"] {
        let arguments = format!("{module} --against old.bc");
        assert_eq!(unbound(&scratch, &arguments), ["error: builtin-renamed _Z3sinf _Z7_cl_sinf"]);
        assert_eq!(scratch.findings(&arguments)[0]["mend"], "shim");
    }
    let table = scratch.check("sine.bc part.bc --against old.bc --renames");
    let expected = "_Z3sinf\t_Z7_cl_sinf\tdiffers in: name, calling convention\n\
        _Z5fractfPU3AS1f\t_Z9_cl_fractfPU8CLglobalf\tdiffers in: name, address spaces, calling convention\n";
    assert_eq!((table.status.code(), said(&table).as_str()), (Some(1), expected));

    let on_pocl = scratch.findings("host.bc --against pocl.bc");
    assert_eq!(on_pocl[0]["symbols"][0]["offered"], "_Z9_cl_fractfPU8CLglobalf");
    assert_eq!((heading(&on_pocl[0]).as_str(), &on_pocl[0]["mend"]), ("error: builtin-renamed", &"alias".into()));
}

#[test]
fn address_spaces_may_be_mangled_in_two_ways() {
    let scratch = made(
        r#"cl part.bc "$part"; fract="float $overload fract(float x, global float *y) { return x; }"
        native native.bc "$fract"; cl spir.bc "$fract""#,
    );
    let expected = ["error: builtin-address-space _Z5fractfPU3AS1f _Z5fractfPU8CLglobalf"];
    assert_eq!(unbound(&scratch, "part.bc --against native.bc"), expected);
    assert!(unbound(&scratch, "part.bc --against spir.bc").is_empty());
}

#[test]
fn llvm_deletes_a_call_with_the_wrong_convention() {
    let scratch = made(
        r#"cl sine.bc "$sine"; sin="float $overload sin(float x) { return x + 1; }"; native native.bc "$sin"; cl spir.bc "$sin""#,
    );
    for (library, expected, search) in
        [("native.bc", &["error: builtin-convention _Z3sinf _Z3sinf"][..], "grep"), ("spir.bc", &[], "! grep")]
    {
        assert_eq!(unbound(&scratch, &format!("sine.bc --against {library}")), expected);
        scratch.shell(&format!(
            "llvm-link-19 sine.bc {library} | opt-19 -S -passes=instcombine,simplifycfg > linked.ll; {search} -q unreachable linked.ll"
        ));
    }
}

#[test]
fn pocl_3_has_no_builtins_for_generic_pointers() {
    let scratch = made(r#"cl part.bc "$part" -cl-std=CL2.0; spv part.spv "$part" -cl-std=CL2.0"#);
    for module in ["part.bc", "part.spv"] {
        let arguments = format!("{module} --against pocl.bc");
        assert_eq!(unbound(&scratch, &arguments), ["error: builtin-missing _Z5fractfPU3AS4f"]);
        assert!(said(&scratch.check(&arguments)).contains("defined only for pointers to: "));
    }
}

#[test]
fn imports_are_checked_against_device_libraries() {
    let scratch = made(
        r#"spv user.spv 'float mine(float); float __devicelib_erff(float); kernel void k(global float *x) { *x = mine(__devicelib_erff(*x)); }'
        spv mine.spv 'float mine(float x) { return x; }'
        spv cmath.spv 'float __devicelib_erff(float x) { return x; }'; spv cstring.spv 'int __devicelib_strlen(void) { return 0; }'"#,
    );
    let check = |libraries| unbound(&scratch, &format!("user.spv --against {libraries}"));
    assert!(check("mine.spv cmath.spv").is_empty());
    assert_eq!(check("cmath.spv"), ["error: missing-symbol mine"]);
    assert_eq!(check("mine.spv"), ["warning: missing-symbol __devicelib_erff"]);
    assert_eq!(check("mine.spv cstring.spv"), ["error: missing-symbol __devicelib_erff"]);
}

#[test]
fn a_programs_own_functions_are_not_taken_for_builtins() {
    let scratch = made(
        r#"own() { echo "struct cell { float x; }; float $overload get_scale(float x) $1 float $overload to_celsius(float x) $1
            float $overload length(struct cell x) $1"; }
        cl user.bc "$(own ';') kernel void k(global float *x) { struct cell c = {*x}; *x = sin(get_scale(to_celsius(length(c)))); }"
        library="$(own '{ return 1; }') float $overload cbrt(float x) { return x; }"
        cl own.bc "$library"; native native.bc "$library"; cl unrelated.bc 'int other(void) { return 0; }'"#,
    );
    let names = ["_Z10to_celsiusf", "_Z6length4cell", "_Z9get_scalef"];
    let check = |library| BTreeSet::from_iter(unbound(&scratch, &format!("user.bc --against {library}")));
    assert_eq!(check("own.bc"), BTreeSet::new());
    assert_eq!(check("unrelated.bc"), names.map(|name| format!("error: missing-symbol {name}")).into());
    assert_eq!(check("native.bc"), names.map(|name| format!("error: builtin-convention {name} {name}")).into());
}

#[test]
fn bitcode_for_a_mac_is_read_through_its_wrapper() {
    let scratch = made(
        r#"cl sine.bc "$sine"; cl mac.bc "float $overload _cl_sin(float x) { return x; }" --target=x86_64-apple-darwin"#,
    );
    assert_eq!(unbound(&scratch, "sine.bc --against mac.bc"), ["error: builtin-renamed _Z3sinf _Z7_cl_sinf"]);
}
