#include "client/cli/program/recording.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>

#include "client/cli/daemon/transfer.h"
#include "client/cli/program/captured_job.h"
#include "client/cli/program/substitutions.h"
#include "client/layer/exchange/archive.h"
#include "kernel/digest/sha256.h"

namespace wgtune::cli {
namespace {

// A name that is safe in a path and in a job file.
std::string StemOfProgram(const std::string& program) {
  std::string stem = std::filesystem::path(program).filename().string().substr(0, 32);
  std::ranges::replace_if(stem, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return stem;
}

absl::Status CheckSameDevice(Connection& daemon, const layer::PipelineKey& key) {
  ASSIGN_OR_RETURN(const auto all, daemon.Call(&Stub::ListDevices, {}));
  const auto own = std::ranges::find_if(all.devices(), &v1::Device::selected);
  if (own != all.devices().end() && own->key().vendor_id() == key.vendor_id &&
      own->key().device_id() == key.device_id &&
      own->key().driver_version() == key.driver_version &&
      own->key().pipeline_cache_uuid() == key.cache_uuid) {
    return absl::OkStatus();
  }
  return BadInput("it ran on another device or driver than the daemon's; see `wgtune devices`");
}

absl::Status WriteJobFile(const std::filesystem::path& path, std::string_view bytes) {
  if (layer::WritePrivateFile(path, bytes)) return absl::OkStatus();
  return BadInput("cannot write {}: {}", path.string(), std::strerror(errno));
}

// Each run has a stream of its own, since a kernel may change its inputs.
absl::StatusOr<double> TimeOfOneRun(Connection& daemon, const v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(Stub* const stub, daemon.Connect());
  grpc::ClientContext context;
  const auto stream = stub->Dispatch(&context);
  v1::DispatchRequest request;
  *request.mutable_spec() = spec;
  request.set_run(true);
  stream->WriteLast(request, {});
  double time_us = 0;
  for (v1::DispatchReply reply; stream->Read(&reply);) time_us = reply.time_us();
  RETURN_IF_ERROR(daemon.Outcome(stream->Finish()));
  return time_us;
}

}  // namespace

std::vector<RecordedKernel> ReadRecording(const LayerRun& run, const std::string& program) {
  const layer::SharedCounters& counters = run.counters();
  std::vector<RecordedKernel> kernels;
  std::map<std::string, size_t> places;
  const uint64_t numbers = std::min<uint64_t>(counters.numbers, layer::kMostDistinctDispatches);
  for (uint64_t number = 0; number < numbers; ++number) {
    if (counters.runs[number] == 0) continue;
    layer::CapturedDispatch dispatch =
        layer::LoadMessage<layer::CapturedDispatch>(run.folder() / layer::DispatchFile(number))
            .value_or(layer::CapturedDispatch{.obstacle = "its capture could not be written"});
    std::string identity;
    layer::Encode(dispatch.pipeline, identity);
    layer::Encode(dispatch.groups, identity);
    layer::Encode(dispatch.obstacle, identity);
    const auto [place, fresh] = places.try_emplace(Sha256(identity), kernels.size());
    if (fresh) {
      kernels.push_back({.name = fmt::format("{}-{}", StemOfProgram(program), kernels.size() + 1),
                         .dispatch = std::move(dispatch)});
    }
    kernels[place->second].runs += counters.runs[number];
  }
  return kernels;
}

absl::Status PrepareJob(Connection& daemon, const std::filesystem::path& captures,
                        const std::filesystem::path& jobs, const JobFlags& flags,
                        RecordedKernel& kernel) {
  const layer::CapturedDispatch& dispatch = kernel.dispatch;
  if (!dispatch.obstacle.empty()) return absl::InvalidArgumentError(dispatch.obstacle);
  LoadedJob bare = {.module = dispatch.pipeline.module};
  bare.spec.set_module_sha256(Sha256(bare.module));
  bare.spec.set_entry(dispatch.pipeline.key.entry);
  ASSIGN_OR_RETURN(const v1::Kernel reflected, InspectJob(daemon, bare));
  ASSIGN_OR_RETURN(const CapturedJob job, JobOfDispatch(dispatch, reflected, kernel.name));
  kernel.size = SizeOfDispatch(dispatch, reflected);

  const std::filesystem::path path = jobs / (kernel.name + ".toml");
  RETURN_IF_ERROR(WriteJobFile(jobs / (kernel.name + ".spv"), bare.module));
  for (const auto& [from, to] : job.inputs) std::filesystem::rename(captures / from, jobs / to);
  RETURN_IF_ERROR(WriteJobFile(path, job.toml));

  RETURN_IF_ERROR(CheckSameDevice(daemon, dispatch.pipeline.key));
  ASSIGN_OR_RETURN(const JobFile file, ReadJob(path, flags));
  ASSIGN_OR_RETURN(const LoadedJob loaded, LoadOnlyJob(file));
  for (const auto& [name, arg] : loaded.spec.args()) {
    if (arg.fill().has_data()) kernel.uploads.push_back(arg.fill().data().sha256());
  }
  RETURN_IF_ERROR(UploadJob(daemon, loaded));
  // The first run may include the driver's compiling.
  ASSIGN_OR_RETURN(const double first, TimeOfOneRun(daemon, loaded.spec));
  ASSIGN_OR_RETURN(const double second, TimeOfOneRun(daemon, loaded.spec));
  kernel.time_us = std::min(first, second);
  if (const std::string why = WhyNotResizable(reflected); !why.empty()) {
    return absl::InvalidArgumentError(why);
  }
  kernel.spec = loaded.spec;
  return absl::OkStatus();
}

}  // namespace wgtune::cli
