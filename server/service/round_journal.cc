#include "server/service/round_journal.h"

#include <algorithm>

namespace wgtune::service {

absl::Status RoundJournal::OnRound(const v1::Progress& progress,
                                   const std::vector<v1::Candidate>& changed) {
  progress_ = progress;
  tasks_.Post([this, progress, changed] {
    if (!changed.empty()) {
      RETURN_IF_ERROR(parts_.store.Write(storage::PutCandidates, record_.job.id(), changed));
    }
    parts_.queue.Report(record_.device, progress);
    return absl::OkStatus();
  });
  if (!first_round_) {
    first_round_ = absl::Now();
    // Starting again is paid for by a longer slice. An exhaustive job must also repeat its rounds,
    // so its slices double.
    next_look_ = std::max(
        {absl::Seconds(parts_.settings.time_slice_s), *first_round_ - start_,
         absl::Milliseconds(record_.request.spec().exhaustive() ? record_.searched_ms : 0)});
  }
  // The final race is short, and cannot be resumed.
  if (progress.phase() != v1::Progress::SEARCHING) return absl::OkStatus();
  searched_ = absl::Now() - *first_round_;
  yielded_ = ShouldYield();
  return yielded_ ? absl::AbortedError("another job has its turn") : absl::OkStatus();
}

bool RoundJournal::ShouldYield() {
  constexpr absl::Duration kBetweenLooks = absl::Milliseconds(50);
  if (searched_ < next_look_ || progress_.done() >= progress_.total()) return false;
  next_look_ = searched_ + kBetweenLooks;
  return parts_.store.Read(storage::HasWaitingNewcomer, record_).value_or(false);
}

}  // namespace wgtune::service
