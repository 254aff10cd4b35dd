cmake_minimum_required(VERSION 3.20)
project(oneapi_support LANGUAGES CXX)

find_path(SYCL_INCLUDE_DIR sycl/sycl.hpp REQUIRED)
find_path(LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h REQUIRED)
find_library(SYCL_LIBRARY NAMES sycl9 sycl8 sycl REQUIRED)

add_library(oneapi_support SHARED oneapi_support.cpp)
target_compile_features(oneapi_support PRIVATE cxx_std_17)
# No device code is compiled, so an ordinary C++ compiler will do.
target_compile_definitions(oneapi_support PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
target_compile_options(oneapi_support PRIVATE -Wextra $<IF:$<BOOL:${MSVC}>,/W4,-Wall>)
target_include_directories(oneapi_support SYSTEM PRIVATE ${SYCL_INCLUDE_DIR} ${LEVEL_ZERO_INCLUDE_DIR})
target_link_libraries(oneapi_support PRIVATE ${SYCL_LIBRARY})
# oneAPI.jl loads liboneapi_support on every system.
set_target_properties(oneapi_support PROPERTIES PREFIX lib)

if(WIN32)
  # GNU ld reads Microsoft's import libraries; it only needs one under the name that -l looks for.
  install(FILES $<TARGET_LINKER_FILE:oneapi_support> DESTINATION lib RENAME liboneapi_support.dll.a)
else()
  # Hidden visibility would still let the standard library's templates out.
  target_link_options(oneapi_support PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,defs)
  set_target_properties(oneapi_support PROPERTIES INSTALL_RPATH $ORIGIN)
endif()

install(TARGETS oneapi_support)
install(FILES oneapi_support.h oneapi_support.hpp DESTINATION include)
