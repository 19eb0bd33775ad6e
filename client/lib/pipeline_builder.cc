#include "client/lib/pipeline_builder.h"

#include <cstring>
#include <vector>

#include "kernel/digest/sha256.h"
#include "kernel/pipeline/pipeline.h"
#include "kernel/status/errors.h"

namespace wgtune::lib {
namespace {

absl::Status DriverError(const char* function, VkResult result) {
  return Error(absl::StatusCode::kInternal, "{} failed with VkResult {}", function,
               static_cast<int>(result));
}

void NoteOutcome(bool hit, Pipeline& pipeline) {
  pipeline.blob = hit ? WGTUNE_BLOB_HIT : WGTUNE_BLOB_MISSED;
  pipeline.blob_reason =
      hit ? ""
          : "the driver did not find the pipeline in the blob: it has no real cache, or the "
            "device's features or the create-info differ from the daemon's";
}

}  // namespace

Pipeline::~Pipeline() {
  if (handle != VK_NULL_HANDLE) device->destroy_pipeline(device->handle, handle, nullptr);
}

PipelineBuilder::PipelineBuilder(std::shared_ptr<const HostDevice> device, const CreateInfo& info,
                                 std::string_view module, const v1::GetPipelineReply& reply)
    : device_(std::move(device)), info_(info), code_(module), reply_(reply) {}

PipelineBuilder::~PipelineBuilder() {
  if (cache_ != VK_NULL_HANDLE) device_->destroy_pipeline_cache(device_->handle, cache_, nullptr);
  if (module_ != VK_NULL_HANDLE) device_->destroy_shader_module(device_->handle, module_, nullptr);
}

absl::Status PipelineBuilder::CreateModule() {
  std::vector<uint32_t> words(code_.size() / sizeof(uint32_t));
  std::memcpy(words.data(), code_.data(), words.size() * sizeof(uint32_t));
  const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = words.size() * sizeof(uint32_t),
                                         .pCode = words.data()};
  VkShaderModule module = VK_NULL_HANDLE;
  const VkResult result = device_->create_shader_module(device_->handle, &info, nullptr, &module);
  if (result != VK_SUCCESS) return DriverError("vkCreateShaderModule", result);
  module_ = module;
  return absl::OkStatus();
}

// Drivers check little or nothing of a blob, and run the machine code that they find in it.
absl::Status PipelineBuilder::CheckBlob() const {
  const std::string& blob = reply_.blob();
  if (Sha256(blob) != reply_.blob_sha256()) {
    return absl::DataLossError("the blob does not match its checksum");
  }
  if (reply_.device().SerializeAsString() != device_->key.SerializeAsString()) {
    return absl::DataLossError("the blob was built for another device or driver version");
  }
  const VkPipelineCacheHeaderVersionOne& header = device_->blob_header;
  if (!blob.starts_with(std::string_view(reinterpret_cast<const char*>(&header), sizeof(header)))) {
    return absl::DataLossError("the blob's header is not this driver's");
  }
  return absl::OkStatus();
}

void PipelineBuilder::LoadBlob() {
  refusal_ = CheckBlob();
  if (!refusal_.ok()) return;
  const VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = reply_.blob().size(),
                                          .pInitialData = reply_.blob().data()};
  const VkResult result = device_->create_pipeline_cache(device_->handle, &info, nullptr, &cache_);
  if (result == VK_SUCCESS) return;
  cache_ = VK_NULL_HANDLE;
  refusal_ = DriverError("vkCreatePipelineCache", result);
}

VkResult PipelineBuilder::Create(const v1::Recipe& recipe, bool may_compile,
                                 Pipeline& pipeline) const {
  const bool from_blob = cache_ != VK_NULL_HANDLE;
  PipelineContext context = {.device = device_->handle,
                             .create = device_->create_compute_pipelines,
                             .module = module_,
                             .layout = info_.layout,
                             .cache = from_blob ? cache_ : device_->application_cache,
                             .flags = info_.flags,
                             .next = info_.robustness ? &*info_.robustness : nullptr,
                             .stage_flags = info_.stage_flags};
  if (!may_compile) context.flags |= VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;

  VkPipelineCreationFeedback whole = {};
  VkPipelineCreationFeedback stage = {};
  const VkPipelineCreationFeedbackCreateInfo feedback = {
      VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, context.next, &whole, 1, &stage};
  if (from_blob && may_compile && device_->Has(WGTUNE_FEATURE_CREATION_FEEDBACK)) {
    context.next = &feedback;
  }
  const VkResult result = CreatePipeline(recipe, context, &pipeline.handle);
  if ((whole.flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT) != 0 &&
      pipeline.blob == WGTUNE_BLOB_UNCONFIRMED) {
    NoteOutcome(
        (whole.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0,
        pipeline);
  }
  return result;
}

absl::StatusOr<std::shared_ptr<Pipeline>> PipelineBuilder::Build(const v1::Recipe& recipe) {
  if (module_ == VK_NULL_HANDLE) {
    RETURN_IF_ERROR(CreateModule());
    if (!reply_.blob().empty()) LoadBlob();
  }
  auto pipeline = std::make_shared<Pipeline>();
  pipeline->device = device_;
  pipeline->layout = info_.layout;

  VkResult result = VK_PIPELINE_COMPILE_REQUIRED;
  if (cache_ == VK_NULL_HANDLE) {
    pipeline->blob = refusal_.ok() ? WGTUNE_BLOB_NONE : WGTUNE_BLOB_REFUSED;
    pipeline->blob_reason = refusal_.ok() ? reply_.no_blob_reason() : MessageOf(refusal_);
  } else if (device_->Has(WGTUNE_FEATURE_CACHE_CONTROL) || !info_.may_compile) {
    result = Create(recipe, false, *pipeline);
    NoteOutcome(result == VK_SUCCESS, *pipeline);
  } else {
    pipeline->blob = WGTUNE_BLOB_UNCONFIRMED;
    pipeline->blob_reason =
        "the driver does not tell; enable pipelineCreationCacheControl or creation feedback";
  }
  if (result == VK_PIPELINE_COMPILE_REQUIRED) result = Create(recipe, info_.may_compile, *pipeline);

  if (result == VK_SUCCESS) return pipeline;
  if (result != VK_PIPELINE_COMPILE_REQUIRED)
    return DriverError("vkCreateComputePipelines", result);
  return Error(kCompileRequired, "the pipeline would have to be compiled: {}",
               pipeline->blob_reason);
}

}  // namespace wgtune::lib
