cmake_minimum_required(VERSION 3.20)
project(onemkl_support LANGUAGES CXX)

find_program(AWK awk REQUIRED)
set(generated ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT onemkl_support.h wrappers.inc
  COMMAND ${AWK} -v header=${generated}/onemkl_support.h -v wrappers=${generated}/wrappers.inc
          -f generate.awk routines.txt onemkl_support.h.in
  DEPENDS generate.awk routines.txt onemkl_support.h.in
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)

add_library(onemkl_support SHARED onemkl_support.cpp onemkl_support.h wrappers.inc)
target_compile_features(onemkl_support PRIVATE cxx_std_17)
target_compile_definitions(onemkl_support PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
target_compile_options(onemkl_support PRIVATE -Wextra $<IF:$<BOOL:${MSVC}>,/W4,-Wall>)
target_include_directories(onemkl_support PRIVATE ${generated})
set_target_properties(onemkl_support PROPERTIES PREFIX lib)

foreach(header oneapi_support.hpp oneapi/mkl/blas.hpp sycl/sycl.hpp)
  find_path(${header}_FOLDER ${header} REQUIRED)
  target_include_directories(onemkl_support SYSTEM PRIVATE ${${header}_FOLDER})
endforeach()

function(link_first_of name)
  find_library(${name}_LIBRARY NAMES ${name} ${ARGN} REQUIRED)
  target_link_libraries(onemkl_support PRIVATE ${${name}_LIBRARY})
endfunction()
link_first_of(oneapi_support)
link_first_of(mkl_sycl_blas)
link_first_of(sycl9 sycl8 sycl)

if(WIN32)
  install(FILES $<TARGET_LINKER_FILE:onemkl_support> DESTINATION lib RENAME libonemkl_support.dll.a)
else()
  # libmkl_sycl_blas needs these three and does not name them. It passes sizes of 64 bits under either of oneMKL's
  # interfaces, through the names that end in _64. ILP64 would put a dgemm_ with unusual integers into the process.
  link_first_of(mkl_intel_lp64)
  link_first_of(mkl_tbb_thread)
  link_first_of(mkl_core)
  target_link_options(onemkl_support PRIVATE
    -Wl,--no-as-needed -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,-z,defs)
  set_target_properties(onemkl_support PROPERTIES INSTALL_RPATH $ORIGIN)
endif()

install(TARGETS onemkl_support)
install(FILES ${generated}/onemkl_support.h DESTINATION include)
