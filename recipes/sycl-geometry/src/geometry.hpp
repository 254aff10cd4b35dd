// Functions that SYCL kernels can call. Link lib/geometry.o with `icpx -fsycl`.
#pragma once

#include <sycl/sycl.hpp>

namespace geometry {

struct Vector {
    float x, y, z;
};

SYCL_EXTERNAL float dot(Vector a, Vector b);
SYCL_EXTERNAL Vector cross(Vector a, Vector b);
SYCL_EXTERNAL float length(Vector a);
SYCL_EXTERNAL float triangle_area(Vector a, Vector b, Vector c);

} // namespace geometry
