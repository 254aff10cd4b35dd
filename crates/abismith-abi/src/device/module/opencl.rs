//! OpenCL C's builtins, and which of them SPIR-V's instructions stand for.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use spirv::{BuiltIn, Op, OpenclStd100Op};

use crate::device::builtin::{DeviceBuiltin, ParameterType, Scalar};

/// The builtins that depend on how work-items are run. A runtime's own compiler passes replace them.
const LOWERED: &str = r"
    get_( work_dim | num_groups | group_id | global_offset | fence | (global|local)_(size|id|linear_id) | enqueued_local_size
        | (max_)?sub_group_size | (enqueued_)?num_sub_groups | sub_group_(id|local_id|.._mask) )
    | (work|sub|intel_sub)_group_( all | any | barrier | elect | inverse_ballot
        | (ballot|block|broadcast|clustered|commit|non_uniform|reduce|reserve|rotate|scan|shuffle)[a-z0-9_]* )
    | to_(global|local|private) | barrier | printf";

/// The other builtins for which SPIR-V has core instructions, or has one instruction for many names.
const CORE: &str = r"
    all | any | dot | signbit | is( (not|greater|less)?equal | greater | less | lessgreater | finite | inf | nan | normal | (un)?ordered )
    | async_work_group_(strided_)?copy | wait_group_events | (read_|write_)?mem_fence
    | atom(ic)?_(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor)
    | atomic_( init | work_item_fence | load | store | exchange | compare_exchange_(strong|weak)
        | fetch_(add|sub|or|xor|and|min|max) | flag_(test_and_set|clear) )(_explicit)?
    | (read|write)_image(f|h|i|ui) | get_image_(width|height|depth|dim|array_size|num_samples|num_mip_levels|channel_(order|data_type))
    | convert_(u?(char|short|int|long)|half|float|double)[0-9]*(_sat)?(_rt[eznp])?
    | v(load|store)(a?_half)?[0-9]*(_rt[eznp])?";

/// Names are matched whole, as a program may well have a `get_scale` or a `write_cell` of its own.
fn whole_name_regex(names: &str) -> Regex {
    Regex::new(&format!("(?x)^({names})$")).expect("it is well formed")
}

pub(in crate::device) fn is_builtin(name: &str) -> bool {
    static EXTENDED: LazyLock<HashSet<String>> =
        LazyLock::new(|| (0..256).filter_map(OpenclStd100Op::from_u32).map(|op| plain_name(op).0).collect());
    static OTHERS: LazyLock<Regex> = LazyLock::new(|| whole_name_regex(CORE));
    EXTENDED.contains(name) || OTHERS.is_match(name) || may_be_lowered(name)
}

pub(in crate::device) fn may_be_lowered(name: &str) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| whole_name_regex(LOWERED));
    NAMES.is_match(name)
}

/// Images, events and C11's atomics have types of their own. All other builtins take numbers and vectors.
pub(in crate::device) fn takes_only_numbers(name: &str) -> bool {
    !["image", "group", "atomic_", "fence", "to_"].iter().any(|word| name.contains(word))
}

/// The instruction's name in OpenCL C, and whether its integers are signed if the instruction says so.
fn plain_name(op: OpenclStd100Op) -> (String, Option<bool>) {
    let name = format!("{op:?}");
    let (plain, is_signed) = match name.split_once('_') {
        Some(("s", rest)) => (rest, Some(true)),
        Some(("u", rest)) => (rest, Some(false)),
        Some((bound, "common")) => (&bound[1..], None),
        _ if op == OpenclStd100Op::fclamp => ("clamp", None),
        _ => (&*name, None),
    };
    (plain.to_owned(), is_signed)
}

/// `last` is the last operand, which for some loads and stores is a number that goes in the name.
pub(super) fn extended(op: OpenclStd100Op, mut parameters: Vec<Option<ParameterType>>, last: u32) -> DeviceBuiltin {
    use OpenclStd100Op as Std;
    let (mut name, is_signed) = plain_name(op);
    let stored_lanes = parameters.first().and_then(Option::as_ref).map_or(1, |parameter| parameter.lanes);
    let sized = |stem: &str, lanes: u64| if lanes > 1 { format!("{stem}{lanes}") } else { stem.to_owned() };
    match op {
        Std::vloadn | Std::vload_halfn | Std::vloada_halfn => {
            parameters.pop();
            name = sized(name.trim_end_matches('n'), last.into());
        }
        Std::vstoren | Std::vstore_halfn | Std::vstorea_halfn => name = sized(name.trim_end_matches('n'), stored_lanes),
        Std::vstore_half_r | Std::vstore_halfn_r | Std::vstorea_halfn_r => {
            parameters.pop();
            let rounding = ["_rte", "_rtz", "_rtp", "_rtn"].get(last as usize).unwrap_or(&"");
            name = sized(name.trim_end_matches("_r").trim_end_matches('n'), stored_lanes) + rounding;
        }
        Std::printf => return DeviceBuiltin { name, parameters: None },
        _ => {}
    }
    let unsigned = match &*name {
        "nan" => Some(0),
        "upsample" | "prefetch" | "shuffle" => Some(1),
        "shuffle2" => Some(2),
        _ if name.starts_with("vload") => Some(0),
        _ => name.starts_with("vstore").then_some(1),
    };
    for (place, parameter) in parameters.iter_mut().enumerate() {
        if let Some(ParameterType { scalar: Scalar::Integer { is_signed: sign, .. }, .. }) = parameter {
            *sign = if unsigned == Some(place) { Some(false) } else { is_signed };
        }
    }
    DeviceBuiltin { name, parameters: Some(parameters) }
}

/// The suffix of the builtin's name, and how many values follow the pointer.
fn atomic_operation(op: Op) -> Option<(&'static str, usize)> {
    Some(match op {
        Op::AtomicIIncrement => ("inc", 0),
        Op::AtomicIDecrement => ("dec", 0),
        Op::AtomicIAdd => ("add", 1),
        Op::AtomicISub => ("sub", 1),
        Op::AtomicSMin | Op::AtomicUMin => ("min", 1),
        Op::AtomicSMax | Op::AtomicUMax => ("max", 1),
        Op::AtomicAnd => ("and", 1),
        Op::AtomicOr => ("or", 1),
        Op::AtomicXor => ("xor", 1),
        Op::AtomicExchange => ("xchg", 1),
        Op::AtomicCompareExchange => ("cmpxchg", 2),
        _ => return None,
    })
}

pub(super) fn is_atomic(op: Op) -> bool {
    atomic_operation(op).is_some()
}

/// Uses the OpenCL 1.2 name, though a consumer may choose the OpenCL 2.0 name.
pub(super) fn atomic(op: Op, pointer: Option<ParameterType>) -> Option<DeviceBuiltin> {
    let ((operation, values), pointer) = (atomic_operation(op)?, pointer?);
    let stem = if matches!(pointer.scalar, Scalar::Integer { bits: 64, .. }) { "atom" } else { "atomic" };
    let value = ParameterType { space: None, ..pointer.clone() };
    let parameters = [pointer].into_iter().chain(std::iter::repeat_n(value, values)).map(Some).collect();
    Some(DeviceBuiltin { name: format!("{stem}_{operation}"), parameters: Some(parameters) })
}

pub(super) fn barrier() -> DeviceBuiltin {
    builtin_taking_uint("barrier")
}

pub(super) fn work_item_function(variable: u32) -> Option<DeviceBuiltin> {
    Some(builtin_taking_uint(match BuiltIn::from_u32(variable)? {
        BuiltIn::GlobalInvocationId => "get_global_id",
        BuiltIn::GlobalSize => "get_global_size",
        BuiltIn::GlobalOffset => "get_global_offset",
        BuiltIn::LocalInvocationId => "get_local_id",
        BuiltIn::WorkgroupSize => "get_local_size",
        BuiltIn::WorkgroupId => "get_group_id",
        BuiltIn::NumWorkgroups => "get_num_groups",
        _ => return None,
    }))
}

fn builtin_taking_uint(name: &str) -> DeviceBuiltin {
    let number = ParameterType { scalar: Scalar::Integer { bits: 32, is_signed: Some(false) }, lanes: 1, space: None };
    DeviceBuiltin { name: name.to_owned(), parameters: Some(vec![Some(number)]) }
}
