#include "server/service/sentry.h"

#include <algorithm>

#include "server/tuning/tune.h"

namespace wgtune::service {
namespace {

constexpr char kCulpritReason[] = "it took the worker down, and again when run alone: ";

// What any call may take, for a busy host and for drivers that compile at the first dispatch.
constexpr absl::Duration kLeastPatience = absl::Seconds(10);
// A budget below this bounds the search alone.
constexpr absl::Duration kLeastBaselinePatience = absl::Seconds(5);
// A hopeless shape, such as 1x1, takes up to 140 times as long as the best one.
constexpr int kWorstSlowdown = 200;
// A tuned constant can unroll a loop.
constexpr int kWorstCompileSlowdown = 100;

}  // namespace

bool IsCulprit(const v1::Candidate& candidate) {
  return candidate.status() == v1::Candidate::FAILED &&
         candidate.reason().starts_with(kCulpritReason);
}

Sentry::Sentry(WorkerSession& session, const v1::JobSpec& spec)
    : session_(session),
      budget_(tuning::BudgetOf(spec) ? absl::FromChrono(*tuning::BudgetOf(spec))
                                     : absl::InfiniteDuration()) {}

absl::StatusOr<worker::CompileReply> Sentry::Compile(worker::CompileRequest request) {
  for (int i = 0; i < request.add_size(); ++i) {
    alive_[request.add(i).id()] = {request.choices(i), request.add(i), {}};
    compiling_.insert(request.add(i).id());
  }
  for (const uint32_t id : request.drop()) {
    alive_.erase(id);
    compiling_.erase(id);
  }
  request.clear_choices();
  const absl::Time start = absl::Now();
  session_.set_patience(kLeastPatience);
  ASSIGN_OR_RETURN(worker::CompileReply reply, session_.Compile(std::move(request)));
  for (const auto& result : reply.results()) compiling_.erase(result.id());
  if (!reply.results().empty() || compiling_.empty()) {
    stalled_ = absl::ZeroDuration();
  } else if (baseline_) {
    RETURN_IF_ERROR(CheckCompilerMoves(absl::Now() - start));
  }
  return reply;
}

// A compile that hangs holds up no call, so no call's deadline would notice it.
absl::Status Sentry::CheckCompilerMoves(absl::Duration waited) {
  const absl::Duration patience =
      std::min(2 * kLeastPatience + kWorstCompileSlowdown * baseline_->first_call,
               session_.process().timeout());
  stalled_ += waited;
  if (stalled_ < patience) return absl::OkStatus();
  session_.process().Kill();
  return Error(absl::StatusCode::kDeadlineExceeded, "the driver compiled nothing in {:.1f} s",
               absl::ToDoubleSeconds(patience));
}

absl::StatusOr<worker::ReferenceReply> Sentry::MakeReference(uint32_t id) {
  const absl::Time start = absl::Now();
  // The rest of the budget is for opening the session and for reporting the failure.
  session_.set_patience(std::max(0.9 * budget_, kLeastBaselinePatience));
  absl::StatusOr<worker::ReferenceReply> reply = session_.MakeReference(id);
  if (absl::IsDeadlineExceeded(reply.status())) {
    return Within("the baseline hangs, or needs a larger `budget`", reply.status());
  }
  if (reply.ok()) {
    baseline_ = {absl::Microseconds(std::ranges::min(reply->samples_us())), absl::Now() - start};
  }
  return reply;
}

absl::StatusOr<worker::MeasureReply> Sentry::Measure(worker::MeasureRequest request) {
  const BaselineTimes times = baseline_.value_or(BaselineTimes());
  const int64_t rounds = request.rounds();
  const int64_t trials = request.trials_size();
  session_.set_patience(kLeastPatience +
                        trials * (2 * times.first_call + rounds * kWorstSlowdown * times.dispatch));
  running_ = request;
  ASSIGN_OR_RETURN(worker::MeasureReply reply, session_.Measure(std::move(request)));
  running_.Clear();
  return reply;
}

absl::StatusOr<worker::Blob> Sentry::GetBlob(uint32_t id) {
  session_.set_patience(kLeastPatience);
  return session_.GetBlob(id);
}

std::vector<Sentry::Suspect> Sentry::Suspects() const {
  std::vector<Suspect> suspects;
  for (const worker::Trial& trial : running_.trials()) {
    // The baseline is not among them: without it there is no job.
    const auto found = alive_.find(trial.id());
    if (found == alive_.end()) continue;
    worker::MeasureRequest& run = suspects.emplace_back(found->second).run;
    *run.add_trials() = trial;
    run.set_rounds(running_.rounds());
  }
  for (const uint32_t id : compiling_) suspects.push_back(alive_.at(id));
  return suspects;
}

absl::Status Sentry::Replay(const Suspect& suspect, absl::FunctionRef<bool()> cancelled) {
  worker::CompileRequest request;
  for (const auto& [id, earlier] : alive_) {
    if (id != suspect.variant.id()) request.add_drop(id);
  }
  *request.add_add() = suspect.variant;
  *request.add_choices() = suspect.choice;
  do {
    if (cancelled()) return absl::CancelledError();
    request.set_wait(true);
    RETURN_IF_ERROR(Compile(std::exchange(request, {})).status());
  } while (!compiling_.empty());
  return suspect.run.trials().empty() ? absl::OkStatus() : Measure(suspect.run).status();
}

absl::StatusOr<std::optional<v1::Candidate>> Sentry::FindCulprit(
    const std::vector<Suspect>& suspects, absl::FunctionRef<bool()> cancelled) {
  RETURN_IF_ERROR(MakeReference(0).status());
  for (const Suspect& suspect : suspects) {
    absl::Status status = Replay(suspect, cancelled);
    if (status.ok()) continue;
    // A cancel may itself have killed the worker.
    if (!IsLoss(status) || cancelled()) return status;
    v1::Candidate culprit = suspect.choice;
    culprit.set_status(v1::Candidate::FAILED);
    culprit.set_reason(kCulpritReason + MessageOf(status));
    return culprit;
  }
  return std::nullopt;
}

}  // namespace wgtune::service
