set(embedded)
foreach(kernel transpose bilateral matmul)
  wgtune_shader(${kernel}.inc ../kernels/${kernel}.comp -mfmt=c)
  wgtune_shader(${kernel}_small.inc ../kernels/${kernel}.comp -mfmt=c -DN=64)
  list(APPEND embedded ${kernel}.inc ${kernel}_small.inc)
endforeach()

wgtune_program(wgtune-bench-clients PCH grpc
  SOURCES kernels.cc main.cc probes.cc ${embedded}
  LINK wgtune_client wgtune_harness wgtune_tampering_proxy wgtune_vulkan_host CLI11::CLI11)
target_include_directories(wgtune-bench-clients PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(wgtune-bench-clients wgtuned)
