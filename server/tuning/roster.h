#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernel/launch/dims.h"
#include "server/tuning/statistics.h"
#include "server/tuning/tune.h"

namespace wgtune::tuning {

// A candidate on its way through a job.
struct Entry {
  enum class Stage {
    kCompiling,
    // Has pipelines, and has not run over the whole range.
    kCompiled,
    // Checked, right, and may still turn out fastest.
    kContending,
    // Its status is final, unless it is a finalist.
    kSettled,
  };

  Samples samples() const {
    return {candidate.samples_us().data(), size_t(candidate.samples_us_size())};
  }
  // Its output has been compared with the reference, and matched.
  bool right() const { return candidate.status() == v1::Candidate::MEASURED; }

  uint32_t id = 0;
  v1::Candidate candidate;
  v1::Launch launch;
  Stage stage = Stage::kSettled;
  // Keeps its pipelines when it is settled, since it is in the final race anyway.
  bool seeded = false;
};

using Entries = std::vector<Entry*>;

// Every candidate of a job, and the only one to talk to the bench and the observer about them.
// Entries keep their addresses.
class Roster {
 public:
  // Starts with the baseline, which the bench is already compiling as variant 0.
  Roster(const plan::Plan& plan, Bench& bench, Observer& observer);

  Entry& baseline() { return entries_.front(); }
  std::deque<Entry>& all() { return entries_; }
  Entries At(Entry::Stage stage);
  Entry* Find(const v1::Candidate& choice);

  // Queues a candidate for compiling, or settles it as illegal. A known one is only returned.
  Entry& Enter(const v1::Candidate& choice);
  // Lists a candidate whose status is already decided.
  Entry& Record(v1::Candidate result);
  void Settle(Entry& entry);
  void Settle(Entry& entry, v1::Candidate::Status status, std::string reason);

  // Tells the bench what to compile and drop, and advances the entries that it has finished.
  absl::Status Sync(bool wait);

  // Runs the baseline, to get the reference and its first samples.
  absl::Status MakeReference();
  // Adds `rounds` interleaved samples to each entry. Those that have not been checked are, and
  // all are with `recheck`; a wrong one is settled.
  absl::Status Time(const Entries& entries, uint32_t rounds, bool recheck = false);
  // The time of each entry over only so many groups. It is not kept.
  absl::StatusOr<std::vector<float>> TimeSlices(const std::vector<std::pair<Entry*, Dims>>& slices);

  // The last Time or TimeSlices.
  struct Call {
    // With all that surrounds the dispatches, and without.
    double cost_us = 0;
    double timed_us = 0;
  };
  const Call& last_call() const { return last_call_; }

  // Passes what has changed to the observer.
  absl::Status Report(v1::Progress::Phase phase, uint32_t total, const Entry* leader);

 private:
  Entry& Append(v1::Candidate candidate);
  absl::StatusOr<worker::MeasureReply> Measure(worker::MeasureRequest request);
  void AddSamples(Entry& entry, const google::protobuf::RepeatedField<float>& samples,
                  const std::string& mismatch);

  const plan::Plan& plan_;
  Bench& bench_;
  Observer& observer_;
  std::deque<Entry> entries_;
  absl::flat_hash_map<std::string, Entry*> by_label_;
  worker::CompileRequest unsent_;
  std::set<uint32_t> changed_;
  Call last_call_;
};

}  // namespace wgtune::tuning
