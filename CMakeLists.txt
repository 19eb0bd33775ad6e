cmake_minimum_required(VERSION 3.25)
project(wgtune VERSION 0.1.0 LANGUAGES C CXX)

option(WGTUNE_TESTS "Build the tests and benchmarks" ON)
option(WGTUNE_SANITIZE "Build with ASan and UBSan, and build the fuzzer; needs clang" OFF)

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/sanitizers.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(kernel)
add_subdirectory(storage)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(deploy)
wgtune_instrument()

if(WGTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
