#pragma once

#include <memory>
#include <string>

#include "server/service/recent_map.h"
#include "server/service/supervisor.h"
#include "storage/store.h"

namespace wgtune::service {

using KernelPtr = std::shared_ptr<const v1::Kernel>;

// Reflection of uploaded modules: from memory, else from the store, else by the worker.
// Thread-safe.
class KernelCatalog {
 public:
  KernelCatalog(storage::Store& store, Supervisor& supervisor);

  // NotFound if the module is not an upload, and InvalidArgument if it is damaged. A kernel's
  // rewritten module is an upload too.
  absl::StatusOr<KernelPtr> Get(const std::string& module_sha256, const std::string& entry);

  // Call after evicting uploads.
  void Forget() { recent_.Clear(); }

  const RecentMap<KernelPtr>& recent() const { return recent_; }

 private:
  absl::StatusOr<v1::Kernel> Reflect(const std::string& module_sha256, const std::string& entry);

  storage::Store& store_;
  Supervisor& supervisor_;
  const std::string build_;
  RecentMap<KernelPtr> recent_{1024};
};

}  // namespace wgtune::service
