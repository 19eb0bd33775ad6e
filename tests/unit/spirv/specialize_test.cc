#include "server/spirv/specialize.h"

#include "tests/unit/spirv/kernels.h"

namespace wgtune::spirv {
namespace {

using testing::HasSubstr;

absl::StatusOr<uint64_t> SharedWith(const std::string& module,
                                    const std::map<uint32_t, int32_t>& values) {
  v1::Recipe recipe;
  for (const auto& [id, value] : values) {
    v1::ConstantValue& constant = *recipe.add_constants();
    constant.set_id(id);
    constant.set_bits(static_cast<uint32_t>(value));
    constant.set_size(4);
  }
  return Specializer::Of(module).value().SharedBytesOf(recipe);
}

TEST(SpecializeTest, SharedMemoryFollowsTheConstants) {
  for (const std::string version : {"1.1", "1.3"}) {
    const std::string module = Glsl(R"(
      layout(local_size_x_id = 0, local_size_y_id = 1) in;
      layout(constant_id = 2) const bool PAD = false;
      struct Cell { float16_t h; vec3 v; };
      shared float tile[gl_WorkGroupSize.y][gl_WorkGroupSize.x + (PAD ? 1 : 0)];
      shared Cell cells[2];
      shared float unused[1000];
      void main() { tile[0][0] = cells[0].v.x; })",
                                    "--target-env=vulkan" + version);
    EXPECT_EQ(SharedWith(module, {{0, 16}, {1, 8}}).value(), 16 * 8 * 4 + 64);
    EXPECT_EQ(SharedWith(module, {{0, 16}, {1, 8}, {2, 1}}).value(), 17 * 8 * 4 + 64);
    EXPECT_GE(SharedWith(module, {{0, INT32_MAX}, {1, INT32_MAX}}).value(), uint64_t{1} << 40);
    EXPECT_EQ(KernelOf(module).shared_bytes(), SharedWith(module, {}).value());
  }
}

TEST(SpecializeTest, ADescriptorArrayCannotOutgrowItsLayout) {
  const std::string module = Glsl(R"(
    layout(constant_id = 3) const int N = 2;
    layout(binding = 1) buffer Part { float v[]; } parts[N];
    void main() { parts[N - 1].v[0] = 1; })");
  v1::Recipe recipe;
  v1::Layout::Binding& binding = *recipe.mutable_layout()->add_sets()->add_bindings();
  binding.set_binding(1);
  binding.set_count(2);
  EXPECT_TRUE(Specializer::Of(module).value().SharedBytesOf(recipe).ok());
  v1::ConstantValue& length = *recipe.add_constants();
  length.set_id(3);
  length.set_bits(3);
  EXPECT_THAT(std::string(Specializer::Of(module).value().SharedBytesOf(recipe).status().message()),
              HasSubstr("binding 0.1 an array of 3 descriptors, but it has 2"));
}

TEST(SpecializeTest, FoldsSignedArithmeticAndRefusesIllegalLengths) {
  const std::string module = Glsl(R"(
    layout(constant_id = 0) const int A = 8;
    layout(constant_id = 1) const int B = 2;
    shared int s[(A / B) + (A % 5) + (A >> 2) + (A < B ? 20 : 0)];
    void main() { s[0] = 1; })");
  EXPECT_EQ(SharedWith(module, {}).value(), (4 + 3 + 2) * 4);
  EXPECT_EQ(SharedWith(module, {{0, -7}}).value(), (-3 + 3 - 2 + 20) * 4);
  EXPECT_THAT(SharedWith(module, {{1, 0}}).status().ToString(), HasSubstr("undefined"));
  EXPECT_THAT(SharedWith(module, {{0, 0}, {1, -1}}).status().ToString(), testing::EndsWith(" 0"));
  EXPECT_TRUE(absl::IsInvalidArgument(SharedWith(module, {{1, -1}}).status()));
}

}  // namespace
}  // namespace wgtune::spirv
