#include "server/spirv/specialize.h"
#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::HasSubstr;

// Empty if none is found.
std::string OverrunAt(const std::string& module, const Dims& local) {
  v1::Recipe recipe;
  for (uint32_t axis = 0; axis < local.size(); ++axis) {
    v1::ConstantValue& constant = *recipe.add_constants();
    constant.set_id(axis);
    constant.set_bits(local[axis]);
  }
  const auto found =
      Specializer::Of(module).value().SharedOverrunOf(recipe, local, /*subgroup=*/32).value();
  return found ? fmt::format("element {} of {} in {}", found->index, found->length, found->array)
               : "";
}

// As glslang emits it, with variables and calls, and as its optimizer does, with phis.
std::array<std::string, 2> BothFormsOf(const std::string& body) {
  const std::string source = R"(
    #extension GL_KHR_shader_subgroup_basic : require
    layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(binding = 0) buffer Data { uint v[]; };
    layout(push_constant) uniform Push { uint n; };
    shared uint row[64];
    shared uint sums[2];
    shared uint tile[8][8];
    shared uint grown[gl_WorkGroupSize.x];
    void put(uint at, uint value) { row[at] = value; }
    void main() {
      uint id = gl_LocalInvocationID.x, global = gl_GlobalInvocationID.x;
      )" + body + R"(
      barrier();
      v[global] = row[0] + sums[0] + tile[0][0] + grown[0];
    })";
  return {Glsl(source), Glsl(source, "--target-env=vulkan1.1 -O")};
}

TEST(SharedOverrunTest, FindsTheFirstSizeThatPassesAFixedArray) {
  for (const std::string body : {
           "row[id] = 1;",
           "put(gl_LocalInvocationIndex, 1);",
           "atomicAdd(row[int(id)], 1);",
           "if (global >= n) return; row[id] = 1;",
           "if (v[global] > 0) v[0] = 1; else row[id] = 2;",
           "uint s = 0; for (uint i = id; i < n; i += gl_WorkGroupSize.x) s += v[i]; row[id] = s;",
           "uint sum = 0; for (uint i = 0; i < 100000; ++i) sum += v[i]; row[id] = sum;",
           "for (uint k = 0; k < n; k += 64) { row[id] = v[k + id]; barrier(); }",
           "if (subgroupElect()) sums[gl_SubgroupID] = 1;",
           "if (id < min(gl_WorkGroupSize.x, 4096u)) row[id] = 1;",
           "ivec2 at; at.x = int(id); row[at.x] = 1;",
           "row[global - gl_WorkGroupID.x * gl_WorkGroupSize.x] = 1;",
           "if (id == 0) row[gl_WorkGroupSize.x - 1] = 1;",
           "if (id % 32 == 0) sums[id / 32] = 1;",
       }) {
    for (const std::string& module : BothFormsOf(body)) {
      EXPECT_EQ(OverrunAt(module, {64, 1, 1}), "") << body;
      EXPECT_THAT(OverrunAt(module, {65, 1, 1}), HasSubstr("element")) << body;
      EXPECT_THAT(OverrunAt(module, {256, 1, 1}), HasSubstr("element")) << body;
    }
  }
}

TEST(SharedOverrunTest, ChecksEachDimension) {
  const std::string module = BothFormsOf("tile[gl_LocalInvocationID.y][id] = 1;")[0];
  EXPECT_EQ(OverrunAt(module, {8, 8, 1}), "");
  EXPECT_EQ(OverrunAt(module, {16, 2, 1}), "element 15 of 8 in `tile`");
  EXPECT_EQ(OverrunAt(module, {1, 9, 1}), "element 8 of 8 in `tile`");
}

TEST(SharedOverrunTest, LeavesAKernelThatStaysInBoundsItsSizes) {
  for (const std::string body : {
           "grown[id] = 1;",
           "row[id % 64] = 1; row[id & 63] = 2; row[min(id, 63u)] = 3; row[v[id]] = 4;",
           "if (id < 64) put(id, 1);",
           "if (id < n) row[id] = 1;",
           "uint count = min(64u, n - gl_WorkGroupID.x * 64); if (id < count) row[id] = 1;",
           "uint base = gl_WorkGroupID.x * 64; if (base + id < min(base + 64, n)) row[id] = 1;",
           "if (id <= gl_WorkGroupID.x) row[id] = 1;",
           "if (id >= n) return; row[id] = 1;",
           "bool inside = global < n; if (id < 64 && inside) row[id] = 1;",
           "if (all(lessThan(gl_LocalInvocationID.xy, uvec2(8))) && global < n) tile[0][id] = 1;",
           "if (float(id) < 64.0) row[id] = 1;",
           "for (uint i = id; i < 64; i += gl_WorkGroupSize.x) row[i] = 0;",
           "for (uint k = 0; k < 1000; ++k) if (id < 64) row[id] += v[k];",
           "while (id >= 64) id -= 3; row[id] = 1;",
           "if (id >= 64) id = 0; row[id] = 1;",
           "uvec2 at = gl_LocalInvocationID.xy; at.x /= 16; row[at.x] = 1;",
           "switch (id / 64) { case 0: row[id] = 1; break; default: v[id] = 2; }",
       }) {
    for (const std::string& module : BothFormsOf(body)) {
      for (const uint32_t x : {1, 65, 1024}) EXPECT_EQ(OverrunAt(module, {x, 1, 1}), "") << body;
    }
  }
}

TEST(SharedOverrunTest, FollowsOpenClCode) {
  const std::string module = OpenCl(R"(
    kernel void mirror(global uint* v) {
      local uint row[64];
      row[get_local_id(0)] = v[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      v[get_global_id(0)] = row[get_local_size(0) - 1 - get_local_id(0)];
    })");
  EXPECT_EQ(OverrunAt(module, {64, 1, 1}), "");
  EXPECT_THAT(OverrunAt(module, {128, 1, 1}), HasSubstr("element 127 of 64"));
}

}  // namespace
}  // namespace wgtune::spirv
