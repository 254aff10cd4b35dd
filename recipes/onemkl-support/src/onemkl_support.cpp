#include "onemkl_support.h"

#include <oneapi/mkl/blas.hpp>
#include <oneapi_support.hpp>

using namespace oneapi_support;
namespace mkl = oneapi::mkl;
namespace blas = mkl::blas::column_major;

namespace {

template <class T, size_t count> T chosen(int value, const char *name, const T (&choices)[count]) {
  if (value < 0 || value >= int{count})
    throw std::invalid_argument(std::string(name) + " cannot be " + std::to_string(value));
  return choices[value];
}

// oneMKL numbers these otherwise than the C API does.
auto converted(onemklTranspose value, const char *name) {
  return chosen(value, name, {mkl::transpose::nontrans, mkl::transpose::trans, mkl::transpose::conjtrans});
}
auto converted(onemklUplo value, const char *name) { return chosen(value, name, {mkl::uplo::upper, mkl::uplo::lower}); }
auto converted(onemklDiag value, const char *name) { return chosen(value, name, {mkl::diag::nonunit, mkl::diag::unit}); }
auto converted(onemklSide value, const char *name) { return chosen(value, name, {mkl::side::left, mkl::side::right}); }
auto converted(onemklIndex value, const char *name) {
  return chosen(value, name, {mkl::index_base::zero, mkl::index_base::one});
}

} // namespace

#include "wrappers.inc"
