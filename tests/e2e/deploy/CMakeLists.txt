# Sanitized programs neither package nor run confined.
if(WGTUNE_SANITIZE)
  return()
endif()

add_test(NAME Deploy.InstallsIntoAPrefix
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test ${PROJECT_BINARY_DIR})
add_test(NAME Deploy.ThePackageRunsUnderSystemd
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test ${PROJECT_BINARY_DIR})
# Installing writes into the build folder.
set_tests_properties(Deploy.InstallsIntoAPrefix Deploy.ThePackageRunsUnderSystemd PROPERTIES
                     TIMEOUT 400 SKIP_RETURN_CODE 77 RESOURCE_LOCK install)
