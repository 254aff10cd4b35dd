cmake_minimum_required(VERSION 3.20)
project(sycl_geometry CXX)

# The recipe's device library is installed before this runs.
add_library(sycl_geometry SHARED areas.cpp ${CMAKE_INSTALL_PREFIX}/lib/geometry.o)
target_link_options(sycl_geometry PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)

install(TARGETS sycl_geometry)
install(FILES geometry.hpp sycl_geometry.h TYPE INCLUDE)
