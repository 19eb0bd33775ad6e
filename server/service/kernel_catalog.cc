#include "server/service/kernel_catalog.h"

#include <sys/stat.h>

#include "storage/kernels.h"
#include "storage/uploads.h"

namespace wgtune::service {
namespace {

constexpr uint64_t kMaxModuleMiB = 64;
constexpr size_t kSha256Digits = 64;

// Changes whenever the executable does, which a version number need not.
std::string BuildStamp() {
  struct stat self = {};
  stat("/proc/self/exe", &self);
  return fmt::format("{}:{}", self.st_size, self.st_mtime);
}

}  // namespace

KernelCatalog::KernelCatalog(storage::Store& store, Supervisor& supervisor)
    : store_(store), supervisor_(supervisor), build_(BuildStamp()) {}

absl::StatusOr<KernelPtr> KernelCatalog::Get(const std::string& module_sha256,
                                             const std::string& entry) {
  if (module_sha256.size() != kSha256Digits) {
    return BadInput("module_sha256: give the 64 hexadecimal digits that Upload returned");
  }
  const std::string key = module_sha256 + entry;
  if (std::optional<KernelPtr> known = recent_.Find(key)) return *std::move(known);
  ASSIGN_OR_RETURN(std::optional<v1::Kernel> kernel,
                   store_.Read(storage::FindKernel, module_sha256, entry, build_));
  if (!kernel) {
    ASSIGN_OR_RETURN(kernel, Reflect(module_sha256, entry));
  }
  KernelPtr shared = std::make_shared<const v1::Kernel>(*std::move(kernel));
  recent_.Put(key, shared);
  return shared;
}

absl::StatusOr<v1::Kernel> KernelCatalog::Reflect(const std::string& module_sha256,
                                                  const std::string& entry) {
  ASSIGN_OR_RETURN(const uint64_t bytes, store_.Read(storage::UploadSize, module_sha256));
  if (bytes > kMaxModuleMiB << 20) {
    return Error(absl::StatusCode::kResourceExhausted,
                 "the module has {} bytes, and may have at most {} MiB", bytes, kMaxModuleMiB);
  }
  worker::InspectRequest request;
  request.set_entry(entry);
  ASSIGN_OR_RETURN(*request.mutable_module(), store_.Read(storage::ReadUpload, module_sha256));
  ASSIGN_OR_RETURN(const worker::InspectReply reply,
                   supervisor_.Call(&WorkerStub::Inspect, request));
  absl::Status stored = store_.Write([&](storage::Connection& db) {
    if (reply.kernel().has_resizable()) storage::PutUpload(db, reply.resizable_module());
    storage::PutKernel(db, reply.kernel(), entry, build_);
  });
  // A new build reflects its pins' modules again, and must serve them from a full disk too.
  if (!storage::IsDiskFull(stored)) {
    RETURN_IF_ERROR(stored);
  } else if (reply.kernel().has_resizable() &&
             !store_.Read(storage::UploadSize, reply.kernel().resizable().module_sha256()).ok()) {
    return stored;
  }
  return reply.kernel();
}

}  // namespace wgtune::service
