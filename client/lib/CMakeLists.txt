# The library's code, for the shared library and for programs that must run without it.
wgtune_library(wgtune_client PCH grpc
  SOURCES
    c_api.cc
    create_info.cc
    daemon_link.cc
    host_device.cc
    host_kernel.cc
    launch_cache.cc
    launcher.cc
    pipeline_builder.cc
    ready_launch.cc
  LINK wgtune_api wgtune_digest wgtune_endpoint wgtune_launch wgtune_module_geometry
       wgtune_pipeline ${CMAKE_DL_LIBS}
)
target_include_directories(wgtune_client PUBLIC include)

add_library(libwgtune SHARED private_descriptors.cc)
target_link_libraries(libwgtune PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,wgtune_client>
                                INTERFACE Vulkan::Headers)
target_include_directories(libwgtune INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# gRPC's threads do not survive being unloaded.
target_link_options(libwgtune PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libwgtune PROPERTIES
  OUTPUT_NAME wgtune
  EXPORT_NAME wgtune
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

include(package/install.cmake)
