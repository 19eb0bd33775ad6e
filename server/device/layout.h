#pragma once

#include <absl/status/status.h>

#include <vector>

#include "server/device/gpu.h"
#include "wgtune/v1/launch.pb.h"
#include "wgtune/worker/workload.pb.h"

namespace wgtune::device {

// The descriptor type of any kind of resource but an addressed buffer.
vk::DescriptorType DescriptorTypeOf(v1::Resource::Kind kind);

// The plainest layout that fits a kernel. `bindings` give the lengths of the descriptor arrays that
// it leaves open; without them these have length 1.
v1::Layout ReflectedLayout(
    const v1::Kernel& kernel,
    const google::protobuf::RepeatedPtrField<worker::Binding>& bindings = {});

// InvalidArgument unless the device can create the layout and it has all that the kernel uses.
absl::Status CheckLayout(const Gpu& gpu, const v1::Layout& layout, const v1::Kernel& kernel);

// The Vulkan objects of a checked layout.
class Layout {
 public:
  Layout(const Gpu& gpu, v1::Layout description);

  const v1::Layout& description() const { return description_; }
  const std::vector<vk::DescriptorSetLayout>& sets() const { return set_handles_; }
  vk::PipelineLayout operator*() const { return *layout_; }

 private:
  v1::Layout description_;
  std::vector<vk::raii::DescriptorSetLayout> sets_;
  std::vector<vk::DescriptorSetLayout> set_handles_;
  vk::raii::PipelineLayout layout_{nullptr};
};

}  // namespace wgtune::device
