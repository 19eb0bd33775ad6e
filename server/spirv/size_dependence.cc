#include "server/spirv/size_dependence.h"

#include <fmt/format.h>

#include <algorithm>

namespace wgtune::spirv {
namespace {

// Opcodes, first to last, that involve other invocations of the workgroup or subgroup.
struct Cooperation {
  uint32_t first;
  uint32_t last;
  const char* what;
};

// Newer than the oldest SPIR-V headers that this builds with.
constexpr uint32_t kOpQuadAll = 5110;
constexpr uint32_t kOpQuadAny = 5111;

constexpr const char* kSubgroupOperation = "is a subgroup operation";
constexpr const char* kCooperativeMatrix = "uses a cooperative matrix";
constexpr Cooperation kCooperations[] = {
    {spv::OpControlBarrier, spv::OpMemoryBarrier, "is a barrier"},
    {spv::OpGroupAsyncCopy, spv::OpGroupSMax, kSubgroupOperation},
    {spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap, kSubgroupOperation},
    {spv::OpSubgroupBallotKHR, spv::OpSubgroupReadInvocationKHR, kSubgroupOperation},
    {spv::OpGroupIAddNonUniformAMD, spv::OpGroupSMaxNonUniformAMD, kSubgroupOperation},
    {kOpQuadAll, kOpQuadAny, kSubgroupOperation},
    {spv::OpGroupNonUniformPartitionNV, spv::OpGroupNonUniformPartitionNV, kSubgroupOperation},
    {spv::OpSubgroupShuffleINTEL, spv::OpSubgroupImageMediaBlockWriteINTEL, kSubgroupOperation},
    {spv::OpGroupIMulKHR, spv::OpGroupLogicalXorKHR, kSubgroupOperation},
    {spv::OpCooperativeMatrixLoadNV, spv::OpCooperativeMatrixLengthNV, kCooperativeMatrix},
    {kOpCooperativeMatrixLoad, kOpCooperativeMatrixLength, kCooperativeMatrix},
    {kOpCooperativeMatrixLoadTensor, kOpCooperativeMatrixStoreTensor, kCooperativeMatrix},
    {spv::OpDPdx, spv::OpFwidthCoarse, "takes a derivative"},
    {spv::OpImageSampleImplicitLod, spv::OpImageSampleImplicitLod, "takes a derivative"},
    {spv::OpImageSampleProjImplicitLod, spv::OpImageSampleProjImplicitLod, "takes a derivative"},
    {spv::OpImageQueryLod, spv::OpImageQueryLod, "takes a derivative"},
};

std::string BuiltInName(uint32_t built_in) {
  // clang-format off
  switch (built_in) {
    case spv::BuiltInNumWorkgroups: return "the number of workgroups (gl_NumWorkGroups)";
    case spv::BuiltInWorkgroupId: return "the workgroup id (gl_WorkGroupID)";
    case spv::BuiltInLocalInvocationId: return "the local id (gl_LocalInvocationID)";
    case spv::BuiltInLocalInvocationIndex: return "the local index (gl_LocalInvocationIndex)";
    case spv::BuiltInSubgroupSize: return "the subgroup size (gl_SubgroupSize)";
    case spv::BuiltInNumSubgroups: return "the number of subgroups (gl_NumSubgroups)";
    case spv::BuiltInSubgroupId: return "the subgroup id (gl_SubgroupID)";
    case spv::BuiltInSubgroupLocalInvocationId: return "its lane (gl_SubgroupInvocationID)";
    default: return fmt::format("built-in {}, which is not the global id", built_in);
  }
  // clang-format on
}

bool IsAtomic(uint32_t op) {
  return (op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

// The types that a type is made of, and the constant that gives an array's length.
std::span<const uint32_t> TypeParts(const Instruction& type) {
  if (type.op == spv::OpTypePointer) return type.From(1);
  const bool composite = type.op == spv::OpTypeArray || type.op == spv::OpTypeRuntimeArray ||
                         type.op == spv::OpTypeStruct;
  return composite ? type.operands : std::span<const uint32_t>();
}

class DependenceFinder {
 public:
  DependenceFinder(const EntryPoint& entry, const DataFlow& flow, const v1::Geometry& geometry)
      : entry_(entry), module_(entry.module), flow_(flow), geometry_(geometry) {
    for (const Instruction& global : module_.globals()) {
      if (std::string what = GlobalCause(global); global.id != 0 && !what.empty()) {
        causes_[global.id] = std::move(what);
      }
    }
  }

  // What makes an instruction depend on the size; empty if nothing does.
  std::string Cause(const Instruction& instruction) const {
    for (const Cooperation& kind : kCooperations) {
      if (instruction.op >= kind.first && instruction.op <= kind.last) return kind.what;
    }
    if (instruction.op == spv::OpExtInst &&
        module_.Def(instruction[0]).Text(0) == "SPV_AMD_shader_ballot") {
      return kSubgroupOperation;
    }
    if (instruction.unfamiliar && instruction.op != kOpConstructReplicate) {
      return "is unknown to wgtune, and may involve other invocations";
    }
    if (IsAtomic(instruction.op)) {
      const uint64_t scope = entry_.constants.Bits(instruction[1]).value_or(spv::ScopeWorkgroup);
      if (scope == spv::ScopeWorkgroup || scope == spv::ScopeSubgroup) {
        return "is atomic only within its workgroup";
      }
    }
    const auto& push = geometry_.push();
    if (ReadsGroupCount(instruction)) return "reads " + BuiltInName(spv::BuiltInNumWorkgroups);
    if (push.has_enqueued_local_size() && LoadsPush(instruction, push.enqueued_local_size())) {
      return "reads the workgroup size (get_enqueued_local_size)";
    }
    if (push.has_region_group_offset() && LoadsPush(instruction, push.region_group_offset())) {
      return "reads the workgroup id (get_group_id)";
    }
    auto ids = IdOperands(instruction);
    ids.push_back(instruction.type);
    return FirstCause(ids);
  }

  bool ReadsGroupCount(const Instruction& instruction) const {
    const auto& push = geometry_.push();
    return (push.has_group_count() && LoadsPush(instruction, push.group_count())) ||
           std::ranges::any_of(IdOperands(instruction), [&](uint32_t id) {
             return causes_.contains(id) &&
                    module_.Decoration(id, spv::DecorationBuiltIn) == spv::BuiltInNumWorkgroups;
           });
  }

 private:
  std::string FirstCause(std::span<const uint32_t> ids) const {
    for (const uint32_t id : ids) {
      if (const auto it = causes_.find(id); it != causes_.end()) return it->second;
    }
    return "";
  }

  // A hard-coded size is no cause: rewriting leaves the constants that the code reads as they are.
  std::string GlobalCause(const Instruction& global) const {
    const auto spec_id = module_.Decoration(global.id, spv::DecorationSpecId);
    if (spec_id && std::ranges::count(geometry_.size_ids(), int64_t{*spec_id}) != 0) {
      return fmt::format("uses the workgroup size (constant id {})", *spec_id);
    }
    if (global.op != spv::OpVariable) {
      return FirstCause(global.type == 0 ? TypeParts(global) : Ingredients(global));
    }
    if (global[0] == spv::StorageClassWorkgroup) {
      const std::string name = module_.Name(global.id);
      return name.empty() ? "uses shared memory" : fmt::format("uses shared memory (`{}`)", name);
    }
    if (global[0] == spv::StorageClassInput) {
      const auto built_in = module_.Decoration(global.id, spv::DecorationBuiltIn);
      if (!built_in) return "reads an input that is not the global id";
      return built_in == spv::BuiltInGlobalInvocationId ? "" : "reads " + BuiltInName(*built_in);
    }
    return FirstCause(std::array{global.type, global[1]});
  }

  // Whether an instruction may load any of the three push constants at `offset`.
  bool LoadsPush(const Instruction& instruction, uint32_t offset) const {
    if (instruction.op != spv::OpLoad) return false;
    return std::ranges::any_of(flow_.Targets(instruction[0]), [&](Place place) {
      if (module_.Def(place.object)[0] != spv::StorageClassPushConstant) return false;
      // Each triple is a member of the block itself.
      if (place.path.empty()) return true;
      place.path.resize(1);
      return flow_.Offset(place).value_or(offset) == offset;
    });
  }

  const EntryPoint& entry_;
  const Module& module_;
  const DataFlow& flow_;
  const v1::Geometry& geometry_;
  // The global ids whose use is a dependence.
  std::unordered_map<uint32_t, std::string> causes_;
};

}  // namespace

void DescribeSizeDependence(const EntryPoint& entry, const DataFlow& flow, v1::Kernel& kernel) {
  const DependenceFinder finder(entry, flow, kernel.geometry());
  for (const Instruction* instruction : entry.code) {
    if (finder.ReadsGroupCount(*instruction)) kernel.set_reads_group_count(true);
    if (!kernel.size_dependence().empty()) continue;
    if (const std::string cause = finder.Cause(*instruction); !cause.empty()) {
      kernel.set_size_dependence(fmt::format("{} {}", entry.Describe(*instruction), cause));
    }
  }
}

}  // namespace wgtune::spirv
