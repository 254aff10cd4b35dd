/* Read before every source. The compiler claims to be both GCC and Microsoft's, so each one's macros must be true. */
#pragma clang system_header

/* Clang leaves this out for Microsoft's ABI, and code that sees __GNUC__ without it takes exceptions to be off. */
#if defined(__cpp_exceptions) && !defined(__EXCEPTIONS)
#define __EXCEPTIONS 1
#endif

#ifdef __cplusplus
/* /GR- leaves typeid of a type working, and -fno-rtti does not. */
#ifndef _HAS_STATIC_RTTI
#ifdef __cpp_rtti
#define _HAS_STATIC_RTTI 1
#else
#define _HAS_STATIC_RTTI 0
#endif
#endif

/* Clang keeps these under /GR-, though dynamic_cast then fails when it runs. */
#ifndef _CPPRTTI
#undef __GXX_RTTI
#undef __cpp_rtti
#endif

/* Clang defines it only from C++14, and code that sees _MSC_VER reads it in place of __cplusplus. */
#ifndef _MSVC_LANG
#define _MSVC_LANG __cplusplus
#endif
#endif

/* What mingw-w64's headers test in place of GCC's macros, so that -U__GNUC__ reaches only a project's own code. */
#define __ABISMITH_GNUC__ 12
#define __ABISMITH_GNUC_MINOR__ 0
#ifdef __cplusplus
#define __ABISMITH_GNUG__ __ABISMITH_GNUC__
#endif
#ifndef __GNUC__
#undef __GNUG__
#endif

/* This says that names, vtables and exceptions follow the Itanium C++ ABI. */
#undef __GXX_ABI_VERSION
