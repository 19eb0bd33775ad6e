#include "server/service/resize.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernel/launch/dims.h"
#include "kernel/launch/expression.h"
#include "kernel/status/errors.h"

namespace wgtune::service {
namespace {

using Sizes = std::map<std::string, int64_t>;

// The least value of one size at which an expression that grows with it equals `target`.
std::optional<int64_t> SolveFor(const std::string& name, const std::string& text, Sizes sizes,
                                int64_t target) {
  int64_t low = 1;
  for (int64_t high = int64_t{1} << 40; low < high;) {
    const int64_t middle = sizes[name] = low + (high - low) / 2;
    if (EvaluateExpression(text, sizes).value_or(INT64_MAX) < target) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  sizes[name] = low;
  return EvaluateExpression(text, sizes).value_or(0) == target ? std::optional(low) : std::nullopt;
}

// Takes the sizes that the caller names, and solves each axis for one of the others.
Sizes SizesFor(const v1::JobSpec& stored, const v1::Problem& wanted) {
  Sizes sizes(stored.sizes().begin(), stored.sizes().end());
  std::set<std::string> open;
  for (auto& [name, value] : sizes) {
    if (const auto named = wanted.sizes().find(name); named != wanted.sizes().end()) {
      value = named->second;
    } else {
      open.insert(name);
    }
  }
  const Dims range = ToDims(wanted.global());
  for (int axis = 0; axis < stored.global_size(); ++axis) {
    if (EvaluateExpression(stored.global(axis), sizes).value_or(0) == range[axis]) continue;
    for (const std::string& name : open) {
      if (const auto value = SolveFor(name, stored.global(axis), sizes, range[axis])) {
        sizes[name] = *value;
        open.erase(std::string(name));
        break;
      }
    }
  }
  return sizes;
}

bool IsLiteral(const std::string& text) { return EvaluateExpression(text, Sizes()).ok(); }

// A buffer of a fixed size that is as long as an axis may well be indexed by it.
absl::Status CheckBuffersFollow(const plan::Plan& stored, const v1::Problem& wanted) {
  const Dims before = ToDims(stored.problem().global());
  const Dims after = ToDims(wanted.global());
  for (const auto& [name, arg] : stored.spec().args()) {
    if (arg.fill().has_data() || arg.has_expect()) {
      return BadInput("args.{}: its file has the old size", name);
    }
    if (!IsLiteral(arg.count()) && !IsLiteral(arg.bytes()) &&
        (arg.extent().empty() || !std::ranges::all_of(arg.extent(), IsLiteral))) {
      continue;
    }
    ASSIGN_OR_RETURN(const uint32_t index, stored.MemoryNamed(name));
    const worker::Memory& memory = stored.workload().memories(index);
    const uint64_t elements = memory.bytes() / std::max(memory.layout().array_stride(), 1U);
    for (size_t axis = 0; axis < before.size(); ++axis) {
      if (after[axis] > before[axis] && elements >= before[axis]) {
        return BadInput("args.{}: its size does not follow the range", name);
      }
    }
  }
  return absl::OkStatus();
}

// Whether the kernel can tell the two problems apart by anything but its range.
bool LearnsOfSizes(const worker::Workload& before, const worker::Workload& after) {
  for (int index = 0; index < before.memories_size(); ++index) {
    const worker::Memory& memory = before.memories(index);
    if (memory.exact_range() || memory.contents().SerializeAsString() !=
                                    after.memories(index).contents().SerializeAsString()) {
      return true;
    }
  }
  return before.push() != after.push();
}

// The old size may be compiled into a kernel that is not told the new one, so no buffer may shrink.
void KeepBuffers(const v1::JobSpec& stored, v1::JobSpec& resized) {
  for (auto& [name, arg] : *resized.mutable_args()) {
    for (std::string* size : {arg.mutable_count(), arg.mutable_bytes()}) {
      const int64_t before = EvaluateExpression(*size, stored.sizes()).value_or(0);
      if (EvaluateExpression(*size, resized.sizes()).value_or(0) < before) {
        *size = std::to_string(before);
      }
    }
  }
}

bool Poses(const v1::Problem& problem, const v1::Problem& wanted) {
  const auto same = [](const v1::ConstantValue& a, const v1::ConstantValue& b) {
    return a.id() == b.id() && a.bits() == b.bits();
  };
  const auto has_size = [&](const auto& size) { return problem.sizes().contains(size.first); };
  return std::ranges::equal(problem.global(), wanted.global()) &&
         std::ranges::equal(problem.constants(), wanted.constants(), same) &&
         std::all_of(wanted.sizes().begin(), wanted.sizes().end(), has_size) &&
         (!wanted.global().empty() || problem.sizes().size() == wanted.sizes().size());
}

}  // namespace

absl::StatusOr<v1::JobSpec> Resize(
    const v1::JobSpec& stored, const v1::Problem& wanted,
    absl::FunctionRef<absl::StatusOr<plan::Plan>(const v1::JobSpec&)> plan_of) {
  ASSIGN_OR_RETURN(const plan::Plan before, plan_of(stored));
  RETURN_IF_ERROR(CheckBuffersFollow(before, wanted));
  v1::JobSpec resized = stored;
  for (const auto& [name, value] : SizesFor(stored, wanted))
    (*resized.mutable_sizes())[name] = value;
  ASSIGN_OR_RETURN(const plan::Plan after, plan_of(resized));
  if (!Poses(after.problem(), wanted) ||
      after.workload().memories_size() != before.workload().memories_size()) {
    return BadInput("no values of its sizes give this range and these constants");
  }
  if (!LearnsOfSizes(before.workload(), after.workload())) KeepBuffers(stored, resized);
  return resized;
}

}  // namespace wgtune::service
