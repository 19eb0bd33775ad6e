# What a client is built against: the library, its headers, the .proto files, and the files by
# which CMake and pkg-config find them. The installed tree may be moved.
include(CMakePackageConfigHelpers)

install(TARGETS libwgtune EXPORT wgtune)
install(DIRECTORY include/wgtune TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/wgtune/v1 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wgtune
        FILES_MATCHING PATTERN *.proto)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/wgtune)
write_basic_package_version_file(wgtune-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT wgtune NAMESPACE wgtune:: FILE wgtune-targets.cmake DESTINATION ${package})
install(FILES package/wgtune-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/wgtune-config-version.cmake
        DESTINATION ${package})

file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(package/wgtune.pc.in wgtune.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wgtune.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
