#include "server/device/features.h"

#include <algorithm>
#include <set>
#include <spirv/unified1/spirv.hpp11>

#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

struct KnownExtension {
  const char* name;
  // The sType of its feature struct; 0 if it has none.
  int32_t features_type;
  // The SPIR-V extension that needs it; empty if none does.
  std::string_view spirv;
};

constexpr KnownExtension kKnownExtensions[] = {
    {"VK_EXT_calibrated_timestamps", 0, ""},
    {"VK_EXT_pipeline_protected_access", 1000466000, ""},
    {"VK_EXT_shader_atomic_float", 1000260000, "SPV_EXT_shader_atomic_float_add"},
    {"VK_EXT_shader_atomic_float2", 1000273000, "SPV_EXT_shader_atomic_float_min_max"},
    {"VK_EXT_shader_image_atomic_int64", 1000234000, "SPV_EXT_shader_image_int64"},
    {"VK_EXT_shader_replicated_composites", 1000564000, "SPV_EXT_replicated_composites"},
    {"VK_EXT_shader_subgroup_ballot", 0, "SPV_KHR_shader_ballot"},
    {"VK_EXT_shader_subgroup_vote", 0, "SPV_KHR_subgroup_vote"},
    {"VK_KHR_compute_shader_derivatives", 1000201000, "SPV_KHR_compute_shader_derivatives"},
    {"VK_KHR_cooperative_matrix", 1000506000, "SPV_KHR_cooperative_matrix"},
    {"VK_KHR_push_descriptor", 0, ""},
    {"VK_KHR_shader_bfloat16", 1000141000, "SPV_KHR_bfloat16"},
    {"VK_KHR_shader_clock", 1000181000, "SPV_KHR_shader_clock"},
    {"VK_KHR_shader_expect_assume", 1000544000, "SPV_KHR_expect_assume"},
    {"VK_KHR_shader_float_controls2", 1000528000, "SPV_KHR_float_controls2"},
    {"VK_KHR_shader_maximal_reconvergence", 1000434000, "SPV_KHR_maximal_reconvergence"},
    {"VK_KHR_shader_non_semantic_info", 0, ""},
    {"VK_KHR_shader_subgroup_rotate", 1000416000, "SPV_KHR_subgroup_rotate"},
    {"VK_KHR_shader_subgroup_uniform_control_flow", 1000323000,
     "SPV_KHR_subgroup_uniform_control_flow"},
    {"VK_KHR_workgroup_memory_explicit_layout", 1000336000,
     "SPV_KHR_workgroup_memory_explicit_layout"},
    {"VK_NV_cooperative_matrix", 1000249000, "SPV_NV_cooperative_matrix"},
    {"VK_NV_cooperative_matrix2", 1000593000, "SPV_NV_cooperative_matrix2"},
    {"VK_NV_shader_subgroup_partitioned", 0, "SPV_NV_shader_subgroup_partitioned"},
};

}  // namespace

Features::Features(const vk::raii::PhysicalDevice& adapter, bool robust, bool statistics)
    : api_version_(adapter.getProperties().apiVersion) {
  using Subgroups = vk::PhysicalDeviceSubgroupProperties;
  subgroups_ = adapter.getProperties2<vk::PhysicalDeviceProperties2, Subgroups>().get<Subgroups>();
  std::set<std::string> offered;
  for (const vk::ExtensionProperties& extension : adapter.enumerateDeviceExtensionProperties()) {
    offered.insert(extension.extensionName.data());
  }

  core_.pNext = &v11_;
  v11_.pNext = &v12_;
  void** tail = &v12_.pNext;
  if (api_version_ >= VK_API_VERSION_1_3) *std::exchange(tail, &v13_.pNext) = &v13_;
  for (const KnownExtension& extension : kKnownExtensions) {
    if (!offered.contains(extension.name)) continue;
    extensions_.push_back(extension.name);
    if (extension.features_type == 0) continue;
    ExtensionBlock& block = blocks_[extension.name];
    block.type = extension.features_type;
    *std::exchange(tail, &block.next) = &block;
  }
  if (statistics) {
    extensions_.push_back(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    *tail = &statistics_;
  }
  adapter.getDispatcher()->vkGetPhysicalDeviceFeatures2(
      *adapter, &static_cast<VkPhysicalDeviceFeatures2&>(core_));

  // These change the code of every pipeline, or cost something by merely being on.
  core_.features.robustBufferAccess = robust;
  v11_.protectedMemory = false;
  v12_.bufferDeviceAddressCaptureReplay = false;
  v12_.bufferDeviceAddressMultiDevice = false;
  v13_.robustImageAccess = false;
}

bool Features::HasExtension(std::string_view name) const {
  return std::ranges::find(extensions_, name) != extensions_.end();
}

const char* Features::Lacks(uint32_t capability) const {
  const auto need = [](bool supported, const char* name) { return supported ? nullptr : name; };
  const auto subgroup = [&](vk::SubgroupFeatureFlagBits operation, const char* name) {
    return need(static_cast<bool>(subgroups_.supportedOperations & operation), name);
  };
  const auto extension = [&](std::string_view owner, int flag, const char* name) {
    const auto block = blocks_.find(owner);
    return need(block != blocks_.end() && block->second.flags[flag], name);
  };
  const vk::PhysicalDeviceFeatures& v10 = core_.features;
  using C = spv::Capability;
  using S = vk::SubgroupFeatureFlagBits;
  // clang-format off
#define FEATURE(owner, name) need((owner).name, #name)
  switch (static_cast<C>(capability)) {
    case C::Float16: return FEATURE(v12_, shaderFloat16);
    case C::Float64: return FEATURE(v10, shaderFloat64);
    case C::Int8: return FEATURE(v12_, shaderInt8);
    case C::Int16: return FEATURE(v10, shaderInt16);
    case C::Int64: return FEATURE(v10, shaderInt64);
    case C::Int64Atomics: return FEATURE(v12_, shaderBufferInt64Atomics);
    case C::StorageBuffer16BitAccess: return FEATURE(v11_, storageBuffer16BitAccess);
    case C::UniformAndStorageBuffer16BitAccess: return FEATURE(v11_, uniformAndStorageBuffer16BitAccess);
    case C::StoragePushConstant16: return FEATURE(v11_, storagePushConstant16);
    case C::StorageBuffer8BitAccess: return FEATURE(v12_, storageBuffer8BitAccess);
    case C::UniformAndStorageBuffer8BitAccess: return FEATURE(v12_, uniformAndStorageBuffer8BitAccess);
    case C::StoragePushConstant8: return FEATURE(v12_, storagePushConstant8);
    case C::VariablePointers: return FEATURE(v11_, variablePointers);
    case C::VariablePointersStorageBuffer: return FEATURE(v11_, variablePointersStorageBuffer);
    case C::PhysicalStorageBufferAddresses: return FEATURE(v12_, bufferDeviceAddress);
    case C::VulkanMemoryModel: return FEATURE(v12_, vulkanMemoryModel);
    case C::VulkanMemoryModelDeviceScope: return FEATURE(v12_, vulkanMemoryModelDeviceScope);
    case C::RuntimeDescriptorArray: return FEATURE(v12_, runtimeDescriptorArray);
    case C::StorageBufferArrayNonUniformIndexing: return FEATURE(v12_, shaderStorageBufferArrayNonUniformIndexing);
    case C::UniformBufferArrayNonUniformIndexing: return FEATURE(v12_, shaderUniformBufferArrayNonUniformIndexing);
    case C::SampledImageArrayNonUniformIndexing: return FEATURE(v12_, shaderSampledImageArrayNonUniformIndexing);
    case C::StorageImageArrayNonUniformIndexing: return FEATURE(v12_, shaderStorageImageArrayNonUniformIndexing);
    case C::StorageImageExtendedFormats: return FEATURE(v10, shaderStorageImageExtendedFormats);
    case C::StorageImageReadWithoutFormat: return need(v10.shaderStorageImageReadWithoutFormat || api_version_ >= VK_API_VERSION_1_3, "shaderStorageImageReadWithoutFormat");
    case C::StorageImageWriteWithoutFormat: return need(v10.shaderStorageImageWriteWithoutFormat || api_version_ >= VK_API_VERSION_1_3, "shaderStorageImageWriteWithoutFormat");
    case C::ImageCubeArray: case C::SampledCubeArray: return FEATURE(v10, imageCubeArray);
    case C::ImageGatherExtended: return FEATURE(v10, shaderImageGatherExtended);
    case C::DotProduct: return FEATURE(v13_, shaderIntegerDotProduct);
    case C::GroupNonUniformVote: return subgroup(S::eVote, "subgroup vote operations");
    case C::GroupNonUniformArithmetic: return subgroup(S::eArithmetic, "subgroup arithmetic");
    case C::GroupNonUniformBallot: return subgroup(S::eBallot, "subgroup ballot operations");
    case C::GroupNonUniformShuffle: return subgroup(S::eShuffle, "subgroup shuffles");
    case C::GroupNonUniformShuffleRelative: return subgroup(S::eShuffleRelative, "relative subgroup shuffles");
    case C::GroupNonUniformClustered: return subgroup(S::eClustered, "clustered subgroup operations");
    case C::GroupNonUniformQuad: return subgroup(S::eQuad, "subgroup quad operations");
    case C::AtomicFloat32AddEXT: return extension("VK_EXT_shader_atomic_float", 1, "shaderBufferFloat32AtomicAdd");
    case C::AtomicFloat64AddEXT: return extension("VK_EXT_shader_atomic_float", 3, "shaderBufferFloat64AtomicAdd");
    case C::AtomicFloat16AddEXT: return extension("VK_EXT_shader_atomic_float2", 1, "shaderBufferFloat16AtomicAdd");
    case C::AtomicFloat32MinMaxEXT: return extension("VK_EXT_shader_atomic_float2", 3, "shaderBufferFloat32AtomicMinMax");
    case C::RayQueryKHR: return "rayQuery, for which wgtune cannot build a scene";
    default: return nullptr;
  }
#undef FEATURE
  // clang-format on
}

absl::Status Features::CheckSupports(const v1::Kernel& kernel) const {
  const auto lacking = [](std::string_view what) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "the kernel needs {}, which this device lacks", what);
  };
  if (kernel.spirv_version() > (api_version_ >= VK_API_VERSION_1_3 ? "1.6" : "1.5")) {
    return lacking("SPIR-V " + kernel.spirv_version());
  }
  if (kernel.local_size_id() && !v13_.maintenance4) return lacking("maintenance4");
  for (const KnownExtension& extension : kKnownExtensions) {
    if (std::ranges::count(kernel.extensions(), extension.spirv) && !HasExtension(extension.name)) {
      return lacking(extension.name);
    }
  }
  for (const uint32_t capability : kernel.capabilities()) {
    if (const char* name = Lacks(capability)) return lacking(name);
  }
  return absl::OkStatus();
}

}  // namespace wgtune::device
