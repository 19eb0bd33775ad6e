#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>

#include "kernel/launch/dims.h"
#include "server/tuning/tune.h"

namespace wgtune::tuning {

// A plan for a made-up kernel with a tunable x and y, the constants `a` to `d` (ids 2 to 5) and one
// output, on a device with subgroups of 32. `spec_text` is a JobSpec in text format.
plan::Plan FakePlan(const std::string& spec_text);

// A device whose timings are made up, and the observer of a job on it.
class FakeBench final : public Bench, public Observer {
 public:
  struct Run {
    Dims local;
    // By id.
    std::map<uint32_t, uint64_t> constants;
    // The share of the range that runs.
    double share;
    // How often this candidate has run before.
    int earlier;
  };

  FakeBench(const plan::Plan& plan, std::function<double(const Run&)> time_us, uint32_t seed = 1);

  absl::StatusOr<worker::CompileReply> Compile(worker::CompileRequest request) override;
  absl::StatusOr<worker::ReferenceReply> MakeReference(uint32_t id) override;
  absl::StatusOr<worker::MeasureReply> Measure(worker::MeasureRequest request) override;
  absl::StatusOr<worker::Blob> GetBlob(uint32_t id) override;
  absl::Status OnRound(const v1::Progress& progress,
                       const std::vector<v1::Candidate>& changed) override;
  bool Cancelled() override { return rounds >= cancel_after_rounds; }

  double noise = 0.005;
  std::function<bool(const Dims&)> wrong = [](const Dims& /*local*/) { return false; };
  int cancel_after_rounds = INT32_MAX;

  int rounds = 0;
  double busy_us = 0;
  // By shape.
  std::map<Dims, int> compiles;
  // The latest report of each candidate, by label.
  std::map<std::string, v1::Candidate> reported;

 private:
  float Sample(uint32_t id, const google::protobuf::RepeatedField<uint32_t>& slice);

  std::function<double(const Run&)> time_us_;
  std::mt19937 random_;
  std::map<uint32_t, v1::Region> regions_;
  std::map<uint32_t, int> runs_;
  std::vector<uint32_t> compiling_;
};

}  // namespace wgtune::tuning
