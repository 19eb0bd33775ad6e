#include "server/plan/shapes.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace wgtune::plan {
namespace {

// How many shapes a default space may have, by the number of axes that vary. Powers of two are
// never cut, since they hold the winner on most kernels.
constexpr std::array<size_t, 4> kMostShapes = {1, 48, 150, 300};
// Other shapes must keep this share of the lanes busy, relative to the best that the range allows.
constexpr double kLeastLaneUse = 0.75;
// Among shapes that use their lanes equally well, those nearest to this size are kept.
constexpr double kTypicalInvocations = 192;
constexpr double kCostPerDoubling = 0.03;
// Multiples of a narrow subgroup would be hundreds of near twins.
constexpr uint32_t kFinestMultiple = 32;

struct AxisValue {
  uint32_t size;
  // Listed or a power of two.
  bool kept;
};

struct RatedShape {
  Dims local;
  bool kept;
  double lane_use;
  double merit;
};

using AxisValues = std::array<std::vector<AxisValue>, 3>;

std::vector<AxisValue> DefaultAxis(const Coverage& coverage, const v1::Limits& limits,
                                   size_t axis) {
  const uint32_t most = std::min(ToDims(limits.max_local())[axis], limits.max_invocations());
  const std::optional<Dims>& range = coverage.range();
  const uint64_t length = range ? (*range)[axis] : most;
  const bool divide = coverage.range_is_fixed() && MustDivide(coverage.widest_rule(), axis);
  const bool line = range && Volume(*range) == length;
  const uint32_t step = std::max(limits.subgroup_size(), kFinestMultiple);
  std::vector<AxisValue> values;
  for (uint32_t size = 1; size <= std::min<uint64_t>(most, std::bit_ceil(length)); ++size) {
    const bool divides = range && length % size == 0;
    if (divide && !divides) continue;
    const bool power = std::has_single_bit(size);
    if (power || divides || (line && size % step == 0 && size < length + step)) {
      values.push_back({size, power});
    }
  }
  return values;
}

// The share of the lanes that are started which do the kernel's work.
double LaneUse(const Dims& local, const std::optional<Dims>& range, uint32_t lanes) {
  const uint64_t invocations = Volume(local);
  double use = static_cast<double>(invocations) / (CeilDiv(invocations, lanes) * lanes);
  for (size_t axis = 0; range && axis < 3; ++axis) {
    const uint32_t length = (*range)[axis];
    use *= static_cast<double>(length) / (CeilDiv(length, local[axis]) * local[axis]);
  }
  return use;
}

// Those that some candidate could use; the space checks each candidate in full.
std::vector<RatedShape> UsableShapes(const AxisValues& axes, const Parameters& parameters,
                                     const Coverage& coverage, const v1::Limits& limits) {
  LaunchRequest request = {.groups = Dims{1, 1, 1}};
  if (coverage.range_is_fixed()) request = *coverage.RequestOf(coverage.baseline());
  if (!parameters.all()[kSubgroupSlot].listed.empty()) {
    request.subgroup = 0;
    request.full_subgroups = false;
  }
  const uint32_t lanes = std::max(limits.subgroup_size(), 1U);
  std::vector<RatedShape> shapes;
  for (const AxisValue& x : axes[0]) {
    for (const AxisValue& y : axes[1]) {
      if (uint64_t{x.size} * y.size > limits.max_invocations()) break;
      for (const AxisValue& z : axes[2]) {
        request.local = {x.size, y.size, z.size};
        const uint64_t invocations = Volume(request.local);
        if (invocations > limits.max_invocations()) break;
        if (!IsLegalLaunch(coverage.RuleFor(request.local), request, limits)) continue;
        const double use = LaneUse(request.local, coverage.range(), lanes);
        const double doublings = std::abs(std::log2(invocations / kTypicalInvocations));
        shapes.push_back(
            {request.local, x.kept && y.kept && z.kept, use, use - kCostPerDoubling * doublings});
      }
    }
  }
  return shapes;
}

std::vector<Dims> BestShapes(std::vector<RatedShape> shapes, size_t most) {
  double best_use = 0;
  for (const RatedShape& shape : shapes) best_use = std::max(best_use, shape.lane_use);
  std::erase_if(shapes, [&](const RatedShape& shape) {
    return !shape.kept && shape.lane_use < kLeastLaneUse * best_use;
  });
  // Ties go to the wider shape, since neighbours in x are usually neighbours in memory.
  std::sort(shapes.begin(), shapes.end(), [](const RatedShape& a, const RatedShape& b) {
    return std::tie(a.kept, a.merit, a.local) > std::tie(b.kept, b.merit, b.local);
  });
  std::vector<Dims> best;
  for (const RatedShape& shape : shapes) {
    if (shape.kept || best.size() < most) best.push_back(shape.local);
  }
  return best;
}

void NoteIfDividingLeavesLittle(const std::vector<RatedShape>& shapes, const Coverage& coverage,
                                std::vector<std::string>& notes) {
  constexpr int kFewestGoodShapes = 4;
  constexpr double kGoodLaneUse = 0.9;
  if (!coverage.range_is_fixed()) return;
  const Dims& range = *coverage.range();
  const v1::LaunchRule& rule = coverage.widest_rule();
  bool constrained = false;
  for (size_t axis = 0; axis < 3; ++axis) {
    constrained |= SizeIdOf(rule.geometry(), axis) && MustDivide(rule, axis) &&
                   !std::has_single_bit(range[axis]);
  }
  const auto good = std::count_if(shapes.begin(), shapes.end(), [](const RatedShape& shape) {
    return shape.lane_use >= kGoodLaneUse && Volume(shape.local) >= kFinestMultiple;
  });
  if (!constrained || good >= kFewestGoodShapes) return;
  notes.push_back(fmt::format(
      "Few good sizes divide the range {}, which leaves little to try. If the kernel checks its "
      "bounds, set `guarded = true`.",
      ToText(range)));
}

Shapes OnlyShapes(std::vector<Dims> only, bool listed) {
  std::sort(only.begin(), only.end());
  only.erase(std::unique(only.begin(), only.end()), only.end());
  Shapes shapes = {.listed = listed};
  for (size_t axis = 0; axis < 3; ++axis) {
    std::vector<int64_t>& values = shapes.values[axis];
    for (const Dims& shape : only) values.push_back(shape[axis]);
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
  shapes.only = std::move(only);
  return shapes;
}

}  // namespace

Shapes ChooseShapes(const Parameters& parameters, const Coverage& coverage,
                    const v1::Kernel& kernel, const v1::Limits& limits,
                    std::vector<std::string>& notes) {
  if (!parameters.shapes().empty()) return OnlyShapes(parameters.shapes(), true);
  const Dims baseline = LocalOf(coverage.baseline());
  Shapes product = {.listed = true};
  AxisValues axes;
  size_t open_axes = 0;
  bool any_listed = false, has_baseline = true, held = false;
  for (size_t axis = 0; axis < 3; ++axis) {
    std::vector<int64_t>& values = product.values[axis];
    values = parameters.all()[axis].listed;
    any_listed |= !values.empty();
    if (values.empty() && coverage.Varies(axis)) {
      if (SizeIdOf(coverage.widest_rule().geometry(), axis)) {
        axes[axis] = DefaultAxis(coverage, limits, axis);
        ++open_axes;
        continue;
      }
      held |= baseline[axis] > 1;
    }
    if (values.empty()) values = {baseline[axis]};
    has_baseline &= std::binary_search(values.begin(), values.end(), baseline[axis]);
    for (const int64_t size : values) axes[axis].push_back({static_cast<uint32_t>(size), true});
  }
  if (held) notes.push_back(fmt::format("Not every axis is tuned: {}.", WhyFixed(kernel)));
  if (open_axes == 0) return product;

  std::vector<RatedShape> usable = UsableShapes(axes, parameters, coverage, limits);
  if (!any_listed) NoteIfDividingLeavesLittle(usable, coverage, notes);
  std::vector<Dims> best = BestShapes(std::move(usable), kMostShapes[open_axes]);
  if (has_baseline) best.push_back(baseline);
  if (!best.empty()) return OnlyShapes(std::move(best), false);
  // Nothing that the job lists is legal, so each is kept to be told why.
  for (size_t axis = 0; axis < 3; ++axis) {
    if (product.values[axis].empty()) product.values[axis] = {baseline[axis]};
  }
  return product;
}

}  // namespace wgtune::plan
