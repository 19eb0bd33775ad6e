#include "client/layer/exchange/counters.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel/endpoint/unique_fd.h"

namespace wgtune::layer {

static_assert(std::atomic<uint64_t>::is_always_lock_free);

std::shared_ptr<SharedCounters> MapCounters(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (lseek(file.get(), 0, SEEK_END) != sizeof(SharedCounters)) return nullptr;
  void* memory =
      mmap(nullptr, sizeof(SharedCounters), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<SharedCounters*>(memory),
          [](SharedCounters* counters) { munmap(counters, sizeof(SharedCounters)); }};
}

}  // namespace wgtune::layer
