#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <vector>

#include "server/device/program.h"
#include "wgtune/v1/explain.pb.h"

namespace wgtune::device {

// What the driver says of each launch's first pipeline, without the compile time. Runs nothing.
// The pipelines are built anew on a VkDevice of their own, since asking for statistics may change
// what a driver compiles and caches.
absl::StatusOr<std::vector<v1::DriverFigures>> DriverFiguresOf(
    const Program& program, std::span<const v1::Launch> launches);

// 0 if the device does not tell.
uint32_t ComputeUnitsOf(const vk::raii::PhysicalDevice& adapter);

}  // namespace wgtune::device
