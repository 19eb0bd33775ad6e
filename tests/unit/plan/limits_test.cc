#include <fmt/format.h>

#include "kernel/status/errors.h"
#include "server/plan/device_memory.h"
#include "tests/unit/plan/plans.h"

namespace wgtune::plan {
namespace {

// `pattern` for each number below `count`.
std::string Times(int count, const std::string& pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i) + " ";
  return text;
}

TEST(PlanLimitsTest, EachListAndTableOfAJobIsRefusedByNamePastItsLimit) {
  const v1::Kernel kernel = CopyKernel();
  const std::string values = Times(65'537, "values: ''");
  const std::pair<std::string, std::string> cases[] = {
      {Times(257, "sizes {{ key: 'n{}' }}"), "sizes: 257 names are over the limit of 256"},
      {Times(4097, "args {{ key: '{}' }}"), "args: 4097 keys"},
      {Times(4097, "push {{ key: '{}' }}"), "push: 4097 keys"},
      {Times(4097, "constants {{ key: '{}' }}"), "constants: 4097 keys"},
      {"push { key: 'a' value {" + values + "} }", "push: 65537 values"},
      {Arg("src", "values { key: 'a' value {" + values + "} }"), "args.src.values: 65537 values"},
      {"baseline {" + Times(65, "constants {{ key: '{}' }}") + "}", "baseline: 65 tuned constants"},
      {"space {" + Times(65, "constants {{ key: '{}' }}") + "}", "space: 65 tuned constants"},
      {"space {" + Times(100'001, "local_y: ''") + "}", "space.local_y: 100001 values"},
      {"space {" + Times(100'001, "local {{}}") + "}", "space.local: 100001 shapes"},
      {"space {" + Times(257, "where: '1'") + "}", "space.where: 257 conditions"},
      {"space {" + Times(5, "where: '{:4000}'") + "}", "space.where: 20000 characters"},
      {"max_evaluations: 20001", "max_evaluations: 20001 candidates"},
  };
  for (const auto& [job, refusal] : cases) {
    EXPECT_THAT(Refused(kernel, "global: '64' " + job), StartsWith(refusal));
  }
  EXPECT_EQ(Refused(kernel, "global: '64' max_evaluations: 20000 " +
                                Times(256, "sizes {{ key: 'n{}' }}") + "space {" +
                                Times(256, "where: '{:63}1'") + "}"),
            "");
}

TEST(PlanLimitsTest, DescriptorArraysCannotMultiplyAJobWithoutEnd) {
  const auto arrays = [](int count, const std::string& members) {
    return GlslKernel(
        Times(count, "layout(binding = {0}) buffer B{0} {{ " + members + " }} b{0}[4096];") +
        "void main() { b0[0].m0 = 1; }");
  };
  EXPECT_THAT(Refused(arrays(5, "int m0;"), "global: '1'"),
              StartsWith("args: 20480 descriptors are over the limit of 16384"));
  const v1::Kernel wide = arrays(1, Times(257, "int m{};"));
  EXPECT_THAT(Refused(wide, "global: '1'"), StartsWith("args: 1052672 members of blocks"));
  EXPECT_THAT(Refused(wide, "global: '1'" + Arg("b0", fmt::format("bytes: '{:2000}'", 4096))),
              HasSubstr("bytes of settings for its descriptors are over the limit"));
}

TEST(PlanLimitsTest, ALongArrayInAShortOneIsNotWrittenOut) {
  const Plan plan = PlanOf(GlslKernel(R"(
      layout(binding = 0) buffer B { int rows[1][1 << 24]; float last; };
      void main() { last = rows[0][gl_GlobalInvocationID.x]; })"),
                           "global: '1'");
  EXPECT_LT(plan.workload().ByteSizeLong(), 1000U);
}

TEST(PlanLimitsTest, AnAddressIsNeverStoredPastItsHolder) {
  const v1::Kernel kernel = GlslKernel(R"(
      layout(buffer_reference) buffer Floats { float v[]; };
      layout(binding = 0) buffer Table { Floats table[]; };
      void main() { table[100].v[gl_GlobalInvocationID.x] = 1; })");
  EXPECT_THAT(Refused(kernel, "global: '100'"),
              HasSubstr("it has 800 bytes, but the kernel reads an address at byte 800"));
  EXPECT_EQ(Refused(kernel, "global: '101'"), "");
}

TEST(PlanLimitsTest, DeviceMemoryCountsReferencesAndRestoreCopies) {
  const v1::Kernel kernel = CopyKernel();
  const auto refusal = [&](const std::string& dst, uint64_t heap_mib) {
    const Plan plan = PlanOf(kernel, "global: '64'" + Arg("src", "bytes: '1 << 20'") +
                                         Arg("dst", "bytes: '100 << 20' " + dst));
    return MessageOf(CheckDeviceMemory(plan.workload(), heap_mib << 20));
  };
  EXPECT_EQ(refusal("", 224), "");
  EXPECT_THAT(refusal("", 223), AllOf(StartsWith("args.dst: the job needs 202 MiB"),
                                      HasSubstr("the limit is 200 MiB")));
  EXPECT_THAT(refusal("access: IN_OUT", 224), HasSubstr("needs 302 MiB"));
  EXPECT_THAT(refusal("access: SCRATCH", 100), HasSubstr("needs 202 MiB"));
}

TEST(PlanLimitsTest, NotesWhatAPinCannotDoForTheApplication) {
  const Plan plan = PlanOf(CopyKernel(), "global: '64'" + Arg("dst", "count: '64 + local_x'") +
                                             Arg("src", Entry("values", "@0", {"local_x"})));
  EXPECT_THAT(plan.notes(), AllOf(Contains(StartsWith("args.dst.count depends on the candidate")),
                                  Contains(StartsWith("args.src.values depend on the candidate"))));
}

}  // namespace
}  // namespace wgtune::plan
