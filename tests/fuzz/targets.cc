#include "tests/fuzz/targets.h"

#include <fstream>

#include "client/cli/job/files.h"
#include "client/cli/job/load_job.h"
#include "kernel/launch/expression.h"
#include "kernel/launch/module_geometry.h"
#include "server/plan/plan.h"
#include "server/service/export_reader.h"
#include "server/spirv/reflect.h"
#include "server/spirv/specialize.h"
#include "server/spirv/validate.h"
#include "tests/text_message.h"

namespace wgtune::fuzz {
namespace {

void Promise(bool kept, const std::string& promise) {
  if (!kept) throw std::logic_error("broken promise: " + promise);
}

const v1::Limits& DeviceLimits() {
  static const auto kLimits = Parse<v1::Limits>(R"(
      max_local: [1024, 1024, 64] max_invocations: 1024 max_groups: [2147483647, 65535, 65535]
      max_shared_bytes: 49152 max_push_bytes: 256 max_storage_buffer_bytes: 4294967295
      max_uniform_buffer_bytes: 65536 subgroup_size: 32 subgroup_sizes: [16, 32]
      max_subgroups: 32 full_subgroups: true)");
  return kLimits;
}

// The worker trusts a plan with its memory, and the driver with its limits.
void CheckVariant(const plan::Plan& plan, const worker::Variant& variant) {
  for (const v1::Region& region : variant.launch().regions()) {
    uint64_t invocations = 1;
    for (int axis = 0; axis < 3; ++axis) {
      invocations *= region.local(axis);
      Promise(region.local(axis) <= plan.limits().max_local(axis), "a size is within the limits");
      Promise(region.groups(axis) > 0 && region.groups(axis) <= plan.limits().max_groups(axis),
              "a group count is within the limits");
    }
    Promise(invocations > 0 && invocations <= plan.limits().max_invocations(), "a size is legal");
    for (const v1::Patch& patch : region.push()) {
      Promise(patch.offset() + patch.data().size() <= plan.workload().push().size(),
              "a launch's push constants are in their block");
    }
  }
}

absl::Status UsePlan(const v1::JobSpec& spec, const v1::Kernel& kernel, const v1::Candidate* pin) {
  ASSIGN_OR_RETURN(const plan::Plan plan, plan::Plan::Make(spec, kernel, DeviceLimits()));
  for (const worker::Memory& memory : plan.workload().memories()) {
    for (const v1::Patch& patch : memory.contents().patches()) {
      Promise(patch.offset() + patch.data().size() <= memory.bytes(), "a patch is in its memory");
    }
  }
  for (const worker::Pointer& pointer : plan.workload().pointers()) {
    const uint64_t room = pointer.has_holder()
                              ? plan.workload().memories().at(pointer.holder()).bytes()
                              : kernel.push_bytes();
    Promise(pointer.offset() + sizeof(uint64_t) <= room, "an address is in its holder");
  }
  Promise(plan.workload().push().size() == kernel.push_bytes(), "the push constants fit");
  Promise(plan.Buffers().size() == static_cast<size_t>(plan.workload().memories_size()),
          "each memory is described");
  Promise(plan.PinOf(plan.baseline()).ok(), "the baseline is legal");
  std::vector candidates = plan.space().List(16).value_or(std::vector<v1::Candidate>());
  candidates.push_back(pin != nullptr ? *pin : plan.baseline());
  for (const v1::Candidate& candidate : candidates) {
    if (const auto variant = plan.VariantOf(candidate); variant.ok()) CheckVariant(plan, *variant);
  }
  return absl::OkStatus();
}

absl::Status PlanNamedKernel(const v1::JobSpec& spec, const World& world,
                             const v1::Candidate* pin = nullptr) {
  const auto kernel = world.kernels.find(spec.name());
  if (kernel == world.kernels.end()) return BadInput("no such kernel");
  return UsePlan(spec, kernel->second, pin);
}

void CheckRewrite(const spirv::Reflection& reflection) {
  const v1::Geometry& geometry = reflection.kernel.resizable().geometry();
  Promise(std::ranges::equal(geometry.declared(), reflection.kernel.geometry().declared()) &&
              std::ranges::count(geometry.size_ids(), -1) == 0,
          "a rewritten module takes any size and defaults to the old one");
  const absl::Status valid = spirv::Validate(*spirv::Module::Parse(reflection.resizable_module));
  Promise(valid.ok(), "rewriting keeps a module valid, but: " + MessageOf(valid));
}

v1::JobSpec JobThatSetsMembers(const v1::Kernel& kernel) {
  v1::JobSpec spec;
  spec.add_global("4");
  const auto set_each = [](const auto& fields, auto& table) {
    for (const v1::Field& field : fields) {
      if (field.type() != v1::ADDRESS) table[fmt::format("@{}", field.offset())].add_values("1");
    }
  };
  set_each(kernel.push(), *spec.mutable_push());
  for (const v1::Resource& resource : kernel.resources()) {
    if (resource.has_address() || resource.block().fields().empty()) continue;
    v1::Arg& arg = (*spec.mutable_args())[fmt::format("{}.{}", resource.set(), resource.binding())];
    set_each(resource.block().fields(), *arg.mutable_values());
  }
  return spec;
}

absl::Status RunModule(const std::string& input, World& /*world*/) {
  ASSIGN_OR_RETURN(const spirv::Module module, spirv::Module::Parse(input));
  const std::vector<std::string> entries = module.Entries();
  ASSIGN_OR_RETURN(const auto* entry, module.FindEntry(entries.empty() ? "" : entries.front()));
  // An application's library scans modules that nothing has analysed.
  GeometryOf(module, *entry).IgnoreError();
  ASSIGN_OR_RETURN(const spirv::Reflection reflection, spirv::Analyze(module, *entry));
  v1::Kernel kernel;
  Promise(kernel.ParseFromString(reflection.kernel.SerializeAsString()), "a kernel can be sent");
  if (kernel.has_resizable() && spirv::Validate(module).ok()) CheckRewrite(reflection);

  v1::Recipe recipe;
  recipe.set_entry(kernel.entry());
  for (const v1::Constant& constant : kernel.constants()) {
    v1::ConstantValue& value = *recipe.add_constants();
    value.set_id(constant.id());
    value.set_bits(~constant.default_bits());
  }
  ASSIGN_OR_RETURN(const auto specializer, spirv::Specializer::Of(input));
  specializer.SharedBytesOf(recipe).IgnoreError();
  specializer.SharedOverrunOf(recipe, {48, 3, 2}, 32).IgnoreError();

  // The daemon itself, which must not crash, plans with what the worker says of a module.
  UsePlan(JobThatSetsMembers(kernel), kernel, nullptr).IgnoreError();
  return absl::OkStatus();
}

absl::Status RunExpression(const std::string& input, World& /*world*/) {
  const Names names = {.fixed = {{"n", 1000}}, .variables = {"local_x", "local_y", "tile"}};
  ASSIGN_OR_RETURN(const Expression expression, Expression::Parse(input, names));
  for (const auto& values : {std::array<int64_t, 3>{8, 4, 2}, {INT64_MIN, -1, INT64_MAX}, {}}) {
    const absl::StatusOr<int64_t> value = expression.Evaluate(values);
    Promise(expression.TryEvaluate(values) == (value.ok() ? std::optional(*value) : std::nullopt),
            "both evaluators agree");
  }
  return absl::OkStatus();
}

std::filesystem::path AsFile(const std::string& input, const std::filesystem::path& path) {
  std::ofstream(path, std::ios::binary) << input;
  return path;
}

// It neither compiles the kernel nor opens another file that the job names.
absl::Status RunJobFile(const std::string& input, World& world) {
  ASSIGN_OR_RETURN(cli::JobFile job, cli::ReadJobFile(AsFile(input, world.scratch / "job.toml")));
  ASSIGN_OR_RETURN(const std::vector<cli::Sizes> sizes, cli::SizesOf(job));
  job.spec.mutable_sizes()->insert(sizes.at(0).begin(), sizes.at(0).end());
  job.spec.set_name(job.source.path.filename());
  const absl::Status planned = PlanNamedKernel(job.spec, world);
  return planned.ok() ? planned : cli::Locate(job, planned);
}

absl::Status RunJobSpec(const std::string& input, World& world) {
  v1::JobSpec spec;
  return spec.ParseFromString(input) ? PlanNamedKernel(spec, world) : BadInput("not a JobSpec");
}

absl::Status RunImport(const std::string& input, World& world) {
  const std::vector<v1::ExportRecord> records = SplitRecords(input);
  size_t next = 0;
  const auto receive = [&](v1::ExportRecord* record) {
    if (next == records.size()) return false;
    *record = records[next++];
    return true;
  };
  ASSIGN_OR_RETURN(const auto requests,
                   service::ReceiveExport(*world.store, /*uploader=*/0, receive));
  for (const std::string& serialized : requests) {
    v1::SubmitRequest request;
    Promise(request.ParseFromString(serialized), "an imported pin can be submitted");
    RETURN_IF_ERROR(PlanNamedKernel(request.spec(), world, &request.pin()));
  }
  return absl::OkStatus();
}

absl::Status RunNpy(const std::string& input, World& world) {
  ASSIGN_OR_RETURN(const auto array, cli::FindArray(AsFile(input, world.scratch / "array.npy")));
  Promise(array.offset <= input.size() && array.bytes == input.size() - array.offset,
          "an array ends with its file");
  return absl::OkStatus();
}

constexpr Target kTargets[] = {
    {"spirv", RunModule, MutateModule},
    {"clspv", RunModule, MutateModule},
    {"expression", RunExpression, MutateText},
    {"job_file", RunJobFile, MutateText},
    {"job_spec", RunJobSpec, MutateJobSpec},
    {"import", RunImport, MutateExport},
    {"npy", RunNpy, MutateText},
};

}  // namespace

World::World(const std::filesystem::path& seeds, std::filesystem::path folder)
    : scratch(std::move(folder)), store(storage::Store::Open(scratch / "wgtune.db").value()) {
  for (const char* language : {"spirv", "clspv"}) {
    for (const auto& file : std::filesystem::directory_iterator(seeds / language)) {
      const std::string module = cli::ReadFile(file.path(), UINT32_MAX).value();
      kernels[file.path().filename()] = spirv::Reflect(module, "").value().kernel;
    }
  }
}

std::span<const Target> Targets() { return kTargets; }

}  // namespace wgtune::fuzz
