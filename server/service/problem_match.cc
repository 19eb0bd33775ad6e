#include "server/service/problem_match.h"

#include <algorithm>
#include <map>

#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"
#include "kernel/status/errors.h"
#include "server/service/pin_state.h"
#include "storage/pins.h"

namespace wgtune::service {
namespace {

uint64_t BitsAs(v1::Scalar type, uint64_t bits) {
  bits &= UINT64_MAX >> (64 - 8 * SizeOf(type));
  return type == v1::BOOL ? bits != 0 : bits;
}

template <typename Ids>
bool HasId(const Ids& ids, uint32_t id) {
  return std::any_of(ids.begin(), ids.end(),
                     [&](auto other) { return static_cast<int64_t>(other) == id; });
}

template <typename Ids>
v1::Problem WithoutIds(v1::Problem problem, const Ids& ids) {
  auto& constants = *problem.mutable_constants();
  for (int index = constants.size() - 1; index >= 0; --index) {
    if (HasId(ids, constants[index].id())) constants.DeleteSubrange(index, 1);
  }
  return problem;
}

std::optional<v1::Pin> FindWithNamedSizes(storage::Connection& db, const v1::Problem& reading,
                                          const v1::DeviceKey& device) {
  // With no range, the sizes decide the group counts, so a pin for any others would be wrong.
  if (reading.global().empty()) return storage::FindPin(db, reading, device);
  if (!reading.sizes().empty()) {
    if (auto pin = storage::FindPin(db, reading, device)) return pin;
  }
  return storage::FindPinWithSizes(db, reading, device);
}

// Records the reading's pin in `match`, and returns whether it can be served.
bool TryReading(storage::Connection& db, v1::Problem reading, const v1::Problem& problem,
                const v1::DeviceKey& device, Match& match) {
  const auto same = [&](const v1::Problem& other) {
    return std::ranges::equal(reading.constants(), other.constants(), {}, &v1::ConstantValue::id,
                              &v1::ConstantValue::id) &&
           reading.options().SerializeAsString() == other.options().SerializeAsString();
  };
  if (std::ranges::any_of(match.readings, same)) return false;
  std::optional<v1::Pin> pin = FindWithNamedSizes(db, reading, device);
  match.readings.push_back(std::move(reading));
  if (!pin || !SetsTheRest(*pin, problem)) return false;
  const bool servable = IsServable(*pin, device);
  if (servable || !match.pin) match.pin = std::move(pin);
  return servable;
}

}  // namespace

absl::StatusOr<v1::Problem> Normalized(const v1::Problem& problem, const v1::Kernel& kernel) {
  v1::Problem normal = problem;
  normal.set_entry(kernel.entry());
  if (!problem.global().empty()) Assign(ToDims(problem.global()), normal.mutable_global());
  normal.clear_constants();
  std::map<uint32_t, uint64_t> given;
  for (const v1::ConstantValue& constant : problem.constants()) {
    if (!given.emplace(constant.id(), constant.bits()).second) {
      return BadInput("problem.constants: id {} is given twice", constant.id());
    }
  }
  for (const auto& [id, bits] : given) {
    const auto declared = std::ranges::find(kernel.constants(), id, &v1::Constant::id);
    if (declared == kernel.constants().end()) continue;
    const v1::Scalar type = declared->type();
    if (BitsAs(type, bits) == BitsAs(type, declared->default_bits())) continue;
    v1::ConstantValue& value = *normal.add_constants();
    value.set_id(id);
    value.set_bits(BitsAs(type, bits));
    value.set_size(SizeOf(type));
  }
  return normal;
}

Match MatchProblem(storage::Connection& db, const v1::Problem& problem, const v1::Kernel& kernel,
                   const v1::DeviceKey& device) {
  Match match;
  const auto try_readings = [&](const v1::Problem& asked) {
    // Most pins tune the size alone, and are found by one query.
    if (TryReading(db, WithoutIds(asked, kernel.geometry().size_ids()), problem, device, match)) {
      return true;
    }
    return !asked.constants().empty() &&
           std::ranges::any_of(storage::TunedIdSets(db, asked), [&](const auto& ids) {
             return TryReading(db, WithoutIds(asked, ids), problem, device, match);
           });
  };
  if (try_readings(problem)) return match;
  // A candidate that is right without these options is right with them, but not the reverse.
  if (problem.options().robustness() || problem.options().protected_access()) {
    v1::Problem plain = problem;
    plain.mutable_options()->clear_robustness();
    plain.mutable_options()->clear_protected_access();
    try_readings(plain);
  }
  return match;
}

bool SetsTheRest(const v1::Pin& pin, const v1::Problem& problem) {
  return std::ranges::all_of(problem.constants(), [&](const v1::ConstantValue& constant) {
    const auto& fixed = pin.problem().constants();
    return HasId(pin.tuned_ids(), constant.id()) ||
           std::ranges::find(fixed, constant.id(), &v1::ConstantValue::id) != fixed.end();
  });
}

}  // namespace wgtune::service
