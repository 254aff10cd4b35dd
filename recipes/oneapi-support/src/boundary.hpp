// Keeps exceptions and null pointers from crossing the C boundary.
#pragma once
#include <cstdio>
#include <stdexcept>
#include <string>
#include <sycl/sycl.hpp>

namespace boundary {

// A fixed buffer, so that reporting a failed allocation cannot fail too.
inline thread_local char last_error[1024];

template <class Body> int guarded(Body body) noexcept {
  try {
    body();
    last_error[0] = '\0';
    return 0;
  } catch (const sycl::exception &error) {
    std::snprintf(last_error, sizeof last_error, "%s error %d: %s", error.category().name(), error.code().value(),
                  error.what());
  } catch (const std::exception &error) {
    std::snprintf(last_error, sizeof last_error, "%s", error.what());
  } catch (...) {
    std::snprintf(last_error, sizeof last_error, "unknown exception");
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

} // namespace boundary
