#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/device/program.h"

namespace wgtune::device {

// The live pipelines that clients' dispatches run on: one copy for all who use the same recipes,
// and only the most recently used. Thread-safe.
class SharedPipelines {
 public:
  static constexpr uint32_t kLimit = 256;

  // Builds them, from `blob` if there is one, unless they are alive.
  absl::StatusOr<std::shared_ptr<const Pipelines>> Get(const Program& program,
                                                       const v1::Launch& launch,
                                                       const std::string& blob);
  uint32_t size();

 private:
  struct Entry {
    std::once_flag built;
    absl::StatusOr<std::shared_ptr<const Pipelines>> pipelines;
    uint64_t last_use = 0;
  };

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  uint64_t uses_ = 0;
};

}  // namespace wgtune::device
