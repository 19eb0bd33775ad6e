#include "client/lib/ready_launch.h"

#include <algorithm>
#include <span>

#include "kernel/launch/geometry.h"
#include "kernel/status/errors.h"

namespace wgtune::lib {
namespace {

constexpr uint32_t kPushWord = 4;

VkShaderStageFlags StagesAt(const v1::Layout& layout, uint64_t offset) {
  VkShaderStageFlags stages = 0;
  for (const v1::Layout::PushRange& range : layout.push_ranges()) {
    if (offset >= range.offset() && offset - range.offset() < range.size())
      stages |= range.stages();
  }
  return stages;
}

// vkCmdPushConstants must name exactly the stages of the ranges that hold each of its bytes, so a
// patch is cut wherever those change.
std::vector<WgtunePush> PushesOf(const v1::Region& region, const v1::Layout& layout) {
  std::vector<WgtunePush> pushes;
  for (const v1::Patch& patch : region.push()) {
    for (uint32_t at = 0; at < patch.data().size(); at += kPushWord) {
      const VkShaderStageFlags stages = StagesAt(layout, patch.offset() + at);
      if (at == 0 || stages != pushes.back().stages) {
        pushes.push_back({stages, patch.offset() + at, 0, patch.data().data() + at});
      }
      pushes.back().size += kPushWord;
    }
  }
  return pushes;
}

absl::Status CheckPatch(const v1::Patch& patch, const v1::Layout& layout) {
  const uint64_t end = uint64_t{patch.offset()} + patch.data().size();
  if (patch.offset() % kPushWord != 0 || end % kPushWord != 0) {
    return BadInput("push constant bytes {} to {} are not whole words", patch.offset(), end);
  }
  for (uint64_t at = patch.offset(); at < end; at += kPushWord) {
    if ((StagesAt(layout, at) & VK_SHADER_STAGE_COMPUTE_BIT) == 0) {
      return BadInput(
          "the launch sets push constant bytes {} to {}; add them to a compute range of "
          "the pipeline layout",
          patch.offset(), end);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadyLaunch::Check(const v1::Launch& launch, const v1::Layout& layout,
                                const v1::Limits& limits) {
  if (launch.regions().empty()) return BadInput("the launch has no dispatch");
  for (const v1::Region& region : launch.regions()) {
    // Only the device is in question here, so the rule is one that takes this size as it is.
    v1::LaunchRule rule;
    Assign(ToDims(region.local()), rule.mutable_geometry()->mutable_declared());
    rule.mutable_geometry()->mutable_size_ids()->Resize(3, -1);
    RETURN_IF_ERROR(CheckLaunch(rule,
                                {.local = ToDims(region.local()),
                                 .groups = ToDims(region.groups()),
                                 .subgroup = launch.subgroup()},
                                limits));
    for (const v1::Patch& patch : region.push()) RETURN_IF_ERROR(CheckPatch(patch, layout));
    for (const v1::ConstantValue& constant : region.constants()) {
      if (constant.size() > sizeof(uint64_t)) {
        return BadInput("constant {} has {} bytes", constant.id(), constant.size());
      }
    }
  }
  return absl::OkStatus();
}

ReadyLaunch::Hold ReadyLaunch::Make(v1::LookUpReply answer, const v1::Layout& layout,
                                    std::vector<std::shared_ptr<Pipeline>> pipelines) {
  static_assert(int{WGTUNE_SOURCE_PIN} == int{v1::LookUpReply::PIN} &&
                int{WGTUNE_SOURCE_NEAREST} == int{v1::LookUpReply::NEAREST});
  std::unique_ptr<ReadyLaunch, Releaser> launch(new ReadyLaunch);
  launch->answer_ = std::move(answer);
  launch->pipelines_ = std::move(pipelines);
  launch->source = static_cast<WgtuneSource>(launch->answer_.source());
  launch->source_reason = launch->answer_.reason().c_str();
  launch->pin_id = launch->answer_.pin_id();
  launch->blob_reason = "there is nothing to run";

  launch->pushes_.reserve(launch->pipelines_.size());
  for (const v1::Region& region : launch->answer_.launch().regions()) {
    const Pipeline& pipeline = *launch->pipelines_[launch->dispatches_.size()];
    // The launch reports the worst outcome among its pipelines.
    if (launch->dispatches_.empty() || pipeline.blob < launch->blob) {
      launch->blob = pipeline.blob;
      launch->blob_reason = pipeline.blob_reason.c_str();
    }
    const auto& pushes = launch->pushes_.emplace_back(PushesOf(region, layout));
    WgtuneDispatch dispatch = {.pipeline = pipeline.handle,
                               .push_count = static_cast<uint32_t>(pushes.size()),
                               .pushes = pushes.data()};
    std::ranges::copy(ToDims(region.local()), dispatch.local);
    std::ranges::copy(ToDims(region.groups()), dispatch.groups);
    launch->dispatches_.push_back(dispatch);
  }
  launch->dispatch_count = launch->dispatches_.size();
  launch->dispatches = launch->dispatches_.data();
  return launch;
}

void ReadyLaunch::Releaser::operator()(const ReadyLaunch* launch) const {
  if (launch->holds_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete launch;
}

void ReadyLaunch::Record(VkCommandBuffer commands) const {
  for (size_t i = 0; i < dispatches_.size(); ++i) {
    const Pipeline& pipeline = *pipelines_[i];
    const HostDevice& device = *pipeline.device;
    const uint32_t* groups = dispatches_[i].groups;
    device.bind_pipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    for (const WgtunePush& push : pushes_[i]) {
      device.push_constants(commands, pipeline.layout, push.stages, push.offset, push.size,
                            push.data);
    }
    device.dispatch(commands, groups[0], groups[1], groups[2]);
  }
}

}  // namespace wgtune::lib
