#include "wrappers.hpp"

#include "wrappers.inc"
