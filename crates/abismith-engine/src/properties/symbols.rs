//! Mangled names, with Clang as the mangler.

use std::process::Command;

use abismith_abi::symbol::{CxxName, best_match, demangle, entity_key, readable};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::seeded;

const PRELUDE: &str = "
    struct Plain; namespace in { class Inner; enum Choice {}; template <class, class> struct Pair; }
    template <class T> using Pointer = T *; template <class T> using Constant = const T *;
    template <class A, class B> using Function = A (*)(B);\n";
const LEAVES: &[&str] =
    &["int", "unsigned char", "long long", "double", "bool", "Plain *", "in::Inner *", "in::Choice"];

fn parameter() -> impl Strategy<Value = String> {
    let inner = select(LEAVES).prop_map(str::to_owned).prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (select(&["Pointer", "Constant"]), inner.clone()).prop_map(|(kind, to)| format!("{kind}<{to}>")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("in::Pair<{a}, {b}> *")),
            (inner.clone(), inner).prop_map(|(a, b)| format!("Function<{a}, {b}>")),
        ]
    });
    (inner, select(&["", "", " &", " &&"])).prop_map(|(to, reference)| to + reference)
}

/// The symbols of the functions, in their order.
fn mangled(source: &str, target: &str) -> Vec<String> {
    let file = tempfile::NamedTempFile::with_suffix(".cpp").unwrap();
    fs_err::write(&file, source).unwrap();
    let mut clang = Command::new("clang-19");
    let output = clang.args(["-S", "-emit-llvm", "-o-", "-target", target]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let symbol =
        |line: &str| Some(line.strip_prefix("define ")?.split_once('@')?.1.split_once('(')?.0.replace('"', ""));
    text.lines().filter_map(symbol).collect()
}

proptest! {
    // A case is many functions, as a compiler is slow to start.
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(1) })]

    #[test]
    fn a_function_reads_the_same_in_both_manglings(functions in vec(vec(parameter(), 0..5), 400)) {
        let define = |(index, types): (_, &Vec<String>)| format!("namespace in {{ void f{index}({}) {{}} }}\n", types.join(", "));
        let source: String = [PRELUDE.to_owned()].into_iter().chain(functions.iter().enumerate().map(define)).collect();
        let [itanium, microsoft] = ["x86_64-w64-mingw32", "x86_64-pc-windows-msvc"].map(|it| mangled(&source, it));
        assert_eq!((itanium.len(), microsoft.len()), (functions.len(), functions.len()));
        for (index, (one, other)) in itanium.iter().zip(&microsoft).enumerate() {
            assert!(readable(one).starts_with(&format!("in::f{index}(")), "{one}");
            assert_eq!((readable(one), entity_key(one)), (readable(other), entity_key(other)), "{one} {other}");
            let [wanted, offered] = [one, other].map(|symbol| CxxName::parse(symbol).unwrap());
            assert!(best_match(&wanted, [((), &offered)]).is_some(), "{one} {other}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_garbled_name_is_shown_raw_or_pairs_with_itself(
        symbol in r"_Z(1f|N1a1bE|N1aIiEC1E|TV1a)(i|v|P|K|R|S_|S0_|T_|I|E|F|1a|A2_|M|Li1E){0,8}|\?(f@@YA|f@a@@QEAA|\?0a@@QEAA@)(X|H|PEA|AEB|V\?\$a@|Ua@@|0|@|P6A){0,6}@?Z"
    ) {
        match CxxName::parse(&symbol) {
            Some(name) => {
                prop_assert!(best_match(&name, [((), &name)]).is_some());
                prop_assert_eq!(entity_key(&symbol), Some(name.key()));
            }
            None => prop_assert_eq!(demangle(&symbol), symbol),
        }
    }
}
