#include "client/cli/job/compile.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "client/cli/job/files.h"
#include "client/cli/job/source_mirror.h"
#include "client/cli/job/subprocess.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

constexpr uint64_t kMaxModuleBytes = 64 << 20;

std::string ExtensionOf(const std::filesystem::path& path) {
  return absl::AsciiStrToLower(path.extension().string());
}

// docs/cli.md repeats these commands: an application must build the very same module.
std::vector<std::string> CompileCommand(const Source& source, const v1::JobSpec& spec) {
  const std::string extension = ExtensionOf(source.path);
  std::vector<std::string> command;
  if (extension == ".spvasm") {
    command = {"spirv-as", "--target-env", "vulkan1.1"};
  } else if (extension == ".cl") {
    // OpenCL C 2.0 is where a range need not be a multiple of the workgroup size.
    // Without the argument info, the module does not tell an int from a uint.
    command = {"clspv", "-cl-std=CL2.0", "-inline-entry-points", "-cl-kernel-arg-info", "-w"};
    if (!spec.offset().empty()) command.emplace_back("-global-offset");
  } else {
    // Vulkan 1.1 is the first with subgroup operations and 16-bit storage. -O would drop names.
    command = {"glslc", "--target-env=vulkan1.1", "-fshader-stage=compute"};
    if (extension == ".hlsl" && !spec.entry().empty()) {
      command.push_back("-fentry-point=" + spec.entry());
    }
  }
  for (const auto& [name, value] : source.defines) {
    command.push_back(fmt::format("-D{}={}", name, value));
  }
  for (const std::filesystem::path& folder : source.include) {
    command.push_back("-I" + folder.string());
  }
  command.insert(command.end(), source.flags.begin(), source.flags.end());
  const std::string path = source.path.string();
  // A compiler would read these as an option and as a file of options.
  const bool misread = path.starts_with('-') || path.starts_with('@');
  command.insert(command.end(), {misread ? "./" + path : path, "-o", "-"});
  return command;
}

}  // namespace

bool IsKernelFile(const std::filesystem::path& path) {
  const std::vector<std::string> extensions = absl::StrSplit(kKernelExtensions, ' ');
  return std::ranges::count(extensions, ExtensionOf(path)) != 0;
}

absl::StatusOr<std::string> Compile(const Source& source, const v1::JobSpec& spec) {
  const std::string name = source.path.string();
  const std::string extension = ExtensionOf(source.path);
  RETURN_IF_ERROR(SizeOfFile(source.path).status());
  if (!IsKernelFile(source.path)) {
    return BadInput("{}: a kernel's name ends in one of {}", name, kKernelExtensions);
  }
  const bool preprocessed = !extension.starts_with(".spv");
  if (!preprocessed && !source.defines.empty()) {
    return BadInput("{} is already compiled, so `defines` would do nothing; use `constants`", name);
  }
  if (extension == ".spv") return ReadFile(source.path, kMaxModuleBytes);

  ASSIGN_OR_RETURN(const SourceMirror mirror, SourceMirror::Make(source));
  const std::vector<std::string> command = CompileCommand(mirror.source(), spec);
  absl::StatusOr<ProgramResult> result = RunToEnd(command);
  if (absl::IsNotFound(result.status())) {
    return BadInput("{} needs {}, which is not on PATH; install it, or give a .spv file", name,
                    command[0]);
  }
  RETURN_IF_ERROR(result.status());
  if (!result->succeeded || result->out.empty()) {
    absl::StripTrailingAsciiWhitespace(&result->err);
    return BadInput("{} cannot compile {}:\n{}", command[0], name,
                    absl::StrReplaceAll(mirror.WithOriginalPaths(result->err), {{"\r", ""}}));
  }
  // glslc only warns of this, and writes a kernel that does nothing.
  if (result->err.find("Entry point not found") != std::string::npos) {
    return BadInput("{} has no function `{}`; set `entry` to the kernel's name", name,
                    spec.entry().empty() ? "main" : spec.entry());
  }
  return std::move(result->out);
}

}  // namespace wgtune::cli
