cmake_minimum_required(VERSION 3.20)
project(oneapi_jl_support LANGUAGES CXX)

# The recipe puts the sources of these two other recipes here. This adds all of oneMKL to the first one's library.
add_subdirectory(oneapi-support)
include(onemkl-support/onemkl.cmake)

target_sources(oneapi_support PRIVATE onemkl.cpp)
target_include_directories(oneapi_support PRIVATE oneapi-support)
target_compile_definitions(oneapi_support PRIVATE onemkl_support_EXPORTS)
add_onemkl(oneapi_support DOMAINS blas lapack sparse dft TABLES enums.txt blas.txt lapack.txt sparse.txt dft.txt)

if(WIN32)
  find_library(MKL_CORE_LIBRARY mkl_core REQUIRED)
  target_link_libraries(oneapi_support PRIVATE ${MKL_CORE_LIBRARY})
endif()
