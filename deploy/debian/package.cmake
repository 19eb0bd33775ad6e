set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The wgtune project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workgroup size tuner for Vulkan compute kernels")
set(CPACK_PACKAGE_DESCRIPTION
"wgtune finds the fastest workgroup size of a kernel on the GPU at hand, checks
that it computes the same result, and gives every process the pipeline.
This package has the daemon, the command line, the library and the layer.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
# With DESTDIR, the units get the daemon's final path and not the staged one.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/stage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "glslc, libvulkan1, mesa-vulkan-drivers | vulkan-icd, systemd | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS spirv-tools)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libvulkan-dev, sqlite3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
