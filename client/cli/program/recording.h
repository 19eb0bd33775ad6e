#pragma once

#include <optional>

#include "client/cli/daemon/connection.h"
#include "client/cli/job/job_flags.h"
#include "client/cli/job/load_job.h"
#include "client/cli/program/layer_run.h"

namespace wgtune::cli {

// A distinct dispatch of a program, over all of its processes and devices.
struct RecordedKernel {
  std::string name;
  uint64_t runs = 0;
  layer::CapturedDispatch dispatch;
  // Where it is known.
  std::optional<layer::Triple> size;
  // Its job, which the daemon has the files of; unset if it has none.
  std::optional<v1::JobSpec> spec;
  // The SHA-256 of each captured input that the daemon may have been sent.
  std::vector<std::string> uploads;
  // The GPU time of one run at the program's size; 0 if that is unknown.
  double time_us = 0;
  // Why it is not tuned; else empty.
  std::string obstacle;
  // The result, where it was tuned.
  v1::Job job;
};

// The dispatches that were submitted during a run, named after `program`.
std::vector<RecordedKernel> ReadRecording(const LayerRun& run, const std::string& program);

// Writes a kernel's job into `jobs`, moves its inputs there from `captures`, and times it. An
// error says why it cannot be tuned.
absl::Status PrepareJob(Connection& daemon, const std::filesystem::path& captures,
                        const std::filesystem::path& jobs, const JobFlags& flags,
                        RecordedKernel& kernel);

}  // namespace wgtune::cli
