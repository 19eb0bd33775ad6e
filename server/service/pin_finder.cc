#include "server/service/pin_finder.h"

#include <algorithm>

#include "kernel/launch/candidate.h"
#include "kernel/launch/geometry.h"
#include "server/service/device_choice.h"
#include "server/service/pin_state.h"
#include "server/service/problem_match.h"
#include "storage/kernels.h"
#include "storage/pins.h"

namespace wgtune::service {
namespace {

// How many smaller pins, and how many larger, may stand in for a missing one.
constexpr uint32_t kNeighbours = 16;

absl::Status CheckRequest(const v1::LookUpRequest& request) {
  const auto is_shape = [](const auto& axes) {
    return axes.size() <= 3 && std::ranges::count(axes, 0U) == 0;
  };
  if (!is_shape(request.problem().global())) {
    return BadInput("problem.global: give up to three numbers, none of them 0");
  }
  if (!is_shape(request.baseline_local())) {
    return BadInput("baseline_local: give up to three numbers, none of them 0");
  }
  if (request.problem().offset_size() > 3)
    return BadInput("problem.offset: it has over three axes");
  if (request.guarded_size() > 3) return BadInput("guarded: it has over three axes");
  return absl::OkStatus();
}

LaunchRequest LaunchRequestOf(const v1::Problem& problem) {
  LaunchRequest launch = {.global = ToDims(problem.global()),
                          .full_subgroups = problem.options().full_subgroups(),
                          .constants = {problem.constants().begin(), problem.constants().end()}};
  std::ranges::copy(problem.offset(), launch.offset.begin());
  return launch;
}

// A pin's size on another range, on which only the caller can say what is guarded.
std::optional<v1::Launch> Transferred(const v1::Pin& pin, const v1::Problem& problem,
                                      const v1::LookUpRequest& request, const v1::Limits& limits) {
  LaunchRequest launch = LaunchRequestOf(problem);
  launch.local = ToDims(pin.local());
  launch.subgroup = pin.subgroup();
  for (size_t axis = 0; axis < launch.local.size(); ++axis) {
    if (launch.global[axis] == 1 && launch.local[axis] > 1) return std::nullopt;
  }
  v1::LaunchRule rule = pin.rule();
  *rule.mutable_guarded() = request.guarded();
  absl::StatusOr<v1::Launch> made = MakeLaunch(rule, launch, limits);
  return made.ok() ? std::optional(*std::move(made)) : std::nullopt;
}

absl::StatusOr<v1::Launch> BaselineLaunch(const v1::Problem& problem, const v1::Kernel& kernel,
                                          const v1::LookUpRequest& request,
                                          const v1::Limits& limits) {
  v1::LaunchRule rule;
  rule.set_module_sha256(kernel.module_sha256());
  *rule.mutable_geometry() = kernel.geometry();
  *rule.mutable_guarded() = request.guarded();
  LaunchRequest launch = LaunchRequestOf(problem);
  launch.local = request.baseline_local().empty() ? DefaultLocal(rule, launch, limits)
                                                  : ToDims(request.baseline_local());
  return MakeLaunch(rule, launch, limits);
}

void Serve(v1::LookUpReply::Source source, const v1::Pin& pin, v1::Launch launch, Answer& answer) {
  answer.reply.set_source(source);
  answer.reply.set_pin_id(pin.id());
  *answer.reply.mutable_launch() = std::move(launch);
  answer.choice = ChoiceOf<v1::Candidate>(pin);
}

// Fills in the answer from the nearest pin that is legal and safe, or else says why there is none.
absl::Status ServeNearest(storage::Connection& db, const std::vector<v1::Problem>& readings,
                          const v1::Problem& problem, const v1::LookUpRequest& request,
                          const v1::DeviceKey& device, const v1::Limits& limits, Answer& answer) {
  const char* why = "";
  for (const v1::Problem& reading : readings) {
    for (const uint32_t id : storage::NeighbouringPins(db, reading, device, kNeighbours)) {
      ASSIGN_OR_RETURN(const v1::Pin pin, storage::GetPin(db, id));
      if (!IsServable(pin, device) || !SetsTheRest(pin, problem)) continue;
      if (!pin.transferable()) {
        why = ", and the kernel's result may depend on the size of a pin for another";
      } else if (auto launch = Transferred(pin, reading, request, limits)) {
        Serve(v1::LookUpReply::NEAREST, pin, *std::move(launch), answer);
        answer.reply.set_reason(fmt::format("this problem has no pin; the size is that of {}",
                                            ToText(ToDims(pin.problem().global()))));
        return absl::OkStatus();
      } else {
        why = ", and no pin for another has a size that is legal for its range";
      }
    }
  }
  answer.reply.set_reason(fmt::format("this problem has no pin{}", why));
  return absl::OkStatus();
}

// Anyone may look up, and why an upload is no module would tell of a private input.
bool MayTellWhy(storage::Store& store, const std::string& module_sha256) {
  constexpr size_t kHashLength = 64;
  return module_sha256.size() != kHashLength ||
         store.Read(storage::IsModule, module_sha256).value_or(true);
}

std::string WhyWithheld(const v1::Pin& pin, const v1::DeviceKey& device) {
  if (IsServable(pin, device)) {
    return fmt::format("pin {} needs other buffer sizes or values than the baseline", pin.id());
  }
  return fmt::format(pin.state() == v1::Pin::UNCHECKED
                         ? fmt::runtime("pin {} was imported, and is yet to be checked here")
                         : fmt::runtime("pin {} is stale: it was tuned under another driver"),
                     pin.id());
}

}  // namespace

absl::StatusOr<Answer> PinFinder::Find(const v1::LookUpRequest& request) {
  RETURN_IF_ERROR(CheckRequest(request));
  Answer answer;
  auto kernel = kernels_.Get(request.problem().module_sha256(), request.problem().entry());
  if (absl::IsNotFound(kernel.status()) ||
      (!kernel.ok() && !MayTellWhy(store_, request.problem().module_sha256()))) {
    answer.reply.set_reason("this kernel has no pin: the daemon has never seen its module");
    return answer;
  }
  ASSIGN_OR_RETURN(answer.kernel, std::move(kernel));
  ASSIGN_OR_RETURN(const v1::Problem problem, Normalized(request.problem(), *answer.kernel));

  std::shared_ptr<const Devices> own;
  if (!request.has_device()) {
    auto known = supervisor_.Known();
    if (!known.ok()) {
      answer.reply.set_reason(MessageOf(known.status()));
      return answer;
    }
    own = *std::move(known);
  }
  const v1::DeviceKey& device = own ? own->selected.key() : request.device();
  ASSIGN_OR_RETURN(Match match, store_.Read(MatchProblem, problem, *answer.kernel, device));
  if (match.pin && IsServable(*match.pin, device) &&
      (!match.pin->changes_buffers() || request.adapts_buffers())) {
    Serve(v1::LookUpReply::PIN, *match.pin, std::move(*match.pin->mutable_launch()), answer);
  } else {
    RETURN_IF_ERROR(AnswerMiss(request, problem, device, std::move(match), answer));
  }
  return answer;
}

absl::Status PinFinder::AnswerMiss(const v1::LookUpRequest& request, const v1::Problem& problem,
                                   const v1::DeviceKey& device, Match match, Answer& answer) {
  v1::LookUpReply& reply = answer.reply;
  reply.set_reason(match.pin ? WhyWithheld(*match.pin, device) : "this problem has no pin");
  if (match.pin && request.baseline_local().empty()) {
    *reply.mutable_launch() = match.pin->baseline_launch();
    return absl::OkStatus();
  }
  const auto devices = supervisor_.Known().value_or(std::make_shared<const Devices>());
  const std::optional<uint32_t> model = PlaceOfModel(devices->all, device);
  if (!model) {
    reply.set_reason(reply.reason() + ", and the daemon does not have this device");
    return absl::OkStatus();
  }

  const v1::Limits& limits = devices->all.devices(*model).limits();
  if (!match.pin && !problem.global().empty()) {
    RETURN_IF_ERROR(store_.Read([&](storage::Connection& db) {
      return ServeNearest(db, match.readings, problem, request, device, limits, answer);
    }));
  }
  if (const auto place = PlaceOfDevice(devices->all, device);
      place && !match.pin && request.tune_on_miss()) {
    retuner_.TuneMiss(std::move(match.readings), devices->all.devices(*place), *place);
  }
  if (reply.has_launch() || problem.global().empty()) return absl::OkStatus();
  if (auto launch = BaselineLaunch(problem, *answer.kernel, request, limits); launch.ok()) {
    *reply.mutable_launch() = *std::move(launch);
  } else {
    reply.set_reason(
        fmt::format("{}; the baseline is illegal: {}", reply.reason(), MessageOf(launch.status())));
  }
  return absl::OkStatus();
}

}  // namespace wgtune::service
