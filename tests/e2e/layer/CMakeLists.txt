# The layer's benchmark uses this as well.
wgtune_library(wgtune_guest PCH vulkan SOURCES gpu.cc LINK Vulkan::Vulkan)

wgtune_shader(mix.inc mix.comp -mfmt=num)
wgtune_shader(mix_image.inc mix.comp -mfmt=num -DIMAGE)
wgtune_shader(mix_local_id.inc mix.comp -mfmt=num -DLOCAL_ID)
wgtune_program(layer_guest PCH vulkan
  SOURCES guest.cc mix.inc mix_image.inc mix_local_id.inc LINK wgtune_guest)
target_include_directories(layer_guest PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(layer_guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

wgtune_test(layer_test LINK wgtune_harness wgtune_job_file SOURCES
  ../cli/cli_fixture.cc
  dispatch_test.cc
  layer_fixture.cc
  process_test.cc
)
add_dependencies(layer_test layer_bench layer_guest wgtune wgtuned)
target_compile_definitions(layer_test PRIVATE
  WGTUNE_GUEST="$<TARGET_FILE:layer_guest>"
  WGTUNE_LAYER="$<TARGET_FILE:VkLayer_wgtune>"
  WGTUNE_CLIENT_BUILD="${PROJECT_BINARY_DIR}/client"
  WGTUNE_CMAKE="${CMAKE_COMMAND}")
