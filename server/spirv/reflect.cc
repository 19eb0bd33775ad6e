#include "server/spirv/reflect.h"

#include <algorithm>

#include "kernel/digest/sha256.h"
#include "kernel/launch/module_geometry.h"
#include "kernel/status/errors.h"
#include "server/spirv/opencl.h"
#include "server/spirv/resize.h"
#include "server/spirv/resources.h"
#include "server/spirv/shared_memory.h"
#include "server/spirv/size_dependence.h"
#include "server/spirv/validate.h"

namespace wgtune::spirv {
namespace {

void DescribeModule(const EntryPoint& entry, v1::Kernel& kernel) {
  const Module& module = entry.module;
  const uint32_t version = module.words()[1];
  kernel.set_spirv_version(fmt::format("{}.{}", version >> 16 & 0xFF, version >> 8 & 0xFF));
  for (const std::string& name : module.Entries()) kernel.add_entries(name);
  kernel.set_opencl(!module.ClspvReflection().empty());
  for (const Instruction& global : module.globals()) {
    if (global.op == spv::OpCapability) kernel.add_capabilities(global[0]);
    if (global.op == spv::OpExtension) kernel.add_extensions(global.Text(0));
    if (global.op == spv::OpExecutionModeId && global[1] == spv::ExecutionModeLocalSizeId) {
      kernel.set_local_size_id(true);
    }
    if (global.op == spv::OpTypeArray && module.Def(global[1]).op != spv::OpConstant) {
      kernel.set_specialized_arrays(true);
    }
  }
  kernel.set_shared_bytes(std::min<uint64_t>(SharedBytes(entry, entry.constants), UINT32_MAX));
}

void DescribeConstants(const EntryPoint& entry, v1::Kernel& kernel) {
  const Module& module = entry.module;
  std::map<uint32_t, v1::Constant> by_id;
  for (const Instruction& global : module.globals()) {
    const auto id = module.Decoration(global.id, spv::DecorationSpecId);
    const auto bits = entry.constants.Bits(global.id);
    // Of constants that share an id, the one with a name is the author's.
    if (!id || !bits ||
        (by_id.contains(*id) && (!by_id[*id].name().empty() || module.Name(global.id).empty()))) {
      continue;
    }
    v1::Constant& constant = by_id[*id];
    constant.set_id(*id);
    constant.set_name(module.Name(global.id));
    constant.set_type(ScalarOf(module.Def(global.type)));
    constant.set_default_bits(*bits);
  }
  const v1::Geometry& geometry = kernel.geometry();
  for (int axis = 0; axis < geometry.size_ids_size(); ++axis) {
    if (geometry.size_ids(axis) < 0) continue;
    by_id[geometry.size_ids(axis)].set_default_bits(geometry.declared(axis));
  }
  for (auto& [id, constant] : by_id) *kernel.add_constants() = std::move(constant);
}

absl::Status RefuseDepthComparison(const EntryPoint& entry) {
  for (const Instruction* instruction : entry.code) {
    const uint32_t op = instruction->op;
    if (op == spv::OpImageSampleDrefExplicitLod || op == spv::OpImageSampleProjDrefExplicitLod ||
        op == spv::OpImageDrefGather) {
      return BadInput(
          "{} needs a shadow sampler, which wgtune does not support; compare the depth in code",
          entry.Describe(*instruction));
    }
  }
  return absl::OkStatus();
}

bool ShouldRewrite(const v1::Kernel& kernel) {
  const auto& ids = kernel.geometry().size_ids();
  const std::set<int32_t> distinct(ids.begin(), ids.end());
  const bool constrained = distinct.contains(-1) || distinct.size() < 3;
  // clspv hard-codes only sizes that are required.
  return constrained && !kernel.opencl() && kernel.size_dependence().empty();
}

}  // namespace

absl::StatusOr<Reflection> Reflect(std::string_view module, const std::string& entry) {
  ASSIGN_OR_RETURN(const Module parsed, Module::Parse(module));
  ASSIGN_OR_RETURN(const Instruction* op_entry_point, parsed.FindEntry(entry));
  RETURN_IF_ERROR(Validate(parsed));
  return Analyze(parsed, *op_entry_point);
}

absl::StatusOr<Reflection> Analyze(const Module& parsed, const Instruction& op_entry_point) {
  const EntryPoint entry_point(parsed, op_entry_point);
  RETURN_IF_ERROR(RefuseDepthComparison(entry_point));

  Reflection reflection;
  v1::Kernel& kernel = reflection.kernel;
  kernel.set_module_sha256(
      Sha256({reinterpret_cast<const char*>(parsed.words().data()), parsed.words().size_bytes()}));
  kernel.set_entry(op_entry_point.Text(2));
  ASSIGN_OR_RETURN(*kernel.mutable_geometry(), GeometryOf(parsed, op_entry_point));
  DescribeModule(entry_point, kernel);
  DescribeConstants(entry_point, kernel);

  ASSIGN_OR_RETURN(const DataFlow flow,
                   DataFlow::Of(entry_point, ClspvAddressOffsets(entry_point)));
  // With several entry points, what this one does not use is most likely another's.
  const bool alone = std::ranges::count(parsed.globals(), spv::OpEntryPoint, &Instruction::op) == 1;
  RETURN_IF_ERROR(DescribeResources(entry_point, flow, alone && !kernel.opencl(), kernel));
  if (kernel.opencl()) RETURN_IF_ERROR(ApplyClspvReflection(entry_point, flow, kernel));
  DescribeSizeDependence(entry_point, flow, kernel);

  if (ShouldRewrite(kernel)) {
    reflection.resizable_module =
        WithResizableSize(parsed, op_entry_point, ToDims(kernel.geometry().declared()));
    v1::Resizable& resizable = *kernel.mutable_resizable();
    resizable.set_module_sha256(Sha256(reflection.resizable_module));
    ASSIGN_OR_RETURN(*resizable.mutable_geometry(), GeometryOf(reflection.resizable_module, ""));
  }
  return reflection;
}

}  // namespace wgtune::spirv
