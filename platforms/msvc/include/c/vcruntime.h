/* The macros that any of Microsoft's C or C++ headers gives. A project may set each _HAS_ macro itself. */
#pragma once
#include <sal.h>

#ifndef _HAS_EXCEPTIONS
#if defined(__cplusplus) && !defined(_CPPUNWIND)
#define _HAS_EXCEPTIONS 0
#else
#define _HAS_EXCEPTIONS 1
#endif
#endif

#ifndef _HAS_CXX17
#if defined(__cplusplus) && __cplusplus > 201402L
#define _HAS_CXX17 1
#else
#define _HAS_CXX17 0
#endif
#endif

#ifndef _HAS_CXX20
#if defined(__cplusplus) && __cplusplus > 201703L
#define _HAS_CXX20 1
#else
#define _HAS_CXX20 0
#endif
#endif

#ifndef _HAS_CXX23
#if defined(__cplusplus) && __cplusplus > 202002L
#define _HAS_CXX23 1
#else
#define _HAS_CXX23 0
#endif
#endif

#ifndef _HAS_NODISCARD
#ifdef __cplusplus
#define _HAS_NODISCARD 1
#else
#define _HAS_NODISCARD 0
#endif
#endif

#ifndef __STDC_WANT_SECURE_LIB__
#define __STDC_WANT_SECURE_LIB__ 1
#endif
