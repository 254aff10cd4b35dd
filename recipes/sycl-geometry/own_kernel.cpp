// A user's kernel, linked with the installed fat object.
#include <cstdio>
#include <geometry.hpp>
#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    float *result = sycl::malloc_shared<float>(2, queue);
    result[0] = 2;
    queue.single_task([=] {
        geometry::Vector a{result[0], 3, 6};
        result[0] = geometry::length(a);
        result[1] = geometry::dot(geometry::cross(a, {1, 0, 0}), {0, 1, 1});
    }).wait();
    std::printf("length %g, triple product %g\n", result[0], result[1]);
    return sycl::fabs(result[0] - 7) > 1e-5f || result[1] != 3;
}
