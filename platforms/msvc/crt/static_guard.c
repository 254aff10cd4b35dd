// Thread-safe initialisation of function-local statics.
// A guard is 0 before, -1 during, and afterwards the epoch at which it finished. Compiled code
// skips the call when the guard is no later than the epoch that its thread has seen.
#include <limits.h>
#include <windows.h>

enum { UNINITIALIZED = 0, IN_PROGRESS = -1 };

__declspec(thread) int _Init_thread_epoch = INT_MIN;
static int epoch = INT_MIN;
static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE finished = CONDITION_VARIABLE_INIT;

void _Init_thread_header(int *guard) {
  AcquireSRWLockExclusive(&lock);
  while (*guard == IN_PROGRESS)
    SleepConditionVariableSRW(&finished, &lock, INFINITE, 0);
  if (*guard == UNINITIALIZED)
    *guard = IN_PROGRESS;
  else
    _Init_thread_epoch = epoch;
  ReleaseSRWLockExclusive(&lock);
}

static void finish(int *guard, BOOL constructed) {
  AcquireSRWLockExclusive(&lock);
  *guard = constructed ? (_Init_thread_epoch = ++epoch) : UNINITIALIZED;
  ReleaseSRWLockExclusive(&lock);
  WakeAllConditionVariable(&finished);
}

void _Init_thread_footer(int *guard) { finish(guard, TRUE); }
void _Init_thread_abort(int *guard) { finish(guard, FALSE); }
