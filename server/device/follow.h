#pragma once

#include <span>
#include <vector>

#include "server/device/examiner.h"
#include "wgtune/v1/explain.pb.h"

namespace wgtune::device {

// Records, submits and awaits each launch alone, `runs` times and in turns, with the GPU to itself.
// Returns a timeline for each. `examiner` has its reference, and `runs` is at least 1.
std::vector<v1::DispatchTimeline> FollowLaunches(Engine& engine, Workspace& workspace,
                                                 Examiner& examiner,
                                                 std::span<const Runnable* const> runnables,
                                                 uint32_t runs);

}  // namespace wgtune::device
