#include "server/plan/device_memory.h"

#include <algorithm>

#include "kernel/launch/dims.h"
#include "kernel/status/errors.h"
#include "server/plan/job_keys.h"

namespace wgtune::plan {
namespace {

// The rest is for guard bands, staging, pipelines and the driver.
constexpr uint64_t kJobPercent = 90;

uint64_t BytesOnDevice(const worker::Memory& memory) {
  const v1::Access access = memory.access();
  const bool compared = access == v1::OUT || access == v1::IN_OUT;
  const bool restored = access == v1::IN_OUT || access == v1::SCRATCH ||
                        (access == v1::OUT && !memory.expect_sha256().empty());
  // An image is filled and compared through a buffer.
  const uint64_t copies = 1 + int{memory.has_image()} + int{compared} + int{restored};
  // The type of each byte is kept for the members and for one element.
  const uint64_t types = uint64_t{memory.layout().array_offset()} + memory.layout().array_stride();
  return memory.bytes() * copies + types;
}

}  // namespace

absl::Status CheckDeviceMemory(const worker::Workload& workload, uint64_t heap_bytes) {
  uint64_t total = 0;
  for (const worker::Memory& memory : workload.memories()) total += BytesOnDevice(memory);
  const uint64_t limit = heap_bytes / 100 * kJobPercent;
  if (total <= limit) return absl::OkStatus();
  const worker::Memory& costliest =
      *std::ranges::max_element(workload.memories(), {}, BytesOnDevice);
  return BadInput(
      "{}: the job needs {} MiB of device memory, {} MiB of it here, counting the copies that "
      "outputs are compared with and restored from; the limit is {} MiB, {}% of the device's; tune "
      "a smaller problem",
      PathOf("args", costliest.name()), CeilDiv(total, 1 << 20),
      CeilDiv(BytesOnDevice(costliest), 1 << 20), limit >> 20, kJobPercent);
}

}  // namespace wgtune::plan
