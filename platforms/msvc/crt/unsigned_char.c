// With /J or -funsigned-char, <locale.h> refers to this, as localeconv() must then give 255 for CHAR_MAX.
#include "startup.h"

int __mingw_initcharmax;

int __initialize_lconv_for_unsigned_char(void);

static int initialize(void) {
  __initialize_lconv_for_unsigned_char();
  return 0;
}

IN_SECTION(".CRT$XIC") static int (*const initializer)(void) = initialize;
