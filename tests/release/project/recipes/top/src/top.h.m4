#include <low.h>
enum { TOP = FACTOR * LOW };
