//! Which library of the system or the compiler has a name, and which glibc was the first to have it.

use super::names::{self, Patterns};
use super::{is_cxx_runtime, newest_glibc_has};
use crate::binary::{BinaryFormat, WindowsToolchain};
use crate::diagnose::unit::UndefinedReference;
use crate::symbol::{Mangling, StandardLibrary};

pub(in crate::diagnose) struct SystemLibrary {
    pub(in crate::diagnose) name: String,
    /// What to add to the link.
    pub(in crate::diagnose) flag: String,
    /// Each library that has the symbol, as it would follow `-l`.
    pub(in crate::diagnose) stems: Vec<&'static str>,
}

/// The names, what the library is called, its flag, and the libraries that can stand for it.
type Row = (Patterns, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const OF_COMPILERS: [Row; 8] = [
    (Patterns("__atomic_*"), "the library of atomic operations", "-latomic", "atomic"),
    (Patterns("_gfortran_*"), "the Fortran runtime", "-lgfortran", "gfortran"),
    (Patterns("quadmath_* strtoflt128"), "the library of quadruple precision", "-lquadmath", "quadmath"),
    (Patterns("GOMP_* GOACC_* omp_*"), "the OpenMP runtime", "-fopenmp", "gomp omp iomp5"),
    (Patterns("__kmpc_*"), "LLVM's OpenMP runtime", "-lomp", "omp iomp5"),
    (Patterns("__asan_*"), "AddressSanitizer's runtime", "-fsanitize=address", "asan"),
    (Patterns("__ubsan_*"), "UndefinedBehaviorSanitizer's runtime", "-fsanitize=undefined", "ubsan"),
    (Patterns("__gcov_* llvm_gcda_* llvm_gcov_*"), "the coverage runtime", "--coverage", "gcov"),
];

/// glibc moved these into `libc.so.6` in version 2.34.
#[rustfmt::skip]
const OF_OLDER_GLIBC: [Row; 4] = [
    (Patterns("pthread_* __pthread_* sem_* thrd_* mtx_* cnd_* tss_* call_once"), "the threads library", "-pthread", "pthread"),
    (Patterns("dlopen dlclose dlsym dlvsym dlerror dladdr dladdr1 dlinfo dlmopen"), "libdl", "-ldl", "dl"),
    (Patterns("shm_* mq_* timer_* aio_* lio_* clock_*"), "the real-time library", "-lrt", "rt"),
    (Patterns("openpty forkpty login_tty logwtmp"), "libutil", "-lutil", "util"),
];

/// Additions to glibc that are newer than the generated list.
const RECENT_GLIBC: [(&str, Patterns); 4] = [
    (
        "2.38",
        Patterns("__isoc23_* __strlcpy_chk __strlcat_chk __wcslcpy_chk __wcslcat_chk strlcpy strlcat wcslcpy wcslcat"),
    ),
    (
        "2.39",
        Patterns(
            "stdc_leading_* stdc_trailing_* stdc_first_* stdc_count_* stdc_has_single_bit_* stdc_bit_*
        pidfd_spawn pidfd_spawnp pidfd_getpid posix_spawnattr_getcgroup_np posix_spawnattr_setcgroup_np",
        ),
    ),
    ("2.41", Patterns("sched_getattr sched_setattr")),
    ("2.42", Patterns("pthread_gettid_np __inet_ntop_chk __inet_pton_chk")),
];

/// What `_TIME_BITS=64` selects on a 32-bit CPU. The list is made on a 64-bit one, which has none of these.
const TIME64: Patterns = Patterns(
    "__time64 __clock_gettime64 __gettimeofday64 __nanosleep64 __clock_nanosleep_time64 __localtime64* __gmtime64*
     __mktime64 __timegm64 __difftime64 __ctime64* __select64 __ppoll64 __ioctl_time64 __fcntl_time64 __stat64_time64
     __fstat64_time64 __lstat64_time64 __fstatat64_time64 __pthread_cond_timedwait64 __setsockopt64 __getsockopt64",
);

pub(in crate::diagnose) fn first_glibc_with(name: &str) -> Option<&'static str> {
    let recent = || RECENT_GLIBC.iter().find(|(_, names)| names.has(name)).map(|(version, _)| *version);
    names::GLIBC_VERSIONS.headings_of(name).first().copied().or_else(recent).or(TIME64.has(name).then_some("2.34"))
}

pub(in crate::diagnose) fn c_library_of(reference: &UndefinedReference<'_>) -> Option<SystemLibrary> {
    let is_of_libc = reference.unit.binary.format == BinaryFormat::Elf && names::GLIBC.has(reference.symbol.name);
    is_of_libc.then(|| SystemLibrary { name: "the C library".to_owned(), flag: "-lc".to_owned(), stems: vec!["c"] })
}

pub(in crate::diagnose) fn system_library_of(
    reference: &UndefinedReference<'_>,
    toolchain: Option<WindowsToolchain>,
) -> Option<SystemLibrary> {
    let (name, format) = (reference.c_name().identifier, reference.unit.binary.format);
    let library = |name: &str, flag: &str, stems: &'static str| SystemLibrary {
        name: name.to_owned(),
        flag: flag.to_owned(),
        stems: stems.split(' ').collect(),
    };
    let listed = |rows: &[Row]| rows.iter().find(|row| row.0.has(name)).map(|row| library(row.1, row.2, row.3));
    if toolchain == Some(WindowsToolchain::Msvc) {
        return import_library(name, |stem| format!("{stem}.lib"));
    }
    let cxx = reference.name.as_ref().filter(|it| it.mangling == Mangling::Itanium && is_cxx_runtime(it));
    let is_cxx_abi = Patterns("__cxa_* __gxx_personality_* __dynamic_cast").has(name) && !newest_glibc_has(name);
    if cxx.is_some() || is_cxx_abi {
        let default = if format == BinaryFormat::MachO { StandardLibrary::Libcxx } else { StandardLibrary::Libstdcxx };
        let own = || super::standard_library_of(&reference.unit.binary);
        let flag = match cxx.and_then(|name| name.standard_library()).or_else(own).unwrap_or(default) {
            StandardLibrary::Libstdcxx => "-lstdc++",
            _ => "-lc++",
        };
        return Some(library("the C++ runtime", flag, "stdc++ c++"));
    }
    let is_quadruple = name.strip_suffix('q').is_some_and(|plain| names::LIBM.has(plain));
    listed(&OF_COMPILERS).or_else(|| match format {
        _ if is_quadruple => Some(library("the library of quadruple precision", "-lquadmath", "quadmath")),
        BinaryFormat::Coff if name.starts_with("pthread_") => listed(&OF_OLDER_GLIBC),
        BinaryFormat::Coff => import_library(name, |stem| format!("-l{stem}")),
        BinaryFormat::MachO => None,
        BinaryFormat::Elf if names::GLIBC.has(name) => listed(&OF_OLDER_GLIBC),
        BinaryFormat::Elf if names::LIBM.has(name) => Some(library("the maths library", "-lm", "m")),
        BinaryFormat::Elf if names::LIBRESOLV.has(name) => Some(library("the resolver library", "-lresolv", "resolv")),
        BinaryFormat::Elf => None,
    })
}

fn import_library(name: &str, flag: fn(&str) -> String) -> Option<SystemLibrary> {
    let stems = names::WINDOWS_LIBRARIES.headings_of(name).to_vec();
    // Where several have a function, the best known is the one that Microsoft's documentation gives.
    let rank = |stem: &str| (stem != "kernel32", !names::WINDOWS_SYSTEM.has(stem) && !names::WINDOWS_SDK.has(stem));
    let best = stems.iter().min_by_key(|stem| rank(stem))?;
    Some(SystemLibrary { name: format!("Windows' library {best}"), flag: flag(best), stems })
}
