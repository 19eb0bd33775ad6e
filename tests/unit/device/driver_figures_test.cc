// On RADV's null device, which compiles for real but runs nothing.
#include "server/device/driver_figures.h"

#include <gmock/gmock.h>

#include "server/spirv/reflect.h"
#include "tests/e2e/harness/client.h"

namespace wgtune::device {
namespace {

using e2e::Must;

constexpr char kReversingKernel[] = R"(#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[gl_WorkGroupSize.x * 8];
void main() {
  tile[gl_LocalInvocationID.x * 8] = data[gl_GlobalInvocationID.x];
  barrier();
  data[gl_GlobalInvocationID.x] = tile[(gl_WorkGroupSize.x - 1 - gl_LocalInvocationID.x) * 8];
})";

v1::Launch LaunchOfSize(uint32_t size, uint32_t subgroup) {
  return Parse<v1::Launch>(
      fmt::format("module_sha256: 'm' subgroup: {} regions {{ constants {{ bits: {} size: 4 }} }}",
                  subgroup, size));
}

std::map<std::string, double> ByName(const v1::DriverFigures& figures) {
  std::map<std::string, double> values;
  for (const auto& statistic : figures.statistics()) values[statistic.name()] = statistic.value();
  return values;
}

TEST(DriverFigures, TellRegistersSharedMemoryAndWidthOfEachLaunch) {
  setenv("VK_ICD_FILENAMES", WGTUNE_RADV, 1);
  unsetenv("VK_DRIVER_FILES");
  setenv("RADV_FORCE_FAMILY", "navi21", 1);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  const vk::raii::Context context;
  const vk::ApplicationInfo application("test", 0, nullptr, 0, VK_API_VERSION_1_3);
  const vk::raii::Instance instance(context, {{}, &application});
  const vk::raii::PhysicalDevices adapters(instance);
  const Gpu gpu(adapters.at(0), /*robust=*/false);

  Program::Modules modules;
  modules["m"] = e2e::CompileGlsl(kReversingKernel);
  const v1::Kernel kernel = Must(spirv::Reflect(modules["m"], "")).kernel;
  const auto program = Must(Program::Make(gpu, kernel, modules, {}, ReflectedLayout(kernel)));
  const std::vector<v1::Launch> launches = {LaunchOfSize(128, 32), LaunchOfSize(512, 64)};
  const std::string blob = Must(program->Build(launches[0]))->Blob();

  const std::vector<v1::DriverFigures> figures = Must(DriverFiguresOf(*program, launches));
  ASSERT_EQ(figures.size(), 2);
  EXPECT_EQ(figures[0].unavailable(), "");
  EXPECT_EQ(figures[0].subgroup_size(), 32);
  EXPECT_EQ(figures[1].subgroup_size(), 64);
  EXPECT_GT(ByName(figures[0]).at("VGPRs"), 0);
  EXPECT_EQ(ByName(figures[0]).at("LDS size"), 128 * 32);
  EXPECT_EQ(ByName(figures[1]).at("LDS size"), 512 * 32);
  EXPECT_EQ(Must(program->Build(launches[0]))->Blob().size(), blob.size());
}

}  // namespace
}  // namespace wgtune::device
