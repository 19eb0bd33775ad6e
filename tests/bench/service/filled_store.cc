#include "tests/bench/service/filled_store.h"

#include "storage/jobs.h"
#include "storage/pin_history.h"
#include "storage/pins.h"
#include "storage/store.h"

namespace wgtune::bench {
namespace {

constexpr uint32_t kKernels = 10;

constexpr char kShader[] = R"(#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) writeonly buffer Dst {{ uint dst[]; }};
layout(push_constant) uniform Push {{ uint n; }};
void main() {{ if (gl_GlobalInvocationID.x < n) dst[gl_GlobalInvocationID.x] = {}; }})";

constexpr char kJob[] = R"(
  name: "tuned" global: "n" sizes { key: "n" value: 64 } guarded: true baseline { local: "32" }
  args { key: "dst" value { count: "n" } } push { key: "n" value { values: "n" } }
  space { local_x: "32" })";

absl::Status AddCopy(storage::Connection& db, uint32_t index, const v1::Job& tuned,
                     const v1::Problem& problem) {
  const uint32_t n = problem.global(0);
  ASSIGN_OR_RETURN(storage::JobRecord record, storage::GetJobRecord(db, tuned.id()));
  record.job.set_name(fmt::format("copy{}", index));
  (*record.request.mutable_spec()->mutable_sizes())["n"] = n;
  record.keys = {fmt::format("{:032}", index), fmt::format("{:032}", index)};
  ASSIGN_OR_RETURN(const uint32_t id, storage::AddJob(db, record, {problem.module_sha256()}));
  record.job.set_id(id);
  storage::UpdateJob(db, record.job);
  std::vector<v1::Candidate> candidates(10, tuned.best());
  for (size_t place = 0; place < candidates.size(); ++place) {
    candidates[place].set_local(0, 1U << place);
    candidates[place].mutable_samples_us()->Resize(10, 1);
  }
  storage::PutCandidates(db, id, candidates);

  ASSIGN_OR_RETURN(v1::Pin pin, storage::GetPin(db, tuned.pin_id()));
  pin.set_name(record.job.name());
  pin.set_job_id(id);
  pin.mutable_problem()->set_global(0, n);
  (*pin.mutable_problem()->mutable_sizes())["n"] = n;
  pin.mutable_launch()->mutable_regions(0)->set_groups(0, n / pin.local(0));
  const uint32_t pin_id = storage::PutPin(db, pin, v1::PinEvent::TUNED);
  storage::AddDispatches(db, std::vector<storage::DispatchTiming>(10, {pin_id, pin.time_us()}));
  return absl::OkStatus();
}

}  // namespace

FilledStore::FilledStore(e2e::Daemon& daemon, uint32_t pins) : pins_(std::max(pins, kKernels)) {
  while (tuned_.size() < kKernels) {
    const v1::Job job = daemon.Tune(daemon.SpecOf(fmt::format(kShader, tuned_.size() + 1), kJob));
    if (job.state() == v1::Job::FAILED) throw std::runtime_error(job.error());
    if (job.state() == v1::Job::DONE) tuned_.push_back(job);
  }
  daemon.Stop();
  const auto store = e2e::Must(storage::Store::Open(daemon.database()));
  for (uint32_t index = kKernels; index < pins_;) {
    const absl::Status status = store->Write([&](storage::Connection& db) {
      for (const uint32_t end = std::min(index + 5000, pins_); index < end; ++index) {
        RETURN_IF_ERROR(AddCopy(db, index, tuned_[index % kKernels], ProblemOf(index)));
      }
      return absl::OkStatus();
    });
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }
}

v1::Problem FilledStore::ProblemOf(uint32_t index) const {
  v1::Problem problem;
  problem.set_module_sha256(tuned_[index % kKernels].spec().module_sha256());
  problem.add_global(64 * (1 + index / kKernels));
  return problem;
}

}  // namespace wgtune::bench
