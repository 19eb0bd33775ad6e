#pragma once

#include <string>
#include <vector>

#include "tests/e2e/harness/process.h"

namespace wgtune::e2e {

// Lavapipe alone, under the Khronos validation layer with synchronization validation. The layer
// writes to standard output.
Environment ValidatedLavapipe();

// On top of that: lavapipe with timestamps that follow from the number of groups alone, and are the
// same up to 256 of them. For tests that need a job to be done and a certain size to win, since
// true timings on a busy host can drift until the job is inconclusive.
Environment SteadyLavapipe();

// On top of that too: lavapipe in which a pipeline whose specialization constant 0 is 48 meets
// `fault`: "compile-crashes", "compile-hangs", "compile-fails" or "device-lost".
Environment FaultyLavapipe(const std::string& fault);

// RADV's null device alone, under the same layer. It compiles for real, but runs nothing.
Environment NullRadv();

// No Vulkan driver at all.
Environment NoVulkanDevice();

// Whether a program's output shows the layer loaded, with synchronization validation on.
bool ValidationWasActive(const std::string& output);

// The layer's errors and warnings in a program's output.
std::vector<std::string> ValidationMessages(const std::string& output);

}  // namespace wgtune::e2e
