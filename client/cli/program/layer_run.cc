#include "client/cli/program/layer_run.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "client/layer/exchange/archive.h"
#include "kernel/status/errors.h"

namespace wgtune::cli {
namespace {

absl::StatusOr<std::filesystem::path> FindLayerFolder() {
  std::filesystem::path folder =
      (std::filesystem::read_symlink("/proc/self/exe").parent_path() / WGTUNE_LAYER_FROM_PROGRAMS)
          .lexically_normal();
  for (const char* file : {"VkLayer_wgtune.json", "libVkLayer_wgtune.so"}) {
    if (!std::filesystem::exists(folder / file)) {
      return Error(absl::StatusCode::kFailedPrecondition, "{} is missing; install wgtune again",
                   (folder / file).string());
    }
  }
  if (folder.string().find(':') != std::string::npos) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "Vulkan cannot load a layer from {}, which has a colon; install wgtune elsewhere",
                 folder.string());
  }
  return folder;
}

[[noreturn]] void RemoveWhenClosed(int lifeline, const std::filesystem::path& folder) {
  // Away from the signals for the process group, and from the pipes that others wait on.
  setsid();
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  char never = 0;
  TEMP_FAILURE_RETRY(read(STDIN_FILENO, &never, 1));
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  std::_Exit(0);
}

// A list of the loader's, with `first` before what the user has in it.
std::pair<std::string, std::string> Prepended(const char* variable, const std::string& first) {
  const char* rest = std::getenv(variable);
  return {variable, rest == nullptr || *rest == '\0' ? first : first + ":" + rest};
}

}  // namespace

absl::StatusOr<std::unique_ptr<LayerRun>> LayerRun::Make(const std::filesystem::path& parent) {
  auto run = std::make_unique<LayerRun>();
  ASSIGN_OR_RETURN(run->layer_, FindLayerFolder());
  std::string folder = std::filesystem::absolute(parent / "wgtune-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) {
    return BadInput("cannot make a folder in {}: {}", parent.string(), std::strerror(errno));
  }
  run->folder_ = folder;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "pipe");
  const UniqueFd watched(ends[0]);
  run->lifeline_ = UniqueFd(ends[1]);
  const pid_t remover = fork();
  if (remover < 0) return absl::ErrnoToStatus(errno, "fork");
  if (remover == 0) RemoveWhenClosed(watched.get(), run->folder_);
  return run;
}

LayerRun::~LayerRun() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

absl::StatusOr<ProgramEnd> LayerRun::Run(const std::vector<std::string>& command,
                                         const layer::Orders& orders) {
  const std::string counters = folder_ / layer::kCountersFile;
  if (layer::SaveMessage(folder_ / layer::kOrdersFile, orders) &&
      layer::WritePrivateFile(counters, std::string(sizeof(layer::SharedCounters), '\0'))) {
    counters_ = layer::MapCounters(counters);
  }
  if (!counters_) return BadInput("cannot write in {}: {}", folder_.string(), std::strerror(errno));
  // The loader ignores the second variable where the first is set.
  const char* search = std::getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH";
  return RunUsersProgram(command, {Prepended(search, layer_),
                                   Prepended("VK_INSTANCE_LAYERS", "VK_LAYER_wgtune"),
                                   {layer::kFolderVariable, folder_}});
}

}  // namespace wgtune::cli
