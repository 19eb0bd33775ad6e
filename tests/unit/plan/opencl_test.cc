#include "tests/unit/plan/plans.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::plan {
namespace {

v1::Kernel ScaleKernel(const std::string& flags) {
  return spirv::KernelOf(spirv::OpenCl(R"(
    kernel void scale(global float* data, local float4* staged, float by, int2 shift) {
      staged[get_local_id(0)] = data[get_global_id(0)] * by;
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = staged[0].x + shift.x + shift.y;
    })",
                                       "-cl-kernel-arg-info " + flags));
}

const std::string kScalars = "global: '64'" + Arg("by", "value { values: '2.5' }") +
                             Arg("shift", "value { values: ['3', '-4'] }");

TEST(OpenClScalars, AreSetInEachPlacement) {
  for (const std::string placement :
       {"-pod-pushconstant", "-pod-ubo", "", "-pod-ubo -cluster-pod-kernel-args=0"}) {
    SCOPED_TRACE(placement);
    const Plan plan = PlanOf(ScaleKernel(placement), kScalars);
    std::string blocks = plan.workload().push();
    for (const worker::Memory& memory : plan.workload().memories()) blocks += Patched(memory);
    EXPECT_THAT(blocks, HasSubstr(std::string("\0\0\x20\x40", 4)));
    EXPECT_THAT(blocks, HasSubstr(std::string("\3\0\0\0\xfc\xff\xff\xff", 8)));
    EXPECT_THAT(plan.notes(), Not(Contains(HasSubstr("so zero"))));
  }
}

TEST(OpenClScalars, AreListedIfLeftOutOrMisspelt) {
  const v1::Kernel kernel = ScaleKernel("");
  EXPECT_THAT(PlanOf(kernel, "global: '64'").notes(),
              Contains("Left out of `args`, so zero: by, shift."));
  EXPECT_THAT(Refused(kernel, "global: '64'" + Arg("alpha", "")),
              HasSubstr("known: `data`, `by`, `shift`, `staged`"));
  EXPECT_THAT(Refused(kernel, "global: '64'" + Arg("by", "count: '1'")),
              HasSubstr("it takes `value`"));
  EXPECT_THAT(Refused(kernel, "global: '64'" + Arg("data", "value { values: '1' }")),
              StartsWith("args.data.value: "));
}

TEST(OpenClLocal, IsSizedByCountOrBytesOrTheWorkgroup) {
  const v1::Kernel kernel = ScaleKernel("");
  const auto constants = [&](const std::string& arg) {
    return ConstantsOf(PlanOf(kernel, kScalars + arg), CandidateOf("local: 16"));
  };
  EXPECT_EQ(constants(""), "0=16 1=1 2=1 3=16");
  EXPECT_EQ(constants(Arg("staged", "count: 'local_x + 1'")), "0=16 1=1 2=1 3=17");
  const auto& staged = *std::ranges::find(kernel.constants(), "staged", &v1::Constant::name);
  EXPECT_EQ(constants(Arg("staged", "bytes: '1024'")),
            fmt::format("0=16 1=1 2=1 3={}", 1024 / staged.local_element_bytes()));
  EXPECT_THAT(Refused(kernel, kScalars + Arg("staged", "count: '0'")),
              StartsWith("args.staged.count: "));
}

}  // namespace
}  // namespace wgtune::plan
