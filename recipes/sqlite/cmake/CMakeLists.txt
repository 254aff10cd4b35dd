cmake_minimum_required(VERSION 3.20)
file(STRINGS VERSION PACKAGE_VERSION)
project(sqlite LANGUAGES C)

add_library(sqlite3 SHARED amalgamation/sqlite3.c)
target_compile_definitions(sqlite3 PRIVATE
    SQLITE_ENABLE_COLUMN_METADATA SQLITE_ENABLE_DBSTAT_VTAB SQLITE_ENABLE_FTS4 SQLITE_ENABLE_FTS5
    SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_ENABLE_RTREE SQLITE_ENABLE_UNLOCK_NOTIFY)
# The SONAME that SQLite's own build gives.
set_target_properties(sqlite3 PROPERTIES VERSION 0.8.6 SOVERSION 0)

add_executable(shell amalgamation/shell.c)
set_target_properties(shell PROPERTIES OUTPUT_NAME sqlite3 ARCHIVE_OUTPUT_NAME shell)
target_link_libraries(shell PRIVATE sqlite3)

if(WIN32)
    target_compile_definitions(sqlite3 PRIVATE "SQLITE_API=__declspec(dllexport)")
else()
    # SQLite's configure would find these on every Unix here.
    target_compile_definitions(sqlite3 PRIVATE HAVE_GMTIME_R HAVE_LOCALTIME_R HAVE_USLEEP)
    find_package(Threads REQUIRED)
    target_link_libraries(sqlite3 PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
    target_link_libraries(shell PRIVATE m)
endif()

set(prefix ${CMAKE_INSTALL_PREFIX})
set(exec_prefix ${prefix})
set(libdir ${prefix}/lib)
set(includedir ${prefix}/include)
configure_file(sqlite3.pc.in sqlite3.pc @ONLY)

install(TARGETS sqlite3 shell)
install(FILES amalgamation/sqlite3.h amalgamation/sqlite3ext.h TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/sqlite3.pc DESTINATION lib/pkgconfig)
