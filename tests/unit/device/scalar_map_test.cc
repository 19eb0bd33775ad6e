#include "server/device/scalar_map.h"

#include <gtest/gtest.h>

#include "tests/text_message.h"

namespace wgtune::device {
namespace {

ScalarMap MapOf(const std::string& text) { return ScalarMap(Parse<v1::BlockLayout>(text)); }

TEST(ScalarMap, HasAHeaderThenPaddedElements) {
  const ScalarMap map = MapOf(R"(
      fields { type: U32 components: 1 count: 1 } array_offset: 16
      element { type: F32 components: 3 count: 1 } array_stride: 16)");
  EXPECT_EQ(map.TypeAt(0), v1::U32);
  EXPECT_EQ(map.TypeAt(4), v1::SCALAR_UNSPECIFIED);
  EXPECT_EQ(map.TypeAt(16 * 1000 + 8), v1::F32);
  EXPECT_EQ(map.TypeAt(16 * 1000 + 12), v1::SCALAR_UNSPECIFIED);
}

TEST(ScalarMap, FollowsElementsThatAreNoWholeNumberOfWords) {
  const ScalarMap map = MapOf(R"(
      element { type: F16 components: 1 count: 1 }
      element { offset: 2 type: U8 components: 1 count: 16 stride: 1 } array_stride: 18)");
  for (uint64_t byte = 0; byte < 1000; ++byte) {
    ASSERT_EQ(map.TypeAt(byte), byte % 18 < 2 ? v1::F16 : v1::U8) << byte;
  }
}

}  // namespace
}  // namespace wgtune::device
