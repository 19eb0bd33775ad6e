# Programs that have their own copy of the generated Protobuf code, as the tests do, link this.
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
  LINK wgtune_api wgtune_digest wgtune_endpoint wgtune_launch wgtune_pipeline ${CMAKE_DL_LIBS}
)
target_include_directories(wgtune_client PUBLIC include)

set(empty ${CMAKE_CURRENT_BINARY_DIR}/shared.cc)
file(CONFIGURE OUTPUT ${empty} CONTENT "")
add_library(libwgtune SHARED ${empty})
target_link_libraries(libwgtune PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,wgtune_client>
                                INTERFACE Vulkan::Headers)
target_include_directories(libwgtune INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# gRPC's threads and Protobuf's registry do not survive being unloaded.
target_link_options(libwgtune PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libwgtune PROPERTIES
  OUTPUT_NAME wgtune
  EXPORT_NAME wgtune
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
