#include "server/service/explain_pin.h"

#include "kernel/launch/candidate.h"
#include "server/explain/conclusions.h"
#include "server/explain/launch_figures.h"
#include "server/explain/pm4.h"
#include "server/service/device_choice.h"
#include "server/service/privacy.h"
#include "server/service/worker_session.h"
#include "storage/jobs.h"
#include "storage/pins.h"

namespace wgtune::service {
namespace {

// As many runs are followed as fit in the budget, within these bounds.
constexpr double kFollowBudgetUs = 1e6;
constexpr double kFewestFollowed = 5;
constexpr double kMostFollowed = 51;

// An odd number, for a true median. A kernel so slow that the fewest runs would look like a hang
// gets fewer still.
uint32_t RunsToFollow(const worker::MeasureReply& round, absl::Duration worker_timeout) {
  double round_us = 0;
  for (const auto& result : round.results()) round_us += result.samples_us(0);
  const double wanted = std::clamp(kFollowBudgetUs / round_us, kFewestFollowed, kMostFollowed);
  const double safe = absl::ToDoubleMicroseconds(worker_timeout) / 4 / round_us;
  return static_cast<uint32_t>(std::min(wanted, safe)) | 1;
}

// The paths to follow, each with only its role and candidate.
absl::Status ChoosePaths(const v1::ExplainRequest& request, const plan::Plan& plan,
                         v1::Explanation& explanation) {
  const auto add = [&](v1::DispatchPath::Role role, const v1::Candidate& candidate) {
    for (const v1::DispatchPath& path : explanation.paths()) {
      if (LabelOf(path.candidate()) == LabelOf(candidate)) return;
    }
    v1::DispatchPath& path = *explanation.add_paths();
    path.set_role(role);
    *path.mutable_candidate() = ChoiceOf<v1::Candidate>(candidate);
  };
  auto subject = ChoiceOf<v1::Candidate>(explanation.pin());
  if (!request.local().empty()) {
    if (request.local_size() > 3 || std::ranges::count(request.local(), 0) != 0) {
      return BadInput("local: give one to three numbers above 0");
    }
    Assign(ToDims(request.local()), subject.mutable_local());
    // Tuned values that follow from the size change with it.
    ASSIGN_OR_RETURN(const v1::Pin resolved,
                     Within(fmt::format("local: {} is not legal for `{}`", LabelOf(subject),
                                        explanation.pin().name()),
                            plan.PinOf(subject)));
    subject = ChoiceOf<v1::Candidate>(resolved);
  }
  const bool pinned = LabelOf(subject) == LabelOf(explanation.pin());
  add(pinned ? v1::DispatchPath::PIN : v1::DispatchPath::REQUESTED, subject);
  add(v1::DispatchPath::BASELINE, plan.baseline());
  return absl::OkStatus();
}

// Variants are numbered as the paths are. Returns what the worker said of each.
absl::StatusOr<std::map<uint32_t, worker::CompileReply::Result>> CompilePaths(
    const plan::Plan& plan, WorkerSession& session, v1::Explanation& explanation) {
  std::map<uint32_t, worker::CompileReply::Result> results;
  for (int id = 0; id < explanation.paths_size(); ++id) {
    v1::DispatchPath& path = *explanation.mutable_paths(id);
    worker::CompileRequest request;
    request.set_wait(true);
    ASSIGN_OR_RETURN(*request.add_add(), plan.VariantOf(path.candidate()));
    request.mutable_add(0)->set_id(id);
    *path.mutable_launch() = request.add(0).launch();
    // One at a time, so that neither waits for the other in the driver.
    while (!results.contains(id)) {
      ASSIGN_OR_RETURN(const worker::CompileReply reply, session.Compile(request));
      request.clear_add();
      for (const auto& result : reply.results()) results[result.id()] = result;
    }
    if (const worker::CompileReply::Result& result = results[id]; !result.error().empty()) {
      return Error(result.illegal() ? absl::StatusCode::kInvalidArgument
                                    : absl::StatusCode::kFailedPrecondition,
                   "{} cannot be built for `{}`: {}", LabelOf(path.candidate()),
                   explanation.pin().name(), result.error());
    }
  }
  return results;
}

absl::Status MeasurePaths(const plan::Plan& plan, WorkerSession& session,
                          absl::Duration worker_timeout, const std::function<bool()>& cancelled,
                          v1::Explanation& explanation) {
  ASSIGN_OR_RETURN(const auto compiled, CompilePaths(plan, session, explanation));
  if (cancelled()) return absl::CancelledError();
  const int count = explanation.paths_size();
  RETURN_IF_ERROR(session.MakeReference(count - 1).status());

  // The check also warms each pipeline, and shows what a run costs.
  worker::MeasureRequest check;
  check.set_rounds(1);
  worker::FollowRequest follow;
  for (int id = 0; id < count; ++id) {
    check.add_trials()->set_id(id);
    check.mutable_trials(id)->set_check(true);
    follow.add_ids(id);
  }
  ASSIGN_OR_RETURN(const worker::MeasureReply checked, session.Measure(check));
  if (cancelled()) return absl::CancelledError();
  follow.set_runs(RunsToFollow(checked, worker_timeout));
  ASSIGN_OR_RETURN(const worker::FollowReply followed, session.Follow(follow));

  explanation.set_compute_units(followed.compute_units());
  for (int id = 0; id < count; ++id) {
    v1::DispatchPath& path = *explanation.mutable_paths(id);
    path.MergeFrom(followed.paths(id));
    path.set_mismatch(checked.results(id).mismatch());
    path.mutable_driver()->set_compile_ms(compiled.at(id).compile_ms());
  }
  return absl::OkStatus();
}

absl::Status ComputePaths(const plan::Plan& plan, v1::Explanation& explanation) {
  for (v1::DispatchPath& path : *explanation.mutable_paths()) {
    uint32_t width = path.launch().subgroup();
    if (width == 0) width = path.driver().subgroup_size();
    if (width == 0) width = plan.limits().subgroup_size();
    ASSIGN_OR_RETURN(const std::optional<Dims> range, plan.RangeOf(path.candidate()));
    *path.mutable_computed() =
        explain::FiguresOf(path.launch(), range, width, explanation.compute_units());
    const worker::Workload& workload = plan.workload();
    for (auto& packet :
         explain::PacketsOf(workload.kernel(), path.launch(), workload.push(), width)) {
      *path.add_packets() = std::move(packet);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Explanation> ExplainOnWorker(Parts& parts, const Caller& caller,
                                                const v1::ExplainRequest& request,
                                                const std::function<bool()>& cancelled) {
  v1::Explanation explanation;
  ASSIGN_OR_RETURN(*explanation.mutable_pin(), parts.store.Read(storage::GetPin, request.pin_id()));
  const v1::Pin& pin = explanation.pin();
  if (pin.state() == v1::Pin::UNPINNED) {
    return Error(absl::StatusCode::kNotFound, "pin {} has been removed", pin.id());
  }
  ASSIGN_OR_RETURN(const ReadyWorker own, parts.supervisor.Ready());
  const std::optional<uint32_t> place = PlaceOfModel(own.devices->all, pin.device());
  if (!place) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "pin {} is for another GPU than {}; tune `{}` on this one", pin.id(),
                 own.devices->selected.name(), pin.name());
  }
  ASSIGN_OR_RETURN(const auto record, parts.store.Read(storage::GetJobRecord, pin.job_id()));
  RETURN_IF_ERROR(parts.store.Read(CheckPinInputs, caller, pin, record.request.spec()));
  // The kernel and the inputs are both those of the job's owner.
  ASSIGN_OR_RETURN(const ReadyWorker worker, parts.workers.Ready(*place, record.job.owner()));
  const v1::Device& device = *explanation.mutable_device() = worker.devices->selected;
  ASSIGN_OR_RETURN(const plan::Plan plan, parts.admission.PlanOf(record.request.spec(), device));
  RETURN_IF_ERROR(ChoosePaths(request, plan, explanation));
  {
    const std::lock_guard turn(parts.explaining);
    if (cancelled()) return absl::CancelledError();
    ASSIGN_OR_RETURN(auto session, WorkerSession::Open(worker.process, parts.store, plan));
    RETURN_IF_ERROR(MeasurePaths(plan, *session, absl::Seconds(parts.settings.worker_timeout_s),
                                 cancelled, explanation));
  }
  RETURN_IF_ERROR(ComputePaths(plan, explanation));
  for (std::string& sentence : explain::ConclusionsOf(explanation)) {
    explanation.add_conclusions(std::move(sentence));
  }
  return explanation;
}

}  // namespace

absl::StatusOr<v1::Explanation> ExplainPin(Parts& parts, const Caller& caller,
                                           const v1::ExplainRequest& request,
                                           const std::function<bool()>& cancelled) {
  absl::StatusOr<v1::Explanation> explanation = ExplainOnWorker(parts, caller, request, cancelled);
  // Unavailable would tell a client that the daemon itself has gone.
  if (!absl::IsUnavailable(explanation.status())) return explanation;
  return Error(absl::StatusCode::kAborted, "{}, so nothing was measured",
               MessageOf(explanation.status()));
}

}  // namespace wgtune::service
