// Names that compiled code refers to without a header, apart from start-up code so that /noentry DLLs link.

// Any object that uses floating point refers to this.
int _fltused;

char __mingw_module_is_dll;
