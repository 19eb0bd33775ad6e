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
  WGTUNE_LAVAPIPE="${lavapipe}")

# Nothing refers to it, so it has to be linked as an object.
add_library(wgtune_sanitizer_reports OBJECT sanitizer_reports.cc)
wgtune_configure(wgtune_sanitizer_reports PCH gtest LINK GTest::gmock)
target_compile_options(wgtune_sanitizer_reports PRIVATE -O0)
target_link_libraries(wgtune_harness INTERFACE $<TARGET_OBJECTS:wgtune_sanitizer_reports>)
add_dependencies(wgtune_harness wgtune_sanitizer_reports)
