/* What Microsoft's <winnt.h> defines inline, where the compiler has no intrinsic. */
#pragma once

#if !__has_builtin(_InterlockedAdd)
static __inline__ long _InterlockedAdd(volatile long *__target, long __value) {
  return __atomic_add_fetch(__target, __value, __ATOMIC_SEQ_CST);
}
#endif
#if !__has_builtin(_InterlockedAdd64)
static __inline__ long long _InterlockedAdd64(volatile long long *__target, long long __value) {
  return __atomic_add_fetch(__target, __value, __ATOMIC_SEQ_CST);
}
#endif

#define InterlockedBitTestAndSet _interlockedbittestandset
#define InterlockedBitTestAndSet64 _interlockedbittestandset64
#define InterlockedBitTestAndReset _interlockedbittestandreset
#define InterlockedBitTestAndReset64 _interlockedbittestandreset64
