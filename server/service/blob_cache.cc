#include "server/service/blob_cache.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include "kernel/digest/sha256.h"
#include "server/service/device_choice.h"
#include "storage/uploads.h"

namespace wgtune::service {

absl::StatusOr<v1::GetPipelineReply> BlobCache::Complete(const v1::GetPipelineRequest& request,
                                                         Answer answer) {
  v1::GetPipelineReply reply;
  const v1::Launch& launch = answer.reply.launch();
  if (answer.reply.has_launch() && launch.module_sha256() != answer.kernel->module_sha256()) {
    ASSIGN_OR_RETURN(*reply.mutable_module(),
                     store_.Read(storage::ReadUpload, launch.module_sha256()));
  }
  const absl::Status blob = [&]() -> absl::Status {
    if (!answer.reply.has_launch()) return absl::NotFoundError(answer.reply.reason());
    // A blob that is already stored for the caller's device need not wait for the daemon's to open.
    *reply.mutable_device() = request.look_up().device();
    if (!request.look_up().has_device()) {
      ASSIGN_OR_RETURN(const auto devices, supervisor_.Known());
      *reply.mutable_device() = devices->selected.key();
    }
    ASSIGN_OR_RETURN(storage::StoredBlob found, BlobFor(request, answer, reply.device()));
    reply.set_blob(std::move(found.data));
    reply.set_blob_sha256(std::move(found.sha256));
    return absl::OkStatus();
  }();
  if (!blob.ok()) reply.clear_device();
  reply.set_no_blob_reason(MessageOf(blob));
  *reply.mutable_look_up() = std::move(answer.reply);
  return reply;
}

absl::StatusOr<std::optional<storage::StoredBlob>> BlobCache::Find(const storage::BlobKey& key) {
  ASSIGN_OR_RETURN(auto blob, store_.Read(storage::FindBlob, key));
  if (blob && blob->long_unused) {
    tasks_.Offer(key.pipelines, [this, key] { return store_.Write(storage::TouchBlob, key); });
  }
  return blob;
}

absl::StatusOr<storage::StoredBlob> BlobCache::BlobFor(const v1::GetPipelineRequest& request,
                                                       const Answer& answer,
                                                       const v1::DeviceKey& device) {
  const v1::Options& options = request.look_up().problem().options();
  const storage::BlobKey key = {
      storage::PipelinesKey(answer.reply.launch(), answer.kernel->entry(), options, device),
      request.has_layout() ? storage::LayoutKey(request.layout()) : ""};
  ASSIGN_OR_RETURN(auto stored, Find(key));
  hits_.Count(stored.has_value());
  if (stored) return *std::move(stored);

  ASSIGN_OR_RETURN(const auto devices, supervisor_.Known());
  const std::optional<uint32_t> place = PlaceOfDevice(devices->all, device);
  if (!place) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "the daemon builds for another device or driver: {}, {}", devices->selected.name(),
                 devices->selected.driver());
  }
  worker::BuildBlobRequest build;
  *build.mutable_kernel() = *answer.kernel;
  *build.mutable_launch() = answer.reply.launch();
  *build.mutable_options() = options;
  if (request.has_layout()) *build.mutable_layout() = request.layout();
  if (!request.no_wait()) return BuildOnce(key, std::move(build), *place);

  tasks_.Offer(key.pipelines + ":" + key.layout, [this, key, build, place] {
    RETURN_IF_ERROR(BuildOnce(key, build, *place).status());
    feed_.Publish(build.kernel().module_sha256());
    return absl::OkStatus();
  });
  return absl::UnavailableError("the daemon is still building the blob for this recipe");
}

absl::StatusOr<storage::StoredBlob> BlobCache::BuildOnce(const storage::BlobKey& key,
                                                         worker::BuildBlobRequest build,
                                                         uint32_t place) {
  {
    std::unique_lock lock(mutex_);
    built_.wait(lock, [&] { return building_.insert(key.pipelines).second; });
  }
  const absl::Cleanup done = [&] {
    const std::lock_guard lock(mutex_);
    building_.erase(key.pipelines);
    built_.notify_all();
  };
  ASSIGN_OR_RETURN(auto stored, Find(key));
  if (stored) return *std::move(stored);

  ASSIGN_OR_RETURN(*build.mutable_module(),
                   store_.Read(storage::ReadUpload, build.launch().module_sha256()));
  // Building runs no kernel, so the daemon's own workers do it for everyone.
  ASSIGN_OR_RETURN(const auto builder, workers_.Get(place, geteuid()));
  ASSIGN_OR_RETURN(const worker::Blob blob, builder->Call(&WorkerStub::BuildBlob, build));
  // On a full disk the client can still have the blob.
  store_
      .Write(storage::PutBlob, key, build.has_layout() ? build.layout() : blob.layout(),
             blob.data())
      .IgnoreError();
  janitor_.Wake();
  return storage::StoredBlob{blob.data(), Sha256(blob.data())};
}

}  // namespace wgtune::service
