#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "server/spirv/reflect.h"

// Small kernels, built by the real compilers. A failure to build or reflect one throws.
namespace wgtune::spirv {

// `source` follows "#version 450" and the extensions for explicit types and device addresses.
std::string Glsl(const std::string& source, const std::string& flags = "--target-env=vulkan1.1");
std::string Hlsl(const std::string& source);
std::string OpenCl(const std::string& source, const std::string& flags = "");
std::string Assemble(const std::string& text);

v1::Kernel KernelOf(const std::string& module, const std::string& entry = "");
// The message with which Reflect refuses a module as InvalidArgument; empty if it does not.
std::string Refusal(const std::string& module, const std::string& entry = "");

// "src:IN dst:OUT", by each resource's best name.
std::string AccessOf(const v1::Kernel& kernel);
// "scale@0:F32 rows@16:F32x4*3/16": name, offset, type, components, then count and stride.
std::string TextOf(const google::protobuf::RepeatedPtrField<v1::Field>& fields);

}  // namespace wgtune::spirv
