# Defines wgtune::wgtune.
include(CMakeFindDependencyMacro)
find_dependency(Vulkan)
include(${CMAKE_CURRENT_LIST_DIR}/wgtune-targets.cmake)
