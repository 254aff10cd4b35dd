cmake_minimum_required(VERSION 3.20)
project(bzip2 VERSION 1.0.8 LANGUAGES C)

add_compile_definitions(_FILE_OFFSET_BITS=64)

add_library(bz2 SHARED blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
# The SONAME that bzip2's own makefile gives.
set_target_properties(bz2 PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1.0)
if(WIN32)
    target_sources(bz2 PRIVATE libbz2.def)
endif()

add_executable(bzip2 bzip2.c)
target_link_libraries(bzip2 PRIVATE bz2)

install(TARGETS bz2 bzip2)
install(FILES bzlib.h TYPE INCLUDE)
