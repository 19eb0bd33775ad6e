#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "kernel/launch/geometry.h"
#include "kernel/launch/nearest_name.h"
#include "kernel/status/errors.h"
#include "server/plan/job_keys.h"
#include "server/plan/parameters.h"

namespace wgtune::plan {

// Reads the keys `sizes`, `space`, `baseline` and `constants`.
class ParameterReader {
 public:
  ParameterReader(const v1::JobSpec& spec, const v1::Kernel& kernel)
      : spec_(spec), kernel_(kernel) {}

  absl::StatusOr<Parameters> Read(const v1::Limits& limits) && {
    result_.default_subgroup_ = limits.subgroup_size();
    result_.fixed_names_.fixed.insert(spec_.sizes().begin(), spec_.sizes().end());
    result_.names_.fixed = result_.fixed_names_.fixed;
    result_.fixed_names_.fixed.emplace("subgroup_size", limits.subgroup_size());
    result_.all_.resize(kFirstConstantSlot);
    RETURN_IF_ERROR(ReadSpace());
    RETURN_IF_ERROR(ReadBaseline());
    RETURN_IF_ERROR(NameVariables());
    RETURN_IF_ERROR(ReadFixedConstants());
    RETURN_IF_ERROR(CheckComputedSize());
    return std::move(result_);
  }

 private:
  using Texts = google::protobuf::RepeatedPtrField<std::string>;
  using Parameter = Parameters::Parameter;

  absl::StatusOr<const v1::Constant*> ConstantNamed(const std::string& path,
                                                    const std::string& key) const {
    std::vector<std::string> known;
    for (const v1::Constant& constant : kernel_.constants()) {
      const std::string by_id = fmt::format("id:{}", constant.id());
      if (key == by_id || (!key.empty() && key == constant.name())) return &constant;
      known.push_back(constant.name().empty() ? by_id : constant.name());
    }
    return BadInput("{}: the kernel has no specialization constant `{}`; {}", path, key,
                    NameHint(key, known));
  }

  // The axes of the size that a constant sets, or the parameter that tunes it.
  std::vector<size_t> SlotsOf(const v1::Constant& constant) const {
    std::vector<size_t> slots;
    for (size_t slot = 0; slot < result_.all_.size(); ++slot) {
      if (slot < kSubgroupSlot
              ? SizeIdOf(kernel_.geometry(), slot) == constant.id()
              : slot >= kFirstConstantSlot && result_.all_[slot].constant.id() == constant.id()) {
        slots.push_back(slot);
      }
    }
    return slots;
  }

  absl::StatusOr<std::vector<size_t>> Tune(const std::string& path, const std::string& key) {
    ASSIGN_OR_RETURN(const v1::Constant* constant, ConstantNamed(path, key));
    std::vector<size_t> slots = SlotsOf(*constant);
    if (slots.empty()) {
      result_.all_.push_back({.key = key, .constant = *constant});
      return std::vector{result_.all_.size() - 1};
    }
    if (result_.all_[slots[0]].key != key) aliases_[key] = slots[0];
    return slots;
  }

  absl::StatusOr<int64_t> ValueFor(size_t slot, const std::string& path,
                                   const std::string& text) const {
    const Names& names = result_.fixed_names_;
    if (slot <= kSubgroupSlot) return FixedCount(path, text, names, slot == kSubgroupSlot ? 0 : 1);
    ASSIGN_OR_RETURN(const int64_t value, FixedCount(path, text, names, INT64_MIN, INT64_MAX));
    RETURN_IF_ERROR(Within(path, IntegerBits(value, result_.all_[slot].constant.type()).status()));
    return value;
  }

  absl::Status ReadList(size_t slot, const std::string& path, const Texts& texts) {
    if (texts.empty()) return absl::OkStatus();
    std::vector<int64_t>& listed = result_.all_[slot].listed;
    if (!listed.empty() || (slot < kSubgroupSlot && !result_.shapes_.empty())) {
      return BadInput("{}: another key of `space` lists these values already; keep one", path);
    }
    for (const std::string& text : texts) {
      ASSIGN_OR_RETURN(listed.emplace_back(), ValueFor(slot, path, text));
    }
    std::sort(listed.begin(), listed.end());
    listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
    return absl::OkStatus();
  }

  absl::StatusOr<Dims> ReadShape(const std::string& path, const Texts& texts) const {
    if (texts.empty() || texts.size() > 3) {
      return BadInput("{}: a shape has one to three numbers, not {}", path, texts.size());
    }
    Dims shape = {1, 1, 1};
    for (int axis = 0; axis < texts.size(); ++axis) {
      ASSIGN_OR_RETURN(shape[axis], ValueFor(axis, path, texts[axis]));
    }
    return shape;
  }

  absl::Status ReadSpace() {
    const v1::Space& space = spec_.space();
    absl::flat_hash_set<Dims> seen;
    for (const v1::Values& texts : space.local()) {
      ASSIGN_OR_RETURN(const Dims shape, ReadShape("space.local", texts.values()));
      if (seen.insert(shape).second) result_.shapes_.push_back(shape);
    }
    RETURN_IF_ERROR(ReadList(0, "space.local_x", space.local_x()));
    RETURN_IF_ERROR(ReadList(1, "space.local_y", space.local_y()));
    RETURN_IF_ERROR(ReadList(2, "space.local_z", space.local_z()));
    RETURN_IF_ERROR(ReadList(kSubgroupSlot, "space.subgroup", space.subgroup()));
    for (const auto& [key, texts] : InKeyOrder(space.constants())) {
      const std::string path = PathOf("space", key);
      if (texts.values().empty()) return BadInput("{}: the list is empty; give it values", path);
      ASSIGN_OR_RETURN(const std::vector<size_t> slots, Tune(path, key));
      for (const size_t slot : slots) RETURN_IF_ERROR(ReadList(slot, path, texts.values()));
    }
    return absl::OkStatus();
  }

  absl::Status SetBaseline(size_t slot, const std::string& path, const std::string& text) {
    ASSIGN_OR_RETURN(const int64_t value, ValueFor(slot, path, text));
    std::optional<int64_t>& baseline = result_.all_[slot].baseline;
    if (baseline && *baseline != value) {
      return BadInput("{}: {} contradicts the baseline's {}; keep one", path, value, *baseline);
    }
    baseline = value;
    return absl::OkStatus();
  }

  absl::Status ReadBaseline() {
    const v1::Baseline& baseline = spec_.baseline();
    if (!baseline.local().empty()) {
      ASSIGN_OR_RETURN(const Dims shape, ReadShape("baseline.local", baseline.local()));
      for (size_t axis = 0; axis < 3; ++axis) result_.all_[axis].baseline = shape[axis];
    }
    RETURN_IF_ERROR(SetBaseline(kSubgroupSlot, "baseline.subgroup",
                                baseline.subgroup().empty() ? "0" : baseline.subgroup()));
    for (const auto& [key, text] : InKeyOrder(baseline.constants())) {
      const std::string path = PathOf("baseline", key);
      ASSIGN_OR_RETURN(const std::vector<size_t> slots, Tune(path, key));
      for (const size_t slot : slots) RETURN_IF_ERROR(SetBaseline(slot, path, text));
    }
    for (Parameter& tuned : std::span(result_.all_).subspan(kFirstConstantSlot)) {
      if (tuned.baseline) continue;
      tuned.baseline = IntegerOf(tuned.constant.default_bits(), tuned.constant.type());
      if (!tuned.baseline) {
        return BadInput("{}: tuned values are whole numbers, and the default is not; set {}",
                        PathOf("space", tuned.key), PathOf("baseline", tuned.key));
      }
    }
    return absl::OkStatus();
  }

  absl::Status NameVariables() {
    // The required subgroup size has no name, since it may be 0.
    std::vector<std::string>& variables = result_.names_.variables;
    variables = {"local_x", "local_y", "local_z", ""};
    for (const Parameter& tuned : std::span(result_.all_).subspan(kFirstConstantSlot)) {
      variables.push_back(tuned.key);
    }
    aliases_["subgroup"] = aliases_["subgroup_size"] = kSubgroupSlot;
    for (const auto& [name, slot] : aliases_) {
      variables.push_back(name);
      result_.sources_.push_back(slot);
    }
    for (const std::string& name : variables) {
      if (spec_.sizes().contains(name)) {
        return BadInput("{}: a tuned value has this name; rename the size", PathOf("sizes", name));
      }
    }
    return absl::OkStatus();
  }

  // A fixed constant that sets an axis names the baseline's size, and holds the axis there unless
  // the space lists it.
  absl::Status FixAxis(size_t axis, const std::string& path, const std::string& text) {
    ASSIGN_OR_RETURN(const Count count, Count::Parse(path, text, result_.names_));
    if (!count.expression().IsFixed() && !result_.Uses(count.expression(), kSubgroupSlot)) {
      return BadInput(
          "{0}: this constant is local_{1}; remove it, and put `local_{1} == {2}` in "
          "space.where",
          path, kAxisNames[axis], text);
    }
    RETURN_IF_ERROR(SetBaseline(axis, path, text));
    Parameter& size = result_.all_[axis];
    if (size.listed.empty() && result_.shapes_.empty()) size.listed = {*size.baseline};
    return absl::OkStatus();
  }

  absl::Status ReadFixedConstants() {
    absl::flat_hash_set<uint32_t> seen;
    for (const auto& [key, text] : InKeyOrder(spec_.constants())) {
      const std::string path = PathOf("constants", key);
      ASSIGN_OR_RETURN(const v1::Constant* constant, ConstantNamed(path, key));
      if (!seen.insert(constant->id()).second) {
        return BadInput("{}: another key sets id:{} already; keep one", path, constant->id());
      }
      const std::vector<size_t> slots = SlotsOf(*constant);
      if (slots.empty()) {
        ASSIGN_OR_RETURN(Number value, Number::Parse(path, text, constant->type(), result_.names_));
        result_.fixed_.push_back({*constant, std::move(value)});
      } else if (slots[0] >= kFirstConstantSlot) {
        return BadInput("{}: this constant is tuned, so it cannot be fixed; move it to `baseline`",
                        path);
      }
      for (const size_t axis : slots) RETURN_IF_ERROR(FixAxis(axis, path, text));
    }
    return absl::OkStatus();
  }

  // With another value in such a constant, the size that runs would not be the one that was
  // checked.
  absl::Status CheckComputedSize() const {
    for (const uint32_t id : kernel_.geometry().size_input_ids()) {
      const bool keeps_default =
          std::ranges::any_of(result_.fixed_, [&](const Specialization& each) {
            return each.constant.id() == id && each.value.IsFixed() &&
                   *each.value.Bits({}) == each.constant.default_bits();
          });
      if (keeps_default || !result_.Sets(id)) continue;
      return BadInput(
          "kernel: it computes its workgroup size from constant id:{}, so a job cannot "
          "change that one; give the size a constant of its own (local_size_x_id) and "
          "tie the two in space.where",
          id);
    }
    return absl::OkStatus();
  }

  const v1::JobSpec& spec_;
  const v1::Kernel& kernel_;
  // Further names of parameters.
  std::map<std::string, size_t> aliases_;
  Parameters result_;
};

absl::StatusOr<Parameters> Parameters::Make(const v1::JobSpec& spec, const v1::Kernel& kernel,
                                            const v1::Limits& limits) {
  return ParameterReader(spec, kernel).Read(limits);
}

}  // namespace wgtune::plan
