# add_onemkl(TARGET DOMAINS name... TABLES file...)
#
# Generates onemkl_support.h and wrappers.inc from the tables, installs the header, and links those domains of oneMKL.
function(add_onemkl target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "DOMAINS;TABLES")
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(generated ${CMAKE_CURRENT_BINARY_DIR})
  set(inputs ${here}/generate.awk ${here}/routines.txt ${given_TABLES} ${here}/onemkl_support.h.in)
  find_program(AWK awk REQUIRED)
  add_custom_command(
    OUTPUT onemkl_support.h wrappers.inc
    COMMAND ${AWK} -v header=${generated}/onemkl_support.h -v wrappers=${generated}/wrappers.inc -f ${inputs}
    DEPENDS ${inputs}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  add_custom_target(wrappers DEPENDS onemkl_support.h wrappers.inc)
  add_dependencies(${target} wrappers)
  target_include_directories(${target} PRIVATE ${generated} ${here})
  install(FILES ${generated}/onemkl_support.h DESTINATION include)

  find_path(ONEMKL_INCLUDE_DIR oneapi/mkl/blas.hpp REQUIRED)
  target_include_directories(${target} SYSTEM PRIVATE ${ONEMKL_INCLUDE_DIR})
  list(TRANSFORM given_DOMAINS PREPEND mkl_sycl_ OUTPUT_VARIABLE libraries)
  if(NOT WIN32)
    # oneMKL's SYCL libraries need these three and do not name them. They pass sizes of 64 bits under either of oneMKL's
    # interfaces, through the names that end in _64. ILP64 would put a dgemm_ with unusual integers into the process.
    list(APPEND libraries mkl_intel_lp64 mkl_tbb_thread mkl_core)
    target_link_options(${target} PRIVATE -Wl,--no-as-needed)
  endif()
  foreach(library ${libraries})
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(${target} PRIVATE ${${library}_LIBRARY})
  endforeach()
endfunction()
