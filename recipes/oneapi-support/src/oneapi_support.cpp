#include "oneapi_support.h"

// Intel's Level Zero backend header expects this one first.
#include <level_zero/ze_api.h>

#include "oneapi_support.hpp"
#include <sycl/ext/oneapi/backend/level_zero.hpp>
#include <vector>

using namespace oneapi_support;

#ifdef __GLIBCXX__
// The one symbol that would need a newer libstdc++ than Intel's runtime does. The version script keeps it private.
void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }
#endif

struct syclPlatform_st {
  sycl::platform value;
  std::string name = value.get_info<sycl::info::platform::name>();
};
struct syclDevice_st {
  sycl::device value;
  std::string name = value.get_info<sycl::info::device::name>();
};
struct syclContext_st {
  sycl::context value;
};
struct syclQueue_st {
  sycl::queue value;
};
struct syclEvent_st {
  sycl::event value;
};

namespace {

thread_local message last_error;

constexpr auto level_zero = sycl::backend::ext_oneapi_level_zero;

auto ownership(int keep) {
  using sycl::ext::oneapi::level_zero::ownership;
  return keep ? ownership::keep : ownership::transfer;
}

// Intel's runtime would hand another backend's object to the Level Zero driver unchecked.
template <class Handle> const auto &on_level_zero(Handle *handle, const char *name) {
  if (required(handle, name)->value.get_backend() != level_zero)
    throw std::invalid_argument(std::string(name) + " does not belong to the Level Zero backend");
  return handle->value;
}

template <class T> T nth(const std::vector<T> &listed, size_t index, const char *kind) {
  if (index >= listed.size())
    throw std::out_of_range("there is no " + std::string(kind) + " " + std::to_string(index) + " among " +
                            std::to_string(listed.size()));
  return listed[index];
}

int allocate(void **out, syclQueue_t queue, size_t bytes, sycl::usm::alloc kind) {
  return produce(out, [&] {
    void *memory = sycl::malloc(bytes, required(queue, "queue")->value, kind);
    if (!memory && bytes != 0)
      throw std::runtime_error("cannot allocate " + std::to_string(bytes) + " bytes");
    return memory;
  });
}

template <class Handle> int destroy(Handle *handle) {
  return guarded([&] { delete handle; });
}

} // namespace

const char *syclLastError() { return last_error; }

void syclSetLastError(const char *text) {
  if (text != last_error)
    std::snprintf(last_error, sizeof last_error, "%s", text ? text : "");
}

int syclPlatformCreate(syclPlatform_t *out, ze_driver_handle_t driver) {
  return produce(out, [&] { return new syclPlatform_st{sycl::make_platform<level_zero>(required(driver, "driver"))}; });
}

int syclDeviceCreate(syclDevice_t *out, syclPlatform_t platform, ze_device_handle_t device) {
  return produce(out, [&] {
    on_level_zero(platform, "platform");
    return new syclDevice_st{sycl::make_device<level_zero>(required(device, "device"))};
  });
}

int syclContextCreate(syclContext_t *out, syclDevice_t *devices, size_t count, ze_context_handle_t context, int keep) {
  return produce(out, [&] {
    if (count == 0)
      throw std::invalid_argument("a context needs at least one device");
    std::vector<sycl::device> members;
    for (size_t i = 0; i < count; i++)
      members.push_back(on_level_zero(required(devices, "devices")[i], "device"));
    return new syclContext_st{sycl::make_context<level_zero>({required(context, "context"), members, ownership(keep)})};
  });
}

int syclQueueCreate(syclQueue_t *out, syclContext_t context, syclDevice_t device, ze_command_queue_handle_t queue,
                    int keep) {
  return produce(out, [&] {
    const sycl::context &owner = on_level_zero(context, "context");
    return new syclQueue_st{sycl::make_queue<level_zero>(
        {required(queue, "queue"), on_level_zero(device, "device"), ownership(keep)}, owner)};
  });
}

int syclEventCreate(syclEvent_t *out, syclContext_t context, ze_event_handle_t event, int keep) {
  return produce(out, [&] {
    const sycl::context &owner = on_level_zero(context, "context");
    return new syclEvent_st{sycl::make_event<level_zero>({required(event, "event"), ownership(keep)}, owner)};
  });
}

int syclPlatformCount(size_t *out) {
  return produce(out, [] { return sycl::platform::get_platforms().size(); });
}

int syclPlatformGet(syclPlatform_t *out, size_t index) {
  return produce(out, [&] { return new syclPlatform_st{nth(sycl::platform::get_platforms(), index, "platform")}; });
}

int syclPlatformName(const char **out, syclPlatform_t platform) {
  return produce(out, [&] { return required(platform, "platform")->name.c_str(); });
}

int syclDeviceCount(size_t *out, syclPlatform_t platform) {
  return produce(out, [&] { return required(platform, "platform")->value.get_devices().size(); });
}

int syclDeviceGet(syclDevice_t *out, syclPlatform_t platform, size_t index) {
  return produce(
      out, [&] { return new syclDevice_st{nth(required(platform, "platform")->value.get_devices(), index, "device")}; });
}

int syclDeviceName(const char **out, syclDevice_t device) {
  return produce(out, [&] { return required(device, "device")->name.c_str(); });
}

int syclQueueCreateOnDevice(syclQueue_t *out, syclDevice_t device) {
  return produce(out, [&] {
    // The default handler of asynchronous errors would end the caller's process.
    return new syclQueue_st{
        sycl::queue(required(device, "device")->value, sycl::async_handler{}, sycl::property::queue::in_order{})};
  });
}

int syclQueueContext(syclContext_t *out, syclQueue_t queue) {
  return produce(out, [&] { return new syclContext_st{required(queue, "queue")->value.get_context()}; });
}

int syclQueueObject(void **out, syclQueue_t queue) {
  return produce(out, [&] { return &required(queue, "queue")->value; });
}

int syclQueueWait(syclQueue_t queue) {
  return guarded([&] { required(queue, "queue")->value.wait(); });
}

int syclMallocDevice(void **out, syclQueue_t queue, size_t bytes) {
  return allocate(out, queue, bytes, sycl::usm::alloc::device);
}

int syclMallocHost(void **out, syclQueue_t queue, size_t bytes) {
  return allocate(out, queue, bytes, sycl::usm::alloc::host);
}

int syclMallocShared(void **out, syclQueue_t queue, size_t bytes) {
  return allocate(out, queue, bytes, sycl::usm::alloc::shared);
}

int syclMemcpy(syclQueue_t queue, void *to, const void *from, size_t bytes) {
  return guarded([&] { required(queue, "queue")->value.memcpy(to, from, bytes).wait(); });
}

int syclFree(syclQueue_t queue, void *memory) {
  return guarded([&] { sycl::free(memory, required(queue, "queue")->value); });
}

int syclPlatformDestroy(syclPlatform_t platform) { return destroy(platform); }
int syclDeviceDestroy(syclDevice_t device) { return destroy(device); }
int syclContextDestroy(syclContext_t context) { return destroy(context); }
int syclQueueDestroy(syclQueue_t queue) { return destroy(queue); }
int syclEventDestroy(syclEvent_t event) { return destroy(event); }
