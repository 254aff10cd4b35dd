// File functions that the UCRT exports under other names.
#include <io.h>
#include <sys/stat.h>

int fstat(int descriptor, struct stat *status) { return _fstat64i32(descriptor, (struct _stat64i32 *)status); }

// mingw-w64's access() goes through this. The UCRT rejects the execute bit, which Windows does not have.
int __mingw_access(const char *path, int mode) { return _access(path, mode & ~X_OK); }
