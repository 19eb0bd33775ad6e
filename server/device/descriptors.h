#pragma once

#include <deque>
#include <vector>

#include "server/device/layout.h"
#include "server/device/memory.h"

namespace wgtune::device {

// How each memory of a workload is used.
std::vector<Usage> UsagesOf(const worker::Workload& workload);

// The descriptor sets that give a kernel its memories and samplers.
class Descriptors {
 public:
  // `layout` and `memories` must outlive it.
  Descriptors(const Gpu& gpu, const Layout& layout, const worker::Workload& workload,
              const std::deque<Memory>& memories);

  void Bind(Batch& batch) const;

 private:
  const Layout& layout_;
  std::vector<vk::raii::Sampler> samplers_;
  vk::raii::DescriptorPool pool_{nullptr};
  std::vector<vk::DescriptorSet> sets_;
};

}  // namespace wgtune::device
