/* A C API over Intel's SYCL runtime.
 *
 * A function that returns int returns 0 on success. On failure it returns -1, leaves its outputs alone, and
 * syclLastError says why. Each handle that a function gives out must be passed to its Destroy function once.
 * Destroying NULL does nothing.
 */
#ifndef ONEAPI_SUPPORT_H
#define ONEAPI_SUPPORT_H

#include <stddef.h>

#if !defined(_WIN32)
#define ONEAPI_SUPPORT_API
#elif defined(oneapi_support_EXPORTS)
#define ONEAPI_SUPPORT_API __declspec(dllexport)
#else
#define ONEAPI_SUPPORT_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct syclPlatform_st *syclPlatform_t;
typedef struct syclDevice_st *syclDevice_t;
typedef struct syclContext_st *syclContext_t;
typedef struct syclQueue_st *syclQueue_t;
typedef struct syclEvent_st *syclEvent_t;

/* What Level Zero's ze_*_handle_t point to, so that callers need not have <level_zero/ze_api.h>. */
struct _ze_driver_handle_t;
struct _ze_device_handle_t;
struct _ze_context_handle_t;
struct _ze_command_queue_handle_t;
struct _ze_event_handle_t;

/* Why the latest call on this thread failed, or "" if it did not. Valid until the thread's next call. */
ONEAPI_SUPPORT_API const char *syclLastError(void);

/* SYCL objects over Level Zero handles. A non-zero `keep` leaves the Level Zero handle with the caller. */
ONEAPI_SUPPORT_API int syclPlatformCreate(syclPlatform_t *out, struct _ze_driver_handle_t *driver);
ONEAPI_SUPPORT_API int syclDeviceCreate(syclDevice_t *out, syclPlatform_t platform, struct _ze_device_handle_t *device);
ONEAPI_SUPPORT_API int syclContextCreate(syclContext_t *out, syclDevice_t *devices, size_t count,
                                         struct _ze_context_handle_t *context, int keep);
ONEAPI_SUPPORT_API int syclQueueCreate(syclQueue_t *out, syclContext_t context, syclDevice_t device,
                                       struct _ze_command_queue_handle_t *queue, int keep);
ONEAPI_SUPPORT_API int syclEventCreate(syclEvent_t *out, syclContext_t context, struct _ze_event_handle_t *event,
                                       int keep);

/* The platforms and devices of every backend. A name lives as long as its handle. */
ONEAPI_SUPPORT_API int syclPlatformCount(size_t *out);
ONEAPI_SUPPORT_API int syclPlatformGet(syclPlatform_t *out, size_t index);
ONEAPI_SUPPORT_API int syclPlatformName(const char **out, syclPlatform_t platform);
ONEAPI_SUPPORT_API int syclDeviceCount(size_t *out, syclPlatform_t platform);
ONEAPI_SUPPORT_API int syclDeviceGet(syclDevice_t *out, syclPlatform_t platform, size_t index);
ONEAPI_SUPPORT_API int syclDeviceName(const char **out, syclDevice_t device);

/* An in-order queue, in the default context of the device's platform. */
ONEAPI_SUPPORT_API int syclQueueCreateOnDevice(syclQueue_t *out, syclDevice_t device);
ONEAPI_SUPPORT_API int syclQueueContext(syclContext_t *out, syclQueue_t queue);
ONEAPI_SUPPORT_API int syclQueueWait(syclQueue_t queue);

/* Unified shared memory. Zero bytes give NULL. syclMemcpy returns when the copy is complete. */
ONEAPI_SUPPORT_API int syclMallocDevice(void **out, syclQueue_t queue, size_t bytes);
ONEAPI_SUPPORT_API int syclMallocHost(void **out, syclQueue_t queue, size_t bytes);
ONEAPI_SUPPORT_API int syclMallocShared(void **out, syclQueue_t queue, size_t bytes);
ONEAPI_SUPPORT_API int syclMemcpy(syclQueue_t queue, void *to, const void *from, size_t bytes);
ONEAPI_SUPPORT_API int syclFree(syclQueue_t queue, void *memory);

/* For libraries built on this one, with the same SYCL runtime: the sycl::queue inside a handle, and a way to report
 * through syclLastError. NULL clears the error. <oneapi_support.hpp> wraps both. */
ONEAPI_SUPPORT_API int syclQueueObject(void **out, syclQueue_t queue);
ONEAPI_SUPPORT_API void syclSetLastError(const char *text);

ONEAPI_SUPPORT_API int syclPlatformDestroy(syclPlatform_t platform);
ONEAPI_SUPPORT_API int syclDeviceDestroy(syclDevice_t device);
ONEAPI_SUPPORT_API int syclContextDestroy(syclContext_t context);
ONEAPI_SUPPORT_API int syclQueueDestroy(syclQueue_t queue);
ONEAPI_SUPPORT_API int syclEventDestroy(syclEvent_t event);

#ifdef __cplusplus
}
#endif
#endif
