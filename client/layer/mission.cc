#include "client/layer/mission.h"

#include <cstdlib>

#include "client/layer/exchange/archive.h"

namespace wgtune::layer {
namespace {

std::unique_ptr<Mission> LoadMission() {
  const char* named = secure_getenv(kFolderVariable);
  if (named == nullptr) return nullptr;
  const std::string folder = std::string(named) + "/";
  std::optional<Orders> orders = LoadMessage<Orders>(folder + kOrdersFile);
  std::shared_ptr<SharedCounters> counters = MapCounters(folder + kCountersFile);
  if (!orders || !counters) return nullptr;
  return std::make_unique<Mission>(Mission{folder, *std::move(orders), std::move(counters)});
}

}  // namespace

uint32_t Mission::TexelBytes(uint32_t format) const {
  for (const auto& [known, bytes] : orders.formats) {
    if (known == format) return bytes;
  }
  return 0;
}

const Mission* TheMission() {
  // Like every global of the layer it is never destroyed: programs call Vulkan while they exit.
  static const Mission* const mission = LoadMission().release();
  return mission;
}

}  // namespace wgtune::layer
