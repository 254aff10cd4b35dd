// What the wrappers that generate.awk writes have in common.
#pragma once
#include "onemkl_support.h"

#include <oneapi/mkl/blas.hpp>
#include <oneapi_support.hpp>

using namespace oneapi_support;
namespace mkl = oneapi::mkl;
namespace blas = mkl::blas::column_major;

// oneMKL's value for one of the C API's, which are numbered from 0.
template <class T, size_t count> T chosen(int value, const char *name, const T (&choices)[count]) {
  if (value < 0 || value >= int{count})
    throw std::invalid_argument(std::string(name) + " cannot be " + std::to_string(value));
  return choices[value];
}
