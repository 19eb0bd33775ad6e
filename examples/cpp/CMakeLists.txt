# A project of its own, on the installed package:
#
#   cmake -S examples/cpp -B /tmp/example && cmake --build /tmp/example
#   wgtune tune /tmp/example/brighten.toml
#   /tmp/example/brighten /tmp/example/brighten.spv
cmake_minimum_required(VERSION 3.24)
project(brighten LANGUAGES CXX)

find_package(Vulkan REQUIRED COMPONENTS glslc)
find_package(wgtune 0.1 REQUIRED)

# A pin belongs to one module, byte for byte, so the job names the .spv that the program loads.
add_custom_command(OUTPUT brighten.spv DEPENDS brighten.comp VERBATIM
  COMMAND Vulkan::glslc -o brighten.spv ${PROJECT_SOURCE_DIR}/brighten.comp)
configure_file(brighten.toml brighten.toml COPYONLY)

add_executable(brighten brighten.cc brighten.spv)
target_compile_features(brighten PRIVATE cxx_std_20)
target_link_libraries(brighten PRIVATE wgtune::wgtune Vulkan::Vulkan)
