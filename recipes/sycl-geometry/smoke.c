#include <math.h>
#include <stdio.h>
#include <sycl_geometry.h>

int main(void) {
    const float corners[] = {0, 0, 0, 3, 0, 0, 0, 4, 0, /**/ 1, 0, 0, 0, 1, 0, 0, 0, 1, /**/ 1, 1, 1, 2, 2, 2, 3, 3, 3};
    const float expected[] = {6, sqrtf(3) / 2, 0};
    float areas[] = {-1, -1, -1};
    int failed = sycl_geometry_areas(corners, 3, areas);
    for (int i = 0; i < 3; i++) {
        printf("area %g, expected %g\n", areas[i], expected[i]);
        failed |= !(fabsf(areas[i] - expected[i]) < 1e-5f);
    }
    return failed;
}
