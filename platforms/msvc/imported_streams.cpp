// Intel's SYCL headers declare the standard streams themselves, as imports from Microsoft's DLL. Here the streams are in
// each module, so these are the pointers that the loader would have filled in.
#include <iostream>

#define IMPORT_POINTER(name, type)                                                                                     \
  void *imported_##name __asm__("__imp_?" #name "@__1@std@@3V?$basic_" #type "@DU?$char_traits@D@std@@@12@A") = &std::name

IMPORT_POINTER(cin, istream);
IMPORT_POINTER(cout, ostream);
IMPORT_POINTER(cerr, ostream);
IMPORT_POINTER(clog, ostream);
