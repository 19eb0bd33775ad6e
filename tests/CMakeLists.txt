find_package(GTest CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# Test code gains nothing from optimisation, and builds several times faster without.
target_compile_options(pch_gtest PRIVATE -O0)
target_link_libraries(pch_gtest PRIVATE GTest::gmock)

# wgtune_test(NAME SOURCES file... LINK target...)
function(wgtune_test target)
  wgtune_program(${target} PCH gtest ${ARGN})
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE GTest::gmock GTest::gtest_main wgtune_model gRPC::grpc++)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

# RADV compiles without a GPU.
file(GLOB radv /usr/share/vulkan/icd.d/radeon_icd*.json)
list(JOIN radv ":" radv)

add_subdirectory(unit)
add_subdirectory(e2e)
add_subdirectory(fuzz)
add_subdirectory(bench)
