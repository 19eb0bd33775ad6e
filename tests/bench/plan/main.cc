// How long a job takes from its spec to its candidates, which every tune waits for.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "server/plan/plan.h"
#include "tests/text_message.h"

namespace wgtune::plan {
namespace {

// With `constants` tuned constants c0, c1, ... of eight values each.
void PlanAndList(benchmark::State& state, const char* job, int constants) {
  const auto limits = Parse<v1::Limits>(R"(
    max_local: [1024, 1024, 64] max_invocations: 1024 max_groups: [65535, 65535, 65535]
    max_storage_buffer_bytes: 4294967295 subgroup_size: 32)");
  auto kernel = Parse<v1::Kernel>(R"(
    geometry { declared: [1, 1, 1] size_ids: [0, 1, 2] }
    resources { names: "data" kind: STORAGE_BUFFER descriptors: 1 access: IN_OUT
                block { element { type: F32 components: 1 count: 1 } array_stride: 4 } })");
  auto spec = Parse<v1::JobSpec>(job);
  for (int i = 0; i < constants; ++i) {
    *kernel.add_constants() =
        Parse<v1::Constant>(fmt::format("id: {} name: 'c{}' type: U32", i + 3, i));
    v1::Values& listed = (*spec.mutable_space()->mutable_constants())[fmt::format("c{}", i)];
    for (int value = 1; value <= 8; ++value) listed.add_values(fmt::to_string(value));
  }
  for ([[maybe_unused]] auto iteration : state) {
    const Plan plan = Plan::Make(spec, kernel, limits).value();
    if (!plan.CheckTunable().ok()) state.SkipWithError("the job is refused");
    const auto candidates = plan.space().List(1000);
    state.counters["listed"] = candidates ? candidates->size() : 0;
  }
}

BENCHMARK_CAPTURE(PlanAndList, square, "global: ['4096', '4096']", 0);
BENCHMARK_CAPTURE(PlanAndList, screen, "global: ['1920', '1080'] guarded: [true, true]", 0);
BENCHMARK_CAPTURE(PlanAndList, volume, "global: ['720', '720', '720']", 0);
BENCHMARK_CAPTURE(PlanAndList, billion,
                  "global: ['4096', '4096'] space { where: 'c0 * c7 <= local_x' }", 8);
// The worst case: no condition can be decided early, and next to nothing meets it.
BENCHMARK_CAPTURE(
    PlanAndList, billion_sparse,
    "global: ['4096', '4096'] space { where: 'c0 + c1 + c2 + c3 + c4 + c5 + c6 + c7 == 64' }", 8);

}  // namespace
}  // namespace wgtune::plan

BENCHMARK_MAIN();
