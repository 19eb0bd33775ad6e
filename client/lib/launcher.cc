#include "client/lib/launcher.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "kernel/digest/sha256.h"
#include "kernel/pipeline/pipeline.h"
#include "kernel/status/errors.h"

namespace wgtune::lib {
namespace {

// A kernel's id and all that is read of a problem, as bytes on the stack.
class AnswerKey {
 public:
  AnswerKey(uint64_t kernel, const WgtuneProblem& problem, size_t size_count) {
    words_[size_++] = kernel << 2 | problem.dimensions;
    for (uint32_t axis = 0; axis < problem.dimensions; ++axis) {
      words_[size_++] = uint64_t{problem.range[axis]} << 32 | problem.offset[axis];
      if (problem.local[0] != 0) words_[size_++] = problem.local[axis];
    }
    for (size_t i = 0; i < size_count; ++i) words_[size_++] = problem.sizes[i];
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), size_ * sizeof(uint64_t)};
  }

 private:
  std::array<uint64_t, 1 + 2 * 3 + WGTUNE_MAX_SIZES> words_;
  size_t size_ = 0;
};

v1::LookUpReply BaselineAnswer(std::string reason) {
  v1::LookUpReply answer;
  answer.set_reason(std::move(reason));
  return answer;
}

}  // namespace

Launcher::Launcher(SharedContext context, HostKernel kernel)
    : context_(std::move(context)),
      kernel_(std::move(kernel)),
      id_(context_.cache->AddKernel(kernel_.create_info().layout)),
      epoch_(context_.link->EpochOf(kernel_.recipe().module_sha256())) {}

Launcher::~Launcher() { context_.cache->RemoveKernel(id_, kernel_.create_info().layout); }

absl::StatusOr<ReadyLaunch::Hold> Launcher::Acquire(const WgtuneProblem& problem) {
  if (problem.dimensions < 1 || problem.dimensions > 3) {
    return BadInput("the range has {} dimensions; give 1 to 3", problem.dimensions);
  }
  if (problem.sizes == nullptr && kernel_.size_count() != 0) {
    return BadInput("WgtuneProblem.sizes is null; give one for each of the kernel's size names");
  }
  const AnswerKey key(id_, problem, kernel_.size_count());
  if (auto launch = context_.cache->Find(key.bytes(), epoch_.load())) return launch;
  return Resolve(problem, key.bytes());
}

absl::StatusOr<ReadyLaunch::Hold> Launcher::Resolve(const WgtuneProblem& problem,
                                                    std::string_view key) {
  const std::lock_guard lock(resolving_);
  uint64_t epoch = epoch_;
  if (auto launch = context_.cache->Find(key, epoch)) return launch;

  absl::StatusOr<ReadyLaunch::Hold> launch;
  if (std::ranges::count(std::span(problem.range, problem.dimensions), 0) != 0) {
    launch = ReadyLaunch::Make(BaselineAnswer("the range is empty"), {}, {});
  } else if (problem.local[0] != 0) {
    launch = FromBaseline(problem, "the application chose the workgroup size");
  } else {
    if (context_.link->starting()) WakeDriver(problem);
    const DaemonLink::Exchange exchange = context_.link->Begin(epoch_);
    epoch = exchange.epoch();
    launch = FromDaemon(problem, exchange);
    if (absl::IsUnavailable(launch.status())) {
      // A pin that cannot be confirmed just now is still right, and needs no compile.
      auto earlier = context_.cache->Find(key, std::nullopt);
      if (earlier && earlier->source != WGTUNE_SOURCE_BASELINE) launch = std::move(earlier);
    }
    if (!launch.ok() && launch.status().code() != kCompileRequired) {
      launch = FromBaseline(problem, MessageOf(launch.status()));
    }
  }
  if (launch.ok()) context_.cache->Remember(id_, key, epoch, **launch);
  return launch;
}

// A driver spends milliseconds starting up in a process's first build, even one that it refuses.
// Asking for such a build has that happen while the link connects, and not after.
void Launcher::WakeDriver(const WgtuneProblem& problem) const {
  if (!context_.device->Has(WGTUNE_FEATURE_CACHE_CONTROL)) return;
  const absl::StatusOr<v1::Launch> baseline = kernel_.Baseline(problem);
  if (!baseline.ok()) return;
  CreateInfo info = kernel_.create_info();
  info.may_compile = false;
  PipelineBuilder(context_.device, info, kernel_.spirv(), {})
      .Build(RecipeFor(*baseline, baseline->regions(0)))
      .IgnoreError();
}

absl::Status Launcher::Accept(const WgtuneProblem& problem, v1::LookUpReply& answer) const {
  if (answer.source() != v1::LookUpReply::PIN && answer.source() != v1::LookUpReply::NEAREST) {
    return absl::NotFoundError(answer.reason());
  }
  return Within(fmt::format("pin {} is not used", answer.pin_id()),
                kernel_.Adopt(problem, *answer.mutable_launch()));
}

absl::StatusOr<ReadyLaunch::Hold> Launcher::FromDaemon(const WgtuneProblem& problem,
                                                       const DaemonLink::Exchange& exchange) {
  v1::GetPipelineRequest request;
  *request.mutable_look_up() = kernel_.Request(problem);
  if (std::exchange(asked_before_, true)) {
    ASSIGN_OR_RETURN(v1::LookUpReply answer, exchange.LookUp(request.look_up()));
    RETURN_IF_ERROR(Accept(problem, answer));
    auto alive = FindPipelines(answer.launch());
    if (std::ranges::count(alive, nullptr) == 0) {
      return ReadyLaunch::Make(std::move(answer), kernel_.recipe().layout(), std::move(alive));
    }
  }

  // The pin comes first and at once, so that a blob that is late costs a compile and not the pin.
  *request.mutable_layout() = kernel_.recipe().layout();
  request.set_no_wait(true);
  ASSIGN_OR_RETURN(v1::GetPipelineReply reply, exchange.GetPipeline(request));
  RETURN_IF_ERROR(Accept(problem, *reply.mutable_look_up()));
  if (reply.blob().empty()) {
    request.set_no_wait(false);
    absl::StatusOr<v1::GetPipelineReply> awaited = exchange.GetPipeline(request);
    if (awaited.ok() && Accept(problem, *awaited->mutable_look_up()).ok()) {
      reply = *std::move(awaited);
    }
  }
  return Within(fmt::format("pin {}", reply.look_up().pin_id()), Build(reply));
}

absl::StatusOr<ReadyLaunch::Hold> Launcher::FromBaseline(const WgtuneProblem& problem,
                                                         std::string reason) {
  v1::GetPipelineReply reply;
  *reply.mutable_look_up() = BaselineAnswer(std::move(reason));
  ASSIGN_OR_RETURN(*reply.mutable_look_up()->mutable_launch(), kernel_.Baseline(problem));
  reply.set_no_blob_reason("only pins have blobs");
  return Build(reply);
}

v1::Recipe Launcher::RecipeFor(const v1::Launch& launch, const v1::Region& region) const {
  const v1::Recipe& own = kernel_.recipe();
  return RecipeOf(launch, region, own.entry(), own.options(), own.layout());
}

std::vector<std::shared_ptr<Pipeline>> Launcher::FindPipelines(const v1::Launch& launch) const {
  std::vector<std::shared_ptr<Pipeline>> pipelines;
  for (const v1::Region& region : launch.regions()) {
    pipelines.push_back(
        context_.cache->FindPipeline(kernel_.create_info().KeyOf(RecipeFor(launch, region))));
  }
  return pipelines;
}

absl::StatusOr<ReadyLaunch::Hold> Launcher::Build(const v1::GetPipelineReply& reply) const {
  const v1::Launch& launch = reply.look_up().launch();
  const bool rewritten = launch.module_sha256() != kernel_.recipe().module_sha256();
  if (rewritten && Sha256(reply.module()) != launch.module_sha256()) {
    return absl::DataLossError("the rewritten module does not match its hash");
  }
  PipelineBuilder builder(context_.device, kernel_.create_info(),
                          rewritten ? reply.module() : kernel_.spirv(), reply);
  std::vector<std::shared_ptr<Pipeline>> pipelines = FindPipelines(launch);
  for (int i = 0; i < launch.regions_size(); ++i) {
    if (pipelines[i] != nullptr) continue;
    const v1::Recipe recipe = RecipeFor(launch, launch.regions(i));
    ASSIGN_OR_RETURN(std::shared_ptr<Pipeline> built, builder.Build(recipe));
    pipelines[i] = context_.cache->AddPipeline(kernel_.create_info().KeyOf(recipe), built);
  }
  return ReadyLaunch::Make(reply.look_up(), kernel_.recipe().layout(), std::move(pipelines));
}

}  // namespace wgtune::lib
