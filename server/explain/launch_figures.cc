#include "server/explain/launch_figures.h"

namespace wgtune::explain {

v1::LaunchFigures FiguresOf(const v1::Launch& launch, const std::optional<Dims>& range,
                            uint32_t wave_width, uint32_t compute_units) {
  uint64_t groups = 0;
  uint64_t waves = 0;
  uint64_t invocations = 0;
  for (const v1::Region& region : launch.regions()) {
    const uint64_t size = Volume(ToDims(region.local()));
    const uint64_t count = Volume(ToDims(region.groups()));
    groups += count;
    waves += count * CeilDiv(size, wave_width);
    invocations += count * size;
  }
  const uint64_t lanes = waves * wave_width;
  const uint64_t useful = range ? std::min(Volume(*range), invocations) : invocations;

  v1::LaunchFigures figures;
  figures.set_wave_width(wave_width);
  figures.set_waves_per_group(CeilDiv(Volume(ToDims(launch.regions(0).local())), wave_width));
  figures.set_groups(groups);
  figures.set_waves(waves);
  figures.set_invocations(invocations);
  figures.set_empty_lanes(lanes - invocations);
  figures.set_surplus_invocations(invocations - useful);
  figures.set_idle_share(static_cast<double>(lanes - useful) / static_cast<double>(lanes));
  if (compute_units != 0) figures.set_groups_per_unit(static_cast<double>(groups) / compute_units);
  return figures;
}

}  // namespace wgtune::explain
