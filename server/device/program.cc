#include "server/device/program.h"

#include <cstring>

#include "kernel/pipeline/pipeline.h"
#include "server/device/vulkan_status.h"

namespace wgtune::device {

Pipelines::Pipelines(std::shared_ptr<const Program> program, vk::raii::PipelineCache cache)
    : program_(std::move(program)), cache_(std::move(cache)) {}

Pipelines::~Pipelines() { alive_ -= pipelines_.size(); }

void Pipelines::Add(vk::raii::Pipeline pipeline) {
  pipelines_.push_back(std::move(pipeline));
  ++built_;
  ++alive_;
}

std::string Pipelines::Blob() const {
  const std::vector<uint8_t> data = cache_.getData();
  return {data.begin(), data.end()};
}

Program::Program(const Gpu& gpu, v1::Kernel kernel, v1::Options options, v1::Layout layout,
                 v1::Launch trusted)
    : gpu_(gpu),
      kernel_(std::move(kernel)),
      options_(std::move(options)),
      layout_(gpu, std::move(layout)),
      trusted_(std::move(trusted)),
      trusted_overrun_(std::async(std::launch::deferred, [this] { return OverrunOf(trusted_); })) {}

absl::StatusOr<std::shared_ptr<const Program>> Program::Make(
    const Gpu& gpu, const v1::Kernel& kernel, const Modules& modules, const v1::Options& options,
    const v1::Layout& layout, const v1::Launch& trusted) {
  RETURN_IF_ERROR(gpu.features().CheckSupports(kernel));
  if (options.protected_access() &&
      !gpu.features().HasExtension(VK_EXT_PIPELINE_PROTECTED_ACCESS_EXTENSION_NAME)) {
    return absl::FailedPreconditionError(
        "options.protected_access: this device lacks VK_EXT_pipeline_protected_access");
  }
  RETURN_IF_ERROR(CheckLayout(gpu, layout, kernel));
  std::shared_ptr<Program> program(new Program(gpu, kernel, options, layout, trusted));
  for (const auto& [sha256, code] : modules) {
    std::vector<uint32_t> words(code.size() / 4);
    std::memcpy(words.data(), code.data(), words.size() * 4);
    Module module = {code, gpu.device().createShaderModule({{}, words})};
    if (kernel.shared_bytes() != 0 || kernel.specialized_arrays()) {
      ASSIGN_OR_RETURN(module.specializer, spirv::Specializer::Of(code));
    }
    program->modules_.emplace(sha256, std::move(module));
  }
  return program;
}

absl::StatusOr<std::shared_ptr<const Program>> Program::CopyTo(const Gpu& gpu) const {
  Modules modules;
  for (const auto& [sha256, module] : modules_) modules[sha256] = module.code;
  return Make(gpu, kernel_, modules, options_, layout_.description(), trusted_);
}

v1::Recipe Program::RecipeFor(const v1::Launch& launch, const v1::Region& region) const {
  return RecipeOf(launch, region, kernel_.entry(), options_, layout_.description());
}

std::string Program::KeyOf(const v1::Launch& launch) const {
  std::string key;
  for (const v1::Region& region : launch.regions()) RecipeFor(launch, region).AppendToString(&key);
  return key;
}

absl::Status Program::CheckSharedMemory(const Module& module, const v1::Recipe& recipe) const {
  uint64_t bytes = kernel_.shared_bytes();
  if (kernel_.specialized_arrays()) {
    ASSIGN_OR_RETURN(bytes, module.specializer->SharedBytesOf(recipe));
  }
  const uint32_t limit = gpu_.limits().maxComputeSharedMemorySize;
  if (bytes <= limit) return absl::OkStatus();
  return BadInput("needs {} bytes of shared memory, and the device has {}", bytes, limit);
}

Program::Overrun Program::OverrunOf(const v1::Launch& launch) const {
  for (const v1::Region& region : launch.regions()) {
    const spirv::Specializer& specializer = *modules_.at(launch.module_sha256()).specializer;
    ASSIGN_OR_RETURN(auto overrun,
                     specializer.SharedOverrunOf(RecipeFor(launch, region), ToDims(region.local()),
                                                 gpu_.features().subgroup_size()));
    if (overrun) return overrun;
  }
  return std::nullopt;
}

absl::Status Program::CheckSharedIndices(const v1::Launch& launch) const {
  if (kernel_.shared_bytes() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto found, OverrunOf(launch));
  if (!found) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto allowed, trusted_overrun_.get());
  if (allowed && allowed->variable == found->variable &&
      found->index - found->length <= allowed->index - allowed->length) {
    return absl::OkStatus();
  }
  return BadInput("takes element {} of {} in the shared array {}{}", found->index, found->length,
                  found->array,
                  trusted_.regions().empty() ? "; name a `baseline` that fits it" : "");
}

absl::StatusOr<std::shared_ptr<const Pipelines>> Program::Build(const v1::Launch& launch,
                                                                const std::string& blob,
                                                                VkPipelineCreateFlags flags) const {
  const auto module = modules_.find(launch.module_sha256());
  if (module == modules_.end()) return absl::InternalError("the launch's module was not sent");
  const vk::raii::Device& device = gpu_.device();
  std::shared_ptr<Pipelines> pipelines(new Pipelines(
      shared_from_this(), device.createPipelineCache({{}, blob.size(), blob.data()})));
  const PipelineContext context = {.device = *device,
                                   .create = device.getDispatcher()->vkCreateComputePipelines,
                                   .module = *module->second.handle,
                                   .layout = *layout_,
                                   .cache = *pipelines->cache_,
                                   .flags = flags};
  for (const v1::Region& region : launch.regions()) {
    const v1::Recipe recipe = RecipeFor(launch, region);
    RETURN_IF_ERROR(CheckSharedMemory(module->second, recipe));
    VkPipeline pipeline = VK_NULL_HANDLE;
    RETURN_IF_ERROR(StatusOf(static_cast<vk::Result>(CreatePipeline(recipe, context, &pipeline)),
                             "vkCreateComputePipelines"));
    pipelines->Add({device, pipeline});
  }
  return pipelines;
}

}  // namespace wgtune::device
