#include "server/device/examiner.h"

#include <chrono>
#include <numeric>

#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

// A dispatch takes up to a microsecond longer or shorter with its place in a submit, as the GPU
// fetches commands meanwhile. Where that matters, each gets a submit of its own.
constexpr float kLongestIsolatedUs = 50;
// A racing kernel passes so many for a read past a buffer less than once in a thousand times.
constexpr int kTrialsOfAGuard = 5;

// The job is well formed, and fails.
template <typename... Args>
absl::Status Uncheckable(fmt::format_string<Args...> format, Args&&... args) {
  return Error(absl::StatusCode::kFailedPrecondition, format, std::forward<Args>(args)...);
}

absl::Status Overrun(const Memory& memory, const char* verb) {
  return BadInput(
      "args.{0}: the kernel {1} past the end of `{0}` ({2} bytes); raise its count, or check the "
      "range and `guarded`",
      memory.spec().name(), verb, memory.spec().bytes());
}

// False only if the code cannot tell one candidate from another.
bool MayDifferByCandidate(const v1::Kernel& kernel, const worker::Variant& baseline) {
  const v1::Geometry& geometry = kernel.geometry();
  const auto is_the_jobs = [&](const v1::ConstantValue& constant) {
    const auto lacks = [&](const auto& ids) {
      return std::ranges::count(ids, int64_t{constant.id()}) == 0;
    };
    return lacks(geometry.size_ids()) && lacks(kernel.resizable().geometry().size_ids());
  };
  return !kernel.size_dependence().empty() || !baseline.updates().empty() ||
         std::ranges::any_of(baseline.launch().regions(0).constants(), is_the_jobs);
}

}  // namespace

Examiner::Examiner(Engine& engine, Workspace& workspace, Output::Start start)
    : engine_(engine), workspace_(workspace) {
  for (Memory& memory : workspace.memories()) {
    if (memory.written()) outputs_.emplace_back(engine, memory, start);
  }
}

void Examiner::Run(Batch& batch, const Runnable& runnable, bool checked,
                   std::optional<Dims> slice) {
  if (primed_.insert(runnable.variant.id()).second) workspace_.Prime(batch, runnable);
  for (Output& output : outputs_) output.Reset(batch, checked);
  workspace_.Launch(batch, runnable, slice);
}

void Examiner::Restore(Batch& batch) {
  for (Output& output : outputs_) output.Reset(batch, /*checked=*/false);
}

void Examiner::Judge(Batch& batch, uint32_t first_slot) const {
  for (const Output& output : outputs_) output.Judge(batch, first_slot++);
}

std::string Examiner::Verdict(std::span<const Findings> findings) const {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Memory& memory = outputs_[i].memory();
    if (findings[i].guard_words != 0) {
      return fmt::format("writes past the end of `{}`", memory.spec().name());
    }
    if (findings[i].mismatches != 0) {
      return DescribeMismatch(findings[i], memory.spec().name(), memory.spec().bytes(),
                              memory.types());
    }
  }
  return "";
}

std::string Examiner::Check(Batch& batch, const Runnable& runnable) {
  engine_.kernels.ClearFindings(batch, outputs_.size());
  Run(batch, runnable, true);
  Judge(batch, 0);
  return Verdict(engine_.kernels.ReadFindings(batch, outputs_.size()));
}

absl::StatusOr<std::vector<Findings>> Examiner::Adopt(Batch& batch, const Runnable& runnable) {
  const uint32_t slots = outputs_.size();
  for (Output& output : outputs_) output.KeepInitial(batch);
  engine_.kernels.ClearFindings(batch, slots);
  Run(batch, runnable, true);
  for (uint32_t i = 0; i < slots; ++i) outputs_[i].Adopt(batch, i);
  std::vector<Findings> survey = engine_.kernels.ReadFindings(batch, slots);
  for (uint32_t i = 0; i < slots; ++i) {
    if (survey[i].guard_words != 0) return Overrun(outputs_[i].memory(), "writes");
    outputs_[i].SetTolerance(workspace_.workload().tolerance(), survey[i]);
  }
  return survey;
}

absl::Status Examiner::CheckProvesSomething(std::span<const Findings> survey,
                                            const worker::Variant& baseline) const {
  constexpr char kAdvice[] =
      "so no candidate can be checked; look at the push constants, uniform values and fills, "
      "which the kernel may need set";
  uint64_t written = 0;
  uint64_t nonzero = 0;
  bool expected = false;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Memory& memory = outputs_[i].memory();
    if (!memory.spec().expect_sha256().empty()) {
      expected = true;
    } else if (survey[i].written != 0 && survey[i].numbers == 0) {
      return Uncheckable("the baseline wrote only NaN or infinity to `{}`, {}",
                         memory.spec().name(), kAdvice);
    }
    written += survey[i].written;
    nonzero += survey[i].nonzero;
  }
  if (expected) return absl::OkStatus();
  if (written == 0) return Uncheckable("the baseline wrote nothing, {}", kAdvice);
  // Zeros from random inputs hide any mix-up between invocations.
  const bool has_inputs = std::ranges::any_of(workspace_.memories(), [](const Memory& memory) {
    return memory.spec().access() == v1::IN || memory.spec().access() == v1::IN_OUT;
  });
  if (nonzero == 0 && written > 1 && has_inputs &&
      MayDifferByCandidate(workspace_.workload().kernel(), baseline)) {
    return Uncheckable("the baseline wrote only zeros, {}", kAdvice);
  }
  // One output can be switched off by a length left at zero while another is written.
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const auto& spec = outputs_[i].memory().spec();
    if (spec.access() != v1::OUT || survey[i].written != 0) continue;
    if (!MayDifferByCandidate(workspace_.workload().kernel(), baseline)) break;
    return Uncheckable(
        "args.{0}: the baseline wrote nothing to `{0}`, {1}; if it is meant to stay untouched, "
        "give it access = \"in_out\"",
        spec.name(), kAdvice);
  }
  return absl::OkStatus();
}

absl::Status Examiner::CheckRepeats(Batch& batch, const Runnable& runnable) {
  for (Memory& memory : workspace_.memories()) memory.FillGuard(batch, 1);
  if (Check(batch, runnable).empty()) {
    // A small update would leave large numbers as they are, and so go unseen.
    for (Memory& memory : workspace_.memories()) {
      if (memory.written()) memory.FillGuard(batch, 0);
    }
    return absl::OkStatus();
  }

  for (Memory& memory : workspace_.memories()) memory.FillGuard(batch, 0);
  const auto disagrees = [](const std::string& verdict) {
    return Uncheckable(
        "the baseline disagrees with itself: {}. Its result depends on timing; if that is only "
        "rounding, raise `tolerance`, and if the buffer is no result, give it access = \"scratch\"",
        verdict);
  };
  for (Memory& memory : workspace_.memories()) {
    // A race would not keep in step with the changes of one guard band.
    for (int trial = 0;; ++trial) {
      if (trial == kTrialsOfAGuard) return Overrun(memory, "reads");
      memory.FillGuard(batch, 1);
      const bool guard_matters = !Check(batch, runnable).empty();
      memory.FillGuard(batch, 0);
      if (!guard_matters) break;
      if (const std::string verdict = Check(batch, runnable); !verdict.empty()) {
        return disagrees(verdict);
      }
    }
  }
  return disagrees("one run in several gives another output");
}

absl::Status Examiner::RunWithinBounds(Batch& batch, const Runnable& runnable) {
  if (outputs_.empty() || outputs_.size() > WordKernels::kSlots) {
    workspace_.Launch(batch, runnable);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Adopt(batch, runnable).status());
  // Unlike tuning, running does not need the result to repeat.
  const absl::Status repeats = CheckRepeats(batch, runnable);
  return absl::IsInvalidArgument(repeats) ? repeats : absl::OkStatus();
}

absl::StatusOr<worker::ReferenceReply> Examiner::MakeReference(const Runnable& baseline,
                                                               const Uploads& uploads) {
  if (std::ranges::none_of(outputs_, &Output::compared)) {
    return Uncheckable("the kernel writes nothing to any output, so no candidate can be checked");
  }
  if (outputs_.size() > WordKernels::kSlots) return BadInput("the kernel has too many outputs");

  engine_.clocks.Raise();
  Batch batch(engine_.queue);
  ASSIGN_OR_RETURN(const std::vector<Findings> survey, Adopt(batch, baseline));
  RETURN_IF_ERROR(CheckProvesSomething(survey, baseline.variant));
  RETURN_IF_ERROR(CheckRepeats(batch, baseline));

  worker::ReferenceReply reply;
  bool replaced = false;
  for (Output& output : outputs_) {
    const std::string& expected = output.memory().spec().expect_sha256();
    if (expected.empty() || !output.compared()) continue;
    output.ReplaceReference(batch, uploads.at(expected));
    replaced = true;
  }
  if (replaced) reply.set_mismatch(Check(batch, baseline));
  shortest_us_ = std::ranges::min(batch.times_us());
  reply.mutable_samples_us()->Assign(batch.times_us().begin(), batch.times_us().end());
  return reply;
}

absl::StatusOr<worker::MeasureReply> Examiner::Measure(const worker::MeasureRequest& request,
                                                       std::span<const Runnable* const> runnables) {
  worker::MeasureReply reply;
  for (int i = 0; i < request.trials_size(); ++i) reply.add_results();
  const uint32_t slots_per_check = outputs_.size();
  engine_.clocks.Raise();
  Batch batch(engine_.queue);
  if (shortest_us_ < kLongestIsolatedUs) batch.IsolateTimings();
  const auto start = std::chrono::steady_clock::now();

  // The trials whose findings are on the device, in the order of their slots.
  std::vector<int> judged;
  const auto collect = [&] {
    const std::vector<Findings> findings =
        engine_.kernels.ReadFindings(batch, judged.size() * slots_per_check);
    for (size_t i = 0; i < judged.size(); ++i) {
      reply.mutable_results(judged[i])->set_mismatch(
          Verdict(std::span(findings).subspan(i * slots_per_check)));
    }
    judged.clear();
  };
  const uint32_t checks = std::ranges::count_if(request.trials(), &worker::Trial::check);
  const uint32_t checks_at_once = std::min(checks, WordKernels::kSlots / slots_per_check);

  std::vector<int> order(request.trials_size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> ran;
  for (uint32_t round = 0; round < request.rounds(); ++round) {
    // What ran before leaves its mark on caches and clocks, so no trial may keep its neighbours.
    std::ranges::shuffle(order, shuffler_);
    for (const int index : order) {
      const worker::Trial& trial = request.trials(index);
      const bool checked = trial.check() && round == 0;
      Run(batch, *runnables[index], checked,
          trial.slice().empty() ? std::nullopt : std::optional(ToDims(trial.slice())));
      ran.push_back(index);
      if (!checked) continue;
      if (judged.size() == checks_at_once) collect();
      if (judged.empty()) engine_.kernels.ClearFindings(batch, checks_at_once * slots_per_check);
      Judge(batch, judged.size() * slots_per_check);
      judged.push_back(index);
    }
  }
  if (judged.empty()) {
    batch.Flush();
  } else {
    collect();
  }
  for (size_t i = 0; i < ran.size(); ++i) {
    const float time_us = batch.times_us()[i];
    reply.mutable_results(ran[i])->add_samples_us(time_us);
    if (request.trials(ran[i]).slice().empty()) shortest_us_ = std::min(shortest_us_, time_us);
  }
  reply.set_cost_us(
      std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  return reply;
}

}  // namespace wgtune::device
