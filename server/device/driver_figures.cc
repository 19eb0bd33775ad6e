#include "server/device/driver_figures.h"

#include "kernel/status/errors.h"

namespace wgtune::device {
namespace {

bool AdapterOffers(const vk::raii::PhysicalDevice& adapter, std::string_view name) {
  return std::ranges::any_of(
      adapter.enumerateDeviceExtensionProperties(),
      [&](const vk::ExtensionProperties& each) { return name == each.extensionName.data(); });
}

template <typename Properties>
Properties PropertiesOf(const vk::raii::PhysicalDevice& adapter) {
  return adapter.getProperties2<vk::PhysicalDeviceProperties2, Properties>()
      .template get<Properties>();
}

double NumberIn(const vk::PipelineExecutableStatisticKHR& statistic) {
  using Format = vk::PipelineExecutableStatisticFormatKHR;
  switch (statistic.format) {
    case Format::eBool32:
      return statistic.value.b32;
    case Format::eInt64:
      return static_cast<double>(statistic.value.i64);
    case Format::eUint64:
      // NVIDIA's driver reports no local memory as 2^36 bytes: the upper half is not the size.
      if (std::string_view(statistic.name.data()) == "Local Memory Size") {
        return static_cast<uint32_t>(statistic.value.u64);
      }
      return static_cast<double>(statistic.value.u64);
    default:
      return statistic.value.f64;
  }
}

v1::DriverFigures AskDriver(const vk::raii::Device& device, vk::Pipeline pipeline) {
  // Past this a double rounds, and a driver's number is a hash rather than a count.
  constexpr double kLargestCount = 0x1p53;
  v1::DriverFigures figures;
  const auto executables = device.getPipelineExecutablePropertiesKHR({pipeline});
  if (!executables.empty()) {
    figures.set_subgroup_size(executables.front().subgroupSize);
    for (const auto& given : device.getPipelineExecutableStatisticsKHR({pipeline, 0})) {
      if (std::abs(NumberIn(given)) > kLargestCount) continue;
      v1::DriverFigures::Statistic& statistic = *figures.add_statistics();
      statistic.set_name(given.name.data());
      statistic.set_description(given.description.data());
      statistic.set_value(NumberIn(given));
    }
  }
  if (figures.statistics().empty()) figures.set_unavailable("the driver has none for this kernel");
  return figures;
}

}  // namespace

absl::StatusOr<std::vector<v1::DriverFigures>> DriverFiguresOf(
    const Program& program, std::span<const v1::Launch> launches) {
  const vk::raii::PhysicalDevice& adapter = program.gpu().adapter();
  std::vector<v1::DriverFigures> figures;
  if (!AdapterOffers(adapter, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) {
    v1::DriverFigures none;
    none.set_unavailable("the driver lacks VK_KHR_pipeline_executable_properties");
    figures.assign(launches.size(), none);
    return figures;
  }
  const Gpu gpu(adapter, program.options().robustness(), /*statistics=*/true);
  ASSIGN_OR_RETURN(const auto twin, program.CopyTo(gpu));
  for (v1::Launch launch : launches) {
    launch.mutable_regions()->DeleteSubrange(1, launch.regions_size() - 1);
    ASSIGN_OR_RETURN(const auto pipelines,
                     twin->Build(launch, "", VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR));
    figures.push_back(AskDriver(gpu.device(), (*pipelines)[0]));
  }
  return figures;
}

uint32_t ComputeUnitsOf(const vk::raii::PhysicalDevice& adapter) {
  if (AdapterOffers(adapter, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return PropertiesOf<vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV>(adapter).shaderSMCount;
  }
  // The first version of this extension counts units that are fused off as well.
  if (AdapterOffers(adapter, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
    return PropertiesOf<vk::PhysicalDeviceShaderCoreProperties2AMD>(adapter).activeComputeUnitCount;
  }
  if (AdapterOffers(adapter, VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME)) {
    return PropertiesOf<vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM>(adapter).shaderCoreCount;
  }
  return 0;
}

}  // namespace wgtune::device
