# The library's benchmark uses these two as well.
wgtune_library(wgtune_vulkan_host PCH vulkan SOURCES vulkan_host.cc LINK Vulkan::Vulkan)
target_include_directories(wgtune_vulkan_host PUBLIC ${PROJECT_SOURCE_DIR}/client/lib/include)
wgtune_library(wgtune_tampering_proxy PCH grpc SOURCES tampering_proxy.cc LINK wgtune_api)

# It has stubs of its own and loads the shared library, as an application may.
wgtune_test(library_test
  SOURCES
    application.cc
    baseline_test.cc
    blob_test.cc
    cache_test.cc
    driver_spy.cc
    outage_test.cc
    pin_test.cc
  LINK wgtune_harness wgtune_storage wgtune_tampering_proxy wgtune_vulkan_host libwgtune
)

# The distribution's interpreter is the one that has its grpcio.
find_program(WGTUNE_PYTHON python3 HINTS /usr/bin REQUIRED)
wgtune_test(examples_test SOURCES examples_test.cc LINK wgtune_harness)
add_dependencies(examples_test libwgtune wgtune wgtuned)
set_property(SOURCE examples_test.cc PROPERTY COMPILE_DEFINITIONS
  WGTUNE_BUILD="${PROJECT_BINARY_DIR}"
  WGTUNE_LIBDIR="${CMAKE_INSTALL_LIBDIR}"
  WGTUNE_CMAKE="${CMAKE_COMMAND}"
  WGTUNE_CC="${CMAKE_C_COMPILER} ${WGTUNE_SANITIZE_FLAG}$<$<BOOL:${WGTUNE_SANITIZE}>: -fsanitize-link-c++-runtime -lstdc++>"
  WGTUNE_CXX="${CMAKE_CXX_COMPILER} ${WGTUNE_SANITIZE_FLAG}"
  WGTUNE_PYTHON="${WGTUNE_PYTHON}"
  WGTUNE_PROTOC="${Protobuf_PROTOC_EXECUTABLE}"
  WGTUNE_PYTHON_PLUGIN="$<TARGET_FILE:gRPC::grpc_python_plugin>")
