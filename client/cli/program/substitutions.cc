#include "client/cli/program/substitutions.h"

#include <algorithm>
#include <map>

#include "client/cli/daemon/find.h"
#include "client/cli/daemon/transfer.h"
#include "kernel/launch/dims.h"
#include "kernel/launch/scalar.h"

namespace wgtune::cli {
namespace {

bool SetsSize(const v1::Geometry& geometry, uint32_t id) {
  return std::ranges::count(geometry.size_ids(), int64_t{id}) != 0;
}

// One dispatch must do it, with nothing set that the layer cannot set.
bool IsPlainLaunch(const v1::Pin& pin) {
  return pin.state() == v1::Pin::ACTIVE && pin.launch().regions_size() == 1 &&
         !pin.problem().options().full_subgroups() && !pin.problem().options().protected_access();
}

// The program keeps its own constants and push constants, so all that the rule changes is the size:
// its conditions only make sure that the pin was measured on the same code.
layer::Substitution RuleOf(const v1::Pin& pin, const v1::Kernel& kernel) {
  const v1::Region& region = pin.launch().regions(0);
  const v1::DeviceKey& device = pin.device();
  layer::Substitution rule = {
      .key = {device.vendor_id(), device.device_id(), device.driver_version(),
              device.pipeline_cache_uuid(), pin.problem().options().robustness(), kernel.entry(),
              pin.launch().subgroup()},
      .declared = ToDims(kernel.geometry().declared()),
      .new_size = ToDims(region.local()),
      .new_groups = ToDims(region.groups())};
  for (int axis = 0; axis < 3; ++axis) rule.size_ids[axis] = kernel.geometry().size_ids(axis);
  for (const v1::Constant& constant : kernel.constants()) {
    if (SetsSize(kernel.geometry(), constant.id())) continue;
    const uint64_t mask = UINT64_MAX >> (64 - 8 * SizeOf(constant.type()));
    const auto set = std::ranges::find(region.constants(), constant.id(), &v1::ConstantValue::id);
    const uint64_t bits = set == region.constants().end() ? constant.default_bits() : set->bits();
    rule.conditions.push_back({constant.id(), constant.default_bits() & mask, bits & mask});
  }
  const bool rewritten = pin.launch().module_sha256() != kernel.module_sha256();
  for (const v1::ConstantValue& value : region.constants()) {
    if (SetsSize(rewritten ? kernel.resizable().geometry() : kernel.geometry(), value.id())) {
      rule.new_constants.push_back({value.id(), value.size(), value.bits()});
    }
  }
  return rule;
}

class OrdersMaker {
 public:
  explicit OrdersMaker(Connection& daemon) : daemon_(daemon) {}

  absl::Status Add(const v1::Pin& pin) {
    const std::pair key(pin.problem().module_sha256(), pin.problem().entry());
    if (!kernels_.contains(key)) {
      v1::InspectRequest request;
      request.set_module_sha256(key.first);
      request.set_entry(key.second);
      ASSIGN_OR_RETURN(v1::Kernel inspected, daemon_.Call(&Stub::Inspect, request));
      kernels_[key] = std::move(inspected);
    }
    const v1::Kernel& kernel = kernels_[key];
    if (!WhyNotResizable(kernel).empty()) return absl::OkStatus();
    layer::Substitution rule = RuleOf(pin, kernel);
    ASSIGN_OR_RETURN(rule.module, IndexOf(kernel.module_sha256()));
    ASSIGN_OR_RETURN(rule.new_module, IndexOf(pin.launch().module_sha256()));
    orders.substitutions.push_back(std::move(rule));
    return absl::OkStatus();
  }

  layer::Orders orders;

 private:
  absl::StatusOr<uint32_t> IndexOf(const std::string& sha256) {
    if (!indices_.contains(sha256)) {
      ASSIGN_OR_RETURN(std::string module, DownloadModule(daemon_, sha256));
      indices_[sha256] = orders.modules.size();
      orders.modules.push_back(std::move(module));
    }
    return indices_[sha256];
  }

  Connection& daemon_;
  std::map<std::pair<std::string, std::string>, v1::Kernel> kernels_;
  std::map<std::string, uint32_t> indices_;
};

}  // namespace

std::string WhyNotResizable(const v1::Kernel& kernel) {
  if (kernel.geometry().required()) return "the kernel requires its size";
  if (!kernel.size_dependence().empty()) {
    return "its result may depend on its size: " + kernel.size_dependence();
  }
  if (!kernel.geometry().size_input_ids().empty()) {
    return "its size is computed from other constants";
  }
  return "";
}

absl::StatusOr<layer::Orders> OrdersFromPins(Connection& daemon) {
  OrdersMaker maker(daemon);
  absl::Status status;
  const auto take = [&](const v1::Pin& pin) {
    if (!status.ok() || !IsPlainLaunch(pin)) return;
    // A pin that has just gone, or whose module is another user's, must not cost the rest.
    if (absl::Status added = maker.Add(pin); absl::IsUnavailable(added)) status = std::move(added);
  };
  RETURN_IF_ERROR(ForEachRow(daemon, &Stub::ListPins, {}, 0, take).status());
  RETURN_IF_ERROR(status);
  return std::move(maker.orders);
}

}  // namespace wgtune::cli
