#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <string>

#include "server/tuning/tune.h"
#include "wgtune/v1/trace.pb.h"

namespace wgtune::service {

// Stands between Tune and its bench and observer, and writes what passes into a trace. The trace
// is whole after every call, so a job that breaks off has one too.
class TraceRecorder final : public tuning::Bench, public tuning::Observer {
 public:
  using Clock = std::chrono::steady_clock;

  // What comes after these is only counted, but for the final race.
  static constexpr int kMaxCompiles = 5'000;
  // A round counts once for each of its candidates.
  static constexpr int kMaxRuns = 20'000;

  // `elapsed_ms` have passed since the job was submitted. The references must outlive this.
  TraceRecorder(tuning::Bench& bench, tuning::Observer& observer, const v1::Candidate& baseline,
                double elapsed_ms, v1::Trace& trace);

  absl::StatusOr<worker::CompileReply> Compile(worker::CompileRequest request) override;
  absl::StatusOr<worker::ReferenceReply> MakeReference(uint32_t id) override;
  absl::StatusOr<worker::MeasureReply> Measure(worker::MeasureRequest request) override;
  absl::StatusOr<worker::Blob> GetBlob(uint32_t id) override { return bench_.GetBlob(id); }

  absl::Status OnRound(const v1::Progress& progress,
                       const std::vector<v1::Candidate>& changed) override;
  bool Cancelled() override { return observer_.Cancelled(); }

 private:
  double MillisecondsAt(Clock::time_point time) const;
  // A label's place in the trace, which it gets at its first mention.
  uint32_t IndexOf(const std::string& label);
  v1::Trace::Round& AddRound(v1::Trace::Round::Kind kind, Clock::time_point start);

  tuning::Bench& bench_;
  tuning::Observer& observer_;
  const Clock::time_point submitted_;
  v1::Trace& trace_;
  absl::flat_hash_map<uint32_t, std::string> variant_labels_;
  absl::flat_hash_map<std::string, uint32_t> indices_;
  // The rounds from this one on have run since the observer last heard of any.
  int unreported_ = 0;
  int runs_ = 0;
};

}  // namespace wgtune::service
