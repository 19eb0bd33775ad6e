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
