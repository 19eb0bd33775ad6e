# Precompiled headers come in kinds, named for the heaviest library in them. They hold no header
# of ours, so no change in this tree rebuilds them.
function(wgtune_precompile kind)
  set(source ${PROJECT_BINARY_DIR}/pch/${kind}.cc)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(pch_${kind} OBJECT EXCLUDE_FROM_ALL ${source})
  target_link_libraries(pch_${kind} PRIVATE fmt::fmt)
  target_precompile_headers(pch_${kind} PRIVATE
    <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <random>
    <set> <span> <string> <thread> <vector> <absl/container/flat_hash_map.h>
    <absl/status/statusor.h> <fmt/format.h> <google/protobuf/map_field_inl.h>
    <google/protobuf/map_entry.h> <google/protobuf/message.h> ${ARGN})
endfunction()

wgtune_precompile(protobuf)
wgtune_precompile(grpc <grpcpp/grpcpp.h>)
wgtune_precompile(vulkan <vulkan/vulkan_raii.hpp>)
wgtune_precompile(gtest <gmock/gmock.h> <grpcpp/grpcpp.h> <gtest/gtest.h>)

function(wgtune_configure target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "PCH" "SOURCES;LINK")
  target_sources(${target} PRIVATE ${ARG_SOURCES})
  target_link_libraries(${target} PUBLIC wgtune_status ${ARG_LINK})
  if(ARG_PCH)
    target_precompile_headers(${target} REUSE_FROM pch_${ARG_PCH})
  endif()
endfunction()

# wgtune_library(NAME [PCH kind] SOURCES file... LINK target...)
function(wgtune_library target)
  add_library(${target} STATIC)
  wgtune_configure(${target} ${ARGN})
endfunction()

# wgtune_program(NAME [PCH kind] SOURCES file... LINK target...)
function(wgtune_program target)
  add_executable(${target})
  wgtune_configure(${target} ${ARGN})
endfunction()

# wgtune_shader(OUTPUT source [glslc flag...]) compiles GLSL into the current build folder.
function(wgtune_shader output source)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d VERBATIM
    COMMAND Vulkan::glslc --target-env=vulkan1.1 ${ARGN} -MD -MF ${output}.d
            -o ${CMAKE_CURRENT_BINARY_DIR}/${output} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
endfunction()
