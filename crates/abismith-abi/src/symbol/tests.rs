//! The well-formed names here are what GCC and Clang made of small sources, for Linux and for Microsoft's ABI.

use super::alias::AliasHazard;
use super::*;

const NEW_STRING: &str = "_Z3sayRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
const OLD_STRING: &str = "_Z3sayRKSs";
const LIBCXX_STRING: &str = "_Z3sayRKNSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEEE";

fn name(symbol: &str) -> CxxName {
    CxxName::parse(symbol).unwrap_or_else(|| panic!("{symbol} does not parse"))
}

fn difference(wanted: &str, offered: &str) -> Difference {
    name(wanted).difference(&name(offered))
}

#[test]
fn both_manglings_read_alike_and_pair() {
    #[rustfmt::skip]
    let cases = [
        ("__imp__ZN3gfx3_V14makeEy", "__imp_?make@_V1@gfx@@YA?AUPen@12@_K@Z", "gfx::_V1::make(unsigned long long)"),
        ("__ZN3gfx3_V13PenC1Ei", "??0Pen@_V1@gfx@@QEAA@H@Z", "gfx::_V1::Pen::Pen(int)"),
        ("_ZN3gfx3_V13PenD0Ev", "??_GPen@_V1@gfx@@UEAAPEAXI@Z", "gfx::_V1::Pen::~Pen()"),
        ("_ZNK3gfx3_V13PencvbEv", "??BPen@_V1@gfx@@QEBA_NXZ", "gfx::_V1::Pen::operator bool() const"),
        ("_ZN3gfx3_V13PenpLERKS1_", "??YPen@_V1@gfx@@QEAAAEAU012@AEBU012@@Z",
            "gfx::_V1::Pen::operator+=(gfx::_V1::Pen const&)"),
        ("_ZN3gfx3_V13Pen5countE", "?count@Pen@_V1@gfx@@2HA", "gfx::_V1::Pen::count"),
        ("_ZN3gfx3_V13addEiPKcPFviE", "?add@_V1@gfx@@YAHHPEBDP6AXH@Z@Z",
            "gfx::_V1::add(int, char const*, void (*)(int))"),
        ("_ZN3gfx3_V14emitIJRiNS0_3PenEEEEvDpOT_", "??$emit@AEAHUPen@_V1@gfx@@@_V1@gfx@@YAXAEAH$$QEAUPen@01@@Z",
            "gfx::_V1::emit<int&, gfx::_V1::Pen>(int&, gfx::_V1::Pen&&)"),
        ("_ZZN3gfx3_V14onceEvE1n", "?n@?1??once@_V1@gfx@@YAHXZ@4HA", "gfx::_V1::once()::n"),
        ("_ZTVN3gfx3_V13PenE", "??_7Pen@_V1@gfx@@6B@", "vtable for gfx::_V1::Pen"),
        ("_ZTIN3gfx3_V13PenE", "??_R0?AUPen@_V1@gfx@@@8", "typeinfo for gfx::_V1::Pen"),
    ];
    for (itanium, microsoft, text) in cases {
        assert_eq!([readable(itanium), readable(microsoft)], [text, text]);
        assert_eq!(entity_key(itanium), Some(name(microsoft).key()), "{text}");
        assert_eq!(difference(itanium, microsoft), Difference::CompilerAbi { signature: vec![] }, "{text}");
    }
}

#[test]
fn reads_guards_lambdas_and_class_tables() {
    assert_eq!(readable("_ZGVZN3gfx3_V14onceEvE1n"), "guard variable for gfx::_V1::once()::n");
    assert_eq!(readable("?$TSS0@?1??once@_V1@gfx@@YAHXZ@4HA"), "guard variable for gfx::_V1::once()");
    assert_eq!(
        demangle("??R<lambda_0>@?0??once@_V1@gfx@@YAHXZ@QEBA?A?<auto>@@H@Z"),
        "public: auto __cdecl gfx::_V1::once()::{lambda#0}::operator()(int) const"
    );
    assert_eq!(name("??_R1A@?0A@EA@Pen@_V1@gfx@@8").described_class().unwrap().to_string(), "gfx::_V1::Pen");
}

#[test]
fn an_address_space_and_its_const_are_one_substitution() {
    assert_eq!(name("_Z1fPU3AS1KfS0_").to_string(), name("_Z1fPU3AS1KfPU3AS1Kf").to_string());
}

#[test]
fn back_references_and_packs_mean_what_the_source_wrote() {
    for (symbol, expected) in [
        ("_Z3useIZ2mkIiEDaT_E1SEvS1_", "use<mk<int>(int)::S>(mk<int>(int)::S)"),
        ("_ZNK3lamMUlT_T0_E_clIicEEDaS0_S1_", "(int, char) const"),
        ("_ZN1AcvPT_IiEEv", "A::operator int*<int>()"),
        ("_Z1fIJicEEvDpPN1BIT_E1IE", "f<int, char>(B<int>::I*, B<char>::I*)"),
        ("_Z1gIJicEEvDpPFT_S0_E", "g<int, char>(int (*)(int), char (*)(char))"),
        ("_ZW3Foo1kPiPcS0_", "k(int*, char*, int*)"),
        ("_ZW3Foo1fPS_1A", "f(A*)"),
        ("_ZGIW3Foo", "initializer for Foo"),
        ("_Z1fILf40000000EEvv", "f<{expression}>()"),
    ] {
        assert!(name(symbol).to_string().ends_with(expected), "{symbol}: {}", name(symbol));
    }
}

#[test]
fn chooses_the_overload_across_data_models() {
    let offered = ["?draw@Pen@_V1@gfx@@QEBAHH@Z", "?draw@Pen@_V1@gfx@@QEBAH_K@Z"].map(name);
    let chosen = |wanted| best_match(&name(wanted), offered.iter().enumerate()).unwrap().0;
    assert_eq!([chosen("_ZNK3gfx3_V13Pen4drawEi"), chosen("_ZNK3gfx3_V13Pen4drawEm")], [0, 1]);
}

#[test]
fn tells_string_abis_from_standard_libraries() {
    let (old, new) = (StringAbi::Old, StringAbi::New);
    assert_eq!(difference(OLD_STRING, NEW_STRING), Difference::StringAbi { wanted: old, offered: new });
    assert_eq!(difference("_Z3askB5cxx11v", "_Z3askv"), Difference::StringAbi { wanted: new, offered: old });
    assert_eq!(
        difference(LIBCXX_STRING, NEW_STRING),
        Difference::StandardLibrary { wanted: StandardLibrary::Libcxx, offered: StandardLibrary::Libstdcxx }
    );
    assert_eq!([OLD_STRING, NEW_STRING, LIBCXX_STRING].map(|it| name(it).string_abi()), [Some(old), Some(new), None]);
    assert_eq!(readable(LIBCXX_STRING), "say(std::string const&)");
}

#[test]
fn a_versioned_namespace_matches_and_a_different_class_does_not() {
    let namespace = |offered: Option<&str>| Difference::InlineNamespace {
        wanted: Some("_V1".to_owned()),
        offered: offered.map(str::to_owned),
    };
    let wanted = "_ZNK3gfx3_V13Pen4drawEi";
    assert_eq!(difference(wanted, &wanted.replace("_V1", "_V2")), namespace(Some("_V2")));
    assert_eq!(difference(wanted, &wanted.replace("3_V1", "")), namespace(None));
    assert_eq!(difference(wanted, &wanted.replace("Pen", "Ink")), Difference::Unrelated);
}

#[test]
fn names_what_differs_in_a_declaration() {
    let wanted = "?put@@YAHPEB_WPEAVK@@@Z";
    assert_eq!(
        difference(wanted, "?put@@YQHPEB_WPEAVK@@@Z"),
        Difference::CallingConvention { wanted: CallingConvention::Cdecl, offered: CallingConvention::Vectorcall }
    );
    let Difference::Signature(found) = difference(wanted, "?put@@YAHPEBGPEAUK@@@Z") else { panic!() };
    assert!(matches!(
        found[..],
        [
            SignatureDifference::Type { place: SignaturePosition::Parameter(0), kind: TypeDifference::WideChar, .. },
            SignatureDifference::Type {
                place: SignaturePosition::Parameter(1),
                kind: TypeDifference::ClassOrStruct,
                ..
            },
        ]
    ));
}

#[test]
fn says_why_an_alias_is_unsafe() {
    let hazards = |wanted, offered| alias_hazards(&name(wanted), &name(offered));
    assert_eq!(hazards("_ZN3gfx3_V13addEiPKcPFviE", "?add@_V1@gfx@@YAHHPEBDP6AXH@Z@Z"), []);
    assert_eq!(hazards("_ZN3gfx3_V14wideEe", "?wide@_V1@gfx@@YAXO@Z"), [AliasHazard::LongDouble]);
    assert_eq!(hazards("_ZNK3gfx3_V13Pen4drawEi", "?draw@Pen@_V1@gfx@@QEBAHH@Z"), [AliasHazard::This]);
    assert_eq!(
        hazards("_ZN3gfx3_V14makeEy", "?make@_V1@gfx@@YA?AUPen@12@_K@Z")[0].to_string(),
        "this returns the class gfx::_V1::Pen, and the ABIs differ on classes"
    );
}

#[test]
fn classifies_c_decorations() {
    use CNameDifference as D;
    let (stdcall, fastcall) = (CallingConvention::Stdcall, CallingConvention::Fastcall);
    for (wanted, offered, expected) in [
        ("__imp__go", "_go", D::Import),
        ("_go@8", "@go@8", D::CallingConvention { wanted: stdcall, offered: fastcall }),
        ("_go@8", "_go@12", D::ArgumentBytes { wanted: 8, offered: 12 }),
        ("_scale_", "_SCALE", D::Fortran),
        ("_scale_", "_scale_64_", D::Ilp64 { wanted: false, offered: true }),
        ("_flip_74", "_flip_72", D::VersionSuffix { wanted: "_74".into(), offered: "_72".into() }),
        ("_fopen", "_fopen64", D::Unrelated),
    ] {
        let [wanted, offered] = [wanted, offered].map(|symbol| CName::parse(symbol, Prefixing::Underscore));
        assert_eq!(wanted.difference(&offered), expected);
        assert!(expected == D::Unrelated || wanted.key() == offered.key());
    }
}

#[test]
fn names_beyond_the_limits_are_shown_raw() {
    let doubling: String = ('0'..='9').chain('A'..='Z').map(|id| format!("FvS{id}_S{id}_E")).collect();
    let multiplying: String = ('0'..='8').map(|id| format!("P6AX{}@Z", id.to_string().repeat(30))).collect();
    for symbol in [
        format!("_Z1f{}i", "P".repeat(30_000)),
        format!("_ZN{}E", "1a".repeat(30_000)),
        format!("_Z1f{}", "1aI".repeat(20_000)),
        format!("_Z1fPPi{doubling}"),
        format!("?f@@YAX{}H@Z", "PEA".repeat(20_000)),
        format!("?f@@YAX{}", "V?$a@".repeat(10_000)),
        format!("?f@@YAXPEAH{multiplying}@Z"),
        "?f@@YAXYHPPPPPPP@".to_owned(),
        "_Z3f\u{e9}\u{e9}".to_owned() + "\u{e9}",
    ] {
        assert!(demangle(&symbol) == symbol, "{:.40}", symbol);
    }
}
