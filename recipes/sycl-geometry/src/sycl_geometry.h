#ifndef SYCL_GEOMETRY_H
#define SYCL_GEOMETRY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Works out the areas of `count` triangles, nine coordinates each, on the default device. Returns 0 on success. */
int sycl_geometry_areas(const float *corners, size_t count, float *areas);

#ifdef __cplusplus
}
#endif

#endif
