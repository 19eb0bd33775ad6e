#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "wgtune/v1/job_spec.pb.h"

namespace wgtune::cli {

inline constexpr char kKernelExtensions[] = ".comp .glsl .hlsl .spv .spvasm .cl";

// A kernel's file, and how to compile it.
struct Source {
  std::filesystem::path path;
  std::map<std::string, std::string> defines;
  // Searched after the folder of the including file.
  std::vector<std::filesystem::path> include;
  // Passed to the compiler after our own, as they are.
  std::vector<std::string> flags;
};

bool IsKernelFile(const std::filesystem::path& path);

// The SPIR-V module, from the user's own glslc, spirv-as or clspv. The spec gives HLSL its entry
// point, and tells OpenCL C of an offset. A compile error is InvalidArgument with the compiler's
// words.
absl::StatusOr<std::string> Compile(const Source& source, const v1::JobSpec& spec);

}  // namespace wgtune::cli
