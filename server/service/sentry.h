#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <optional>
#include <vector>

#include "server/service/worker_session.h"

namespace wgtune::service {

// Whether a call failed because its worker crashed, lost the device or hung.
inline bool IsLoss(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
}

// Whether a candidate is one that FindCulprit has named, rather than a driver's bad moment.
bool IsCulprit(const v1::Candidate& candidate);

// Stands between Tune and its session. It gives each call a deadline that follows from the
// baseline's time, and keeps track of what the worker has in hand, so that a loss can be traced.
class Sentry final : public tuning::Bench {
 public:
  struct Suspect {
    v1::Candidate choice;
    worker::Variant variant;
    // How it was being run; no trial if it was only being compiled.
    worker::MeasureRequest run;
  };

  // The session has the baseline as variant 0, and must outlive this.
  Sentry(WorkerSession& session, const v1::JobSpec& spec);

  absl::StatusOr<worker::CompileReply> Compile(worker::CompileRequest request) override;
  absl::StatusOr<worker::ReferenceReply> MakeReference(uint32_t id) override;
  absl::StatusOr<worker::MeasureReply> Measure(worker::MeasureRequest request) override;
  absl::StatusOr<worker::Blob> GetBlob(uint32_t id) override;

  // The baseline has run.
  bool has_reference() const { return baseline_.has_value(); }
  // After a loss: the candidates that were running, then those that were compiling.
  std::vector<Suspect> Suspects() const;

  // On a fresh session: replays suspects one at a time, and returns the first that loses the worker
  // again, as FAILED. An error means that none is to blame for it.
  absl::StatusOr<std::optional<v1::Candidate>> FindCulprit(const std::vector<Suspect>& suspects,
                                                           absl::FunctionRef<bool()> cancelled);

 private:
  struct BaselineTimes {
    absl::Duration dispatch;
    // With compiling, allocating and checking.
    absl::Duration first_call;
  };

  absl::Status Replay(const Suspect& suspect, absl::FunctionRef<bool()> cancelled);
  absl::Status CheckCompilerMoves(absl::Duration waited);

  WorkerSession& session_;
  const absl::Duration budget_;
  std::optional<BaselineTimes> baseline_;
  absl::flat_hash_map<uint32_t, Suspect> alive_;
  absl::btree_set<uint32_t> compiling_;
  // Spent waiting for the compiler since it last finished anything.
  absl::Duration stalled_;
  worker::MeasureRequest running_;
};

}  // namespace wgtune::service
