/* Drives the library against Intel's OpenCL CPU device. The sandbox has no GPU, so Level Zero must fail cleanly. */
#include <oneapi_support.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(int holds, const char *what, int line) {
  if (holds)
    return;
  printf("smoke.c:%d: %s\n  last error: %s\n", line, what, syclLastError());
  exit(1);
}
#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define SUCCEEDS(call) EXPECT((call) == 0 && !*syclLastError())
#define FAILS(call, reason) EXPECT((call) == -1 && strstr(syclLastError(), reason))

typedef int (*allocator)(void **, syclQueue_t, size_t);

static void copy_through(syclQueue_t queue, allocator allocate) {
  enum { COUNT = 100000 };
  static int sent[COUNT], received[COUNT];
  for (int i = 0; i < COUNT; i++) {
    sent[i] = 3 * i + 1;
    received[i] = 0;
  }
  void *memory = NULL;
  SUCCEEDS(allocate(&memory, queue, sizeof sent));
  SUCCEEDS(syclMemcpy(queue, memory, sent, sizeof sent));
  SUCCEEDS(syclMemcpy(queue, received, memory, sizeof sent));
  SUCCEEDS(syclQueueWait(queue));
  EXPECT(memcmp(sent, received, sizeof sent) == 0);
  SUCCEEDS(syclFree(queue, memory));
}

static void level_zero_fails(syclPlatform_t platform, syclDevice_t device, syclQueue_t queue) {
  static char storage[256];
  void *handle = storage;
  syclContext_t context, new_context = NULL;
  syclPlatform_t new_platform = NULL;
  syclDevice_t new_device = NULL;
  syclQueue_t new_queue = NULL;
  syclEvent_t new_event = NULL;
  SUCCEEDS(syclQueueContext(&context, queue));

  FAILS(syclPlatformCreate(&new_platform, handle), "sycl error");
  printf("Level Zero with no driver: %s\n", syclLastError());
  FAILS(syclDeviceCreate(&new_device, platform, handle), "Level Zero");
  FAILS(syclContextCreate(&new_context, &device, 1, handle, 1), "Level Zero");
  FAILS(syclQueueCreate(&new_queue, context, device, handle, 1), "Level Zero");
  FAILS(syclEventCreate(&new_event, context, handle, 1), "Level Zero");
  EXPECT(!new_platform && !new_device && !new_context && !new_queue && !new_event);

  SUCCEEDS(syclEventDestroy(new_event));
  SUCCEEDS(syclContextDestroy(context));
}

int main(void) {
  size_t platforms = 0, devices = 0;
  syclPlatform_t platform;
  syclDevice_t device;
  syclQueue_t queue;
  const char *platform_name, *device_name;
  void *memory;
  setvbuf(stdout, NULL, _IONBF, 0);

  SUCCEEDS(syclPlatformCount(&platforms));
  EXPECT(platforms >= 1);
  SUCCEEDS(syclPlatformGet(&platform, 0));
  SUCCEEDS(syclPlatformName(&platform_name, platform));
  EXPECT(strstr(platform_name, "Intel") && strstr(platform_name, "OpenCL"));
  SUCCEEDS(syclDeviceCount(&devices, platform));
  EXPECT(devices >= 1);
  SUCCEEDS(syclDeviceGet(&device, platform, 0));
  SUCCEEDS(syclDeviceName(&device_name, device));
  EXPECT(*device_name != '\0');

  SUCCEEDS(syclQueueCreateOnDevice(&queue, device));
  copy_through(queue, syclMallocDevice);
  copy_through(queue, syclMallocHost);
  copy_through(queue, syclMallocShared);
  printf("copied data through %s, on %s\n", device_name, platform_name);

  /* The library does not check these pointers, so the exception comes from inside Intel's runtime. */
  FAILS(syclMemcpy(queue, NULL, NULL, 4), "sycl error");
  printf("caught from Intel's runtime: %s\n", syclLastError());

  FAILS(syclPlatformGet(&platform, platforms), "there is no platform");
  FAILS(syclDeviceGet(&device, platform, devices), "there is no device");
  FAILS(syclQueueWait(NULL), "queue is NULL");
  FAILS(syclPlatformCount(NULL), "is NULL");
  FAILS(syclMallocDevice(&memory, queue, (size_t)1 << 60), "cannot allocate");
  level_zero_fails(platform, device, queue);

  SUCCEEDS(syclQueueDestroy(queue));
  SUCCEEDS(syclDeviceDestroy(device));
  SUCCEEDS(syclPlatformDestroy(platform));
  return 0;
}
