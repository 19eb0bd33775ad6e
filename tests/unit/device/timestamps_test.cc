#include "server/device/timestamps.h"

#include <gtest/gtest.h>

namespace wgtune::device {
namespace {

TEST(Timestamps, A36BitCounterWraps) {
  constexpr uint64_t kWrap = uint64_t{1} << 36;
  EXPECT_DOUBLE_EQ(ElapsedMicroseconds(kWrap - 100, 900, 36, 1), 1);
}

TEST(Timestamps, A64BitCounterWraps) {
  EXPECT_DOUBLE_EQ(ElapsedMicroseconds(UINT64_MAX - 499, 1500, 64, 1), 2);
}

TEST(Timestamps, ThePeriodMayBeFractional) {
  EXPECT_NEAR(ElapsedMicroseconds(uint64_t{1} << 60, (uint64_t{1} << 60) + 12, 64, 83.333), 1,
              1e-4);
}

}  // namespace
}  // namespace wgtune::device
