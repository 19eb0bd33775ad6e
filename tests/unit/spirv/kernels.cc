#include "tests/unit/spirv/kernels.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace wgtune::spirv {
namespace {

// Runs a command that reads a source from standard input, and returns the file that it writes.
std::string RunTool(const std::string& command, const std::string& input) {
  const std::string output = fmt::format("{}wgtune-spirv-{}", testing::TempDir(), getpid());
  const absl::Cleanup remove = [&] { std::filesystem::remove(output); };
  FILE* pipe = popen(fmt::format("{} - -o '{}'", command, output).c_str(), "w");
  fwrite(input.data(), 1, input.size(), pipe);
  if (pclose(pipe) != 0) throw std::runtime_error(command + " failed");
  std::ifstream file(output, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

std::string Glsl(const std::string& source, const std::string& flags) {
  return RunTool("glslc -fshader-stage=compute " + flags, R"(#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_memory_scope_semantics : require
    )" + source);
}

std::string Hlsl(const std::string& source) {
  return RunTool("glslc -fshader-stage=compute -x hlsl", source);
}

std::string OpenCl(const std::string& source, const std::string& flags) {
  if (std::system("command -v clspv >/dev/null") != 0) {
    throw std::runtime_error("clspv is not on the PATH; run scripts/install-clspv");
  }
  return RunTool("clspv -w " + flags, source);
}

std::string Assemble(const std::string& text) {
  return RunTool("spirv-as --target-env vulkan1.1", text);
}

v1::Kernel KernelOf(const std::string& module, const std::string& entry) {
  return Reflect(module, entry).value().kernel;
}

std::string Refusal(const std::string& module, const std::string& entry) {
  const absl::Status status = Reflect(module, entry).status();
  return absl::IsInvalidArgument(status) ? std::string(status.message()) : "";
}

std::string AccessOf(const v1::Kernel& kernel) {
  return absl::StrJoin(kernel.resources(), " ", [](std::string* out, const v1::Resource& resource) {
    *out += (resource.names().empty() ? "" : resource.names(0)) + ":" +
            v1::Access_Name(resource.access());
  });
}

std::string TextOf(const google::protobuf::RepeatedPtrField<v1::Field>& fields) {
  return absl::StrJoin(fields, " ", [](std::string* out, const v1::Field& field) {
    *out += fmt::format("{}@{}:{}", field.name(), field.offset(), v1::Scalar_Name(field.type()));
    if (field.components() != 1) *out += fmt::format("x{}", field.components());
    if (field.count() != 1) *out += fmt::format("*{}/{}", field.count(), field.stride());
  });
}

}  // namespace wgtune::spirv
