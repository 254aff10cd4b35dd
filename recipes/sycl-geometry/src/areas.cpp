#include "geometry.hpp"
#include "sycl_geometry.h"

#include <cstdio>
#include <sycl/sycl.hpp>

int sycl_geometry_areas(const float *corners, size_t count, float *areas) try {
    if (count == 0) return 0;
    sycl::queue queue;
    sycl::buffer input(corners, sycl::range(9 * count));
    sycl::buffer output(areas, sycl::range(count));
    queue.submit([&](sycl::handler &group) {
        sycl::accessor in(input, group, sycl::read_only);
        sycl::accessor out(output, group, sycl::write_only, sycl::no_init);
        group.parallel_for<class Areas>(count, [=](sycl::id<1> index) {
            auto corner = [&](size_t which) {
                size_t at = 9 * index + 3 * which;
                return geometry::Vector{in[at], in[at + 1], in[at + 2]};
            };
            out[index] = geometry::triangle_area(corner(0), corner(1), corner(2));
        });
    });
    queue.wait_and_throw();
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "sycl_geometry_areas: %s\n", error.what());
    return 1;
}
