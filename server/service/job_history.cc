#include "server/service/job_history.h"

#include <absl/container/flat_hash_set.h>

#include "kernel/launch/candidate.h"
#include "server/service/pin_state.h"
#include "server/service/sentry.h"
#include "storage/pins.h"

namespace wgtune::service {
namespace {

constexpr uint32_t kEarlierJobs = 16;
constexpr uint32_t kHints = 4;

// Whether a result holds for a later run. A failure may have been the driver's bad moment, so it
// holds only within its own job, unless a replay has confirmed it.
bool IsLasting(const v1::Candidate& candidate, bool same_job) {
  switch (candidate.status()) {
    case v1::Candidate::BEST:
    case v1::Candidate::TIED:
    case v1::Candidate::MEASURED:
    case v1::Candidate::SCREENED:
    case v1::Candidate::WRONG:
      return true;
    case v1::Candidate::FAILED:
      return same_job || IsCulprit(candidate);
    default:
      return false;
  }
}

// The newest result for each candidate.
std::vector<v1::Candidate> MeasuredBefore(storage::Connection& db, const storage::JobRecord& record,
                                          const PreparedJob& prepared) {
  std::vector<uint32_t> jobs = {record.job.id()};
  if (!record.request.force()) {
    for (uint32_t id : storage::JobsWithWorkload(db, prepared.keys.workload, kEarlierJobs)) {
      if (id != record.job.id()) jobs.push_back(id);
    }
  }
  std::vector<v1::Candidate> measured;
  absl::flat_hash_set<std::string> labels;
  for (const uint32_t id : jobs) {
    for (v1::Candidate& candidate : storage::GetCandidates(db, id)) {
      if (!IsLasting(candidate, id == record.job.id())) continue;
      if (!labels.insert(LabelOf(candidate)).second) continue;
      if (candidate.status() == v1::Candidate::BEST || candidate.status() == v1::Candidate::TIED) {
        candidate.set_status(v1::Candidate::MEASURED);
      }
      measured.push_back(std::move(candidate));
    }
  }
  return measured;
}

}  // namespace

tuning::History HistoryOf(storage::Connection& db, const storage::JobRecord& record,
                          const PreparedJob& prepared) {
  const v1::DeviceKey& device = prepared.device.key();
  tuning::History history = {.measured = MeasuredBefore(db, record, prepared)};
  history.searched = std::chrono::milliseconds(record.searched_ms);
  if (record.request.has_pin()) history.requested = record.request.pin();
  if (const auto pin = storage::FindPin(db, prepared.plan.problem(), device)) {
    if (IsServable(*pin, device)) {
      history.pin = ChoiceOf<v1::Candidate>(*pin);
    } else {
      history.hints.push_back(ChoiceOf<v1::Candidate>(*pin));
    }
  }
  for (const v1::Pin& pin : storage::NewestPins(db, device, kHints)) {
    history.hints.push_back(ChoiceOf<v1::Candidate>(pin));
  }
  return history;
}

}  // namespace wgtune::service
