// oneMKL's part of the library. It is one translation unit, as SYCL's headers take most of the time to compile.
#include "wrappers.hpp"

#include <algorithm>
#include <memory>
#include <mkl_version.h>
#include <numeric>
#include <oneapi/mkl/dft.hpp>
#include <oneapi/mkl/lapack.hpp>
#include <oneapi/mkl/spblas.hpp>
#include <variant>

#include "arguments.hpp"

namespace lapack = mkl::lapack;
namespace sparse = mkl::sparse;

namespace {

template <class Body> int guarded_lapack(Body body) {
  int info = 0;
  const int status = guarded([&] {
    try {
      body();
    } catch (const lapack::computation_error &error) {
      info = int(error.info());
      throw;
    }
  });
  return info > 0 ? info : status;
}

template <class Query> int64_t guarded_size(Query query) {
  int64_t size = -1;
  produce(&size, query);
  return size;
}

} // namespace

#include "wrappers.inc"

#include "dft.inc"
#include "sparse.inc"

void onemkl_version(int64_t *major, int64_t *minor, int64_t *patch) {
  const std::pair<int64_t *, int> parts[] = {
      {major, __INTEL_MKL__}, {minor, __INTEL_MKL_UPDATE__}, {patch, __INTEL_MKL_PATCH__}};
  for (const auto &[out, number] : parts)
    if (out)
      *out = number;
}

// MKL_Free_Buffers only jumps to this. On Windows, that name is in no DLL that the SYCL libraries use.
extern "C" void mkl_serv_free_buffers();

int onemklDestroy() { return guarded(mkl_serv_free_buffers); }
