# The layer runs inside other people's programs, so it links nothing but the C++ runtime.
add_library(wgtune_exchange STATIC exchange/counters.cc exchange/private_file.cc)

add_library(VkLayer_wgtune MODULE
  capture/bindings.cc
  capture/descriptor_set.cc
  capture/descriptors.cc
  capture/inventory.cc
  capture/recorder.cc
  capture/resources.cc
  capture/snapshot.cc
  capture/staging.cc
  capture/used_bindings.cc
  commands.cc
  entry.cc
  mission.cc
  pipelines.cc
  substitutes.cc
)
target_link_libraries(VkLayer_wgtune PRIVATE wgtune_exchange Vulkan::Headers)
# The loader unloads a layer with each instance, but its state is for the whole process.
target_link_options(VkLayer_wgtune PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
# A program that was built without a sanitizer cannot load code that needs one.
target_compile_options(wgtune_exchange PRIVATE -fno-sanitize=all)
target_compile_options(VkLayer_wgtune PRIVATE -fno-sanitize=all)
target_link_options(VkLayer_wgtune PRIVATE -fno-sanitize=all)

# The loader does not search this folder, so only wgtune brings the layer in. It finds the folder by
# the same relative path in the build tree as where it is installed.
set(folder ${CMAKE_INSTALL_LIBDIR}/wgtune)
file(RELATIVE_PATH from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/wgtune)
set(built ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_programs})
set_target_properties(VkLayer_wgtune PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${built} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  FOLDER_FROM_PROGRAMS ${from_programs})
configure_file(VkLayer_wgtune.json ${built}/VkLayer_wgtune.json COPYONLY)
install(TARGETS VkLayer_wgtune DESTINATION ${folder})
install(FILES VkLayer_wgtune.json DESTINATION ${folder})
