file(GLOB lavapipe /usr/share/vulkan/icd.d/lvp_icd*.json)
if(NOT lavapipe)
  message(FATAL_ERROR "The tests need lavapipe: run scripts/install-packages, or set WGTUNE_TESTS=OFF")
endif()
list(JOIN lavapipe ":" lavapipe)

wgtune_library(wgtune_harness PCH gtest
  SOURCES
    client.cc
    daemon.cc
    process.cc
    temp_folder.cc
    vulkan_environment.cc
  LINK wgtune_api wgtune_digest wgtune_endpoint GTest::gmock)
target_compile_options(wgtune_harness PRIVATE -O0)
set_property(SOURCE client.cc process.cc vulkan_environment.cc PROPERTY COMPILE_DEFINITIONS
  WGTUNE_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  WGTUNE_SOURCES="${PROJECT_SOURCE_DIR}"
  WGTUNE_GLSLC="${Vulkan_GLSLC_EXECUTABLE}"
  WGTUNE_LAVAPIPE="${lavapipe}"
  WGTUNE_RADV="${radv}"
  WGTUNE_TEST_DRIVER="${CMAKE_CURRENT_BINARY_DIR}/test_driver.json")

add_library(wgtune_test_driver MODULE test_driver.cc)
target_link_libraries(wgtune_test_driver PRIVATE Vulkan::Headers)
add_dependencies(wgtune_harness wgtune_test_driver)
file(GENERATE OUTPUT test_driver.json CONTENT [[{
  "file_format_version": "1.0.0",
  "ICD": {"api_version": "1.3.0", "library_path": "$<TARGET_FILE:wgtune_test_driver>"}
}]])

# Nothing refers to it, so it has to be linked as an object.
add_library(wgtune_sanitizer_reports OBJECT sanitizer_reports.cc)
wgtune_configure(wgtune_sanitizer_reports PCH gtest LINK GTest::gmock)
target_compile_options(wgtune_sanitizer_reports PRIVATE -O0)
target_link_libraries(wgtune_harness INTERFACE $<TARGET_OBJECTS:wgtune_sanitizer_reports>)
add_dependencies(wgtune_harness wgtune_sanitizer_reports)
