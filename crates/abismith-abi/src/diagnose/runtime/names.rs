//! Which C names each runtime defines. `list-names` writes the lists.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

pub(super) struct NameList {
    text: &'static str,
    names: OnceLock<HashSet<&'static str>>,
}

impl NameList {
    const fn new(text: &'static str) -> Self {
        Self { text, names: OnceLock::new() }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.get_or_init(|| self.text.split_ascii_whitespace().collect()).contains(name)
    }
}

pub(super) static GLIBC: NameList = NameList::new(include_str!("glibc.txt"));
/// What glibc keeps outside `libc.so.6`.
pub(super) static GLIBC_PARTS: NameList = NameList::new(include_str!("glibc-parts.txt"));
pub(super) static MUSL: NameList = NameList::new(include_str!("musl.txt"));
pub(super) static MSVCRT: NameList = NameList::new(include_str!("msvcrt.txt"));
pub(super) static UCRT: NameList = NameList::new(include_str!("ucrt.txt"));
/// What MinGW links statically, whichever CRT it is built for.
pub(super) static MINGW: NameList = NameList::new(include_str!("mingw.txt"));
pub(super) static WIN32: NameList = NameList::new(include_str!("win32.txt"));
/// `list-windows-dlls` writes this one.
pub(super) static WINDOWS_DLLS: NameList = NameList::new(include_str!("windows-dlls.txt"));
pub(super) static LIBM: NameList = NameList::new(include_str!("libm.txt"));
pub(super) static LIBRESOLV: NameList = NameList::new(include_str!("libresolv.txt"));

/// Names under headings, each of which ends in a colon.
pub(super) struct NameGroups {
    text: &'static str,
    headings: OnceLock<HashMap<&'static str, Vec<&'static str>>>,
}

impl NameGroups {
    const fn new(text: &'static str) -> Self {
        Self { text, headings: OnceLock::new() }
    }

    pub(super) fn has_heading(&self, heading: &str) -> bool {
        self.text.lines().any(|line| line.strip_prefix(heading).is_some_and(|rest| rest.starts_with(':')))
    }

    pub(super) fn headings_of(&self, name: &str) -> &[&'static str] {
        let index = || {
            let (mut index, mut heading) = (HashMap::<_, Vec<_>>::new(), "");
            for word in self.text.split_ascii_whitespace() {
                match word.strip_suffix(':') {
                    Some(next) => heading = next,
                    None => index.entry(word).or_default().push(heading),
                }
            }
            index
        };
        self.headings.get_or_init(index).get(name).map_or(&[], Vec::as_slice)
    }
}

pub(super) static GLIBC_VERSIONS: NameGroups = NameGroups::new(include_str!("glibc-versions.txt"));
pub(super) static WINDOWS_LIBRARIES: NameGroups = NameGroups::new(include_str!("windows-libraries.txt"));

/// Words separated by spaces. A word that ends in `*` matches every name with that prefix.
pub(super) struct Patterns(pub(super) &'static str);

impl Patterns {
    pub(super) fn has(&self, name: &str) -> bool {
        let matches = |word: &str| word.strip_suffix('*').map_or(name == word, |start| name.starts_with(start));
        self.0.split_ascii_whitespace().any(matches)
    }
}

/// Additions to glibc that are newer than the list.
pub(super) const NEWER_GLIBC: Patterns =
    Patterns("__isoc23_* __strlcpy_chk __strlcat_chk strlcpy strlcat wcslcpy wcslcat stdc_* pidfd_* free_sized");

/// What the BSDs, Apple and Android add to POSIX.
pub(super) const OTHER_UNIX: Patterns = Patterns(
    "kqueue kevent* sysctl* getprogname setprogname arc4random* strtonum reallocf funopen fgetln mergesort heapsort
     getmntinfo chflags fchflags lchflags getpeereid setproctitle issetugid pledge unveil malloc_* pthread_* os_*
     memset_pattern* memset_s timingsafe_* mach_* vm_* host_* task_* thread_* semaphore_* dispatch_* objc_* OBJC_*
     sel_* class_* object_* dyld_* proc_* xpc_* notify_* copyfile* fcopyfile clonefile* getattrlist* setattrlist*
     clock_gettime_nsec_np OSAtomic* OSSpinLock* CC_* android_* swift_* _tlv_* _os_* _dyld_* _dispatch_*
     _objc_* _xpc_* _malloc_* _pthread_* posix_spawn* snprintf_l sprintf_l asprintf_l sscanf_l strtol_l strtoll_l
     strtoul_l strtoull_l digittoint fmtcheck radixsort strmode setmode getmode lchmod fpurge srandomdev renamex_np
     renameatx_np fsctl getfsstat uuid_* unw_* acl_* asl_* removefile* sys_icache_invalidate NDR_record",
);

/// Runtimes that a compiler's driver adds for a language or a flag.
pub(super) const DRIVER_LIBRARIES: Patterns =
    Patterns("_gfortran_* quadmath_* strtoflt128 _dl_* GOMP_* omp_* GOACC_* llvm_gcda_* llvm_gcov_* mcount");

/// What Microsoft's compiler calls, and MinGW's runtime lacks.
pub(super) const MSVC_SUPPORT: Patterns = Patterns(
    "__security_cookie __security_check_cookie __GSHandlerCheck* __report_rangecheckfailure __report_gsfailure
     __CxxFrameHandler* _CxxThrowException __std_terminate __std_exception_* __std_type_info_* __RTDynamicCast
     __RTtypeid _RTC_* _Init_thread_* _Init_global_epoch __isa_available* __favor __CheckForDebuggerJustMyCode
     __guard_* __dyn_tls_on_demand_init __tls_guard _except_handler4 _alldiv _alldvrm _allmul _allrem _allshl _allshr
     _aulldiv _aulldvrm _aullrem _aullshr _ftol2* _alloca_probe*",
);

/// What else Microsoft's toolchain links by default.
pub(super) const MSVC_LIBRARIES: Patterns = Patterns(
    "_fltused _tls_* _purecall _Mtx_* _Cnd_* _Thrd_* _Xtime_* _Query_perf_* _except_handler* _dtoui* _ftoui* _chkstk
     atexit at_quick_exit _onexit",
);

/// What GCC and Clang call when they target MinGW, and Microsoft's runtime lacks.
pub(super) const MINGW_SUPPORT: Patterns = Patterns(
    "__main ___chkstk_ms __chkstk_ms __mingw_* __ms_* __gxx_personality_* __gcc_personality_* _Unwind_* __cxa_*
     __emutls_* __stack_chk_* __dso_handle __dynamic_cast __gthr_* __divdi3 __udivdi3 __moddi3 __umoddi3 __divmoddi4
     __udivmoddi4 __divti3 __udivti3 __modti3 __umodti3 __popcountdi2 __popcountsi2 __muldc3 __divdc3 __mulsc3 __divsc3
     __powidf2 __powisf2 __cpu_model __cpu_indicator_init __memcpy_chk __memset_chk __strcpy_chk __chk_fail",
);

/// Symbols that only code compiled with the UCRT's headers refers to. The next list is the same for msvcrt.
/// mingw-w64 has `__acrt_iob_func` for both.
pub(super) const UCRT_MARKS: Patterns = Patterns("__stdio_common_* __conio_common_*");
pub(super) const MSVCRT_MARKS: Patterns =
    Patterns("__iob_func _iob __p__iob __getmainargs __wgetmainargs __mb_cur_max _pctype");

/// Symbols that only code compiled with musl's headers refers to.
pub(super) const MUSL_MARKS: Patterns = Patterns("__freadahead __freadptr __freadptrinc __fseterr");

/// Symbols that the linker itself or a start file defines.
pub(super) const LINKER_DEFINED: Patterns = Patterns(
    "_GLOBAL_OFFSET_TABLE_ _DYNAMIC _TLS_MODULE_BASE_ __dso_handle __ImageBase __image_base__ __ehdr_start
     __executable_start __bss_start* __bss_end* __start_* __stop_* __init_array_* __fini_array_* __preinit_array_*
     end _end etext _etext edata _edata data_start _start _init _fini
     __rela_iplt_* __rel_iplt_* __exidx_* __global_pointer$ _savegpr* _restgpr* _savefpr* _restfpr* _savevr* _restvr*
     .TOC. _gp _gp_disp section$* segment$* _mh_* dyld_stub_binder",
);

pub(super) const LIBC_PARTS: Patterns = Patterns(
    "libc.so* libc.musl-* libm.so* libpthread.so* libdl.so* librt.so* libutil.so* libresolv.so* libanl.so* ld-musl-*",
);

pub(super) const ELF_SYSTEM: Patterns = Patterns(
    "ld-linux* ld64.so* ld.so* libmvec.so* libthr.so* libgcc_s.so* libatomic.so* libstdc++.so* libc++.so* libc++abi.so*
     libc++_shared.so libunwind.so* libcxxrt.so* libgfortran.so* libquadmath.so* libgomp.so* libomp.so* libasan.so*
     libubsan.so* libtsan.so* liblog.so libandroid.so",
);

/// The DLLs of Windows itself, which are also the names of the SDK's import libraries.
pub(super) const WINDOWS_SYSTEM: Patterns = Patterns(
    "advapi32 avrt bcrypt bcryptprimitives cabinet cfgmgr32 combase comctl32 comdlg32 credui crypt32 cryptbase cryptui
     d2d1 d3d9 d3d10 d3d11 d3d12 d3dcompiler_47 dbgcore dbgeng dbghelp dcomp ddraw dinput8 dnsapi dsound dwmapi dwrite
     dxcore dxgi dxva2 gdi32 gdiplus glu32 hid imagehlp imm32 iphlpapi kernel32 kernelbase mf mfplat mfreadwrite mpr
     msacm32 mscoree msi msimg32 msvcp_win msvcrt mswsock ncrypt netapi32 normaliz ntdll odbc32 ole32 oleacc oleaut32
     opengl32 pdh powrprof propsys psapi rpcrt4 sechost secur32 setupapi shcore shell32 shlwapi sspicli ucrtbase
     uiautomationcore urlmon user32 userenv usp10 uxtheme version wer wevtapi windowscodecs winhttp wininet winmm
     winscard winspool wintrust winusb wlanapi wldap32 ws2_32 wsock32 wtsapi32 xinput1_4 xinput9_1_0",
);

/// The SDK's libraries that have no DLL of the same name.
pub(super) const WINDOWS_SDK: Patterns =
    Patterns("uuid dxguid strmiids mfuuid wbemuuid synchronization onecore mincore runtimeobject d3dcompiler");

pub(super) const MINGW_DLLS: Patterns = Patterns(
    "libstdc++-* libgcc_s_* libwinpthread-* libgomp-* libgfortran-* libquadmath-* libssp-* libatomic-* libc++ libunwind",
);
pub(super) const MSVC_DLLS: Patterns = Patterns("vcruntime* msvcp* msvcr* concrt* vcomp* vccorlib* mfc1* ucrtbased");

/// The libraries that only Microsoft's toolchain has, by the names that its objects ask for.
pub(super) const MSVC_DEFAULT_LIBRARIES: Patterns = Patterns(
    "libcmt* libcpmt* msvcrt* msvcprt* oldnames vcruntime* libvcruntime* libucrt* ucrt* legacy_stdio_* concrt*
     libconcrt* vcomp* delayimp comsupp* clang_rt.*",
);

pub(super) const UNIX_DEFAULT_LIBRARIES: Patterns =
    Patterns("c m dl rt pthread util gcc gcc_s gcc_eh stdc++ c++ c++abi unwind atomic system objc");
