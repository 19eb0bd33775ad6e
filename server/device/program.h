#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/device/layout.h"
#include "server/spirv/specialize.h"

namespace wgtune::device {

class Program;

// The pipelines of one launch, one for each region, with a cache that holds only them.
class Pipelines {
 public:
  // Of all users' kernels in this process.
  static uint32_t built() { return built_; }
  static uint32_t alive() { return alive_; }

  Pipelines(const Pipelines&) = delete;
  Pipelines& operator=(const Pipelines&) = delete;
  ~Pipelines();

  vk::Pipeline operator[](size_t region) const { return *pipelines_[region]; }
  std::string Blob() const;

 private:
  friend class Program;

  Pipelines(std::shared_ptr<const Program> program, vk::raii::PipelineCache cache);
  void Add(vk::raii::Pipeline pipeline);

  static inline std::atomic<uint32_t> built_ = 0;
  static inline std::atomic<uint32_t> alive_ = 0;

  // Some drivers read a pipeline's layout for as long as it lives.
  std::shared_ptr<const Program> program_;
  vk::raii::PipelineCache cache_;
  std::vector<vk::raii::Pipeline> pipelines_;
};

// A kernel with its modules, options and layout: all that its pipelines have in common.
// Thread-safe.
class Program : public std::enable_shared_from_this<Program> {
 public:
  using Modules = google::protobuf::Map<std::string, std::string>;

  // Fails if the device lacks what the kernel or the options need, or the layout does not fit.
  // `gpu` must outlive it. `trusted` is as in OpenRequest.
  static absl::StatusOr<std::shared_ptr<const Program>> Make(
      const Gpu& gpu, const v1::Kernel& kernel, const Modules& modules, const v1::Options& options,
      const v1::Layout& layout, const v1::Launch& trusted = {});

  // The same on another device.
  absl::StatusOr<std::shared_ptr<const Program>> CopyTo(const Gpu& gpu) const;

  const Gpu& gpu() const { return gpu_; }
  const v1::Options& options() const { return options_; }
  const Layout& layout() const { return layout_; }

  // Equal for launches whose pipelines can stand in for each other, in any program.
  std::string KeyOf(const v1::Launch& launch) const;

  // InvalidArgument if the launch can be seen to index past an array in shared memory, and further
  // than the trusted one does: the kernel may be guarded in a way that is not seen.
  absl::Status CheckSharedIndices(const v1::Launch& launch) const;

  // InvalidArgument if the launch is illegal in a way that only the specialized module shows; the
  // driver has not seen it then. `blob` is checked pipeline cache data, or empty.
  absl::StatusOr<std::shared_ptr<const Pipelines>> Build(const v1::Launch& launch,
                                                         const std::string& blob = "",
                                                         VkPipelineCreateFlags flags = 0) const;

 private:
  using Overrun = absl::StatusOr<std::optional<spirv::SharedOverrun>>;

  struct Module {
    std::string code;
    vk::raii::ShaderModule handle;
    // Only where the kernel has shared memory or specialized arrays.
    std::optional<spirv::Specializer> specializer;
  };

  Program(const Gpu& gpu, v1::Kernel kernel, v1::Options options, v1::Layout layout,
          v1::Launch trusted);
  v1::Recipe RecipeFor(const v1::Launch& launch, const v1::Region& region) const;
  absl::Status CheckSharedMemory(const Module& module, const v1::Recipe& recipe) const;
  Overrun OverrunOf(const v1::Launch& launch) const;

  const Gpu& gpu_;
  v1::Kernel kernel_;
  v1::Options options_;
  Layout layout_;
  std::map<std::string, Module> modules_;
  v1::Launch trusted_;
  // Worked out when it is first needed.
  std::shared_future<Overrun> trusted_overrun_;
};

}  // namespace wgtune::device
