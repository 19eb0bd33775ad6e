#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>

#include "client/lib/create_info.h"
#include "client/lib/host_device.h"
#include "wgtune/v1/tuner.pb.h"

namespace wgtune::lib {

// The code of a build that may not compile and would have to.
inline constexpr absl::StatusCode kCompileRequired = absl::StatusCode::kAborted;

// Owns a VkPipeline, and remembers how it was built.
struct Pipeline {
  Pipeline() = default;
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  std::shared_ptr<const HostDevice> device;
  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  WgtuneBlob blob = WGTUNE_BLOB_NONE;
  std::string blob_reason;
  // LaunchCache's to read and write, under its lock.
  uint64_t last_used = 0;
};

// Builds the pipelines of one launch, from the daemon's blob if that passes every check. It
// creates nothing until the first Build, and its arguments must outlive it.
class PipelineBuilder {
 public:
  // Only the blob and what describes it are read of `reply`.
  PipelineBuilder(std::shared_ptr<const HostDevice> device, const CreateInfo& info,
                  std::string_view module, const v1::GetPipelineReply& reply);
  PipelineBuilder(const PipelineBuilder&) = delete;
  PipelineBuilder& operator=(const PipelineBuilder&) = delete;
  ~PipelineBuilder();

  absl::StatusOr<std::shared_ptr<Pipeline>> Build(const v1::Recipe& recipe);

 private:
  absl::Status CreateModule();
  absl::Status CheckBlob() const;
  void LoadBlob();
  VkResult Create(const v1::Recipe& recipe, bool may_compile, Pipeline& pipeline) const;

  const std::shared_ptr<const HostDevice> device_;
  const CreateInfo& info_;
  const std::string_view code_;
  const v1::GetPipelineReply& reply_;
  VkShaderModule module_ = VK_NULL_HANDLE;
  // Null unless the blob was accepted; `refusal_` then says why one that came was not.
  VkPipelineCache cache_ = VK_NULL_HANDLE;
  absl::Status refusal_;
};

}  // namespace wgtune::lib
