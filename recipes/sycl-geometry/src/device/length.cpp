#include "../geometry.hpp"

float geometry::length(Vector a) { return sycl::sqrt(dot(a, a)); }
