#include "tests/unit/plan/plans.h"

#include <fmt/ranges.h>

#include "kernel/launch/candidate.h"
#include "tests/text_message.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::plan {
namespace {

absl::StatusOr<Plan> TryPlan(const v1::Kernel& kernel, const std::string& job) {
  return Plan::Make(Parse<v1::JobSpec>(job), kernel, Parse<v1::Limits>(R"(
    max_local: [1024, 1024, 64] max_invocations: 1024 max_groups: [65535, 65535, 65535]
    max_shared_bytes: 32768 max_push_bytes: 128 max_storage_buffer_bytes: 1073741824
    max_uniform_buffer_bytes: 65536 subgroup_size: 32 subgroup_sizes: [16, 32] max_subgroups: 32
    full_subgroups: true)"));
}

}  // namespace

v1::Kernel GlslKernel(const std::string& source) { return spirv::KernelOf(spirv::Glsl(source)); }

v1::Kernel CopyKernel(const std::string& layout) {
  return GlslKernel("layout(" + layout + R"() in;
    layout(binding = 0) buffer Src { float src[]; };
    layout(binding = 1) buffer Dst { float dst[]; };
    void main() { dst[gl_GlobalInvocationID.x] = src[gl_GlobalInvocationID.x]; })");
}

Plan PlanOf(const v1::Kernel& kernel, const std::string& job) {
  return TryPlan(kernel, job).value();
}

std::string Refused(const v1::Kernel& kernel, const std::string& job) {
  const absl::StatusOr<Plan> plan = TryPlan(kernel, job);
  const absl::Status status = plan.ok() ? plan->CheckTunable() : plan.status();
  EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
  return std::string(status.message());
}

std::string Arg(const std::string& key, const std::string& body) {
  return fmt::format(" args {{ key: '{}' value {{ {} }} }} ", key, body);
}

std::string Entry(const std::string& field, const std::string& key,
                  const std::vector<std::string>& values) {
  return fmt::format(" {} {{ key: '{}' value {{ values: ['{}'] }} }} ", field, key,
                     fmt::join(values, "', '"));
}

v1::Candidate CandidateOf(const std::string& text) { return Parse<v1::Candidate>(text); }

std::vector<std::string> Labels(const Plan& plan) {
  const std::vector<v1::Candidate> candidates = plan.space().List(1000).value();
  std::vector<std::string> labels(candidates.size());
  std::ranges::transform(candidates, labels.begin(), LabelOf<v1::Candidate>);
  return labels;
}

std::string ConstantsOf(const Plan& plan, const v1::Candidate& candidate) {
  const worker::Variant variant = plan.VariantOf(candidate).value();
  std::vector<std::string> parts;
  for (const v1::ConstantValue& constant : variant.launch().regions(0).constants()) {
    parts.push_back(fmt::format("{}={}", constant.id(), constant.bits()));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

const worker::Memory& MemoryOf(const Plan& plan, std::string_view name) {
  return plan.workload().memories(plan.MemoryNamed(std::string(name)).value());
}

std::string Patched(const worker::Memory& memory) {
  std::string bytes(memory.bytes(), '\0');
  for (const v1::Patch& patch : memory.contents().patches()) {
    bytes.replace(patch.offset(), patch.data().size(), patch.data());
  }
  EXPECT_EQ(bytes.size(), memory.bytes());
  return bytes;
}

}  // namespace wgtune::plan
