#pragma once

#include <vulkan/vulkan_raii.hpp>

#include "kernel/status/errors.h"

namespace wgtune::device {

absl::Status StatusOf(vk::Result result, const std::string& what);

// Vulkan-Hpp reports a driver's errors by throwing. They pass through this folder as exceptions,
// and become a status here, at its borders. `body` returns a Status or a StatusOr.
template <typename Body>
auto Catching(Body&& body) -> decltype(body()) {
  try {
    return body();
  } catch (const vk::SystemError& error) {
    return StatusOf(static_cast<vk::Result>(error.code().value()), error.what());
  } catch (const std::bad_alloc&) {
    return StatusOf(vk::Result::eErrorOutOfHostMemory, "allocation");
  } catch (const std::exception& error) {
    return Error(absl::StatusCode::kFailedPrecondition, "{}", error.what());
  }
}

}  // namespace wgtune::device
