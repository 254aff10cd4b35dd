// For C APIs written in C++ over oneapi_support's queues. Keeps exceptions and null pointers from crossing the boundary.
#pragma once
#include <cstdio>
#include <stdexcept>
#include <string>
#include <sycl/sycl.hpp>

#include "oneapi_support.h"

namespace oneapi_support {

// A fixed buffer, so that reporting a failed allocation cannot fail too.
using message = char[1024];

template <class Body> int guarded(Body body) noexcept {
  try {
    body();
    syclSetLastError(nullptr);
    return 0;
  } catch (const sycl::exception &error) {
    message text;
    std::snprintf(text, sizeof text, "%s error %d: %s", error.category().name(), error.code().value(), error.what());
    syclSetLastError(text);
  } catch (const std::exception &error) {
    syclSetLastError(error.what());
  } catch (...) {
    syclSetLastError("unknown exception");
  }
  return -1;
}

template <class T> T *required(T *pointer, const char *name) {
  if (!pointer)
    throw std::invalid_argument(std::string(name) + " is NULL");
  return pointer;
}

// Checks `out` first, so that nothing is made that could not be handed over.
template <class T, class Make> int produce(T *out, Make make) noexcept {
  return guarded([&] {
    required(out, "the output pointer");
    *out = make();
  });
}

inline sycl::queue &queue_of(syclQueue_t queue) {
  void *object;
  if (syclQueueObject(&object, queue) != 0)
    throw std::invalid_argument(syclLastError());
  return *static_cast<sycl::queue *>(object);
}

} // namespace oneapi_support
